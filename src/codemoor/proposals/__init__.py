"""Notes that wait for a person to accept them. Until then nothing recalls them."""
