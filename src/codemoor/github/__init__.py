"""Reads the discussion of an issue or a pull request. It never writes to GitHub."""
