"""What a change will lead to. This package does no I/O, and asks the policy only through a `Judge`.

`expand.py` is the way in. `interpreter.py` works out what one run of a routine may do, `graph.py` knows what follows
what, and `search.py` follows the two until nothing is left.
"""
