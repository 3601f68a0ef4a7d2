(class name: (_) @name) @definition.class
(module name: (_) @name) @definition.module
(assignment
  left: (constant) @name
  right: (call receiver: (constant) @_maker block: (_) @body)
  (#any-of? @_maker "Struct" "Class" "Data")) @definition.class

(singleton_class value: (_) @trait body: (_ (method name: (_) @name) @definition.method))
(singleton_method object: (constant) @owner name: (_) @name) @definition.method
(singleton_method object: (_) @trait name: (_) @name) @definition.method
((method name: (_) @name) @definition.constructor (#eq? @name "initialize"))
(program (method name: (_) @name) @definition.function)
(method name: (_) @name) @definition.method

(assignment left: (constant) @name right: (_) @body) @definition.constant
