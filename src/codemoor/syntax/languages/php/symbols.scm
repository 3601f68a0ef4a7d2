(class_declaration name: (_) @name) @definition.class
(interface_declaration name: (_) @name) @definition.interface
(trait_declaration name: (_) @name) @definition.trait
(enum_declaration name: (_) @name) @definition.enum
((method_declaration name: (_) @name) @definition.constructor (#eq? @name "__construct"))
(method_declaration name: (_) @name) @definition.method
(function_definition name: (_) @name) @definition.function
(const_element . (name) @name (_) @body .) @definition.constant

; Pest
(function_call_expression
  function: (name) @_block
  arguments: (arguments . (argument [(string) (encapsed_string)] @name) . (argument [(anonymous_function) (arrow_function)]) @body)
  (#any-of? @_block "describe" "it" "test")) @definition.test @inline
