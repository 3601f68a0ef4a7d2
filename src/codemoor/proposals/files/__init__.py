"""Reads the notes that a user already has: rule files, decision records and folders of Markdown."""
