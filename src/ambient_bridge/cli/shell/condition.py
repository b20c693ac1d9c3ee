"""`if`: a question for a script. What cannot be known is an error, never a yes or a no."""

import math
import operator
from typing import Literal

from ambient_bridge.cli import output
from ambient_bridge.cli.invocation import Exit
from ambient_bridge.cli.shell.client import Data
from ambient_bridge.cli.shell.where import HERE, Where
from ambient_bridge.errors import HubError, InvalidArgument, NotFound

_NO_READING = ("unavailable", "unknown")


async def condition(
    entity: str,
    test: Literal["eq", "ne", "gt", "ge", "lt", "le"],
    value: str,
    /,
    *,
    attribute: str | None = None,
    where: Where = HERE,
) -> Exit:
    """Test an entity's state, printing nothing: exit 0 if true, 1 if false, 2 on an error.

    An unavailable or unknown state is an error, unless that is the value asked about.

    Parameters
    ----------
    entity
        An ID, a name or an alias.
    value
        A number, or a state in any letter case, such as on, or open for a door.
    attribute
        Test this attribute, such as current_temperature, in place of the state.
    """
    wanted = value.strip().casefold()
    async with where.open() as client:
        found = (await client.call("ha_get_entity", {"entity_id": entity})).data
        if wanted and attribute is None and test in ("eq", "ne") and _number(wanted) is None:
            # This tool knows that an `open` door reports `on`, and refuses a state that the entity never has.
            question = {"entity_id": found["entity_id"], "state": value.strip(), "timeout_seconds": 0}
            answer = (await client.call("ha_wait_for", question)).data
            found["state"] = answer.get("state", "")
            wanted = found["state"].casefold() if answer["met"] else wanted
    if found.get("state") in _NO_READING and wanted not in _NO_READING:
        raise HubError(f"{found['entity_id']} is {found['state']}, so it cannot be tested.", "Check the device.")
    actual = _subject(found, attribute)
    holds = _compare(str(actual).casefold(), test, wanted)
    if output.wants_json():
        output.print_json({"ok": True, "result": holds, "entity_id": found["entity_id"], "actual": actual})
    return Exit.OK if holds else Exit.NO


def _subject(found: Data, attribute: str | None) -> object:
    if attribute is None:
        return found.get("state", "")
    attributes = found.get("attributes", {})
    if attribute not in attributes:
        known = f"It has: {', '.join(attributes) or 'none'}."
        raise NotFound(f"{found['entity_id']} has no attribute {attribute!r}.", known)
    return attributes[attribute]


def _compare(actual: str, test: str, wanted: str) -> bool:
    numbers = _number(actual), _number(wanted)
    if None not in numbers:
        return bool(getattr(operator, test)(*numbers))
    if test not in ("eq", "ne"):
        odd = actual if numbers[0] is None else wanted
        raise InvalidArgument(f"{test} compares numbers, and {odd!r} is not one.", "Use eq or ne, or write it as 21.5")
    return (actual == wanted) == (test == "eq")


def _number(text: str) -> float | None:
    try:
        return number if math.isfinite(number := float(text)) else None
    except ValueError:
        return None
