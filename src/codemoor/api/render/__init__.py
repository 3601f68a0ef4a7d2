"""Renders results: compact text for a model to read, or one JSON object."""
