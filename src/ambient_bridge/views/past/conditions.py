"""What a condition in a run asked for, what it found, and which conditions decided a block of them."""

from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass
from typing import Any

import orjson

from ambient_bridge.home.entity import UNAVAILABLE, UNKNOWN, Entity
from ambient_bridge.home.routines.harmless import is_label, is_small
from ambient_bridge.home.routines.redacting import redact_definition
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.home.whereabouts import LOCATING_DOMAINS, STATES_WITHOUT_ZONE, permitted_state, sees_every_zone_of
from ambient_bridge.hub.states import allowed_attributes
from ambient_bridge.hub.trace_steps import TracedStep
from ambient_bridge.redaction import Json

_LONGEST = 300
_SAYS_NOTHING = frozenset(
    {"condition", "alias", "note", "enabled", "entity_id", "device_id", "domain", "metadata", "continue_on_error"}
    | {"conditions", "and", "or", "not"}
)
_NEEDS_NO_NAME = frozenset({"state", "value_template", "type"})


@dataclass(frozen=True, slots=True)
class Check:
    """One condition that holds no others, in words that the client may read."""

    wanted: str = ""
    found: str = ""


def check_of(home: VisibleHome, step: TracedStep, withholding: Set[str]) -> Check:
    """Return what a step wanted and what it found. Both are empty for a step that is no condition."""
    if not step.condition:
        return Check()
    tested = home.get(step.entity_ids[0]) if len(step.entity_ids) == 1 else None
    shown = redact_definition(step.condition, home, withholding=withholding)
    assert isinstance(shown, dict)
    # A template or a target may name any room.
    may_name_a_room = home.only_areas is not None and not shown.keys().isdisjoint({"value_template", "target"})
    wanted = "" if may_name_a_room or _would_tell_a_zone(home, step) else ", ".join(_terms(shown))
    return Check(wanted if len(wanted) <= _LONGEST else f"{wanted[:_LONGEST]}…", _found(home, step, tested))


def cause(kind: str, subject: str | None, check: Check, *, held: bool) -> str:
    """Return one sentence on why a condition came out as it did."""
    if subject and check.found:
        is_plain = kind == "state condition" and ", for " not in check.wanted and not check.wanted.startswith("attr")
        verb = "met" if held else "did not meet"
        return f"{subject} was {check.found}" + (
            "." if is_plain or not check.wanted else f", which {verb}: {check.wanted}."
        )
    about = f" on {subject}" if subject else ""
    found = f" It was {check.found}." if check.found else ""
    wanted = f": {check.wanted}" if check.wanted else ""
    return f"The {kind}{about} was {'true' if held else 'false'}{wanted}.{found}"


def _terms(shown: Mapping[str, Json]) -> Iterator[str]:
    for key in sorted(shown.keys() - _SAYS_NOTHING, key=lambda key: (key != "attribute", key == "for", key)):
        value = shown[key]
        if key == "options" and isinstance(value, dict):
            yield from _terms(value)
        else:
            yield _in_words(value) if key in _NEEDS_NO_NAME else f"{key} {_in_words(value)}"


def _in_words(value: Json) -> str:
    if isinstance(value, list):
        return " or ".join(map(_in_words, value))
    if isinstance(value, dict):
        return " ".join(f"{key} {_in_words(item)}" for key, item in value.items() if item)
    return " ".join(value.split()) if isinstance(value, str) else orjson.dumps(value).decode()


def _would_tell_a_zone(home: VisibleHome, step: TracedStep) -> bool:
    """With the result beside it, the zone that was wanted says where someone was."""
    wanted = (step.condition or {}).get("state")
    is_zoneless = all(state in STATES_WITHOUT_ZONE for state in (wanted if isinstance(wanted, list) else [wanted]))
    located = [entity for entity in home.among(step.entity_ids) if entity.domain in LOCATING_DOMAINS]
    return not is_zoneless and not all(sees_every_zone_of(home, entity) for entity in located)


def _found(home: VisibleHome, step: TracedStep, tested: Entity | None) -> str:
    outcome, condition = step.outcome, step.condition or {}
    if "now_time" in outcome or "now_weekday" in outcome:
        return " ".join(filter(None, [outcome.get("now_weekday"), _clock(outcome.get("now_time"))]))
    if not tested:
        return ""
    if step.seen:
        return permitted_state(home, tested, step.seen, step.seen_zone)
    if "value_template" in condition:
        return ""
    if (attribute := condition.get("attribute")) is not None:
        return _attribute(home, tested, str(attribute), outcome)
    # The hub puts a number's missing value into words.
    return next((state for state in (UNAVAILABLE, UNKNOWN) if f"'{state}'" in outcome.get("message", "")), "")


def _attribute(home: VisibleHome, tested: Entity, name: str, outcome: Mapping[str, Any]) -> str:
    if name not in allowed_attributes(tested.domain) or tested.domain in LOCATING_DOMAINS:
        return ""
    if "state" not in outcome:
        return "without that attribute" if "does not exist" in outcome.get("message", "") else ""
    value = outcome["state"]
    is_harmless = is_label(value) if isinstance(value, str) else isinstance(value, int | float) and is_small(value)
    return home.conceal(str(value)) if is_harmless or isinstance(value, bool) else ""


def _clock(moment: object) -> str:
    """The hub gives a time as text, or as a mapping where it has restored the trace from its storage."""
    return str(moment.get("isoformat", "") if isinstance(moment, dict) else moment or "")[:8]
