[(type_identifier) (nested_type_identifier) (nested_identifier)] @use

(index_signature name: (_) @skip)
(mapped_type_clause name: (_) @skip)
(function_signature name: (_) @skip)
(type_predicate name: (_) @skip)
