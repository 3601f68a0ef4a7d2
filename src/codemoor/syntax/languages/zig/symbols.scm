(function_declaration name: (_) @name (parameters) @parameters) @definition.function
(test_declaration [(string) (identifier)] @name (block) @body) @definition.test

(variable_declaration "const" . (identifier) @name [(struct_declaration "{" @header) (union_declaration "{" @header) (opaque_declaration "{" @header)]) @definition.struct
(variable_declaration "const" . (identifier) @name [(enum_declaration "{" @header) (error_set_declaration "{" @header)]) @definition.enum

; An import, or a private shorthand for a name, is not a definition.
((variable_declaration "const" . (identifier) @name (_) @_value .) @definition.ignored (#match? @_value "^@import\\("))
(variable_declaration . "const" . (identifier) @name . (field_expression) .) @definition.ignored
(variable_declaration "const" . (identifier) @name "=" . (_) @body) @definition.constant
(variable_declaration "var" . (identifier) @name "=" . (_) @body) @definition.variable
