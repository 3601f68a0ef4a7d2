"""Exports, restores, and the safety export that comes before any change in bulk."""
