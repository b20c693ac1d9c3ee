"""Who is calling: tokens, connections and the owner's sign-in."""
