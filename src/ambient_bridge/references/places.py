"""How a place inside a definition or a dashboard is shown."""

import re
from itertools import takewhile

from ambient_bridge.hub.syntax.written_names import Place

_OPTION = re.compile(r"[a-z][a-zA-Z_-]{0,39}\d{0,2}|\d{1,3}")


def shown_steps(place: Place) -> list[str]:
    """Return the steps to a place, up to the first key that is data and so may be a secret or a hidden ID."""
    return [str(step) for step in takewhile(lambda step: isinstance(step, int) or _OPTION.fullmatch(step), place)]


def pointer(place: Place) -> str:
    """Return the JSON pointer to a place, or to what holds it."""
    return "".join(f"/{step}" for step in shown_steps(place))
