"""Imports that no enclosing manifest lists."""
