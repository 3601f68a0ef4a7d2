"""Binds a reference to code, and says later what has become of that code. It knows nothing of notes."""
