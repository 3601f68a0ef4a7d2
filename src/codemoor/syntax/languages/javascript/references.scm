[(identifier) (shorthand_property_identifier) (member_expression)] @use

; To import or export a name is not to use it.
[(import_statement) (export_clause) (namespace_export)] @skip
(export_statement (identifier) @skip)
(variable_declarator name: (identifier) @skip)
(assignment_expression
  left: (member_expression) @_exports @skip
  right: [(identifier) @skip (object [(shorthand_property_identifier) @skip (pair value: (identifier) @skip)]) (_)]
  (#match? @_exports "^(module\\.)?exports(\\.[\\w$]+)?$"))
