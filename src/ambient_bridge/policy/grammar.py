"""What each table of a policy file may hold, and the rule or test that it makes."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ambient_bridge.home.actions import NUMERIC_VALUES, TEMPERATURES, Action, Value
from ambient_bridge.home.effects import Decision
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.names import is_external_statistic
from ambient_bridge.home.routines.model import DEFINED
from ambient_bridge.policy.rules import WHOLE_DOMAIN, Example, Hours, Range, Rule, RuleType
from ambient_bridge.policy.table import Table, as_word, quoted

ACTIONS = tuple(action for action in Action if action is not Action.TOGGLE)
ACTION_HINTS = {"toggle": 'A toggle is judged as what it does: use "turn_on" and "turn_off", or "open" and "close".'}
_KIND_HINTS = {
    "cover": 'A cover is a "blind" or a "gate".',
    "group": "A group has no kind of its own: name it in entities.",
    **dict.fromkeys(("garage", "garage_door"), 'Did you mean "gate"?'),
    "door": 'Did you mean "lock"?',
    "alarm_control_panel": 'Did you mean "alarm"?',
    "media_player": 'Did you mean "media"?',
    "thermostat": 'Did you mean "climate"?',
    "lovelace": 'Did you mean "dashboard"?',
    "binary_sensor": 'Did you mean "sensor"?',
    **dict.fromkeys(("input_boolean", "input_number", "input_select", "input_text"), 'Did you mean "helper"?'),
}
_KEYS_OF_EVERY_RULE = (
    "name",
    "kinds",
    "entities",
    "areas",
    "floors",
    "labels",
    "clients",
    "except",
    "except_areas",
    "optional",
)
_KEYS_OF_ALLOW = (*_KEYS_OF_EVERY_RULE, "actions", "between", "services")
_KEYS_OF_TRUST_ONLY = ("in", "definitions", "knock_ons", "until")
KEYS_BY_TYPE = {
    RuleType.ALLOW: _KEYS_OF_ALLOW,
    RuleType.LIMIT: (*_KEYS_OF_ALLOW, *NUMERIC_VALUES, "mode"),
    RuleType.HIDE: (*_KEYS_OF_EVERY_RULE, "unexposed", "history", "knock_ons", "classes"),
    RuleType.DENY: (*_KEYS_OF_ALLOW, "knock_ons"),
    RuleType.CONFIRM: (*_KEYS_OF_ALLOW, "knock_ons", "despite_trust"),
    RuleType.TRUST: (*_KEYS_OF_ALLOW, *_KEYS_OF_TRUST_ONLY),
}
_FLAGS_OF_HIDE = frozenset({"optional", "unexposed", "history", "knock_ons"})
# A trust needs one of these, so a new key that selects things belongs here too.
_KEYS_THAT_NARROW_A_TRUST = ("kinds", "entities", "areas", "floors", "labels", "clients", "actions", "services", "in")
GENERAL_KEYS = ("version", "max_entities", "max_writes_per_minute", "count_lights_off")
_KEY_HINTS = {
    **dict.fromkeys(("actions", "between", "services"), "A hide rule holds for every action, all day."),
    **dict.fromkeys((*NUMERIC_VALUES, "mode"), "Values belong in a [[limit]]."),
    **dict.fromkeys(GENERAL_KEYS, "Move it above the first [section]."),
    **dict.fromkeys(_KEYS_OF_TRUST_ONLY, "It belongs in a [[trust]]."),
    **dict.fromkeys(("unexposed", "history", "classes"), "It belongs in a [[hide]]."),
    "despite_trust": "It belongs in a [[confirm]].",
    "entity_id": 'Did you mean "entities"?',
    "entity": 'Did you mean "entities"?',
}
_TEST_KEYS = ("name", "client", "action", "entity", "kind", "at", "expect", *NUMERIC_VALUES, "temperature_unit", "mode")


def read_rule(type: RuleType, name: str, given: Table) -> Rule:
    """Return the rule in one table, such as a `[[deny]]`. `name` is used if the table gives none."""
    table = given.having(KEYS_BY_TYPE[type], _KEY_HINTS)
    rule = Rule(
        type,
        table.text("name") or name,
        kinds=table.words("kinds", "kind", tuple(Kind), _KIND_HINTS),
        actions=table.words("actions", "action", ACTIONS, ACTION_HINTS),
        entities=tuple(_entity_or_statistic_id(type, table, id) for id in table.single_texts("entities")) or None,
        areas=table.texts("areas"),
        floors=table.texts("floors"),
        labels=table.texts("labels"),
        clients=table.texts("clients"),
        between=_hours(table),
        services=tuple(table.dotted(id, "a service", "vacuum.locate") for id in table.single_texts("services")) or None,
        excepted=tuple(_exception(type, table, id) for id in table.single_texts("except")),
        optional=table.flag("optional"),
        unexposed=table.flag("unexposed"),
        ranges=tuple(_range(table, value) for value in NUMERIC_VALUES if value in table.items),
        modes=table.texts("mode"),
        routines=tuple(_routine_id(table, id) for id in table.single_texts("in")) or None,
        definitions=_definitions(table),
        knock_ons=table.flag("knock_ons"),
        until=table.moment("until"),
        excepted_areas=table.texts("except_areas") or (),
        classes=tuple(map(as_word, table.single_texts("classes"))) or None,
        despite_trust=table.flag("despite_trust"),
        history=table.flag("history"),
        spares_knock_ons=type is not RuleType.TRUST and not table.flag("knock_ons", default=True),
    )
    if type is not RuleType.TRUST and rule.knock_ons:
        table.fail("knock_ons can only be false here", "With true, it belongs in a [[trust]].")
    _require_what_it_is_about(rule, table)
    return rule


def _require_what_it_is_about(rule: Rule, table: Table) -> None:
    """Fail a rule that leaves out what its type must say. A `deny` or a `confirm` may be about everything."""
    keys = table.items.keys()
    if rule.type is RuleType.ALLOW and not (rule.kinds or rule.entities or rule.services):
        table.fail("it names no kinds, entities or services", "Add one, so that allowing a room never allows its lock.")
    if rule.type is RuleType.LIMIT and not (rule.ranges or rule.modes):
        table.fail("it limits no value", "Add one, such as temperature = { min = 16, max = 24 }.")
    if rule.type is RuleType.HIDE and not (rule.unexposed or rule.history) and keys <= {"name", *_FLAGS_OF_HIDE}:
        table.fail("it does not say what to hide", "Add kinds, entities, areas, floors, labels or unexposed = true.")
    if rule.type is RuleType.TRUST and not rule.knock_ons and keys.isdisjoint(_KEYS_THAT_NARROW_A_TRUST):
        table.fail("it does not say what to trust", "Add kinds, entities, services, in or knock_ons = true.")


def read_example(name: str, given: Table) -> Example:
    """Return the test in one `[[test]]` table. `name` is used if the table gives none."""
    table = given.having(_TEST_KEYS)
    action, expect, entity, kind = map(table.text, ("action", "expect", "entity", "kind"))
    if not action or not expect:
        table.fail("it needs an action and an expect", 'For example: action = "unlock", expect = "confirm_required".')
    if bool(entity) == bool(kind):
        table.fail("it needs either an entity or a kind", "A test on a kind runs without a hub.")
    values = _values_to_test(table)
    return Example(
        table.text("name") or name,
        table.word("action", action, ACTIONS, ACTION_HINTS),
        table.word("verdict", expect, tuple(Decision), {"confirm": 'Did you mean "confirm_required"?'}),
        entity=table.entity_id(entity) if entity else None,
        kind=table.word("kind", kind, tuple(Kind), _KIND_HINTS) if kind else None,
        client=table.text("client") or "",
        at=table.clock(str(table.items.get("at", "12:00"))),
        values=values,
    )


def _values_to_test(table: Table) -> dict[str, Value]:
    values: dict[str, Value] = {}
    for key in NUMERIC_VALUES:
        number = table.number(key)
        if number is not None:
            values[key] = number
    mode = table.text("mode")
    if mode:
        values["mode"] = mode
    unit = _unit(table, "temperature_unit")
    if unit:
        values["temperature_unit"] = unit
    return values


class TreatAsEntry(NamedTuple):
    """One line of `[treat_as]`."""

    entity_id: str
    kind: Kind
    optional: bool


def read_treat_as(table: Table) -> Iterator[TreatAsEntry]:
    """Yield the entries of `[treat_as]`. Each value is a kind, or a table with `kind` and `optional`."""
    seen: set[str] = set()
    for given, value in _with_dotted_keys(table.items):
        id = table.entity_id(given)
        entry = Table(f"{table.where} {quoted(id)}", value if isinstance(value, dict) else {"kind": value})
        entry = entry.having(("kind", "optional"))
        if id in seen:
            entry.fail("it is given twice")
        seen.add(id)
        kind = entry.text("kind")
        if kind is None:
            entry.fail("it needs a kind")
        yield TreatAsEntry(id, entry.word("kind", kind, tuple(Kind), _KIND_HINTS), entry.flag("optional"))


def _with_dotted_keys(items: Mapping[str, object]) -> Iterator[tuple[str, object]]:
    """Yield each entity ID with its value. To TOML, an entity ID without quotes is a table within a table."""
    for key, value in items.items():
        if "." not in key and isinstance(value, dict):
            for object_id, inner in value.items():
                yield f"{key}.{object_id}", inner
        else:
            yield key, value


def _entity_or_statistic_id(type: RuleType, table: Table, given: str) -> str:
    """Return the ID that was typed. An external statistic can only be read, so only a `hide` may name one."""
    if type is RuleType.HIDE and is_external_statistic(given.lower()):
        return given.lower()
    return table.entity_id(given)


def _exception(type: RuleType, table: Table, given: str) -> str:
    """Return one item of `except`: an ID, or a whole domain such as `light.*`."""
    if re.fullmatch(f"[a-z0-9_]+{re.escape(WHOLE_DOMAIN)}", given):
        return given
    return _entity_or_statistic_id(type, table, given)


def _routine_id(table: Table, given: str) -> str:
    id = table.dotted(given, "an entity ID", "script.bedtime")
    if id.partition(".")[0] not in DEFINED:
        table.fail(f"{quoted(id)} is not a script, an automation or a scene", "Name a device in entities.")
    return id


def _definitions(rule: Table) -> dict[str, str] | None:
    given = rule.items.get("definitions")
    if given is None:
        return None
    hint = "Remove definitions, and the bridge pins what `in` names as it is now."
    if "in" not in rule.items:
        rule.fail("it has definitions but no in", "Name the scripts or automations with in, or remove definitions.")
    if not isinstance(given, dict) or not given:
        rule.fail("definitions must give a fingerprint for each routine", hint)
    table = Table(f"{rule.where}, definitions", dict(_with_dotted_keys(given)))
    fingerprints = {}
    for key in table.items:
        routine_id = _routine_id(table, key)
        fingerprint = table.text(key)
        if fingerprint is None:
            table.fail(f"{key} has no fingerprint", hint)
        fingerprints[routine_id] = fingerprint
    return fingerprints


def _hours(table: Table) -> Hours | None:
    if "between" not in table.items:
        return None
    text = table.items["between"]
    ends = re.split(r"[-–—]|\bto\b", text.lower()) if isinstance(text, str) else []
    if len(ends) != 2:
        table.fail("between must be two times of day", 'Write it like "19:00-07:00".')
    hours = Hours(*map(table.clock, ends))
    if hours.start == hours.end:
        table.fail("between starts and ends at the same time", "For the whole day, leave between out.")
    return hours


def _range(rule: Table, value: str) -> Range:
    given = rule.items[value]
    if not isinstance(given, dict):
        rule.fail(f"{value} must be a range", f"Write it like {value} = {{ min = 16, max = 24 }}.")
    keys = ("min", "max", "unit") if value in TEMPERATURES else ("min", "max")
    table = Table(f"{rule.where}, {value}", given).having(keys)
    low, high = table.number("min"), table.number("max")
    if low is None and high is None:
        table.fail("it needs a min or a max")
    if low is not None and high is not None and low > high:
        table.fail(f"min ({low:g}) is above max ({high:g})")
    return Range(value, low, high, _unit(table, "unit"))


def _unit(table: Table, key: str) -> str | None:
    unit = table.text(key)
    return table.word("unit", unit.lstrip("°º"), ("C", "F")) if unit else None
