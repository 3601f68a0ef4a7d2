"""Says whether a note is still true, from the few lines that it rests on."""
