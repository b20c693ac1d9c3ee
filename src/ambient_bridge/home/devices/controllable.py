"""A type of device that is described by tables: a verb for each action, and a dial for each value.

Most types only fill in `verbs`, `dials` and `states`. Where a device does not fit the tables, override the method that
is nearest to the difference:

`actions` says what a device offers, `moves` which calls are sent, `change` what those mean to the policy, and `goal`
how the result is seen. `read` takes values from a service's data, and `held` from a scene.

A request, a service call in a script and a state in a scene all end in `change`, so one change has one meaning however
it was spelled.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar

from ambient_bridge.errors import InvalidArgument, Unsupported
from ambient_bridge.home.actions import UNKNOWN_VALUE, Action, Value, Values
from ambient_bridge.home.changes import Change, Command, Goal, Move, ServiceCall
from ambient_bridge.home.devices.base import DeviceType, Offer
from ambient_bridge.home.devices.dials import Dial, is_template
from ambient_bridge.home.devices.goals import all_of
from ambient_bridge.home.devices.values import absolute, accepted_values, directions, with_unit
from ambient_bridge.home.entity import UNKNOWN, Entity
from ambient_bridge.home.registries import HubInfo
from ambient_bridge.redaction import Json

# These keys of a call's data ask for no change of their own.
_SAY_ONLY_HOW = frozenset({"transition", "code", "entity_id"})


@dataclass(frozen=True, slots=True)
class Verb:
    """How one action is carried out: by which service of the entity's domain, and how its result is seen."""

    service: str
    goal: Goal | None = None
    """None where the device shows nothing of it."""
    feature: int = 0
    """The bits of `supported_features` of which the device needs one, or 0 if every device has this action."""
    data: Mapping[str, Json] = field(default_factory=dict)
    """The data that the service always takes for this action."""


@dataclass(frozen=True, slots=True)
class Service:
    """What a routine's call of one service may do. With the defaults, it sets something that no dial describes."""

    actions: tuple[Action, ...] = (Action.SET,)
    """It does one of these."""
    takes: tuple[str, ...] = ()
    """The dials that its data may set."""
    sets: Values = field(default_factory=dict)
    """The values that it sets whatever its data is."""
    directions: Mapping[str, int] = field(default_factory=dict)
    """As in `Change.directions`."""


def steps(name: str, direction: int = 0) -> Service:
    """Describe a service that moves a dial from wherever it will be by then: up (1), down (-1) or either way."""
    return Service(sets={name: UNKNOWN_VALUE}, directions={name: direction} if direction else {})


def _partly_shown(change: Change) -> Change:
    if change.goal is None:
        return change
    return replace(change, goal=replace(change.goal, partial=True))


