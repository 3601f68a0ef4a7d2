"""Documents, boxes and scratch text, searched with the same retrieval as code and notes."""
