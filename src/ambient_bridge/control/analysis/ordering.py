"""Order the review's items. A request stops asking only once all its items are trusted, so items count in bundles."""

from collections import Counter
from collections.abc import Mapping


def most_useful_first(requests: Mapping[str, int], endable: Mapping[frozenset[str], int]) -> list[str]:
    """Return the IDs of all the items, taking each time the bundle that ends the most asking for each item in it.

    `requests` counts the requests that each item bears on, and `endable` those that need exactly each set of items.
    """

    def by_requests(item_id: str) -> tuple[int, str]:
        return -requests[item_id], item_id

    order: list[str] = []
    waiting = Counter(endable)
    while waiting:
        bundle = _best_bundle(waiting)
        order += sorted(bundle, key=by_requests)
        waiting = _after_trusting(bundle, waiting)
    return order + sorted(requests.keys() - order, key=by_requests)


def _best_bundle(waiting: Mapping[frozenset[str], int]) -> frozenset[str]:
    """Return the set of items that ends the most asking for each item in it. A tie goes to the smaller set."""

    def rank(bundle: frozenset[str]) -> tuple[float, int, list[str]]:
        ended = sum(count for needed, count in waiting.items() if needed <= bundle)
        return -ended / len(bundle), len(bundle), sorted(bundle)

    return min(waiting, key=rank)


def _after_trusting(bundle: frozenset[str], waiting: Mapping[frozenset[str], int]) -> Counter[frozenset[str]]:
    """Count the requests that would still ask, by the set of items that each would still need."""
    left: Counter[frozenset[str]] = Counter()
    for needed, count in waiting.items():
        rest = needed - bundle
        if rest:
            left[rest] += count
    return left
