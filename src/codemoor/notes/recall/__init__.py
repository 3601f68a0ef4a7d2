"""Finds the notes that bear on a question."""
