(class_declaration "interface" name: (_) @name (class_body)? @body) @definition.interface
(class_declaration name: (_) @name (enum_class_body) @body) @definition.enum
(class_declaration name: (_) @name (class_body)? @body) @definition.class
(object_declaration name: (_) @name (class_body)? @body) @definition.object
(type_alias type: (_) @name @header) @definition.type

; An extension at the top of a file belongs to the type that it extends.
(source_file (function_declaration
  [(user_type (identifier) @owner . (type_arguments)? .) (nullable_type (user_type . (identifier) @owner))]
  name: (_) @name (function_value_parameters) @parameters (function_body)? @body) @definition.function)
(function_declaration name: (_) @name (function_value_parameters) @parameters (function_body)? @body) @definition.function
(secondary_constructor "constructor" @name (function_value_parameters) @parameters @header (block)? @body) @definition.constructor

(property_declaration (variable_declaration . (identifier) @name) @header (getter) @body) @definition.property
(source_file (property_declaration "val" (variable_declaration . (identifier) @name) . (_)? @body) @definition.constant)
(source_file (property_declaration (variable_declaration . (identifier) @name) . (_)? @body) @definition.variable)
(property_declaration (modifiers (property_modifier)) (variable_declaration . (identifier) @name) . (_) @body) @definition.constant

; Kotest
(call_expression
  . [(call_expression . (identifier) @_block . (value_arguments . (value_argument (string_literal) @name)))
     (call_expression . (navigation_expression . (call_expression . (identifier) @_block . (value_arguments . (value_argument (string_literal) @name)))))]
  . (annotated_lambda) @body
  (#match? @_block "^x?(describe|context|it|test|should|expect|feature|scenario|[gG]iven|When|`when`|[tT]hen|And)$")) @definition.test @inline
(call_expression . (string_literal) @name . (annotated_lambda) @body) @definition.test @inline
(infix_expression . (string_literal) @name . (identifier) @_verb . (lambda_literal) @body (#any-of? @_verb "should" "When")) @definition.test @inline
