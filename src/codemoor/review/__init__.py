"""Reviews a change: what it did to the symbols, the notes and the declarations, and what it reaches."""
