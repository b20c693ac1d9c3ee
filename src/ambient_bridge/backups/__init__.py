"""A copy of the database, taken while the bridge runs and put back while it is stopped."""
