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
from ambient_bridge.policy.overlap import actions_of
from ambient_bridge.policy.rules import Rule, RuleType

_ONLY_READ = frozenset({Kind.SENSOR, Kind.PERSON, Kind.TRACKER})
_ON_ANY_OTHER = (Action.TURN_ON, Action.TURN_OFF, Action.SET, Action.RUN)
_NO_OPERATION = frozenset({Action.TOGGLE, Action.NOTE, Action.RUN_UNSEEN, Action.CREATE, Action.CHANGE, Action.DELETE})
# More than a limit allows for rounding between two units.
_JUST_BEYOND = 0.05
_ANY_OTHER_MODE = "(any other)"


def operations_on(entity: Entity, info: HubInfo) -> list[Change]:
    """Return a change for each action that a client can ask of the entity as it is now."""
    actions = device_type(entity.domain).offers(entity, info).actions
    return [_change(entity, action, {}) for action in actions if action is not Action.TOGGLE]


def probes_of(entity: Entity, rules: Sequence[Rule], info: HubInfo, *, is_wired: bool) -> Iterator[Effect]:
    """Yield the effects for an entity of which these rules speak. `is_wired` is for one that is made from others."""
    operations = [_change(entity, action, {}) for action in _actions(entity, info)]
    for change in (*operations, *_beyond_the_limits(entity, operations, rules, info)):
        yield from _however_it_comes(Effect(entity, change), rules)
    if is_wired or is_opaque(entity) or entity.kind in ROUTINES:
        yield from _however_it_comes(Effect(entity, Change(Action.RUN_UNSEEN), unseen=UnseenCause.STEP), rules)
    is_made_by_clients = entity.kind in (Kind.SCENE, Kind.SCRIPT, Kind.AUTOMATION, Kind.HELPER)
    for action in (Action.NOTE, Action.CHANGE, *([Action.DELETE] if is_made_by_clients else [])):
        yield Effect(entity, Change(action))
    for action in (Action.ENABLE, Action.DISABLE):
        yield Effect(entity, Change(Action.CHANGE, implies=frozenset({action})))
    for service in sorted({service for rule in rules for service in rule.services or ()}):
        if _may_take(entity, service):
            anything = Change(Action.RUN, implies=frozenset(change.action for change in operations))
            for change in (*operations, anything):
                yield Effect(entity, change, service=service)
                yield from _however_it_comes(Effect(entity, change, step_service=service), rules)


def _actions(entity: Entity, info: HubInfo) -> list[Action]:
    """All that its type takes count, since a device that is out of reach or disabled may not say what it supports.

    What is done to a group is judged on its members.
    """
    if entity.kind in _ONLY_READ or entity.is_group:
        return []
    type = device_type(entity.domain)
    actions = {*type.offers(entity, info).actions, *type.does.values()}
    if isinstance(type, Controllable):
        actions |= {*type.verbs, *([Action.SET] if type.dials else [])}
        actions.update(action for service in type.services.values() for action in service.actions)
    if entity.domain in ("media_player", "assist_satellite", "notify"):
        actions |= CLIENT_SOUNDS
    if entity.kind in (Kind.OTHER, Kind.CAMERA):
        actions.update(_ON_ANY_OTHER)
    elif entity.kind in ROUTINES or not isinstance(type, Controllable):
        actions |= actions_of(entity.kind)
    return sorted(actions - _NO_OPERATION)


def _change(entity: Entity, action: Action, values: Values) -> Change:
    type = device_type(entity.domain)
    if isinstance(type, Controllable) and (action in type.verbs or (action is Action.SET and values)):
        return replace(type.change(entity, action, values), goal=None)
    return Change(action, values)


def _beyond_the_limits(
    entity: Entity, operations: Sequence[Change], rules: Sequence[Rule], info: HubInfo
) -> Iterator[Change]:
    """A range that is lost is missed just beyond one of its ends, unless another holds there."""
    type = device_type(entity.domain)
    if not isinstance(type, Controllable):
        return
    limits = [rule for rule in rules if rule.type is RuleType.LIMIT]
    settings: list[Values] = []
    for limit in (limit for rule in limits for limit in rule.ranges):
        ends = [(limit.min, -_JUST_BEYOND), (limit.max, _JUST_BEYOND)]
        is_a_temperature = limit.value in TEMPERATURES
        unit: Values = {"temperature_unit": limit.unit or info.temperature_unit} if is_a_temperature else {}
        for name in TEMPERATURES if limit.value == "temperature" else (limit.value,):
            if name in type.dials:
                settings += [{name: end + step, **unit} for end, step in ends if end is not None]
    if "mode" in type.dials and (modes := [mode for rule in limits for mode in rule.modes or ()]):
        settings += [{"mode": mode} for mode in (*modes, _ANY_OTHER_MODE)]
    for values in settings:
        for action in (change.action for change in operations):
            if action is Action.SET or action in type.with_values:
                yield _change(entity, action, values)


def _however_it_comes(effect: Effect, rules: Sequence[Rule]) -> Iterator[Effect]:
    """Yield it as a request, as a knock-on, and as a step of any routine or of each that a trust names."""
    routines = [(RoutineVersion("script.(any)", ""),)]
    for rule in rules:
        routines += [(RoutineVersion(id, (rule.definitions or {}).get(id, "")),) for id in rule.routines or ()]
    yield effect
    for inside in routines:
        for knock_on in (False, True):
            yield replace(effect, inside=inside, knock_on=knock_on)
    if any(rule.type is RuleType.TRUST for rule in rules):
        yield replace(effect, asks="it asks for a reason of its own")


def _may_take(entity: Entity, service: str) -> bool:
    """An integration's own service may take an entity of any domain."""
    domain = service.partition(".")[0]
    return domain == entity.domain or domain not in device_types()
