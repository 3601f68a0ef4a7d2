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

; RSpec and minitest. An example without a title belongs to its group.
(call
  !receiver
  method: (identifier) @_block
  arguments: (argument_list . [(string) (constant) (scope_resolution) (simple_symbol)] @name)
  block: (_) @body
  (#match? @_block "^([fx]?(describe|context|it)|test|specify|feature|scenario|should|shared_(examples(_for)?|context))$")) @definition.test @inline
(call
  receiver: (constant) @_library
  method: (identifier) @_block
  arguments: (argument_list . [(string) (constant) (scope_resolution) (simple_symbol)] @name)
  block: (_) @body
  (#eq? @_library "RSpec")
  (#match? @_block "^(describe|feature|shared_)")) @definition.test @inline
