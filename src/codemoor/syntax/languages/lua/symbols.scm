(function_declaration name: (_) @name parameters: (_) @header) @definition.function
(assignment_statement
  (variable_list . name: [(identifier) (dot_index_expression)] @name .)
  (expression_list . value: (function_definition parameters: (_) @parameters @header body: (_)? @body))) @definition.function
(field name: (identifier) @name value: (function_definition parameters: (_) @parameters @header body: (_)? @body)) @definition.function

(chunk (variable_declaration (assignment_statement
  (variable_list . name: (identifier) @name .) (expression_list) @body) @definition.constant)
  (#match? @name "^[A-Z][A-Z0-9_]+$"))
(chunk (variable_declaration (assignment_statement
  (variable_list . name: (identifier) @name .) (expression_list . (table_constructor) @body)) @definition.variable))
(chunk (assignment_statement
  (variable_list . name: [(identifier) (dot_index_expression)] @name .) (expression_list . (table_constructor) @body)) @definition.variable)

; busted
(function_call
  name: (identifier) @_block
  arguments: (arguments . (string) @name . (function_definition) @body)
  (#any-of? @_block "describe" "context" "insulate" "expose" "it" "spec" "test")) @definition.test @inline
