"""The bound on the work for one step of a request. Running out is never harmless: the request then asks."""

MOST_WORK = 60_000


class OutOfBudget(Exception):
    """The request leads to more than may be followed."""


class Budget:
    """Counts the work that is done for one step of a request, up to `MOST_WORK`."""

    def __init__(self) -> None:
        self._left = MOST_WORK

    @property
    def spent(self) -> int:
        """Return how much work has been counted."""
        return MOST_WORK - self._left

    def spend(self) -> None:
        """Count one step of a routine or one lead, and raise `OutOfBudget` if it is one too many."""
        self._left -= 1
        if self._left < 0:
            raise OutOfBudget
