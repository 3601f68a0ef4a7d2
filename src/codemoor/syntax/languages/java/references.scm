[(identifier) (type_identifier) (field_access) (scoped_type_identifier)] @use

[(import_declaration) (package_declaration) (scoped_identifier) (break_statement) (continue_statement)] @skip
(labeled_statement . (identifier) @skip)
(element_value_pair key: (_) @skip)
