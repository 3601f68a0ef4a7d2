"""The local page, with one module for each section: inbox, memories, note, map and drift."""
