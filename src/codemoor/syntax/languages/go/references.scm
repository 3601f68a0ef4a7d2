[(identifier) (type_identifier) (selector_expression) (qualified_type)] @use

(parameter_declaration name: (_) @skip)
(variadic_parameter_declaration name: (_) @skip)

; The key of a literal is a field's name, unless the type is written as a map or a list.
(composite_literal
  type: [(type_identifier) (qualified_type) (generic_type) (struct_type)]
  body: (literal_value (keyed_element . (literal_element (identifier) @skip))))
(literal_element (literal_value (keyed_element . (literal_element (identifier) @skip))))
