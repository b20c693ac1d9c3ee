"""The bound on the work for one step of a request. Running out is never harmless: the request then asks."""

MOST_WORK = 60_000


class OutOfBudget(Exception):
    """The request leads to more than may be followed."""


class Budget:
    def __init__(self) -> None:
        self._left = MOST_WORK

    def spend(self) -> None:
        """Count one step of a routine or one lead, and raise `OutOfBudget` if it is one too many."""
        self._left -= 1
        if self._left < 0:
            raise OutOfBudget
