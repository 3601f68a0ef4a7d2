[(identifier) (attribute) (dotted_name)] @use

[(import_statement) (import_from_statement) (future_import_statement)] @skip
(keyword_argument name: (_) @skip)
(keyword_pattern . (identifier) @skip)
(dotted_name "." . (identifier) @skip)
(member_type (identifier) @skip)
