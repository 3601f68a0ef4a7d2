"""Languages and their syntax: text in, plain records out."""
