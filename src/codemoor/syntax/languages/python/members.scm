(class_definition body: (block (expression_statement (assignment left: (identifier) @name) @field)))
(function_definition
  name: (_) @_init
  body: (block (expression_statement (assignment left: (attribute object: (_) @_self attribute: (_) @name)) @field))
  (#eq? @_init "__init__") (#eq? @_self "self"))
