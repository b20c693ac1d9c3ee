"""The bridge as its own OAuth 2.1 server."""
