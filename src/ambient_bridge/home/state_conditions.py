"""A state, or a range of numbers, that a caller waits or watches for."""

from dataclasses import dataclass, replace

from ambient_bridge.errors import Forbidden, InvalidArgument
from ambient_bridge.home.asked_states import reported_as, state_meant
from ambient_bridge.home.devices.person import AWAY
from ambient_bridge.home.entity import Entity, numeric
from ambient_bridge.home.names import fold
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.home.whereabouts import is_count_withheld, present_state


@dataclass(frozen=True, slots=True)
class StateCondition:
    """Either a state, or a range of numbers with one end or both."""

    state: str | None = None
    above: float | None = None
    below: float | None = None

    def require_possible(self) -> None:
        """Raise `ValueError`, for a validator, unless some value could meet it."""
        if (self.state is None) == (self.above is None and self.below is None):
            raise ValueError("Give either state, or above and/or below")
        if self.above is not None and self.below is not None and self.above >= self.below:
            raise ValueError("Nothing is above the one and below the other: above must be the smaller")

    def for_entity(self, home: VisibleHome, entity: Entity) -> "StateCondition":
        """Return it in the entity's own words. Raises if the entity can never meet it."""
        if is_count_withheld(home, entity):
            raise Forbidden(f"How many people are in {entity.id} is hidden from this client.", "Ask about a person.")
        if self.state is not None:
            return replace(self, state=state_meant(home, entity, self.state))
        if numeric(entity) is None and entity.id not in home.whole.unavailable:
            raise InvalidArgument(f"The state of {entity.id} is not a number.", "Wait for a state instead.")
        return self

    def holds(self, home: VisibleHome, entity: Entity) -> bool:
        """Tell whether the entity meets it, as this caller may read the entity."""
        value = None if is_count_withheld(home, entity) else numeric(entity)
        if self.state is None:
            above, below = self.above, self.below
            return value is not None and (above is None or value > above) and (below is None or value < below)
        same_number = value is not None and value == numeric(Entity(entity.id, self.state))
        wanted = fold(reported_as(entity, self.state))
        # A person in a zone is also away.
        is_away = entity.domain == "person" and wanted == entity.state == AWAY
        return same_number or is_away or wanted == fold(present_state(home, entity))
