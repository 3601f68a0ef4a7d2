"""Search by shape: syntax patterns, exact symbols and references."""
