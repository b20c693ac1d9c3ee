"""The times of day at which an effect that comes later has to be judged."""

from collections.abc import Iterable
from datetime import UTC, datetime, time, timedelta

from ambient_bridge.home.effects import A_DAY
from ambient_bridge.policy.rules import Hours


def times_to_judge(hours: Iterable[Hours], now: datetime, delay: float, lateness: float) -> list[time]:
    """Return the earliest time at which the effect may come, then each later one at which some `hours` start or end.

    Nothing changes between two of these, so they stand for the whole span.
    """
    earliest = now.astimezone(UTC) + timedelta(seconds=delay)
    latest = earliest + timedelta(seconds=min(lateness, A_DAY))
    # These two read as the home's clocks do. Where the clocks go back, the span covers the hour that is repeated.
    offsets = [moment.astimezone(now.tzinfo).utcoffset() or timedelta() for moment in (earliest, latest)]
    start = earliest + min(offsets)
    end = latest + max(offsets)

    boundaries: set[time] = set()
    for span in hours:
        boundaries.update((span.start, span.end))

    times = [start.time()]
    for boundary in sorted(boundaries):
        ahead = (datetime.combine(start, boundary, UTC) - start) % timedelta(days=1)
        if ahead and start + ahead <= end:
            times.append(boundary)
    return times
