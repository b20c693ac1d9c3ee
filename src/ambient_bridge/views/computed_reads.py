"""Which states the templates read that work out a name, as far as their routine's own definition settles that."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from ambient_bridge.home.home import Home
from ambient_bridge.home.routines.index import Index
from ambient_bridge.home.routines.model import By, Routine
from ambient_bridge.home.routines.naming import entity_id_of
from ambient_bridge.home.routines.walk import Mention
from ambient_bridge.home.templates.evaluate import Environment, Reads, evaluate
from ambient_bridge.home.templates.inspection import any_item
from ambient_bridge.home.templates.parsing import is_template
from ambient_bridge.home.templates.values import UNKNOWN, Abstract, join, one_of, record, state_object
from ambient_bridge.hub.syntax.template_names import lists_every_state
from ambient_bridge.redaction import Json


@dataclass(frozen=True, slots=True)
class ComputedRead:
    """One place in a routine where a template works out which state to read."""

    routine_id: str
    mention: Mention
    reads: Reads
    is_resolved: bool
    """False if it may read any entity and there is no telling which."""


def computed_reads(index: Index, home: Home) -> Iterator[ComputedRead]:
    """Yield each such place in these routines."""
    environment = Environment(home)
    variables: dict[str, dict[str, Abstract]] = {}
    for name, mentions in index.mentions.items():
        if name.by is not By.TEXT or not is_template(name.value):
            continue
        for routine_id, mention in mentions:
            if routine_id not in variables:
                variables[routine_id] = _variables(index.routines[routine_id], environment)
            reads = evaluate(name.value, variables[routine_id], environment, others=UNKNOWN).reads
            yield ComputedRead(routine_id, mention, reads, not reads.everything or lists_every_state(name.value))


def _variables(routine: Routine, environment: Environment) -> dict[str, Abstract]:
    """Return each variable with every value that any part of the routine gives it."""
    given: dict[str, list[Json]] = defaultdict(list)
    lists: list[Json] = []
    from_elsewhere: set[str] = set()
    for key, value in _entries(dict(routine.source)):
        if key in ("variables", "trigger_variables") and isinstance(value, dict):
            for name, config in value.items():
                given[name].append(config)
        elif key == "for_each":
            lists.append(value)
        elif key == "fields" and isinstance(value, dict):
            from_elsewhere.update(value)
        elif key == "response_variable":
            from_elsewhere.add(str(value))

    known = {"trigger": _trigger(routine, environment.home)}

    def value_of(config: Json) -> Abstract:
        return evaluate(config, known, environment, others=UNKNOWN).value

    for name, configs in given.items():
        known[name] = UNKNOWN if name in from_elsewhere else join(*map(value_of, configs))
    if lists:
        known["repeat"] = record({"item": join(*(any_item(value_of(each)) for each in lists))}, complete=False)
    return known


def _trigger(routine: Routine, home: Home) -> Abstract:
    """Return the `trigger` variable. Only the triggers that watch entities give it one."""
    watching = [trigger for trigger in routine.triggers if trigger.platform not in ("time", "sun", "homeassistant")]
    if not watching or any(trigger.platform not in ("state", "numeric_state") for trigger in watching):
        return UNKNOWN
    names = {name for trigger in watching for name in trigger.watches}
    entity_ids = {entity_id_of(home, name.value) for name in names if name.by is By.ID}
    state = join(*map(state_object, entity_ids))
    return record({"entity_id": one_of(entity_ids), "from_state": state, "to_state": state}, complete=False)


def _entries(config: Json) -> Iterator[tuple[str, Json]]:
    """Yield every key and its value at any depth, the outer ones first."""
    parts = [config]
    for part in parts:
        if isinstance(part, dict):
            yield from part.items()
            parts += part.values()
        elif isinstance(part, list):
            parts += part
