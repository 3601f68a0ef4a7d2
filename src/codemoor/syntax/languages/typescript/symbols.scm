(public_field_definition
  name: (_) @name
  value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @definition.method
(abstract_class_declaration name: (_) @name) @definition.class
(abstract_method_signature name: (_) @name) @definition.method
(interface_declaration name: (_) @name) @definition.interface
(interface_body (method_signature name: (_) @name) @definition.method)
(type_alias_declaration name: (_) @name) @definition.type
(enum_declaration name: (_) @name) @definition.enum
(internal_module name: (_) @name) @definition.module
(module name: (_) @name) @definition.module

; An overload's signature is left to its implementation; these have none.
(ambient_declaration (function_signature name: (_) @name) @definition.function)
(ambient_declaration (class_declaration body: (_ (method_signature name: (_) @name) @definition.method)))
(ambient_declaration (_ (variable_declarator name: (identifier) @name) @definition.constant))
