"""Finds where code went: across a rename, a move, a split, and any number of commits."""
