"""Turns the bytes of a file or a page into text."""
