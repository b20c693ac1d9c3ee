"""A diff in runs of lines, so that a page can fold those that are far from any change."""

from collections.abc import Sequence
from itertools import groupby

_CONTEXT = 6
_FEWEST_FOLDED = 12


def diff_runs(lines: Sequence[str]) -> list[tuple[bool, list[str]]]:
    """Return each run of lines, after whether it is folded."""
    runs: list[tuple[bool, list[str]]] = []
    for is_unchanged, group in groupby(lines, lambda line: line.startswith(" ")):
        run = list(group)
        if is_unchanged and len(run) >= 2 * _CONTEXT + _FEWEST_FOLDED:
            runs += [(False, run[:_CONTEXT]), (True, run[_CONTEXT:-_CONTEXT]), (False, run[-_CONTEXT:])]
        else:
            runs.append((False, run))
    return runs
