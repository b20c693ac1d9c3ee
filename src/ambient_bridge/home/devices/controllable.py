"""A type of device that is described by its verbs and dials.

A request, a service call in a script and a state in a scene all end in `change`, so one change has one meaning
however it was spelled.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar

from ambient_bridge.errors import InvalidArgument, Unsupported
from ambient_bridge.home.actions import UNKNOWN_VALUE, Action, Values
from ambient_bridge.home.changes import Change, Command, Goal, Move, ServiceCall
from ambient_bridge.home.devices.base import DeviceType, Offer
from ambient_bridge.home.devices.dials import Dial, is_template
from ambient_bridge.home.devices.goals import all_of
from ambient_bridge.home.devices.values import absolute, directions, with_unit
from ambient_bridge.home.entity import UNKNOWN, Entity
from ambient_bridge.home.registries import HubInfo
from ambient_bridge.redaction import Json

_SAY_ONLY_HOW = frozenset({"transition", "code", "entity_id"})


@dataclass(frozen=True, slots=True)
class Verb:
    service: str
    goal: Goal | None = None
    feature: int = 0
    data: Mapping[str, Json] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Service:
    """What a service may do."""

    actions: tuple[Action, ...] = (Action.SET,)
    takes: tuple[str, ...] = ()
    """The dials that its data may set."""
    sets: Values = field(default_factory=dict)
    directions: Mapping[str, int] = field(default_factory=dict)
    """As in `Change.directions`."""


def steps(name: str, direction: int = 0) -> Service:
    """Describe a service that moves a dial from wherever it will be by then: up (1), down (-1) or either way."""
    return Service(sets={name: UNKNOWN_VALUE}, directions={name: direction} if direction else {})


def _partly_shown(change: Change) -> Change:
    return replace(change, goal=replace(change.goal, partial=True)) if change.goal else change


class Controllable(DeviceType):
    verbs: ClassVar[Mapping[Action, Verb]] = {}
    dials: ClassVar[Mapping[str, Dial]] = {}
    """In the order in which they are sent."""
    with_values: ClassVar[frozenset[Action]] = frozenset({Action.TURN_ON})
    """The actions besides `set` that may come with values."""
    services: ClassVar[Mapping[str, Service]] = {}
    """Those that a verb or dial does not describe, or not fully."""
    states: ClassVar[Mapping[str, Action]] = {}
    """The action that leads to each state."""
    instead: ClassVar[Mapping[Action, Action]] = {}
    """For an action that people say of it and it lacks, such as `turn_on`, the one that they mean."""

    def offers(self, entity: Entity, info: HubInfo) -> Offer:
        values = {name: accepts for name, dial in self.dials.items() if (accepts := dial.accepts(entity, info))}
        return Offer((*self.actions(entity), *([Action.SET] if values else [])), values)

    def actions(self, entity: Entity) -> list[Action]:
        return [action for action, verb in self.verbs.items() if not verb.feature or entity.supports(verb.feature)]

    def command(self, entity: Entity, action: Action, values: Values, info: HubInfo) -> Command:
        offered = self.offers(entity, info).actions
        if action not in offered:
            # Only one of the two tools has `toggle`, and which of them reaches this entity is up to the policy.
            named = [other for other in offered if other is not Action.TOGGLE]
            hint = f"It takes: {', '.join(named)}." if offered else "It can only be read."
            if self.instead.get(action) in offered:
                hint = f"Use the action `{self.instead[action]}`. {hint}"
            raise Unsupported(f"{entity.id} does not take {action}.", hint)
        wanted = absolute(entity, values, self.dials, info)
        if action is Action.SET and not wanted:
            raise InvalidArgument(f"`set` needs a value for {entity.id}.", "ha_get_entity lists those that it takes.")
        if wanted and action is not Action.SET and action not in self.with_values:
            raise InvalidArgument(f"{action} takes no values for {entity.id}.", "Use the action `set` for them.")
        command = self.spell(entity, self.toggled(entity) if action is Action.TOGGLE else action, wanted)
        if not values.get("relative"):
            return command
        return replace(command, change=replace(command.change, directions=directions(entity, wanted, self.dials)))

    def toggled(self, entity: Entity) -> Action:
        is_on = entity.available and entity.state not in ("off", "standby", UNKNOWN)
        return Action.TURN_OFF if is_on else Action.TURN_ON

    def spell(self, entity: Entity, action: Action, values: Values) -> Command:
        return Command(self.change(entity, action, values), tuple(self.moves(entity, action, values)))

    def moves(self, entity: Entity, action: Action, values: Values) -> Iterable[Move]:
        if verb := self.verbs.get(action):
            yield self.move(entity, verb.service, verb.data, self.goal(entity, action, {}))
        for service in dict.fromkeys(dial.service for name, dial in self.dials.items() if name in values):
            part = {
                name: values[name] for name, dial in self.dials.items() if name in values and dial.service == service
            }
            yield self.move(entity, service, self.data(part), self.goal(entity, Action.SET, part))

    def data(self, values: Values) -> dict[str, Json]:
        return {dial.key: dial.to_hub(values[name]) for name, dial in self.dials.items() if name in values}

    def move(self, entity: Entity, service: str, data: Mapping[str, Json], goal: Goal | None) -> Move:
        return Move(ServiceCall(f"{entity.domain}.{service}", entity.id, data), goal, self.needs_code(entity, service))

    def change(self, entity: Entity, action: Action, values: Values) -> Change:
        besides = frozenset({Action.SET} if values and action is not Action.SET else ())
        return Change(action, values, implies=besides, goal=self.goal(entity, action, values))

    def changes(self, entity: Entity, action: Action, values: Values) -> Iterable[Change]:
        """What it may mean at some later time, and with values that are not known."""
        return (self.change(entity, action, values),)

    def goal(self, entity: Entity, action: Action, values: Values) -> Goal | None:
        # With an assumed state the hub only repeats what it was told.
        if entity.attributes.get("assumed_state") or UNKNOWN_VALUE in values.values():
            return None
        parts = [self.verbs[action].goal] if action in self.verbs else []
        dials = ((dial, values[name]) for name, dial in self.dials.items() if name in values)
        return all_of([*parts, *(dial.goal(entity, value) for dial, value in dials)])

    def loose_goal(self, entity: Entity, change: Change) -> Goal | None:
        before = self.reading(entity)
        known = {name: value for name, value in change.values.items() if value != UNKNOWN_VALUE}
        # A step from a level that is not reported shows nothing.
        shown = {name for name in self.dials if name in before or name not in change.directions}
        unknown = (change.values.keys() - known.keys()) & shown
        if not unknown:
            return None

        def has_moved(now: Entity) -> bool:
            return now.available and any(self.reading(now).get(name) != before.get(name) for name in unknown)

        rest = self.goal(entity, change.action, known)
        return Goal(lambda now: has_moved(now) and (not rest or rest.reached(now)), repeats=True)

    def interpret(
        self, entity: Entity, service: str, data: Mapping[str, Json], info: HubInfo
    ) -> tuple[Change, ...] | None:
        known = self._service(service)
        if known is None:
            return super().interpret(entity, service, data, info)
        if any(is_template(key) for key in data):
            values: Values = dict.fromkeys(known.takes, UNKNOWN_VALUE)
        else:
            values = self.read(entity, known.takes, data)
        changes = self._each(entity, known.actions, with_unit({**known.sets, **values}, info))
        if known.directions:
            changes = tuple(replace(change, directions=known.directions) for change in changes)
        if self._asks_for_more(service, data, values):
            changes = tuple(_partly_shown(change) for change in changes)
        return changes

    def _asks_for_more(self, service: str, data: Mapping[str, Json], values: Values) -> bool:
        """Tell whether a call does more than its action and values say: it names a song, or flashes a lamp."""
        is_plain = any(verb.service == service for verb in self.verbs.values())
        is_plain = is_plain or any(dial.service == service for dial in self.dials.values())
        return not is_plain or len(data.keys() - _SAY_ONLY_HOW) > len(values)

    def read(self, entity: Entity, names: Iterable[str], data: Mapping[str, Json]) -> Values:
        """The dials that this service data sets."""
        return {name: self.dials[name].from_hub(data[key]) for name in names if (key := self.dials[name].key) in data}

    def _service(self, name: str) -> Service | None:
        if name in self.services:
            return self.services[name]
        if actions := tuple(action for action, verb in self.verbs.items() if verb.service == name):
            return Service(actions)
        takes = tuple(value for value, dial in self.dials.items() if dial.service == name)
        return Service(takes=takes) if takes else None

    def _each(self, entity: Entity, actions: Iterable[Action], values: Values) -> tuple[Change, ...]:
        found: list[Change] = []
        for action in actions:
            given = values if action is Action.SET or action in self.with_values else {}
            found += [change for change in self.changes(entity, action, given) if change not in found]
        return tuple(found)

    def towards(
        self, entity: Entity, state: str | None, attributes: Mapping[str, Json], info: HubInfo
    ) -> tuple[Change, ...]:
        if state is None:
            unknown = with_unit(dict.fromkeys(self.offers(entity, info).values, UNKNOWN_VALUE), info)
            anything = self._each(entity, [*self.states.values(), *([Action.SET] if unknown else [])], unknown)
            return tuple(replace(change, goal=None) for change in anything)
        values = with_unit(self.held(entity, state, attributes), info)
        return self._each(entity, self.scene_actions(state, values), values)

    def held(self, entity: Entity, state: str, attributes: Mapping[str, Json]) -> Values:
        """The dials that a scene with this state and these attributes sets."""
        raw = {name: attributes.get(dial.attribute) if dial.attribute else state for name, dial in self.dials.items()}
        return {name: self.dials[name].from_hub(value) for name, value in raw.items() if value is not None}

    def scene_actions(self, state: str, values: Values) -> Iterable[Action]:
        if state in self.states:
            return (self.states[state],)
        return (Action.SET,) if values and not self.states else ()

    def reading(self, entity: Entity) -> Values:
        return {name: value for name, dial in self.dials.items() if (value := dial.now(entity)) is not None}

    def restore(self, before: Entity, now: Entity, info: HubInfo) -> list[tuple[Action, Values]]:
        offer, present = self.offers(now, info), self.reading(now)
        values = {
            n: value for n, value in self.reading(before).items() if n in offer.values and value != present.get(n)
        }
        action = self.states.get(before.state)
        if action is None or action is self.states.get(now.state) or action not in offer.actions:
            return [(Action.SET, values)] if values else []
        if action in self.with_values or action is Action.TURN_OFF:
            return [(action, values if action in self.with_values else {})]
        return [(action, {}), *([(Action.SET, values)] if values else [])]
