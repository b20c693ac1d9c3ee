"""The functions, filters, tests and methods that templates call, on abstract values.

Each takes the tally and then the arguments of the real one, under the same names.
"""
