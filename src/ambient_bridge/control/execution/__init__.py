"""What becomes of a plan: it is recorded, sent, verified and reported."""
