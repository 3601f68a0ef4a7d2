(function_definition name: (_) @name) @definition.function

; By convention, a name in capitals is a setting of the script.
(program (variable_assignment name: (variable_name) @name) @definition.variable (#match? @name "^[A-Z][A-Z0-9_]+$"))
(program (declaration_command "readonly" (variable_assignment name: (variable_name) @name) @definition.constant))
(program (declaration_command (variable_assignment name: (variable_name) @name) @definition.variable))
