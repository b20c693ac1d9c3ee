"""What an effect is done to. That is usually an entity, but it can be a service, an area or a dashboard too.

Rules, plans and the audit log know every subject by an ID in the form `domain.name`. Those IDs are stored and are
written in policy files, so their spelling never changes.
"""

from dataclasses import dataclass
from typing import Self, TypeAlias

from ambient_bridge.home.entity import UNKNOWN, Entity
from ambient_bridge.home.kinds import Kind

NEW_SUFFIX = ".(new)"
"""How the ID of a `NewEntity` ends."""


@dataclass(frozen=True, slots=True)
class NonEntity:
    """A subject that Home Assistant has no entity for. It has only what a rule can ask about, and so no state."""

    id: str
    name: str = ""
    kind: Kind = Kind.OTHER
    area_id: str | None = None
    floor_id: str | None = None
    labels: frozenset[str] = frozenset()
    """The IDs of its labels, with those of its area."""

    @property
    def domain(self) -> str:
        """Return the part of its ID before the dot."""
        return self.id.partition(".")[0]


Subject: TypeAlias = Entity | NonEntity


class NewEntity(NonEntity):
    """An automation, script, scene or helper that is yet to be made. Until then it seldom has an entity ID."""

    @classmethod
    def of(cls, domain: str, kind: Kind, name: str = "") -> Self:
        """Return the subject for a new entity of this domain, with an ID such as `automation.(new)`."""
        return cls(domain + NEW_SUFFIX, name, kind)


class UntargetedService(NonEntity):
    """A service that is called on no entity that the bridge knows of."""

    @classmethod
    def of(cls, service: str, kind: Kind = Kind.OTHER) -> Self:
        """Return the subject for a service, with an ID such as `mqtt.publish()`, which no entity can have."""
        return cls(f"{service}()", service, kind)


class NotifyService(NonEntity):
    """A recipient of messages that has a notify service and no notify entity. Its ID is the service's name."""

    @classmethod
    def of(cls, service: str, name: str | None = None) -> Self:
        """Return the subject for a service such as `notify.family`, which is in no area."""
        return cls(service, name or service, Kind.NOTIFICATION)


class RegistryItem(NonEntity):
    """An area, a floor, a label or a device."""

    @classmethod
    def of(cls, registry: str, item_id: str, name: str) -> Self:
        """Return the subject for an item of a registry, with an ID such as `area.kitchen`."""
        return cls(f"{registry}.{item_id}", name)


class DashboardSubject(NonEntity):
    """A dashboard. It is in no area, and its ID is made from its address, such as `dashboard.family_home`."""


class AnyOfKind(NonEntity):
    """Whatever is of one kind, where a policy's `[[test]]` names a kind and no entity."""

    @classmethod
    def of(cls, domain: str, kind: Kind) -> Self:
        """Return the subject for a kind, with an ID such as `light.(any)`."""
        return cls(f"{domain}.(any)", kind=kind)


class RecordedSubject(NonEntity):
    """A subject of which only a record is left: an entity that is gone, or any of the other sorts here."""


def state_or_unknown(subject: Subject) -> str:
    """Return an entity's state, and `unknown` for any other subject."""
    return subject.state if isinstance(subject, Entity) else UNKNOWN


def is_available(subject: Subject) -> bool:
    """Tell whether a command can reach the subject. Only an entity can be unavailable."""
    return subject.available if isinstance(subject, Entity) else True


def require_entity(subject: Subject) -> Entity:
    """Return a subject that can only be an entity, such as the target of a command to a device."""
    if not isinstance(subject, Entity):
        raise TypeError(f"{subject.id} is not an entity")
    return subject


def as_entity(subject: Subject) -> Entity:
    """Return the subject as an entity whose state is not known, for programs that expect every subject to be one."""
    if isinstance(subject, Entity):
        return subject
    return Entity(
        subject.id,
        name=subject.name,
        kind=subject.kind,
        area_id=subject.area_id,
        floor_id=subject.floor_id,
        labels=subject.labels,
        exposed=isinstance(subject, DashboardSubject),
    )
