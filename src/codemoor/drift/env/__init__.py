"""Environment variables that the code reads and no example or schema lists."""
