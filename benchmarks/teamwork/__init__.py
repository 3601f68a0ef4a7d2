"""The parts of the team benchmark."""
