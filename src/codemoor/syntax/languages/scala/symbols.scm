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

; ScalaTest and MUnit
(call_expression
  function: (call_expression function: (identifier) @_block arguments: (arguments . (string) @name))
  arguments: [(block) (colon_argument)] @body
  (#any-of? @_block "describe" "it" "they" "test" "property" "Feature" "Scenario")) @definition.test @inline
(infix_expression
  left: [(string) @name (infix_expression right: (string) @name)]
  operator: (_) @_verb
  right: (block) @body
  (#any-of? @_verb "in" "should" "must" "can" "when" "-")) @definition.test @inline
