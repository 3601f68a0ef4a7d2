(enum_declaration (container_field name: (_) @name) @variant)
(error_set_declaration (identifier) @name @variant)
(struct_declaration (container_field name: (_) @name) @field)
(union_declaration (container_field name: (_) @name) @variant)
