(class_declaration name: (_) @name) @definition.class
(record_declaration name: (_) @name) @definition.class
(struct_declaration name: (_) @name) @definition.struct
(interface_declaration name: (_) @name) @definition.interface
(enum_declaration name: (_) @name) @definition.enum
(delegate_declaration name: (_) @name) @definition.type

(constructor_declaration name: (_) @name parameters: (_) @header) @definition.constructor
(method_declaration (explicit_interface_specifier (_) @trait)? name: (_) @name) @definition.method
(operator_declaration operator: _ @name) @definition.method
(conversion_operator_declaration "operator" @name) @definition.method
(local_function_statement name: (_) @name) @definition.function
(property_declaration name: (_) @name @header [(accessor_list) (arrow_expression_clause)] @body) @definition.property
(indexer_declaration "this" @name [(accessor_list) (arrow_expression_clause)] @body) @definition.property

((field_declaration (modifier) @_const (variable_declaration (variable_declarator name: (_) @name (_) @body))) @definition.constant
  (#eq? @_const "const"))
((field_declaration (modifier) @_static (modifier) @_readonly (variable_declaration (variable_declarator name: (_) @name (_)? @body))) @definition.constant
  (#eq? @_static "static") (#eq? @_readonly "readonly"))
