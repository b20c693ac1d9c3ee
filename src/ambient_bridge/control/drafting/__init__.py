"""From a request's targets and values to steps."""
