"""The safe way to give an MCP client a Home Assistant home."""
