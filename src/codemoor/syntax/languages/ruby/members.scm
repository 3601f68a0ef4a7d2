((call method: (_) @_macro arguments: (argument_list (simple_symbol) @name @field))
  (#any-of? @_macro "attr_accessor" "attr_reader" "attr_writer"))
((call method: (_) @_macro arguments: (argument_list . [(simple_symbol) @name (pair key: (_) @name)])) @field
  (#any-of? @_macro "attribute" "field" "enum" "belongs_to" "has_one" "has_many" "scope"))
((call
  method: (_) @_table
  arguments: (argument_list . (string (string_content) @owner))
  block: (do_block body: (body_statement (call arguments: (argument_list . (string (string_content) @name))) @field)))
  (#eq? @_table "create_table"))
