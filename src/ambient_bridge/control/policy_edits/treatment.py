"""How the owner wants some devices treated: they run at once, ask, are never touched, or are hidden."""

from dataclasses import dataclass
from enum import StrEnum

from ambient_bridge.home.actions import Action
from ambient_bridge.home.effects import Decision
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.kind_words import PLURALS
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.phrases import capital, listed
from ambient_bridge.home.registries import Area
from ambient_bridge.policy.rules import Hours, Policy


class Treatment(StrEnum):
    """What happens when a client asks for something on a device. They are listed from the loosest to the strictest."""

    AT_ONCE = "at_once"
    ASKS = "asks"
    NEVER = "never"
    HIDDEN = "hidden"

    @property
    def words(self) -> str:
        """Return the words that follow a device's name, such as `runs at once`."""
        return _WORDS[self]

    def is_looser_than(self, other: "Treatment") -> bool:
        """Tell whether this one lets a client do or see more."""
        order = list(Treatment)
        return order.index(self) < order.index(other)


_WORDS = {
    Treatment.AT_ONCE: "runs at once",
    Treatment.ASKS: "asks",
    Treatment.NEVER: "never",
    Treatment.HIDDEN: "hidden",
}
SOUND_WORDS = {Action.ANNOUNCE: "announcements", Action.PLAY_ADDRESS: "addresses"}
TREATMENT_OF = {Decision.ALLOW: Treatment.AT_ONCE, Decision.CONFIRM: Treatment.ASKS, Decision.DENY: Treatment.NEVER}


@dataclass(frozen=True, slots=True)
class Selection:
    """The devices that the owner has picked: one device, one room or one kind. With none of these, everything."""

    device: Entity | None = None
    room: Area | None = None
    kind: Kind | None = None
    device_name: str = ""
    """What the owner calls `device`, with its room if it has a namesake."""

    @property
    def name(self) -> str:
        """What the owner calls it."""
        if self.device:
            return self.device_name or self.device.id
        if self.room:
            return self.room.name
        if self.kind:
            return capital(PLURALS[self.kind])
        return "Everything"

    def rule_keys(self) -> dict[str, object]:
        """Return the keys by which a rule names it. A room goes by its ID, which outlasts a new name."""
        if self.device:
            return {"entities": [self.device.id]}
        if self.room:
            return {"areas": [self.room.id]}
        if self.kind:
            return {"kinds": [self.kind]}
        return {}

    def entities(self, home: Home, policy: Policy) -> list[Entity]:
        """Return all that it stands for. `policy` is bound to the home."""
        if self.device:
            return [self.device]
        if self.room:
            return [home.entities[id] for id in sorted(home.ids("area", self.room.id))]
        if self.kind:
            return [entity for entity in home.entities.values() if _listed_under(entity, policy) == self.kind]
        return list(home.entities.values())


def _listed_under(entity: Entity, policy: Policy) -> Kind:
    """Return the kind under which the owner finds an entity."""
    kind = policy.kind_of(entity)
    # All that a client can ask of a voice satellite is to announce, and for that it counts as a media player.
    if entity.domain == "assist_satellite" and kind is Kind.OTHER:
        return Kind.MEDIA
    return kind


@dataclass(frozen=True, slots=True)
class TreatmentChoice:
    """How the owner wants a selection treated. With no `client` it is for all, and with no `hours` all day."""

    selection: Selection
    treatment: Treatment
    client: str | None = None
    hours: Hours | None = None
    sounds: tuple[Action, ...] = ()
    """Those of a speaker's announcements and addresses that are to run at once too. Unless chosen, they ask."""

    def __str__(self) -> str:
        text = f"{self.selection.name}: {self.treatment.words}"
        if self.client:
            text += f" for {self.client}"
        if self.hours:
            text += f" from {self.hours.start:%H:%M} to {self.hours.end:%H:%M}"
        if self.sounds:
            text += f", with {listed([SOUND_WORDS[sound] for sound in self.sounds], 'and')}"
        return text
