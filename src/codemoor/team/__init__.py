"""An organisation's memories in PostgreSQL. The local files remain the working copy."""
