; Only the rule that introduces a class or an id: its states, descendants and overrides would drown the list.
(rule_set
  (selectors . [(class_selector) (id_selector) (pseudo_class_selector)] @name .)
  (block) @body
  (#match? @name "^([.#][\\w-]+|:root)$")) @definition.rule
(keyframes_statement (keyframes_name) @name (keyframe_block_list) @body) @definition.rule
