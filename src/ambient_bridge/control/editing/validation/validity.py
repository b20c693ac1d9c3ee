"""Whether a definition is an automation or a script that would load and work, found out before the owner is asked."""

from collections.abc import Sequence

from ambient_bridge.control.editing.validation.definition_faults import Checker
from ambient_bridge.control.editing.validation.faults import TRY_AGAIN, refuse_new
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.routines.blueprints import USE_BLUEPRINT
from ambient_bridge.home.routines.redacting import redact_definition
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub import edits
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.edits import Definition
from ambient_bridge.redaction import Json

_SHARED_KEYS = {"id", "alias", "description", "mode", "max", "max_exceeded", "trace", "variables", USE_BLUEPRINT}
_KEYS = {
    "automation": _SHARED_KEYS
    | {"initial_state", "hide_entity", "trigger_variables"}
    | {"triggers", "trigger", "conditions", "condition", "actions", "action"},
    "script": _SHARED_KEYS | {"icon", "fields", "sequence"},
}
_MODES = ("single", "restart", "queued", "parallel")


def require_shape(definition: Definition, domain: str = "automation") -> None:
    """Refuse a definition whose keys the hub would refuse once it is saving."""
    unknown = sorted(definition.keys() - _KEYS[domain])
    if unknown:
        raise InvalidArgument(f"Home Assistant's {domain} has no key {unknown[0][:40]!r}.", TRY_AGAIN)
    if definition.get("mode", "single") not in _MODES:
        raise InvalidArgument(f"The mode must be one of: {', '.join(_MODES)}.", TRY_AGAIN)
    for part in ("trigger", "condition", "action"):
        if part in definition and f"{part}s" in definition:
            raise InvalidArgument(f"The definition has both {part} and {part}s.", TRY_AGAIN)
    if definition.get(USE_BLUEPRINT) is not None:
        if not _is_a_blueprint_use(definition[USE_BLUEPRINT]):
            raise InvalidArgument(
                "use_blueprint must be {path: PATH, input: {NAME: VALUE}}, with no other key.", TRY_AGAIN
            )
        return
    required = ("sequence",) if domain == "script" else ("triggers", "actions")
    for part in required:
        if definition.get(part, definition.get(part.removesuffix("s"))) is None:
            raise InvalidArgument(f"The definition has no {part}.", TRY_AGAIN)


def _is_a_blueprint_use(use: Json) -> bool:
    if not isinstance(use, dict) or use.keys() - {"path", "input"}:
        return False
    return isinstance(use.get("path"), str) and isinstance(use.get("input", {}), dict)


def require_known_entities(home: VisibleHome, submitted: Definition, versions: Sequence[Definition]) -> None:
    """Refuse an entity or a place that is not there, and a state that an entity never has.

    A hidden entity is as unknown as an invented one. What the saved versions were shown to name may stay, and every
    home has the home zone.
    """
    saved = []
    for version in versions:
        shown = redact_definition(version, home)
        if isinstance(shown, dict):
            saved.append(shown)
    checker = Checker(home)
    refuse_new(checker.faults_in(submitted), checker.faults_in_all(saved))


async def require_valid(hub: Hub, definition: Definition, submitted: Definition) -> None:
    """Refuse what the hub finds wrong with the triggers, conditions, actions and variables, in its own words."""
    fault = await _fault_in(hub, definition)
    if fault and definition != submitted:
        # The hub's words may quote what was put back, so they are fetched for the caller's own text.
        fault = await _fault_in(hub, submitted) or "a step with withheld values is no longer valid"
    if fault:
        raise InvalidArgument(f"Home Assistant does not accept the definition. {fault[:600]}", TRY_AGAIN)


async def _fault_in(hub: Hub, definition: Definition) -> str | None:
    """Return what the hub finds wrong, if anything. It is given a definition's variables as those of a step."""
    for key in ("variables", "trigger_variables"):
        if definition.get(key) and (fault := await edits.fault_in(hub, {"sequence": [{"variables": definition[key]}]})):
            return f"{key}: {fault.removeprefix('actions: ')}"
    return await edits.fault_in(hub, definition)
