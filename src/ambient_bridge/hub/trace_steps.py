"""The steps of a raw trace. No variable or rendered service data of one is ever shown."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from ambient_bridge.home.home import Facet, Home
from ambient_bridge.home.routines.model import is_template
from ambient_bridge.hub.states import shown_state, zone_of
from ambient_bridge.hub.syntax.calls import parse_device_action
from ambient_bridge.hub.syntax.names import listed
from ambient_bridge.hub.trace_errors import ErrorReader

_KINDS = (
    "choose", "if", "repeat", "parallel", "delay", "wait_template", "wait_for_trigger", "event", "scene", "stop",
    "conditions", "sequence", "variables", "set_conversation_response",
)  # fmt: skip
_PLACES: Mapping[str, Facet] = {"area_id": "area", "floor_id": "floor", "device_id": "device", "label_id": "label"}
_STATE_KEYS = ("option", "hvac_mode", "operation_mode", "value")
_ID = re.compile(r"[a-z0-9_]+\.[a-z0-9_]+")
_MOST_WARNINGS = 3


@dataclass(frozen=True, slots=True)
class TracedStep:
    """One trigger, condition or action that a run went through. `path` is its place in the definition."""

    path: str
    at: float
    kind: str
    """A service such as `light.turn_on`, or `trigger`, `state condition`, `delay`, `choose` and so on."""
    entity_ids: tuple[str, ...] = ()
    """Those it names, hidden ones included."""
    places: tuple[tuple[Facet, str], ...] = ()
    result: str | None = None
    seen: str | None = None
    """The state in which a condition found its one entity."""
    sets: str | None = None
    """The state that a call asked for, where it spelled one out. For comparing, and never to be shown."""
    error: str | None = None
    child_run_id: str | None = None
    service: str | None = None
    """The service that it called, also where it is spelled as a device action or a scene."""
    data: Mapping[str, Any] | None = field(default=None, repr=False)
    """The data of its call, with the templates filled in. For comparing, and never to be shown."""
    aims_at_all: bool = False
    """Its target is `entity_id: all`."""
    seen_zone: str | None = field(default=None, repr=False)
    """The zone in which a condition found its one person. Show only `permitted_state`."""
    condition: Mapping[str, Any] | None = field(default=None, repr=False)
    """How it is defined, if it is a condition that holds no others. Show only `redact_definition` of it."""
    outcome: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """All that the hub noted of that condition's result, which may be anything that it has read."""
    reads: tuple[str, ...] = ()
    """The entities that a condition's template read, hidden ones included."""
    warnings: tuple[str, ...] = ()
    """What its templates got wrong without failing, such as a variable that is not defined."""
    written: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """How it is defined, if it calls an action. Show only a redacted form of it."""


def traced_steps(home: Home, raw: dict[str, Any]) -> tuple[TracedStep, ...]:
    """Return the steps of a raw trace, in the order in which they ran."""
    elements = [element for repeats in raw.get("trace", {}).values() for element in repeats]
    errors = ErrorReader(raw)
    steps = (_step(home, element, raw.get("config"), errors) for element in elements)
    return tuple(sorted(steps, key=lambda step: step.at))


def _step(home: Home, element: dict[str, Any], config: object, errors: ErrorReader) -> TracedStep:
    path, result = element["path"], element.get("result") or {}
    owner, _, position = path.rpartition("/entity_id/")
    defined, call = _defined_at(config, owner or path), result.get("params") or {}
    data = call.get("service_data") or {}
    aims = [call.get("target") or {}, data] if call else [defined, defined.get("target") or {}]
    named = [id for aim in aims if isinstance(aim, dict) for id in _entities(home, aim)]
    named = named[int(position) :][:1] if owner else named
    plain = owner and "state" in result and not defined.keys() & {"attribute", "value_template"}
    tested = home.entities.get(named[0]) if plain and named else None
    service, given = _call(call, defined) if result.get("enabled") is not False else (None, None)
    if service == "scene.apply" and isinstance(data.get("entities"), dict):
        named += [id for id in map(str.lower, data["entities"]) if _ID.fullmatch(id)]
    kind = f"{call['domain']}.{call['service']}" if call else _kind(path, defined)
    is_condition = kind.endswith(" condition") and kind.split()[0] not in ("and", "or", "not")
    return TracedStep(
        path=path,
        at=datetime.fromisoformat(element["timestamp"]).timestamp(),
        kind=kind,
        entity_ids=tuple(dict.fromkeys(named)),
        places=tuple(
            (facet, str(id)) for aim in aims if call for key, facet in _PLACES.items() for id in listed(aim.get(key))
        ),
        result=_result(result),
        seen=shown_state(tested, result["state"]) if tested else None,
        sets=next((str(data[key]) for key in _STATE_KEYS if key in data), None),
        error=errors.shown(element["error"]) if element.get("error") else None,
        child_run_id=(element.get("child_id") or {}).get("run_id"),
        service=service,
        data=given,
        aims_at_all=any("all" in listed(aim.get("entity_id")) for aim in aims if call),
        seen_zone=zone_of(tested, result["state"]) if tested else None,
        condition=defined if is_condition else None,
        outcome=result if is_condition else {},
        reads=tuple(sorted(result.get("entities") or ())),
        warnings=tuple(dict.fromkeys(map(errors.shown, element.get("template_errors", ())[:_MOST_WARNINGS]))),
        written=defined if _calls_an_action(path, defined) else {},
    )


