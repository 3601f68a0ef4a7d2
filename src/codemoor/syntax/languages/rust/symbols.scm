(function_item name: (_) @name) @definition.function
(function_signature_item name: (_) @name) @definition.function
(struct_item name: (_) @name) @definition.struct
(union_item name: (_) @name) @definition.struct
(enum_item name: (_) @name) @definition.enum
(trait_item name: (_) @name) @definition.trait
(type_item name: (_) @name type: (_) @body) @definition.type
(const_item name: (_) @name) @definition.constant
(static_item name: (_) @name) @definition.variable
(mod_item name: (_) @name body: (_)) @definition.module
(macro_definition name: (_) @name . ["{" "(" "["] @body) @definition.macro

(impl_item
  trait: (_)? @trait
  type: [(type_identifier) @name
         (primitive_type) @name
         (scoped_type_identifier name: (_) @name)
         (generic_type type: [(type_identifier) @name (scoped_type_identifier name: (_) @name)])
         (reference_type type: [(type_identifier) @name (primitive_type) @name (generic_type type: (type_identifier) @name)])
         (dynamic_type trait: (type_identifier) @name)
         (array_type) @name
         (tuple_type) @name
         (unit_type) @name
         (pointer_type) @name]) @definition.scope
