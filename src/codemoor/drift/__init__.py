"""The bugs between two files: something is used in one, and not declared in the other."""
