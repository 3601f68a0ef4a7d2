(enum_entry (identifier) @name) @variant
(class_parameter ["val" "var"] . (identifier) @name) @field
(class_body (property_declaration (variable_declaration . (identifier) @name)) @field)
