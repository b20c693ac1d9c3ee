"""The times of day at which an effect that comes later has to be judged."""

from collections.abc import Iterable
from datetime import UTC, datetime, time, timedelta

from ambient_bridge.home.effects import A_DAY
from ambient_bridge.policy.rules import Hours


def telling_times(hours: Iterable[Hours], now: datetime, delay: float, lateness: float) -> list[time]:
    """Return the earliest time at which the effect may come, then each later one at which some `hours` start or end.

    Nothing changes between two of these, so they stand for the whole span.
    """
    first = now.astimezone(UTC) + timedelta(seconds=delay)
    last = first + timedelta(seconds=min(lateness, A_DAY))
    # Where the clocks go back during the span, it covers the hour that is repeated.
    offsets = [moment.astimezone(now.tzinfo).utcoffset() or timedelta() for moment in (first, last)]
    start, end = first + min(offsets), last + max(offsets)

    times = [start.time()]
    for edge in sorted({edge for span in hours for edge in (span.start, span.end)}):
        ahead = (datetime.combine(start, edge, UTC) - start) % timedelta(days=1)
        if ahead and start + ahead <= end:
            times.append(edge)
    return times
