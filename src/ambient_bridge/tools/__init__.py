"""The tools, as MCP and the command line offer them."""
