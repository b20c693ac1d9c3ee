"""The times of an event or an item as people write them. They come in ISO 8601, in the home's zone."""

from datetime import datetime


def time_words(stamp: str) -> str:
    """Return a time as `Tue 12 Jan 2027 at 19:30`, and a date as only the day. Any other text is quoted."""
    try:
        moment = datetime.fromisoformat(stamp)
    except ValueError:
        return f"“{stamp}”"
    day = f"{moment:%a} {moment.day} {moment:%b %Y}"
    if "T" not in stamp:
        return day
    if moment.second:
        return f"{day} at {moment:%H:%M:%S}"
    return f"{day} at {moment:%H:%M}"


def span_words(start: str, end: str) -> str:
    """Return `Tue 12 Jan 2027, 19:30 to 20:30`. The `end` of an all-day event is its last day."""
    first_day, _, first_time = time_words(start).partition(" at ")
    last_day, _, last_time = time_words(end).partition(" at ")
    if first_day != last_day:
        return f"{time_words(start)} to {time_words(end)}"
    if first_time:
        return f"{first_day}, {first_time} to {last_time}"
    return f"{first_day}, all day"
