(data_type name: (_) @name constructors: (_)? @body) @definition.type
(newtype name: (_) @name constructor: (_)? @body) @definition.type
(type_synonym name: (_) @name type: (_) @body) @definition.type
(type_family name: (_) @name) @definition.type
(class name: (_) @name declarations: (_)? @body) @definition.trait
(instance
  name: (_) @trait
  patterns: (type_patterns . [
    (name) @name
    (parens [(name) @name (apply constructor: [(name) @name (apply constructor: (name) @name)])])])) @definition.scope
(instance name: (_) patterns: (_) @name) @definition.scope

; A type signature and the equations after it are the clauses of one function. What `where` and `let` bind is local.
(local_binds (_ name: (_) @name) @definition.ignored)
(local_binds (function (infix operator: [(operator) @name (infix_id (variable) @name)])) @definition.ignored)
(signature name: [(variable) @name (prefix_id (operator) @name)]) @definition.function
(function name: [(variable) @name (prefix_id (operator) @name)] (patterns) @header . (match) @body) @definition.function
(function . (infix operator: (operator) @name) . (match) @body) @definition.function
(function . (infix operator: (infix_id (variable) @name)) . (match) @body) @definition.function
(bind name: [(variable) @name (prefix_id (operator) @name)] . (match) @body) @definition.function

; Hspec and tasty
(infix
  left_operand: (apply function: (variable) @_block argument: (literal (string) @name))
  right_operand: (_) @body
  (#any-of? @_block "describe" "context" "it" "specify" "prop" "testCase")) @definition.test @inline
