[(simple_enum_case name: (_) @name) (full_enum_case name: (_) @name)] @variant
(class_definition class_parameters: (_ (class_parameter name: (_) @name) @field))
(template_body [(val_definition pattern: (identifier) @name) (var_definition pattern: (identifier) @name)] @field)
