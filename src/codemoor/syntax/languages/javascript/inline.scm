; Tests and their suites: it("…", fn), test.describe.serial("…", fn), it.each(rows)("…", fn), Deno.test({name: "…"}).
(call_expression
  function: (_) @_runner
  arguments: (arguments
    . [(string) (template_string) (identifier) (member_expression) (binary_expression) (call_expression)] @name
    [(arrow_function body: (_) @body) (function_expression body: (_) @body)
     (call_expression arguments: (arguments [(arrow_function) (function_expression) (array)])) @body])
  (#match? @_runner "^(?:(?:Deno|QUnit|t|tap|vitest)\\.test|QUnit\\.module|[fx]?(?:test|it|describe|context|suite|specify|bench))(?![\\w$])")
  (#not-match? @_runner "^\\w+\\s*\\.(?!(?:test|module|describe|only|skip|todo|each|for|concurrent|sequential|serial|parallel|shuffle|failing|fails?|fixme|ignore|skipIf|runIf|if|prop|effect)\\b)")) @definition.test @inline
(call_expression
  function: (_) @_runner
  arguments: (arguments . [(string) (template_string)] @name . (identifier) @body)
  (#match? @_runner "^[fx]?(?:test|it|describe)(?:\\.(?:only|skip|serial))?$")) @definition.test @inline
(call_expression
  function: (member_expression) @_runner
  arguments: (arguments . [(string) (template_string)] @name @header .)
  (#any-of? @_runner "it.todo" "test.todo" "describe.todo")) @definition.test @inline
(call_expression
  function: (member_expression) @_runner
  arguments: (arguments . [
    (object (pair key: (_) @_key value: (_) @name @header) (#eq? @_key "name"))
    (function_expression name: (_) @name body: (_) @body)])
  (#match? @_runner "^Deno\\.test\\b")) @definition.test @inline

; exports.name = wrap(async () => …), and the same as an entry of module.exports.
(assignment_expression
  left: (member_expression object: (_) @_exports property: (_) @name)
  right: (call_expression) @body
  (#any-of? @_exports "exports" "module.exports")) @definition.function @inline
(assignment_expression
  left: (member_expression) @_exports
  right: (object (pair key: [(property_identifier) (string)] @name value: (call_expression) @body) @definition.function @inline)
  (#eq? @_exports "module.exports"))

; export default connect(…)(Shelf)
(export_statement "default" @name value: (call_expression) @body) @definition.constant @inline

; What may be a store's action or a router's procedure. `inline.py` decides.
(pair
  key: [(property_identifier) (string)] @name
  value: [(arrow_function body: (_) @body) (function_expression body: (_) @body) (call_expression) @body (object) @body]) @definition.method @inline
(object (method_definition name: (_) @name) @definition.method @inline)
