"""Memories: their files, and saving, recalling, checking and forgetting them."""
