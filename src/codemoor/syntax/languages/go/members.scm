(type_spec type: (struct_type (field_declaration_list (field_declaration name: (_) @name) @field)))
