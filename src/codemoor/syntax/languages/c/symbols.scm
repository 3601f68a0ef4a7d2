; C++ uses these too. A declarator stands for the name inside it, and one with parameters makes a prototype.
(function_definition type: (_) declarator: [(function_declarator) (pointer_declarator) (attributed_declarator)] @name) @definition.function
; A macro that declares a function: TEST_IMPL(name) { … }. Inside a function, the same shape is a loop.
(translation_unit (function_definition declarator: (parenthesized_declarator (identifier) @name)) @definition.function)

(type_definition type: (_ name: (_) @name body: (_)) @definition.ignored)
(type_definition type: [(struct_specifier body: (_) @body) (union_specifier body: (_) @body)] declarator: (type_identifier) @name) @definition.struct
(type_definition type: (enum_specifier body: (_) @body) declarator: (type_identifier) @name) @definition.enum
(type_definition type: (_ body: (_)? @body) declarator: (_) @name) @definition.type
(type_definition declarator: (_) @name) @definition.type
(struct_specifier name: (_) @name body: (_)) @definition.struct
(union_specifier name: (_) @name body: (_)) @definition.struct
(enum_specifier name: (_) @name body: (_)) @definition.enum

(preproc_function_def name: (_) @name parameters: (_) @header) @definition.macro
(preproc_def name: (_) @name value: (_)) @definition.constant

(declaration (storage_class_specifier) @_storage declarator: (identifier) @name (#eq? @_storage "extern")) @definition.ignored
(translation_unit (declaration (type_qualifier) @_const declarator: (init_declarator) @name (#match? @_const "^const")) @definition.constant)
(declaration_list (declaration (type_qualifier) @_const declarator: (init_declarator) @name (#match? @_const "^const")) @definition.constant)
(translation_unit (declaration type: (_ body: (_)? @body) declarator: (_) @name) @definition.variable)
(translation_unit (declaration declarator: (_) @name) @definition.variable)
(declaration_list (declaration declarator: (_) @name) @definition.variable)
