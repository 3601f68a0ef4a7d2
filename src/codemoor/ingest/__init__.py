"""Turns the notes that people already wrote, in files and in GitHub threads, into proposals."""
