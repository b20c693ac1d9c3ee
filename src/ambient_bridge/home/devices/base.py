"""The questions that the bridge asks of every type of device.

To add a type, put a module in this package that defines `TYPE`, an instance of a subclass of `DeviceType`. `table.py`
finds it there. Subclass `DeviceType` itself for something that is only read (`sun.py`), `Controllable` for something
that takes commands (`lawn_mower.py`), or `Powered` if it is also on or off (`humidifier.py`).

One instance serves every entity of its domains, so it keeps no state and does no I/O. Its values go by the tools' names
and units (`brightness_percent`), and only a call's data by Home Assistant's.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from ambient_bridge.errors import Unsupported
from ambient_bridge.home.actions import Action, Values
from ambient_bridge.home.changes import Change, Command, Goal
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.registries import HubInfo
from ambient_bridge.redaction import Json


@dataclass(frozen=True, slots=True)
class Accepts:
    """What one value may be: a range, a list of choices, or with neither, any text."""

    minimum: float | None = None
    maximum: float | None = None
    unit: str | None = None
    choices: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Offer:
    """The actions and the values that one device takes."""

    actions: tuple[Action, ...] = ()
    values: Mapping[str, Accepts] = field(default_factory=dict)


class DeviceType:
    """A type of device. The defaults describe something that can only be read.

    `offers` says what a device takes, and `reading` how it is set now. A client's request goes through `command`, and
    is undone through `restore`. The planner asks `interpret` about a routine's step and `towards` about a scene's
    member.
    """

    domains: ClassVar[tuple[str, ...]] = ()
    """The Home Assistant domains that it describes."""
    kind: ClassVar[Kind] = Kind.OTHER
    """What policy rules call it. Override `kind_of` where that differs from one entity to the next."""
    attributes: ClassVar[frozenset[str]] = frozenset()
    """The attributes that may enter the bridge, beyond those that every entity keeps. Any other is dropped, so list
    each one that this type reads, and none that may hold a secret or a location."""
    stale: ClassVar[Mapping[str, frozenset[str]]] = {}
    """By state, the attributes that the hub does not keep up to date in it. They are dropped."""
    reads: ClassVar[frozenset[str]] = frozenset()
    """The services that change nothing."""
    does: ClassVar[Mapping[str, Action]] = {}
    """The action of each service whose data does not change its meaning."""

    def kind_of(self, domain: str, device_class: str | None, original_device_class: str | None) -> Kind:
        """Return an entity's kind. `original_device_class` is the integration's, before the owner's override."""
        return self.kind

    def offers(self, entity: Entity, info: HubInfo) -> Offer:
        """Return the actions and the values that this very device says it supports."""
        return Offer()

    def command(self, entity: Entity, action: Action, values: Values, info: HubInfo) -> Command:
        """Return the change that a request makes, with the service calls that make it.

        The change is what the policy judges, so it is absolute: a toggle, a `relative` step and another unit are all
        resolved here. Raises `Unsupported` for an action or value that the device does not take, and `InvalidArgument`
        for a value outside its range. Nothing is clamped, except a relative step, which stops at the end of the range.
        """
        raise Unsupported(f"{entity.id} cannot be controlled.")

    def left_alone(self, entity: Entity, action: Action, values: Values, peers: Sequence[Entity]) -> str | None:
        """Return why a request to a whole place is not meant for this device as it is now, or None if it is.

        `peers` are all of its domain that the request could reach, itself included.
        """
        return None

    def interpret(
        self, entity: Entity, service: str, data: Mapping[str, Json], info: HubInfo
    ) -> tuple[Change, ...] | None:
        """Return every change that a service of this domain (`turn_on`, without the domain) may make to the entity.

        The answer does not depend on the present state, which may differ when the step runs: a toggle is both of its
        actions. A key or value in `data` may be template text, and a templated key stands for any data at all.

        An empty tuple says that the service changes nothing. None says that this type does not know it, and then
        `home/services/services.toml` describes it, or it counts as unseen.
        """
        if service in self.does:
            return (Change(self.does[service]),)
        return () if service in self.reads else None

    def towards(
        self, entity: Entity, state: str | None, attributes: Mapping[str, Json], info: HubInfo
    ) -> tuple[Change, ...]:
        """Return what a scene that holds this state may do. With no state, return all that any scene could do."""
        return ()

    def loose_goal(self, entity: Entity, change: Change) -> Goal | None:
        """Return how to see a change whose values are not all known in advance: those that are not have moved."""
        return None

    def needs_code(self, entity: Entity, service: str) -> bool:
        """Tell whether this service, without its domain, must be sent with the device's code."""
        return False

    def reading(self, entity: Entity) -> Values:
        """Return the values that the device has now, by the tools' names."""
        return {}

    def left_over(self, entity: Entity) -> tuple[str, ...]:
        """Return the attributes that it still reports and does not follow in its present state."""
        return ()

    def restore(self, before: Entity, now: Entity, info: HubInfo) -> list[tuple[Action, Values]]:
        """Return the requests that take the device from how it is `now` to how it was `before`, as far as any can."""
        return []
