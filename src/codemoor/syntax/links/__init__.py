"""What one file says about names: what it binds, imports and calls. `codemap/graph` joins the files."""
