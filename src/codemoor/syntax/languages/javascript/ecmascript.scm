; What JavaScript and TypeScript share.
(function_declaration name: (_) @name) @definition.function
(generator_function_declaration name: (_) @name) @definition.function
(class_declaration name: (_) @name) @definition.class
(class_body (method_definition name: (_) @name (#eq? @name "constructor")) @definition.constructor)
(class_body (method_definition "set" @companion name: (_) @name) @definition.method)
(class_body (method_definition name: (_) @name) @definition.method)

(variable_declarator
  name: (identifier) @name
  value: [(arrow_function parameters: (_)? @parameters body: (_) @body)
          (function_expression parameters: (_) @parameters body: (_) @body)
          (generator_function parameters: (_) @parameters body: (_) @body)]) @definition.function
(variable_declarator name: (identifier) @name value: (class body: (_) @body)) @definition.class
(assignment_expression right: (class name: (_) @name) @definition.class)
(return_statement (class name: (_) @name) @definition.class)

; A function stays one inside these wrappers: memo(forwardRef((props, ref) => …)).
(variable_declarator
  name: (identifier) @name
  value: (call_expression
    function: [(identifier) @_wrapper (member_expression property: (_) @_wrapper)]
    arguments: (arguments . [
      (arrow_function body: (_) @body)
      (function_expression body: (_) @body)
      (call_expression arguments: (arguments . [(arrow_function body: (_) @body) (function_expression body: (_) @body)]))]))
  (#match? @_wrapper "^(forwardRef|memo|observer|useCallback|debounce|throttle|memoize|cache|defineComponent|with[A-Z].*|.*Handler)$")) @definition.function

(export_statement "default" @name value: (call_expression arguments: (arguments [(object) (arrow_function) (function_expression)])) @body) @definition.constant
(export_statement "default" @name value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @definition.function
(export_statement "default" @name value: (class body: (_) @body)) @definition.class

; Owner.prototype.name = function …, exports.name = function …, Owner.name = function …
(assignment_expression
  left: (member_expression
    object: (member_expression object: (identifier) @owner property: (_) @_prototype)
    property: (_) @name)
  right: [(function_expression body: (_) @body) (arrow_function body: (_) @body)]
  (#eq? @_prototype "prototype")) @definition.method
(assignment_expression
  left: (member_expression object: (_) @_exports property: (_) @name)
  right: [(function_expression body: (_) @body) (arrow_function body: (_) @body)]
  (#any-of? @_exports "exports" "module.exports")) @definition.function
(assignment_expression
  left: (member_expression object: (identifier) @_module)
  right: (function_expression name: (_) @name body: (_) @body)
  (#eq? @_module "module")) @definition.function
(program (expression_statement (assignment_expression
  left: (member_expression object: (identifier) @owner property: (_) @name)
  right: [(function_expression body: (_) @body) (arrow_function body: (_) @body)]
  (#not-eq? @owner "module")) @definition.method))
(statement_block (expression_statement (assignment_expression
  left: (member_expression object: (identifier) @owner property: (_) @name)
  right: [(function_expression body: (_) @body) (arrow_function body: (_) @body)]
  (#match? @owner "^[A-Z]")) @definition.method))

; The functions of a named or exported object.
(variable_declarator name: (identifier) value: (object (method_definition name: (_) @name) @definition.function))
(variable_declarator name: (identifier) value: (object
  (pair key: [(property_identifier) (string)] @name value: [(function_expression body: (_) @body) (arrow_function body: (_) @body)]) @definition.function))
(assignment_expression right: (object (method_definition name: (_) @name) @definition.function))
(assignment_expression right: (object
  (pair key: [(property_identifier) (string)] @name value: [(function_expression body: (_) @body) (arrow_function body: (_) @body)]) @definition.function))
(export_statement value: (object (method_definition name: (_) @name) @definition.function))
(export_statement value: (call_expression arguments: (arguments (object (method_definition name: (_) @name) @definition.function))))
(variable_declarator value: (call_expression arguments: (arguments (object (method_definition name: (_) @name) @definition.function))))
(pair
  key: (property_identifier) @trait
  value: (object [
    (method_definition name: (_) @name)
    (pair key: [(property_identifier) (string)] @name value: [(function_expression body: (_) @body) (arrow_function body: (_) @body)])] @definition.method)
  (#any-of? @trait "methods" "computed" "watch" "actions" "getters" "mutations" "reducers"))

; A `require` is an import, not a definition.
(program (lexical_declaration "const" (variable_declarator name: (identifier) @name value: (_) @body) @definition.constant)
  (#not-match? @body "^require\\("))
(program (_ (variable_declarator name: (identifier) @name value: (_) @body) @definition.variable)
  (#not-match? @body "^require\\("))
(export_statement (lexical_declaration "const" (variable_declarator name: (identifier) @name) @definition.constant))
(export_statement (_ (variable_declarator name: (identifier) @name) @definition.variable))
