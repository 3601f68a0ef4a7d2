"""Stamps and judges a reference to code. Knows nothing of memories."""
