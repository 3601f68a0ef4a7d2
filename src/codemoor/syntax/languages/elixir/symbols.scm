(call target: (identifier) @_def (arguments . (alias) @name) (do_block) @body (#eq? @_def "defmodule")) @definition.module
(call target: (identifier) @_def (arguments . (alias) @name) (do_block) @body (#eq? @_def "defprotocol")) @definition.interface
(call target: (identifier) @_def (arguments . (alias) @trait (keywords (pair value: (alias) @name))) (#eq? @_def "defimpl")) @definition.scope

(call
  target: (identifier) @_def
  (arguments
    . [(identifier) @name
       (call target: (identifier) @name (arguments) @parameters)
       (binary_operator left: [(identifier) @name (call target: (identifier) @name (arguments) @parameters)] operator: "when")] @header
    (keywords)? @body)
  (do_block)? @body
  (#any-of? @_def "def" "defp" "defdelegate")) @definition.function
(call
  target: (identifier) @_def
  (arguments
    . [(identifier) @name
       (call target: (identifier) @name (arguments) @parameters)
       (binary_operator left: [(identifier) @name (call target: (identifier) @name (arguments) @parameters)] operator: "when")] @header
    (keywords)? @body)
  (do_block)? @body
  (#any-of? @_def "defmacro" "defmacrop" "defguard" "defguardp")) @definition.macro
(call target: (identifier) @_test (arguments . (string) @name) (do_block) @body (#eq? @_test "test")) @definition.test

(unary_operator
  operand: (call target: (identifier) @_type (arguments (binary_operator left: [(identifier) @name (call target: (identifier) @name)] @header operator: "::")))
  (#any-of? @_type "type" "typep" "opaque")) @definition.type
(unary_operator
  operand: (call target: (identifier) @_callback (arguments (binary_operator left: (call target: (identifier) @name (arguments) @parameters) operator: "::")))
  (#eq? @_callback "callback")) @definition.prototype

; A test with a `do` block is found above, and keeps the id that notes have stored.
(call
  target: (identifier) @_block
  (arguments . [(string) (alias)] @name)
  (do_block) @body
  (#any-of? @_block "describe" "property")) @definition.test @inline
(call target: (identifier) @_block (arguments . (string) @name (keywords) @body .) (#eq? @_block "test")) @definition.test @inline
