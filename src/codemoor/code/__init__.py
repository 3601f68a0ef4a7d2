"""The map of the code: its index, and the searches over it."""
