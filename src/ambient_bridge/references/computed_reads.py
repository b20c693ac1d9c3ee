"""Which states the templates read that work out a name, as far as the variables around them settle that."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from ambient_bridge.home.home import Home
from ambient_bridge.home.routines.model import ANY, By, Name, Routine
from ambient_bridge.home.routines.naming import entity_id_of
from ambient_bridge.home.routines.walk import Mention
from ambient_bridge.home.templates.evaluate import Environment, evaluate
from ambient_bridge.home.templates.inspection import any_item
from ambient_bridge.home.templates.parsing import is_template
from ambient_bridge.home.templates.values import UNKNOWN, Abstract, join, one_of, record, state_object
from ambient_bridge.hub.syntax.template_names import id_stems, listed_domains, lists_every_state
from ambient_bridge.redaction import Json
from ambient_bridge.references.model import ANY_ID, Gap, Reason


def is_computed(name: Name) -> bool:
    """Tell whether a name is the text of a template that works out which state to read."""
    return name.by is By.TEXT and is_template(name.value)


def computed_reads(
    mention: Mention, variables: Mapping[str, Abstract], environment: Environment
) -> Iterator[Mention | Gap]:
    """Yield what the template of such a mention is known to read, and a gap for what cannot be told."""
    template = mention.name.value
    reads = evaluate(template, variables, environment, others=UNKNOWN).reads
    yield from (mention._replace(name=Name(By.TEXT, entity_id)) for entity_id in sorted(reads.entities))
    stems: set[str] = set()
    if lists_every_state(template):
        yield mention._replace(name=Name(By.TEXT, ANY))
    elif reads.everything:
        stems |= ANY_ID
    for domain in reads.domains - listed_domains(template):
        stems |= {stem for stem in id_stems(template) if stem.startswith(f"{domain}.")} or {f"{domain}."}
    if stems and mention.enabled:
        yield Gap(Reason.COMPUTED_READ, frozenset(stems))


def variables_of(routine: Routine, environment: Environment) -> dict[str, Abstract]:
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
