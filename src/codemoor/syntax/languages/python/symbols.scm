(decorated_definition
  (decorator [(identifier) @companion (attribute attribute: (identifier) @companion)])
  definition: (function_definition name: (identifier) @name) @definition.function
  (#any-of? @companion "overload" "setter" "deleter"))
(function_definition name: (identifier) @name) @definition.function
(class_definition name: (identifier) @name) @definition.class
(type_alias_statement left: (type [(identifier) @name (generic_type (identifier) @name)]) right: (_) @body) @definition.type

; Assignments inside functions are dropped later.
((assignment left: (identifier) @name right: (_) @body) @definition.constant
  (#match? @name "^_*[A-Z][A-Z0-9_]+$"))

(module (expression_statement (assignment left: (identifier) @name right: (_) @body) @definition.variable))
