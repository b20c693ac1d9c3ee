"""A dashboard's configuration: its parts, what may be shown of it, and what it does in a browser."""
