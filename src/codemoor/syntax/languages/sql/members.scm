(column_definitions (column_definition name: (_) @name) @field)
