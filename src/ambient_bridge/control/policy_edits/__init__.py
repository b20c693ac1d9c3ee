"""The owner's changes to the policy file. No tool reaches them."""
