"""What spans the map and the memory."""
