"""What is wrong with a definition, found out before the owner is asked."""
