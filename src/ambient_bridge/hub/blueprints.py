"""The hub's blueprints, and the steps that one gives for some inputs."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.routines.blueprints import Blueprint, BlueprintUse, as_loaded, blueprint_use
from ambient_bridge.home.routines.fields import ScriptField, fields_of
from ambient_bridge.home.routines.model import Routine
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.edits import Definition
from ambient_bridge.hub.errors import Refused
from ambient_bridge.hub.states import text_or_none

_MISSING_INPUT = "Missing input "


async def list_blueprints(hub: Hub, domain: str) -> dict[str, Blueprint]:
    """Return the blueprints for automations or for scripts by their paths, with those that cannot be loaded."""
    rows = await hub.query("blueprint/list", domain=domain)
    return {path: _blueprint(domain, path, rows[path]) for path in sorted(rows)}


async def substituted(hub: Hub, domain: str, use: BlueprintUse) -> Definition:
    """Return a blueprint's own keys with these inputs put in. The hub checks only that none is missing."""
    try:
        answer = await hub.query("blueprint/substitute", domain=domain, path=use.path, input=use.inputs)
    except Refused as error:
        # Any other message may quote the blueprint's file.
        _, is_missing, names = error.message.partition(_MISSING_INPUT)
        why = _MISSING_INPUT + names if is_missing else "It is gone, or cannot be loaded"
        raise InvalidArgument(
            f"Home Assistant cannot use the blueprint {use.path[:200]}. {why}.",
            "ha_list_blueprints shows the blueprints and their inputs. Nothing was saved.",
        ) from None
    return dict(answer["substituted_config"])


async def expanded(hub: Hub, domain: str, definition: Definition) -> Definition:
    """Return a definition with its blueprint's steps, as the hub would run it. Any other comes back as it is."""
    use = blueprint_use(definition)
    return as_loaded(definition, await substituted(hub, domain, use)) if use else definition


def _blueprint(domain: str, path: str, row: Mapping[str, Any]) -> Blueprint:
    if "metadata" not in row:
        return Blueprint(domain, path, error=str(row.get("error")))
    metadata = row["metadata"]
    name, description = (text_or_none(metadata.get(key)) for key in ("name", "description"))
    return Blueprint(domain, path, name, description, _inputs(metadata.get("input") or {}))


def _inputs(declared: Mapping[str, Any], *, always_shown: bool = True) -> dict[str, ScriptField]:
    """An input without a default is required, unless other inputs can hide it."""
    inputs: dict[str, ScriptField] = {}
    for key, written in declared.items():
        settings = written or {}
        is_shown = always_shown and settings.get("visible", True) is True
        if "input" in settings:
            inputs |= _inputs(settings["input"], always_shown=is_shown)
        else:
            field = fields_of(Routine("", {"fields": {key: settings}}))[key]
            inputs[key] = replace(field, required=is_shown and "default" not in settings)
    return inputs
