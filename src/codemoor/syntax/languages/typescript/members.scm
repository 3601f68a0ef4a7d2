(enum_body name: (_) @name @variant)
(enum_assignment name: (_) @name) @variant
(interface_body (property_signature name: (_) @name) @field)
(type_alias_declaration value: (object_type (property_signature name: (_) @name) @field))
(type_alias_declaration value: (intersection_type (object_type (property_signature name: (_) @name) @field)))
(public_field_definition name: (_) @name) @field
(required_parameter [(accessibility_modifier) "readonly"] pattern: (identifier) @name) @field
