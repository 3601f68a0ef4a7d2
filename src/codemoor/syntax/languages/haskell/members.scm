(data_constructor constructor: (_ name: (constructor) @name)) @variant
(field name: (field_name (variable) @name)) @field
