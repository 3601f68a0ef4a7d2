; An id that a template fills in names nothing. The grammar stretches an <input> to the next tag.
((start_tag (tag_name) @header (attribute (attribute_name) @_id [(attribute_value) @name (quoted_attribute_value (attribute_value) @name)])) @definition.element
  (#eq? @_id "id") (#match? @name "^[A-Za-z_][\\w-]*$") (#any-of? @header "input" "img" "link" "meta" "hr" "br"))
((self_closing_tag (tag_name) @header (attribute (attribute_name) @_id [(attribute_value) @name (quoted_attribute_value (attribute_value) @name)])) @definition.element
  (#eq? @_id "id") (#match? @name "^[A-Za-z_][\\w-]*$"))
([(element (start_tag (tag_name) @header (attribute (attribute_name) @_id [(attribute_value) @name (quoted_attribute_value (attribute_value) @name)])))
  (script_element (start_tag (tag_name) @header (attribute (attribute_name) @_id [(attribute_value) @name (quoted_attribute_value (attribute_value) @name)])))] @definition.element
  (#eq? @_id "id") (#match? @name "^[A-Za-z_][\\w-]*$"))
