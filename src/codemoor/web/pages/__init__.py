"""Each module has the `ROUTES` of one section."""
