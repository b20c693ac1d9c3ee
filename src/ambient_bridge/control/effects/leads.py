"""What is still to be looked into. Following one lead gives effects and further leads."""

from dataclasses import dataclass, replace
from typing import TypeAlias

from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.routines.model import BusEvent, Call, Routine
from ambient_bridge.home.routines.targets import Selected


@dataclass(frozen=True, slots=True)
class Trail:
    """How a lead was reached."""

    owner: Entity
    """The routine or entity that answers for what cannot be seen here."""
    via: tuple[str, ...] = ()
    depth: int = 0
    """How many automations were set off on the way."""
    certain: bool = True
    basis: str = ""
    delay: float = 0

    def into(self, owner: Entity, basis: str = "") -> "Trail":
        return Trail(owner, (*self.via, owner.id), self.depth, self.certain, basis or self.basis, self.delay)

    def after(self, seconds: float) -> "Trail":
        return replace(self, delay=self.delay + seconds) if seconds else self

    def unless(self, doubtful: bool) -> "Trail":
        return replace(self, certain=False) if doubtful and self.certain else self

    def touch(self, found: Selected, change: Change, service: str | None = None) -> "Touch":
        trail = replace(self, via=(*self.via, *(group.id for group in found.within))) if found.within else self
        return Touch(trail, found.entity, change, found.within, service)

    def effect(self, entity: Entity, change: Change, within: tuple[Entity, ...] = ()) -> Effect:
        knock_on, certain, delay = self.depth > 0, self.certain, self.delay
        return Effect(
            entity, change, self.via, within, knock_on=knock_on, certain=certain, delay=delay, basis=self.basis
        )


@dataclass(frozen=True, slots=True)
class Touch:
    """A change to one entity."""

    trail: Trail
    entity: Entity
    change: Change
    within: tuple[Entity, ...] = ()
    service: str | None = None
    """The entity's own service that makes it, where that is known."""
    incidental: bool = False
    """It is listed only if a rule objects to it. What follows from it counts either way."""
    beside: Effect | None = None
    """The effect that it is incidental to. A rule that objects to both is met once."""

    @property
    def effect(self) -> Effect:
        return self.trail.effect(self.entity, self.change, self.within)


@dataclass(frozen=True, slots=True)
class Unseen:
    trail: Trail
    why: str
    """Completes "<owner> ...", and reaches the caller."""
    if_service: str | None = None
    """It counts only if the hub has this service."""

    @property
    def effect(self) -> Effect:
        owner, via = self.trail.owner, self.trail.via
        trail = replace(self.trail, via=via[: via.index(owner.id)] if owner.id in via else via, certain=False)
        return trail.effect(owner, Change(Action.RUN_UNSEEN))


@dataclass(frozen=True, slots=True)
class Guess:
    """A call whose target cannot be known."""

    trail: Trail
    call: Call
    why: str


@dataclass(frozen=True, slots=True)
class Stray:
    """A call on a device that is not in the registry."""

    trail: Trail
    call: Call
    device_id: str


@dataclass(frozen=True, slots=True)
class Signal:
    trail: Trail
    event: BusEvent


@dataclass(frozen=True, slots=True)
class Stir:
    """A change of state that no call makes."""

    trail: Trail
    entity: Entity
    states: frozenset[str] | None = None


@dataclass(frozen=True, slots=True)
class Start:
    """A run of a routine, with its definition where that is at hand."""

    trail: Trail
    entity: Entity
    routine: Routine | None = None


Lead: TypeAlias = Touch | Unseen | Guess | Stray | Signal | Stir | Start
