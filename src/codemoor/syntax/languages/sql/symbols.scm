(create_table (keyword_table) . (keyword_if)? . (keyword_not)? . (keyword_exists)? . (object_reference) @name @header) @definition.table
(create_view (object_reference) @name @header) @definition.view
(create_materialized_view (object_reference) @name @header) @definition.view
(create_index column: (_) @name (index_fields) @header) @definition.index
(create_function (object_reference) @name . (function_arguments) @parameters (function_body) @body) @definition.function
(create_function (object_reference) @name . (function_arguments) @parameters @header) @definition.function
(create_procedure (object_reference) @name . (function_arguments) @parameters @header) @definition.function
(create_trigger [(keyword_trigger) (keyword_exists)] . (object_reference) @name (keyword_on) . (object_reference) @header) @definition.trigger
(create_type (keyword_type) . (object_reference) @name @header) @definition.type
(create_sequence (object_reference) @name @header) @definition.sequence
