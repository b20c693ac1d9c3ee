"""The owner's rules, and the decision that they give."""
