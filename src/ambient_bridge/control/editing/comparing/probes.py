"""Effects on one entity that, between them, meet every way in which a policy can judge something done to it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ambient_bridge.home.actions import CLIENT_SOUNDS, TEMPERATURES, Action, Values
from ambient_bridge.home.changes import Change
from ambient_bridge.home.devices.controllable import Controllable
from ambient_bridge.home.devices.table import device_type, device_types
from ambient_bridge.home.effects import Effect, RoutineVersion, UnseenCause
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import ROUTINES, Kind
from ambient_bridge.home.registries import HubInfo
from ambient_bridge.home.routines.naming import is_opaque
from ambient_bridge.home.subjects import Subject
from ambient_bridge.policy.overlap import actions_of
from ambient_bridge.policy.rules import Range, Rule, RuleType

_ONLY_READ = frozenset({Kind.SENSOR, Kind.PERSON, Kind.TRACKER})
_MADE_BY_CLIENTS = frozenset({Kind.SCENE, Kind.SCRIPT, Kind.AUTOMATION, Kind.HELPER})
_ON_ANY_OTHER = (Action.TURN_ON, Action.TURN_OFF, Action.SET, Action.RUN)
_NO_OPERATION = frozenset({Action.TOGGLE, Action.NOTE, Action.RUN_UNSEEN, Action.CREATE, Action.CHANGE, Action.DELETE})
# More than a limit allows for rounding between two units.
_JUST_BEYOND = 0.05
_ANY_OTHER_MODE = "(any other)"


def operations_on(entity: Entity, info: HubInfo) -> list[Change]:
    """Return a change for each action that a client can ask of the entity as it is now."""
    actions = device_type(entity.domain).offers(entity, info).actions
    return [_change(entity, action, {}) for action in actions if action is not Action.TOGGLE]


def probes_of(subject: Subject, rules: Sequence[Rule], info: HubInfo, *, is_wired: bool) -> Iterator[Effect]:
    """Yield the effects to try on an entity or a notify service, given the rules that speak of it.

    `is_wired` is for an entity that is made from others.
    """
    operations = [_change(subject, action, {}) for action in _actions(subject, info)]
    for change in (*operations, *_beyond_the_limits(subject, operations, rules, info)):
        yield from _however_it_comes(Effect(subject, change), rules)
    if is_wired or is_opaque(subject) or subject.kind in ROUTINES:
        yield from _however_it_comes(Effect(subject, Change(Action.RUN_UNSEEN), unseen=UnseenCause.STEP), rules)

    yield Effect(subject, Change(Action.NOTE))
    yield Effect(subject, Change(Action.CHANGE))
    if subject.kind in _MADE_BY_CLIENTS:
        yield Effect(subject, Change(Action.DELETE))
    for action in (Action.ENABLE, Action.DISABLE):
        yield Effect(subject, Change(Action.CHANGE, implies=frozenset({action})))

    services: set[str] = set()
    for rule in rules:
        services.update(rule.services or ())
    anything = Change(Action.RUN, implies=frozenset(change.action for change in operations))
    for service in sorted(services):
        if _may_take(subject, service):
            for change in (*operations, anything):
                yield Effect(subject, change, service=service)
                yield from _however_it_comes(Effect(subject, change, step_service=service), rules)


def _actions(subject: Subject, info: HubInfo) -> list[Action]:
    """Return every action that its type of device takes. One that is unavailable may not say what it supports."""
    if subject.kind in _ONLY_READ:
        return []
    type = device_type(subject.domain)
    actions = set(type.does.values())
    if isinstance(subject, Entity):
        if subject.is_group:
            return []  # what is done to a group is judged on its members
        actions.update(type.offers(subject, info).actions)
    if isinstance(type, Controllable):
        actions.update(type.verbs)
        if type.dials:
            actions.add(Action.SET)
        for service in type.services.values():
            actions.update(service.actions)
    if subject.domain in ("media_player", "assist_satellite", "notify"):
        actions |= CLIENT_SOUNDS
    if subject.kind in (Kind.OTHER, Kind.CAMERA):
        actions.update(_ON_ANY_OTHER)
    elif subject.kind in ROUTINES or not isinstance(type, Controllable):
        actions |= actions_of(subject.kind)
    return sorted(actions - _NO_OPERATION)


def _change(subject: Subject, action: Action, values: Values) -> Change:
    """Return the change as the type of device makes it, with all that it implies, or else as it is given."""
    type = device_type(subject.domain)
    if not isinstance(subject, Entity) or not isinstance(type, Controllable):
        return Change(action, values)
    if action in type.verbs or (action is Action.SET and values):
        return replace(type.change(subject, action, values), goal=None)
    return Change(action, values)


def _beyond_the_limits(
    subject: Subject, operations: Sequence[Change], rules: Sequence[Rule], info: HubInfo
) -> Iterator[Change]:
    """Yield each operation that takes values, with the values that would show the loss of a `limit` rule."""
    type = device_type(subject.domain)
    if not isinstance(type, Controllable):
        return
    settings: list[Values] = []
    modes: list[str] = []
    for rule in rules:
        if rule.type is RuleType.LIMIT:
            modes += rule.modes or ()
            for limit in rule.ranges:
                settings += _just_beyond(limit, type, info)
    if modes and "mode" in type.dials:
        for mode in (*modes, _ANY_OTHER_MODE):
            settings.append({"mode": mode})
    for values in settings:
        for operation in operations:
            if operation.action is Action.SET or operation.action in type.with_values:
                yield _change(subject, operation.action, values)


def _just_beyond(limit: Range, type: Controllable, info: HubInfo) -> Iterator[Values]:
    """Yield a value just beyond each end of a range. If the range is lost, that shows there, unless another holds."""
    unit: Values = {}
    if limit.value in TEMPERATURES:
        unit = {"temperature_unit": limit.unit or info.temperature_unit}
    names = TEMPERATURES if limit.value == "temperature" else (limit.value,)
    for name in names:
        if name not in type.dials:
            continue
        if limit.min is not None:
            yield {name: limit.min - _JUST_BEYOND, **unit}
        if limit.max is not None:
            yield {name: limit.max + _JUST_BEYOND, **unit}


def _however_it_comes(effect: Effect, rules: Sequence[Rule]) -> Iterator[Effect]:
    """Yield it as a request, as a knock-on, and as a step of any routine or of each that a trust names."""
    routines = [RoutineVersion("script.(any)", "")]
    for rule in rules:
        fingerprints = rule.definitions or {}
        for id in rule.routines or ():
            routines.append(RoutineVersion(id, fingerprints.get(id, "")))
    yield effect
    for routine in routines:
        for knock_on in (False, True):
            yield replace(effect, inside=(routine,), knock_on=knock_on)
    if any(rule.type is RuleType.TRUST for rule in rules):
        yield replace(effect, asks="it asks for a reason of its own")


def _may_take(subject: Subject, service: str) -> bool:
    """Tell whether a service may be called on the subject. An integration's own may take an entity of any domain."""
    domain = service.partition(".")[0]
    return domain == subject.domain or domain not in device_types()
