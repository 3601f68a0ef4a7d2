(enumerator name: (_) @name) @variant
(field_declaration declarator: [(field_identifier) @name (_ (field_identifier) @name) (_ (_ (field_identifier) @name))]) @field
