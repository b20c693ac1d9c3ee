"""What every type of device answers. A module of this package adds one by defining `TYPE`."""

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
    actions: tuple[Action, ...] = ()
    values: Mapping[str, Accepts] = field(default_factory=dict)


class DeviceType:
    """The defaults describe something that can only be read."""

    domains: ClassVar[tuple[str, ...]] = ()
    kind: ClassVar[Kind] = Kind.OTHER
    attributes: ClassVar[frozenset[str]] = frozenset()
    """The attributes that may enter the bridge, beyond those that every entity keeps."""
    stale: ClassVar[Mapping[str, frozenset[str]]] = {}
    """By state, the attributes that the hub does not keep up to date in it. They are dropped."""
    reads: ClassVar[frozenset[str]] = frozenset()
    """The services that change nothing."""
    does: ClassVar[Mapping[str, Action]] = {}
    """The services whose data does not change their meaning."""

    def kind_of(self, domain: str, device_class: str | None, original_device_class: str | None) -> Kind:
        return self.kind

    def offers(self, entity: Entity, info: HubInfo) -> Offer:
        """What this very device says it supports."""
        return Offer()

    def command(self, entity: Entity, action: Action, values: Values, info: HubInfo) -> Command:
        """Make a request absolute (toggle, `relative`, another unit) and spell it as calls.

        Raises `Unsupported` for an action or value that the device does not take, and `InvalidArgument` for a value
        outside its range. Nothing is clamped, except a relative step, which stops at the end of the device's range.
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
        """Every change that a service of this domain (`turn_on`, without the domain) may make to the entity.

        The answer does not depend on the present state, which may differ when the step runs: a toggle is both of
        its actions. A key or value in `data` may be template text, and a templated key stands for any data at all.
        None means that the service is not known.
        """
        if service in self.does:
            return (Change(self.does[service]),)
        return () if service in self.reads else None

    def towards(
        self, entity: Entity, state: str | None, attributes: Mapping[str, Json], info: HubInfo
    ) -> tuple[Change, ...]:
        """What a scene that holds this state may do. With the state unknown: everything that a scene could do."""
        return ()

    def loose_goal(self, entity: Entity, change: Change) -> Goal | None:
        """Return how to see a change whose values are not all known in advance: those that are not have moved."""
        return None

    def needs_code(self, entity: Entity, service: str) -> bool:
        return False

    def reading(self, entity: Entity) -> Values:
        """The values that it has now, by the tools' names."""
        return {}

    def left_over(self, entity: Entity) -> tuple[str, ...]:
        """Return the attributes that it still reports and does not follow in its present state."""
        return ()

    def restore(self, before: Entity, now: Entity, info: HubInfo) -> list[tuple[Action, Values]]:
        """The requests that put back what differs, as far as any can."""
        return []
