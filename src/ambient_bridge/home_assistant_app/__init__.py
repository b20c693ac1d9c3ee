"""The bridge as a Home Assistant app: what its container does before it serves."""
