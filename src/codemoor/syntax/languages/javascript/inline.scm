; What may be a test, a wrapped export, a store's action or a router's procedure. `inline.py` decides.

; Deno.test({name: "…"}), Deno.test(function name() {}), it("…", fn), it("…", wrap(fn)), it("…", named), it.todo("…")
; These start at the arguments: a pattern that starts at the call stays open through a whole chain of calls.
(arguments . [
  (object (pair key: (_) @_key value: (_) @name) (#eq? @_key "name"))
  (function_expression name: (_) @name)] @deno) @definition.test @inline
(arguments
  . [(string) (template_string) (identifier) (member_expression) (binary_expression) (call_expression)] @name
  [(arrow_function) (function_expression)]) @definition.test @inline
(arguments . [(string) (template_string)] @name . [(call_expression) (identifier)]) @definition.test @inline
(arguments . [(string) (template_string)] @name @todo .) @definition.test @inline
(arguments
  (comment) . [(string) (template_string)] @name @commented
  [(arrow_function) (function_expression) (call_expression) (identifier)]) @definition.test @inline

; exports.name = wrap(async () => …), and the same as an entry of module.exports.
(assignment_expression
  left: (member_expression object: (_) @_exports property: (_) @name)
  right: (call_expression arguments: (_) @body)
  (#any-of? @_exports "exports" "module.exports")) @definition.function @inline
(assignment_expression
  left: (member_expression) @_exports
  right: (object
    (pair key: [(property_identifier) (string)] @name value: (call_expression arguments: (_) @body)) @definition.function @inline)
  (#eq? @_exports "module.exports"))

; export default connect(…)(Shelf)
(export_statement "default" @name value: (call_expression) @body) @definition.constant @inline

; Redux's `name: { reducer, prepare }`, and then any entry that holds code.
(pair
  key: [(property_identifier) (string)] @name
  value: (object [(method_definition name: (_) @_key) (pair key: (_) @_key)]) @body
  (#eq? @_key "prepare")) @definition.method @inline
(pair
  key: (_) @name
  value: [(arrow_function body: (_) @body) (function_expression body: (_) @body) (call_expression arguments: (_) @body)]) @definition.method @inline
(object (method_definition name: (_) @name) @definition.method @inline)
