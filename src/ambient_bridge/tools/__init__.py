"""The tools, as every face offers them."""
