; The entries of a top-level object, also with `as const`, or of the one that a call such as z.object(…) takes.
(program [
  (_ (variable_declarator value: [
    (object (pair key: [(property_identifier) (string)] @name) @field)
    (_ (object (pair key: [(property_identifier) (string)] @name) @field))
    (_ (arguments (object (pair key: [(property_identifier) (string)] @name) @field)))]))
  (export_statement (_ (variable_declarator value: [
    (object (pair key: [(property_identifier) (string)] @name) @field)
    (_ (object (pair key: [(property_identifier) (string)] @name) @field))
    (_ (arguments (object (pair key: [(property_identifier) (string)] @name) @field)))])))])
