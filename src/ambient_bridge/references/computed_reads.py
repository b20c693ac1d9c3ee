"""Which states the templates read that work out a name, as far as the variables around them settle that."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Set

from ambient_bridge.home.home import Home
from ambient_bridge.home.routines.model import ANY, TARGET_KEYS, By, Name, Routine
from ambient_bridge.home.routines.naming import entity_id_of
from ambient_bridge.home.routines.walk import Mention
from ambient_bridge.home.templates.evaluate import Environment, evaluate
from ambient_bridge.home.templates.inspection import any_item
from ambient_bridge.home.templates.members import FAILED, FixedList, LooseList, members
from ambient_bridge.home.templates.parsing import is_template
from ambient_bridge.home.templates.values import (
    UNKNOWN,
    Abstract,
    id_words,
    item_of,
    join,
    one_of,
    record,
    state_object,
)
from ambient_bridge.hub.syntax.names import listed
from ambient_bridge.hub.syntax.template_names import ENTITY_ID, id_stems, listed_domains, lists_every_state
from ambient_bridge.redaction import Json
from ambient_bridge.references.model import ANY_ID, Gap, Reason

_SWEEPING_KEYS = TARGET_KEYS.keys() - {"entity_id"}


def is_computed(name: Name) -> bool:
    """Tell whether a name is the text of a template that works out which state to read."""
    return name.by is By.TEXT and is_template(name.value)


def computed_reads(
    mention: Mention, variables: Mapping[str, Abstract], environment: Environment
) -> Iterator[Mention | Gap]:
    """Yield what the template of such a mention is known to read, and a gap for what cannot be told."""
    template = mention.name.value
    reads = evaluate(template, variables, environment, others=UNKNOWN).reads
    yield from _worked_out(mention, reads.entities, template, environment.home)
    stems: set[str] = set()
    if lists_every_state(template):
        yield mention._replace(name=Name(By.TEXT, ANY))
    elif reads.everything:
        stems |= ANY_ID
    for domain in reads.domains - listed_domains(template):
        stems |= {stem for stem in id_stems(template) if stem.startswith(f"{domain}.")} or {f"{domain}."}
    if stems and mention.enabled:
        yield Gap(Reason.COMPUTED_READ, frozenset(stems))


def computed_targets(
    mention: Mention, variables: Mapping[str, Abstract], environment: Environment
) -> list[Mention | Gap] | None:
    """Return what the call of a mention acts on, or None unless its templates can only give a few known entities."""
    call = mention.call
    if not call or not call.service or not call.written or call.open_ended or call.domain == "scene":
        return None
    entity_ids: set[str] = set()
    for arguments in call.written.arguments:
        if not isinstance(arguments, dict) or any(is_template(str(arguments.get(key))) for key in _SWEEPING_KEYS):
            return None
        for written in listed(arguments.get("entity_id")):
            ids = _ids_in(evaluate(written, variables, environment, others=UNKNOWN).value)
            if ids is None:
                return None
            entity_ids |= ids
    plain = {name.value for name in call.target.names}
    return list(_worked_out(mention, entity_ids - plain, str(call.written.arguments), environment.home))


def _ids_in(value: Abstract) -> set[str] | None:
    """Return the entity IDs that a text or a list of texts may hold, if it can hold nothing else."""
    if value is UNKNOWN:
        return None
    found: set[str] = set()
    for member in members(value):
        if member is FAILED:
            continue
        ids = _ids_in(item_of(member)) if isinstance(member, FixedList | LooseList) else id_words(member)
        if ids is None:
            return None
        found |= ids - {","}
    return found


def _worked_out(mention: Mention, entity_ids: Set[str], template: str, home: Home) -> Iterator[Mention | Gap]:
    """Yield a mention for each ID that a template may come to.

    Of several that it puts together, some may combine values that never meet. If one is missing, that is only a doubt.
    """
    doubtful = entity_ids - set(ENTITY_ID.findall(template)) if len(entity_ids) > 1 else set()
    for id in sorted(entity_ids):
        yield mention._replace(name=Name(By.TEXT if id in doubtful else By.TEMPLATE, id))
    if mention.enabled and any(id not in home.entities for id in doubtful):
        yield Gap(Reason.COMPUTED_READ, frozenset())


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
