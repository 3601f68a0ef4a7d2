"""The checkout: git, identity, paths and the one file list."""
