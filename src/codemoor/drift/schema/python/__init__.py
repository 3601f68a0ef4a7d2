"""What the checks of Python ORMs share. It knows Python, and no ORM."""
