"""One file for each type of device: what it offers, how it is commanded, and what a service does to it.

To add a type, read `base.py`, and `controllable.py` if it takes commands.
"""
