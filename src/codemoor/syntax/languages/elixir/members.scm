((call target: (identifier) @_macro (arguments . (atom) @name)) @field
  (#any-of? @_macro "field" "belongs_to" "has_one" "has_many" "embeds_one" "embeds_many"))
((call target: (identifier) @_struct (arguments [
  (keywords (pair key: (_) @name) @field)
  (list [(atom) @name @field (keywords (pair key: (_) @name) @field)])]))
  (#eq? @_struct "defstruct"))
