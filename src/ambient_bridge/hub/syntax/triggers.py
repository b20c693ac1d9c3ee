"""Triggers: what each watches, and what it is sure not to fire on."""

from collections.abc import Iterator, Mapping
from typing import Any

from ambient_bridge.home.routines.model import ANY, MQTT_MESSAGE, BusEvent, By, Name, Trigger, is_template
from ambient_bridge.hub.syntax.names import facts_in, listed, names_in, switched

_STATE_OF_TYPE = {"turned_on": "on", "turned_off": "off", "locked": "locked", "unlocked": "unlocked"}
_PLAIN_STATES = frozenset({"light", "switch", "fan", "lock"})
_ONLY_THEIR_OWN = ("light", "fan", "lock", "cover", "valve", "siren", "vacuum", "media_player", "alarm_control_panel")
_DOMAINS_WATCHED = {
    **{domain: frozenset({domain}) for domain in _ONLY_THEIR_OWN},
    **dict.fromkeys(("door", "garage_door", "gate", "window"), frozenset({"binary_sensor", "cover"})),
    **dict.fromkeys(("motion", "occupancy", "doorbell"), frozenset({"binary_sensor", "event"})),
    "switch": frozenset({"switch", "input_boolean"}),
}
_EVENT_OF_PLATFORM = {
    "tag": BusEvent("tag_scanned"),
    "persistent_notification": BusEvent("persistent_notification"),
}


def parse_triggers(raw: Any, path: str, variables: frozenset[Name]) -> tuple[Trigger, ...]:
    """Return the triggers that a definition lists at `path`.

    `variables` is what the routine's variables name: a template may use any of them.
    """
    return tuple(_trigger(item, path, index, variables) for index, item in enumerate(_flattened(raw)))


def template_trigger(text: Any, path: str, variables: frozenset[Name]) -> Trigger:
    """Return the trigger that watches what this template names."""
    return Trigger(path, "template", names_in(text) | variables, source={"value_template": text})


def _flattened(raw: Any) -> Iterator[Mapping[str, Any]]:
    for item in listed(raw):
        inner = listed(item["triggers"]) if isinstance(item, dict) and item.keys() == {"triggers"} else [item]
        yield from (trigger for trigger in inner if isinstance(trigger, dict))


def _trigger(raw: Mapping[str, Any], path: str, index: int, variables: frozenset[Name]) -> Trigger:
    platform = str(raw.get("trigger", raw.get("platform")))
    watched = {key: value for key, value in raw.items() if key not in ("id", "variables", "for", "event_type")}
    names = names_in([watched, raw.get("for")])
    if platform == "template" or any(map(is_template, (*raw.values(), *listed(raw.get("entity_id"))))):
        names |= variables
    to, not_to = _states(raw, platform)
    return Trigger(
        path=f"{path}/{index}",
        platform=platform,
        names=names,
        enabled=switched(raw) is not False,
        to=to,
        not_to=not_to,
        domains=_domains(raw, platform),
        events=_events(raw, platform),
        watches=names_in({key: value for key, value in watched.items() if not is_template(value)}),
        id=str(raw.get("id", index)),
        index=index,
        source=raw,
    )


def _domains(raw: Mapping[str, Any], platform: str) -> frozenset[str] | None:
    """A device's sensor may follow from any of its controls, as power does from a switch. Another control does not."""
    if platform == "device":
        return frozenset() if raw.get("entity_id") and raw.get("domain") in (*_ONLY_THEIR_OWN, "switch") else None
    return _DOMAINS_WATCHED.get(platform.partition(".")[0]) if "." in platform else None


def _states(raw: Mapping[str, Any], platform: str) -> tuple[frozenset[str] | None, frozenset[str]]:
    if platform == "state" and "attribute" not in raw:
        to, left = (_words(raw.get(key)) for key in ("to", "from"))
        # It takes a change to fire, so the one state that must be left cannot be the one reached.
        return to, (_words(raw.get("not_to")) or frozenset()) | (left if left and len(left) == 1 else frozenset())
    family, _, type = f"{raw.get('domain')}.{raw.get('type')}".partition(".")
    if platform != "device":
        family, _, type = platform.partition(".")
    state = _STATE_OF_TYPE.get(type) if family in _PLAIN_STATES else None
    return frozenset({state}) if state else None, frozenset()


def _words(value: Any) -> frozenset[str] | None:
    words = listed(value)
    return frozenset(words) if words and all(isinstance(word, str) and word != ANY for word in words) else None


def _events(raw: Mapping[str, Any], platform: str) -> tuple[BusEvent, ...]:
    if platform == "mqtt":
        return (BusEvent(MQTT_MESSAGE),)
    if platform != "event":
        return (_EVENT_OF_PLATFORM[platform],) if platform in _EVENT_OF_PLATFORM else ()
    data = raw.get("event_data")
    entities = frozenset(name for name in names_in(data) if name.by is By.ID)
    types = (ANY if is_template(type) else str(type) for type in listed(raw.get("event_type")))
    return tuple(BusEvent(type, facts_in(data), entities) for type in types)
