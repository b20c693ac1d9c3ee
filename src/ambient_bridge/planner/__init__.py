"""What a change will lead to. This package does no I/O, and asks the policy only through a `Judge`.

`expand.py` is the way in. `interpreter.py` works out what one run of a routine may do, `graph.py` knows what follows
what, and `search.py` follows the two until nothing is left. What the search has still to look into is a lead
(`leads.py`), so read that file first.

A function called `of_...` yields the leads of the thing that it names: a run, a step, a call or a scene's settings.
"""
