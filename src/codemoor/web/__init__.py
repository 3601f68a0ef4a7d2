"""The local page: one more front end on `Project`."""
