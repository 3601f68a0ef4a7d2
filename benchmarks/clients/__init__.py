"""Runs real agent clients against a scripted model."""
