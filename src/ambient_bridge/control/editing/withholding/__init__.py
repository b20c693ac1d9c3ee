"""What a client is not shown of a definition, and how that survives its edit."""
