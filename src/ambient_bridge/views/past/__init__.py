"""Answers about the past. The arithmetic is done here, so that a model only quotes."""