class Controllable(DeviceType):
    """A type of device that takes commands. It answers all that `DeviceType` is asked from the tables below."""

    verbs: ClassVar[Mapping[Action, Verb]] = {}
    """How each action is carried out. `set` needs no verb, as it is offered wherever a dial is."""
    dials: ClassVar[Mapping[str, Dial]] = {}
    """The values that can be set, by the tools' names, in the order in which they are sent."""
    with_values: ClassVar[frozenset[Action]] = frozenset({Action.TURN_ON})
    """The actions besides `set` that may come with values."""
    services: ClassVar[Mapping[str, Service]] = {}
    """The services that a verb or dial does not describe, or not fully, such as `toggle`."""
    states: ClassVar[Mapping[str, Action]] = {}
    """The action that leads to each state. Scenes and undoing go by this."""
    instead: ClassVar[Mapping[Action, Action]] = {}
    """For an action that people say of it and it lacks, such as `turn_on`, the one that they mean."""

    def offers(self, entity: Entity, info: HubInfo) -> Offer:
        """Return the device's `actions` and the dials that it has, with `set` if it has any."""
        values = accepted_values(entity, self.dials, info)
        actions = tuple(self.actions(entity))
        if values:
            actions += (Action.SET,)
        return Offer(actions, values)

    def actions(self, entity: Entity) -> list[Action]:
        """Return the actions, other than `set`, whose feature this device has."""
        return [action for action, verb in self.verbs.items() if not verb.feature or entity.supports(verb.feature)]

    def command(self, entity: Entity, action: Action, values: Values, info: HubInfo) -> Command:
        """Check a request against what the device offers, make it absolute, and hand it to `spell`."""
        self._require_offered(entity, action, info)
        wanted = absolute(entity, values, self.dials, info)
        if action is Action.SET and not wanted:
            raise InvalidArgument(f"`set` needs a value for {entity.id}.", "ha_get_entity lists those that it takes.")
        if wanted and action is not Action.SET and action not in self.with_values:
            raise InvalidArgument(f"{action} takes no values for {entity.id}.", "Use the action `set` for them.")
        if action is Action.TOGGLE:
            action = self.toggled(entity)
        command = self.spell(entity, action, wanted)
        if not values.get("relative"):
            return command
        return replace(command, change=replace(command.change, directions=directions(entity, wanted, self.dials)))

    def _require_offered(self, entity: Entity, action: Action, info: HubInfo) -> None:
        offered = self.offers(entity, info).actions
        if action in offered:
            return
        # Only one of the two tools has `toggle`, and which of them reaches this entity is up to the policy.
        named = [other for other in offered if other is not Action.TOGGLE]
        hint = f"It takes: {', '.join(named)}." if offered else "It can only be read."
        if self.instead.get(action) in offered:
            hint = f"Use the action `{self.instead[action]}`. {hint}"
        raise Unsupported(f"{entity.id} does not take {action}.", hint)

    def toggled(self, entity: Entity) -> Action:
        """Return the action that a toggle comes to in the device's present state."""
        is_on = entity.available and entity.state not in ("off", "standby", UNKNOWN)
        return Action.TURN_OFF if is_on else Action.TURN_ON

    def spell(self, entity: Entity, action: Action, values: Values) -> Command:
        """Return the change and the calls for a request that has been checked and made absolute."""
        return Command(self.change(entity, action, values), tuple(self.moves(entity, action, values)))

    def moves(self, entity: Entity, action: Action, values: Values) -> Iterable[Move]:
        """Yield the calls to send: the action's verb first, and then one for each service that sets some values."""
        verb = self.verbs.get(action)
        if verb:
            yield self.move(entity, verb.service, verb.data, self.goal(entity, action, {}))
        values_by_service: dict[str, dict[str, Value]] = {}
        for name, dial in self.dials.items():
            if name in values:
                values_by_service.setdefault(dial.service, {})[name] = values[name]
        for service, its_values in values_by_service.items():
            yield self.move(entity, service, self.data(its_values), self.goal(entity, Action.SET, its_values))

    def data(self, values: Values) -> dict[str, Json]:
        """Return values as a service's data, in Home Assistant's keys and units."""
        return {dial.key: dial.to_hub(values[name]) for name, dial in self.dials.items() if name in values}

    def move(self, entity: Entity, service: str, data: Mapping[str, Json], goal: Goal | None) -> Move:
        """Return one call of a service of the entity's own domain."""
        return Move(ServiceCall(f"{entity.domain}.{service}", entity.id, data), goal, self.needs_code(entity, service))

    def change(self, entity: Entity, action: Action, values: Values) -> Change:
        """Return what an action with these values means to the policy. With values, any action is also a `set`."""
        implies: frozenset[Action] = frozenset()
        if values and action is not Action.SET:
            implies = frozenset({Action.SET})
        return Change(action, values, implies=implies, goal=self.goal(entity, action, values))

    def changes(self, entity: Entity, action: Action, values: Values) -> Iterable[Change]:
        """Return all that a routine's step may mean. It runs later than now, and its values may not be known."""
        return (self.change(entity, action, values),)

    def goal(self, entity: Entity, action: Action, values: Values) -> Goal | None:
        """Return how to see that the action and all the values have taken effect, or None if that cannot be seen."""
        # With an assumed state the hub only repeats what it was told.
        if entity.attributes.get("assumed_state") or UNKNOWN_VALUE in values.values():
            return None
        parts = []
        if action in self.verbs:
            parts.append(self.verbs[action].goal)
        for name, dial in self.dials.items():
            if name in values:
                parts.append(dial.goal(entity, values[name]))
        return all_of(parts)

    def loose_goal(self, entity: Entity, change: Change) -> Goal | None:
        """Return a goal that is reached when the known values show and one of the unknown ones has moved."""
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
        """Return the changes of a service that is in `services`, or that a verb or a dial uses."""
        described = self._service(service)
        if described is None:
            return super().interpret(entity, service, data, info)
        if any(map(is_template, data)):
            values: Values = dict.fromkeys(described.takes, UNKNOWN_VALUE)
        else:
            values = self.read(entity, described.takes, data)
        changes = self._changes_of_any(entity, described.actions, with_unit({**described.sets, **values}, info))
        if described.directions:
            changes = tuple(replace(change, directions=described.directions) for change in changes)
        if self._asks_for_more(service, data, values):
            changes = tuple(map(_partly_shown, changes))
        return changes

    def _asks_for_more(self, service: str, data: Mapping[str, Json], values: Values) -> bool:
        """Tell whether a call does more than its action and values say: it names a song, or flashes a lamp."""
        is_plain = any(verb.service == service for verb in self.verbs.values())
        is_plain = is_plain or any(dial.service == service for dial in self.dials.values())
        return not is_plain or len(data.keys() - _SAY_ONLY_HOW) > len(values)

    def read(self, entity: Entity, names: Iterable[str], data: Mapping[str, Json]) -> Values:
        """Return the values that a service's data gives to the dials with these names."""
        values = {}
        for name in names:
            dial = self.dials[name]
            if dial.key in data:
                values[name] = dial.from_hub(data[dial.key])
        return values

    def _service(self, name: str) -> Service | None:
        if name in self.services:
            return self.services[name]
        actions = tuple(action for action, verb in self.verbs.items() if verb.service == name)
        if actions:
            return Service(actions)
        dial_names = tuple(dial_name for dial_name, dial in self.dials.items() if dial.service == name)
        if dial_names:
            return Service(takes=dial_names)
        return None

    def _changes_of_any(self, entity: Entity, actions: Iterable[Action], values: Values) -> tuple[Change, ...]:
        """Return the changes of each of these actions, with the values for those that take values."""
        changes: list[Change] = []
        for action in actions:
            given = values if action is Action.SET or action in self.with_values else {}
            changes += [change for change in self.changes(entity, action, given) if change not in changes]
        return tuple(changes)

    def towards(
        self, entity: Entity, state: str | None, attributes: Mapping[str, Json], info: HubInfo
    ) -> tuple[Change, ...]:
        """Return the changes of the `scene_actions` for a state, with the values that the scene has `held`."""
        if state is not None:
            values = with_unit(self.held(entity, state, attributes), info)
            return self._changes_of_any(entity, self.scene_actions(state, values), values)
        unknown = with_unit(dict.fromkeys(self.offers(entity, info).values, UNKNOWN_VALUE), info)
        actions = list(self.states.values())
        if unknown:
            actions.append(Action.SET)
        return tuple(replace(change, goal=None) for change in self._changes_of_any(entity, actions, unknown))

    def held(self, entity: Entity, state: str, attributes: Mapping[str, Json]) -> Values:
        """Return the values that a scene with this state and these attributes sets."""
        values = {}
        for name, dial in self.dials.items():
            raw = attributes.get(dial.attribute) if dial.attribute else state
            if raw is not None:
                values[name] = dial.from_hub(raw)
        return values

    def scene_actions(self, state: str, values: Values) -> Iterable[Action]:
        """Return the actions by which a scene reaches this state. A type with no `states` only has its values set."""
        if state in self.states:
            return (self.states[state],)
        if values and not self.states:
            return (Action.SET,)
        return ()

    def reading(self, entity: Entity) -> Values:
        """Return the value of each dial that the device reports."""
        values = {}
        for name, dial in self.dials.items():
            value = dial.now(entity)
            if value is not None:
                values[name] = value
        return values

    def restore(self, before: Entity, now: Entity, info: HubInfo) -> list[tuple[Action, Values]]:
        """Return the action that leads back to the earlier state, if that differs, and the values that differ."""
        offer = self.offers(now, info)
        present = self.reading(now)
        values = {}
        for name, value in self.reading(before).items():
            if name in offer.values and value != present.get(name):
                values[name] = value
        setting: list[tuple[Action, Values]] = [(Action.SET, values)] if values else []
        action = self.states.get(before.state)
        if action is None or action is self.states.get(now.state) or action not in offer.actions:
            return setting
        if action in self.with_values:
            return [(action, values)]
        if action is Action.TURN_OFF:
            return [(action, {})]
        return [(action, {}), *setting]
