; What C++ adds to c/symbols.scm. A namespace is not an owner.
(function_definition
  declarator: (function_declarator
    declarator: (identifier) @_macro
    parameters: (parameter_list . (parameter_declaration) @owner . (parameter_declaration) @name .))
  (#match? @_macro "^(TYPED_)?TEST(_[FP])?$")) @definition.test
(function_definition !type declarator: (function_declarator declarator: (identifier) @name) (#match? @name "^[A-Z0-9_]{4,}$")) @definition.ignored
(function_definition declarator: [(function_declarator) (reference_declarator) (operator_cast) (qualified_identifier)] @name) @definition.function

(class_specifier name: (_) @name body: (_)) @definition.class
(alias_declaration name: (_) @name type: (_) @body) @definition.type
(concept_definition name: (_) @name @header) @definition.type

(field_declaration (storage_class_specifier) declarator: (field_identifier) @name default_value: (_) @body) @definition.constant
(field_declaration
  declarator: [(function_declarator declarator: [(field_identifier) (operator_name)])
               (pointer_declarator (function_declarator))
               (reference_declarator (function_declarator))] @name) @definition.prototype
(field_declaration_list (declaration declarator: [(function_declarator) (operator_cast)] @name) @definition.prototype)
(template_declaration (declaration declarator: (_) @name) @definition.variable)

; Catch2 and doctest, whose body the grammar reads as a statement of its own; then Boost.Test.
(expression_statement
  (call_expression
    function: (identifier) @_macro
    arguments: [(argument_list . (string_literal) @name) (argument_list . (identifier) . (string_literal) @name)]) @header
  (#match? @_macro "^((TEMPLATE_)?TEST_CASE|SCENARIO)(_METHOD|_FIXTURE|_TEMPLATE)?$")) @definition.test @inline
(function_definition
  declarator: (function_declarator declarator: (identifier) @_macro parameters: (parameter_list . (parameter_declaration) @name))
  (#match? @_macro "^BOOST_(AUTO|FIXTURE)_TEST_CASE$")) @definition.test @inline
