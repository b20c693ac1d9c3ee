"""What refers to what in the hub's configuration: one search, for the read tools and for the write path."""
