"""Words, vectors and their fusion: one copy, for code and for memories."""
