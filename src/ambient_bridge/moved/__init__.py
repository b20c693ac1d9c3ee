"""Released names that have moved or been renamed, and what keeps them working."""
