"""What an automation, a script or a helper's action names."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from threading import Lock

from cachetools import LRUCache, cached

from ambient_bridge.home.entity import Entity
from ambient_bridge.home.routines.model import SWEEPING, By, Call, Form, Name, Routine
from ambient_bridge.home.routines.walk import Mention, Role, mentions, walk
from ambient_bridge.home.templates.evaluate import Environment
from ambient_bridge.hub.syntax.template_names import ENTITY_ID
from ambient_bridge.hub.syntax.written_names import NestedValue, is_wildcard, parts_of, written_names
from ambient_bridge.references.computed_reads import computed_reads, computed_targets, is_computed, variables_of
from ambient_bridge.references.model import ANY_ID, ENTITY_DOMAINS, Gap, Reason, Referrer, ReferrerType
from ambient_bridge.references.places import shown_steps

_SWITCHING = ("homeassistant.turn_on", "homeassistant.turn_off", "homeassistant.toggle")
_ONLY_READ = frozenset({"sensor", "binary_sensor", "person", "device_tracker", "event", "weather", "sun", "zone"})
_IN_A_TRACE = {"triggers": "trigger", "conditions": "condition", "actions": "action"}
_BRANCHES = frozenset({"then", "else", "sequence", "default"})
_FIXED_DOMAIN = re.compile(r"\s*([a-z0-9_]+\.)")
# The bridge's own reading of a phone's device action. The hub has no action of this name.
_DEVICE_NOTIFICATION = "notify.mobile_app"


@dataclass(frozen=True, slots=True)
class _Written:
    """What a definition says by itself, whatever the home is like."""

    mentions: list[Mention]
    needs: list[Mention]
    gaps: list[Gap]
    templated_calls: list[Mention]
    """A mention of no name for each call whose action or target is a template."""


def routine_referrer(entity: Entity, routine: Routine, environment: Environment) -> Referrer:
    """Return an automation or a script as a referrer."""
    return Referrer.of(ReferrerType(entity.domain), entity, found_in(routine, environment), _written(routine).needs)


def found_in(routine: Routine, environment: Environment) -> Iterator[Mention | Gap]:
    """Yield all that a routine names, and the gaps where that cannot be told."""
    written = _written(routine)
    yield from written.gaps
    variables = cache(partial(variables_of, routine, environment))
    for mention in written.mentions:
        yield from computed_reads(mention, variables(), environment) if is_computed(mention.name) else [mention]
    for mention in written.templated_calls:
        targets = computed_targets(mention, variables(), environment)
        if targets is not None:
            yield from targets
        elif mention.call and mention.enabled:
            yield from call_gaps(mention.call)


def call_gaps(call: Call) -> Iterator[Gap]:
    """Yield the gaps that templates leave in a call's action and target."""
    domain = call.domain
    if call.service is None and call.written:
        fixed = _FIXED_DOMAIN.match(call.written.service)
        domain = fixed[1].rstrip(".") if fixed else ""
        # Scripts and notifiers are the actions that are also asked about by their ID.
        stems = {stem for stem in ("script.", "notify.") if not fixed or fixed[1] == stem}
        yield Gap(Reason.COMPUTED_CALL, frozenset(stems))
    if not call.target.templated:
        return
    if call.service in _SWITCHING:
        yield Gap(Reason.COMPUTED_CALL, frozenset(f"{each}." for each in ENTITY_DOMAINS - _ONLY_READ))
    elif domain in ENTITY_DOMAINS and call.service not in ("scene.apply", "scene.create", "group.set"):
        yield Gap(Reason.COMPUTED_CALL, frozenset({f"{domain}.", "group."}))
    else:
        yield Gap(Reason.COMPUTED_CALL, ANY_ID)


def action_named(call: Call) -> Name | None:
    """Return the action that a call names. A script that is called by its key is among the call's targets instead."""
    written = call.written.service.strip().lower() if call.written else ""
    is_named = written == call.service and written != _DEVICE_NOTIFICATION and ENTITY_ID.fullmatch(written)
    return Name(By.ACTION, written) if is_named else None


@cached(LRUCache(10_000), key=lambda routine: routine.fingerprint, lock=Lock())
def _written(routine: Routine) -> _Written:
    """The planner's mentions have the roles. A pass over the plain JSON adds what matters only here."""
    places: dict[Name, list[NestedValue]] = defaultdict(list)
    for part in parts_of(dict(routine.source)):
        for name in written_names(part):
            places[name].append(part)
    found = [_refined(each, places) for each in mentions(routine) if not is_wildcard(each.name) or each.name in places]
    gaps: list[Gap] = []
    templated_calls = []
    for step, enabled in walk(routine):
        if step.call and (action := action_named(step.call)):
            found.append(Mention(action, Role.ACTION, step.path, enabled, step.call))
        if step.call and any(call_gaps(step.call)):
            templated_calls.append(Mention(Name(By.TEXT, ""), Role.ACTION, step.path, enabled, step.call))
        elif step.form is Form.UNKNOWN:
            gaps.append(Gap(Reason.UNKNOWN_STEP))
    needs: list[Mention] = []
    known = {mention.name.value for mention in found}
    for name, parts in places.items():
        if name.value not in known:
            others = needs if name.by in SWEEPING else found
            others += [Mention(name, Role.DATA, _path(part), part.enabled) for part in parts]
    return _Written(found, needs, gaps, templated_calls)


def _refined(mention: Mention, places: dict[Name, list[NestedValue]]) -> Mention:
    """Mark a text that stands whole as a value, and a name that only a condition has which is switched off."""
    name = mention.name
    parts = [part for by in {name.by, By.ID, By.VALUE} for part in places.get(Name(by, name.value), ())]
    here = [part for part in parts if _is_in(part, mention.path)]
    if name.by is By.TEXT and any(part not in places.get(name, ()) for part in here or parts):
        mention = mention._replace(name=Name(By.VALUE, name.value))
    if here and not any(part.enabled for part in here):
        mention = mention._replace(enabled=False)
    return mention


def _is_in(part: NestedValue, step_path: str) -> bool:
    """Tell whether a part belongs to a step itself, and not to a step in one of its branches."""
    # A lone step need not be in a list, though a trace gives it the index 0.
    own = [key for key in _path(part).split("/") if key != "0"]
    step = [key for key in step_path.split("/") if key != "0"]
    rest = own[len(step) :]
    return own[: len(step)] == step and _BRANCHES.isdisjoint(rest)


def _path(part: NestedValue) -> str:
    steps = shown_steps(part.place)
    return "/".join([_IN_A_TRACE.get(step, step) for step in steps[:1]] + steps[1:])
