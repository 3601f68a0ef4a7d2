"""Finds the files that an import names, by the rules of each language."""
