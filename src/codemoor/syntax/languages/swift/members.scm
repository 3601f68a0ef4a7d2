(enum_entry name: (simple_identifier) @name @variant . ",")
(enum_entry "," . name: (simple_identifier) @name @variant .)
(enum_entry name: (simple_identifier) @name) @variant
(class_body (property_declaration name: (pattern (simple_identifier) @name)) @field)