def _calls_an_action(path: str, defined: Mapping[str, Any]) -> bool:
    return not path.startswith("trigger") and isinstance(defined.get("action", defined.get("service")), str)


def _call(call: Mapping[str, Any], defined: dict[str, Any]) -> tuple[str | None, Mapping[str, Any] | None]:
    """Return the service that a step called, and its data. The trace has neither for a device action or a scene."""
    if call:
        return f"{call['domain']}.{call['service']}", call.get("service_data") or {}
    if {"device_id", "domain"} <= defined.keys() and defined.keys().isdisjoint({"condition", "trigger", "platform"}):
        action = parse_device_action(defined)
        return action.service, action.data
    return ("scene.turn_on" if "scene" in defined else None), None


def _defined_at(node: Any, path: str) -> dict[str, Any]:
    """A path names levels that a definition may leave out, and has one spelling for keys that have two."""
    for part in path.split("/"):
        if part.isdigit():
            node = next(iter(listed(node)[int(part) :]), None)
        elif isinstance(node, dict):
            keys = (f"{part}s", part, "and", "or", "not") if part == "conditions" else (f"{part}s", part)
            inner = next((node[key] for key in keys if key in node), node)
            node = node if part == "condition" and isinstance(inner, str) and "{" not in inner else inner
    if isinstance(node, str):
        return {"condition": "template", "value_template": node}
    if isinstance(node, dict) and is_template(node.get("condition")):
        return {"condition": "template", "value_template": node["condition"]}
    return node if isinstance(node, dict) else {}


def _kind(path: str, defined: dict[str, Any]) -> str:
    if path.startswith("trigger"):
        return "trigger"
    if path.endswith("/if"):
        return "condition"
    if isinstance(condition := defined.get("condition"), str):
        return f"{condition} condition"
    if shorthand := defined.keys() & {"and", "or", "not"}:
        return f"{shorthand.pop()} condition"
    if "device_id" in defined and "domain" in defined:
        return f"{defined['domain']}.{defined.get('type', 'device_action')}"
    if _ID.fullmatch(service := str(defined.get("action") or defined.get("service"))):
        return service
    return next((kind for kind in _KINDS if kind in defined), "step")


def _entities(home: Home, aim: dict[str, Any]) -> Iterator[str]:
    for text in listed(aim.get("entity_id") or aim.get("scene")):
        for name in str(text).lower().replace(" ", "").split(","):
            if _ID.fullmatch(name):
                yield name
            elif "device_id" in aim:  # a device's step names its entity by registry ID
                siblings = home.ids("device", str(aim["device_id"]))
                yield from (id for id in siblings if home.entities[id].registry_id == name)


def _result(result: dict[str, Any]) -> str | None:
    if result.get("enabled") is False:
        return "disabled"
    if "choice" in result:
        return f"took {result['choice']}" if isinstance(result["choice"], str) else f"took option {result['choice']}"
    if "delay" in result:
        return f"{result['delay']:g} s" + ("" if result.get("done") else ", not over")
    if "wait" in result:
        done = result["wait"].get("completed") or result["wait"].get("trigger")
        late = not done and (result.get("timeout") or result["wait"].get("remaining") == 0)
        return "timed out" if late else "done" if done else "not over"
    if "stop" in result:
        return "stopped with an error" if result.get("error") else "stopped"
    return {True: "true", False: "false"}.get(result["result"]) if isinstance(result.get("result"), bool) else None
