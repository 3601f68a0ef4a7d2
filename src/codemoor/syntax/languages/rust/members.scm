(enum_variant name: (_) @name) @variant
(enum_variant name: (_) @owner body: (field_declaration_list (field_declaration name: (_) @name) @field))
(struct_item body: (field_declaration_list (field_declaration name: (_) @name) @field))
