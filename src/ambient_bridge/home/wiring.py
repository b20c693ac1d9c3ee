"""How one entity is made from others: what its state follows, and what a command to it is passed on to."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ambient_bridge.home.routines.model import Routine, Trigger
from ambient_bridge.redaction import Json


@dataclass(frozen=True, slots=True)
class Wiring:
    """The links of one entity of a helper integration, such as a threshold sensor or a template light.

    Groups whose members are in `Entity.members`, and the switches in `Entity.wraps`, need none. Wherever a set holds
    domains or services, `ANY` stands for all of them.
    """

    sources: frozenset[str] = frozenset()
    """The IDs of the entities whose changes may change it."""
    templates: tuple[str, ...] = field(default=(), repr=False)
    """It also follows whatever these templates read."""
    triggers: tuple[Trigger, ...] = ()
    """It also changes when one of these fires."""
    unread_sources: frozenset[str] = frozenset()
    """The domains of the entities that it may follow, where Home Assistant does not say which it does."""
    switches: frozenset[str] = frozenset()
    """The IDs of the entities that it may turn on or off whenever it, or one of its sources, changes."""
    forwards_to: frozenset[str] = frozenset()
    """The IDs of the entities that may be handed the very command that it is given."""
    actions: Mapping[str, tuple[Routine, ...]] = field(default_factory=dict)
    """By its own service (`turn_on`, without the domain): the owner's steps that a call may run."""
    unread_actions: frozenset[str] = frozenset()
    """Its own services that it may pass on in a way that Home Assistant does not give out."""
    variables: Mapping[str, Json] = field(default_factory=dict, repr=False)
    """What its templates and actions may use."""
    platform: str | None = field(default=None, compare=False)
    """Its integration, which is known here for an entity with no unique ID too."""
    references: Mapping[str, list[str]] = field(default_factory=dict, compare=False)
    """By attribute or option, the entity IDs and registry IDs as they are written, those that lead nowhere included."""
