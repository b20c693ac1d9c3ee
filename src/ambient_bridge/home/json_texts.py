"""Find the strings in a piece of JSON, such as a call's data or a stored request."""

from collections.abc import Iterator


def texts_within(value: object) -> Iterator[str]:
    """Yield every string in a JSON value, at any depth. The keys of a mapping are left out."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for item in value.values():
            yield from texts_within(item)
    elif isinstance(value, list):
        for item in value:
            yield from texts_within(item)
