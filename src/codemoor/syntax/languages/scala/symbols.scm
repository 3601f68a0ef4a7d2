(class_definition name: (_) @name) @definition.class
(trait_definition name: (_) @name) @definition.trait
(object_definition name: (_) @name) @definition.object
(package_object name: (_) @name) @definition.object
(enum_definition name: (_) @name) @definition.enum
(type_definition name: (_) @name type: (_)? @body) @definition.type
(given_definition name: (_) @name) @definition.constant
(extension_definition parameters: (parameters . (parameter type: [(type_identifier) @name (generic_type type: (_) @name)]))) @definition.scope

((function_definition name: (_) @name) @definition.constructor (#eq? @name "this"))
(function_definition name: (_) @name) @definition.function
(function_declaration name: (_) @name) @definition.function

(compilation_unit (val_definition pattern: (identifier) @name) @definition.constant)
(object_definition body: (_ (val_definition pattern: (identifier) @name) @definition.constant))
(package_object body: (_ (val_definition pattern: (identifier) @name) @definition.constant))
