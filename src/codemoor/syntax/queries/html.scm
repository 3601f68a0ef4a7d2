; An id that a template fills in names nothing. An element without an end tag, such as <input>, is its start tag.
((_ (start_tag (tag_name) @header (attribute (attribute_name) @_id [(attribute_value) @name (quoted_attribute_value (attribute_value) @name)])) (end_tag)) @definition.element
  (#eq? @_id "id")
  (#match? @name "^[A-Za-z_][\\w-]*$"))
((_ (tag_name) @header (attribute (attribute_name) @_id [(attribute_value) @name (quoted_attribute_value (attribute_value) @name)])) @definition.element
  (#eq? @_id "id")
  (#match? @name "^[A-Za-z_][\\w-]*$"))
