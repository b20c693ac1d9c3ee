"""Whether a definition is an automation that would load and work, found out before the owner is asked."""

from collections.abc import Sequence

from ambient_bridge.errors import InvalidArgument, NotFound
from ambient_bridge.home.routines.model import By
from ambient_bridge.home.routines.naming import entity_id_of, script_with_key
from ambient_bridge.home.routines.redacting import redact_definition
from ambient_bridge.home.routines.walk import mentions
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub import edits
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.edits import Definition
from ambient_bridge.hub.syntax.routines import parse_automation

_KEYS = frozenset(
    {"id", "alias", "description", "note", "mode", "max", "max_exceeded", "initial_state", "trace", "use_blueprint"}
    | {"variables", "trigger_variables", "triggers", "trigger", "conditions", "condition", "actions", "action"}
)
_MODES = ("single", "restart", "queued", "parallel")
_HINT = "Correct the definition and try again. Nothing was saved."


def require_shape(definition: Definition) -> None:
    """What the hub checks only once it is saving."""
    if unknown := sorted(definition.keys() - _KEYS):
        raise InvalidArgument(f"An automation has no key {unknown[0][:40]!r}.", _HINT)
    if definition.get("mode", "single") not in _MODES:
        raise InvalidArgument(f"The mode must be one of: {', '.join(_MODES)}.", _HINT)
    for part in ("trigger", "condition", "action"):
        if part in definition and f"{part}s" in definition:
            raise InvalidArgument(f"The definition has both {part} and {part}s.", _HINT)
        given = definition.get(f"{part}s", definition.get(part))
        if given is None and part != "condition" and "use_blueprint" not in definition:
            raise InvalidArgument(f"The definition has no {part}s.", _HINT)


def require_known_entities(home: VisibleHome, submitted: Definition, versions: Sequence[Definition]) -> None:
    """A hidden entity is as unknown as an invented one. What the automation was already shown to name may stay."""
    shown = (redact_definition(version, home) for version in versions)
    before = {m.name for version in shown if isinstance(version, dict) for m in mentions(parse_automation(version))}
    for by, name in sorted({mention.name for mention in mentions(parse_automation(submitted))} - before):
        if by is By.SCRIPT_KEY:
            script = script_with_key(home.whole, name)
            known, name = bool(script and home.get(script.id)), f"script.{name}"
        else:
            known = by not in (By.ID, By.TEMPLATE) or home.get(entity_id_of(home.whole, name)) is not None
        if not known:
            raise NotFound(f"The definition names {name}, and there is no such entity.")


async def require_valid(hub: Hub, definition: Definition, submitted: Definition) -> None:
    fault = await edits.fault_in(hub, definition)
    if fault and definition != submitted:
        # The hub's words may quote what was put back, so they are fetched for the caller's own text.
        fault = await edits.fault_in(hub, submitted) or "a step with withheld values is no longer valid"
    if fault:
        raise InvalidArgument(f"Home Assistant does not accept the definition. {fault[:600]}", _HINT)
