"""What the command line and the MCP server both offer, declared once so that they cannot drift apart."""
