"""What the page shows of the notes and the map. None of it is in the public interface."""
