[(identifier) (type_identifier) (scoped_identifier) (scoped_type_identifier)] @use

; The reader finds the names among a macro's arguments itself.
[(use_declaration) (extern_crate_declaration) (macro_definition) (token_tree) (attribute) (lifetime) (label)] @skip
(enum_variant name: (_) @skip)
(associated_type name: (_) @skip)
(type_binding name: (_) @skip)
(mod_item name: (_) @skip)
