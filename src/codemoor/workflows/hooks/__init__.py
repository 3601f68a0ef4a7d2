"""What a hook says. Nothing here indexes, loads a model, or parses a file that has no notes."""
