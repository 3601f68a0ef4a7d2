(class_declaration "extension" name: (_) @name) @definition.scope
(class_declaration "struct" name: (_) @name) @definition.struct
(class_declaration "enum" name: (_) @name) @definition.enum
(class_declaration name: (_) @name) @definition.class
(protocol_declaration name: (_) @name) @definition.interface
(typealias_declaration "typealias" . (type_identifier) @name @header) @definition.type

(function_declaration name: _ @name . (type_parameters)? . "(" (#not-match? @name "^[(\\[]")) @definition.function
(protocol_function_declaration "func" . (simple_identifier) @name) @definition.function
(init_declaration "init" @name) @definition.constructor
(deinit_declaration "deinit" @name) @definition.function
(subscript_declaration "subscript" @name (computed_property) @body) @definition.function

(property_declaration name: (pattern (simple_identifier) @name) computed_value: (_) @body) @definition.property
(protocol_property_declaration name: (pattern (simple_identifier) @name) (protocol_property_requirements) @body) @definition.property
(source_file (property_declaration (value_binding_pattern "let") name: (pattern (simple_identifier) @name)) @definition.constant)
(source_file (property_declaration name: (pattern (simple_identifier) @name)) @definition.variable)
(property_declaration (modifiers (property_modifier "static")) (value_binding_pattern "let") name: (pattern (simple_identifier) @name)) @definition.constant

; Quick
(call_expression
  . (simple_identifier) @_block
  (call_suffix (value_arguments . (value_argument !name value: (line_string_literal) @name)) (lambda_literal) @body)
  (#match? @_block "^[fx]?(describe|context|it)$")) @definition.test @inline
