"""The hash-chained record of every attempt to change the home."""
