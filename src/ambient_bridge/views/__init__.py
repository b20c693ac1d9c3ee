"""The read path: answers computed from the home that a caller may see."""
