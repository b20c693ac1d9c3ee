"""`ha_notify_when`: a notification that waits for an entity to come into a state, and is sent once."""

from typing import ClassVar, Self

from pydantic import Field, model_validator

from ambient_bridge.approvals.effect_words import legible, name_for_client, state_words
from ambient_bridge.approvals.schedule import LONGEST_SECONDS, StateWatch, Timing
from ambient_bridge.contract.arguments import Name
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.timed_requests import TimeText
from ambient_bridge.control.requests.notification import NotificationRequest
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.clock import parse_length
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.periods import spoken
from ambient_bridge.home.state_conditions import StateCondition

_MOST_QUOTED = 40


class NotifyWhenRequest(NotificationRequest):
    """The arguments of `ha_notify_when`."""

    tool: ClassVar[str] = "ha_notify_when"

    entity_id: Name
    state: Name | None = None
    above: float | None = None
    below: float | None = None
    within: TimeText = Field("24h", description="Then give up")

    @model_validator(mode="after")
    def _can_hold(self) -> Self:
        StateCondition(self.state, self.above, self.below).require_possible()
        return self

    def timing(self, context: PlanContext) -> Timing:
        """Return the state to watch for, and until when."""
        home = context.home
        seconds = parse_length("within", self.within)
        if seconds > LONGEST_SECONDS:
            raise InvalidArgument(
                f"A watch lasts at most {spoken(LONGEST_SECONDS)}.", "For longer, the owner can make an automation."
            )
        entity = home.entity(self.entity_id)
        condition = StateCondition(self.state, self.above, self.below).for_entity(home, entity)
        words = f"{home.conceal(name_for_client(home, entity.id))} is {self._condition_words(entity)}"
        until = context.now.timestamp() + seconds
        return Timing(watch=StateWatch(entity.id, condition, words, until, condition.holds(home, entity)))

    def _condition_words(self, entity: Entity) -> str:
        """Return the condition in words for the owner. Any more than one word of the client's is quoted."""
        if self.state is not None:
            if self.state.isidentifier() and len(self.state) <= _MOST_QUOTED:
                return state_words(self.state)
            return f"“{legible(self.state[:_MOST_QUOTED])}”"
        limits = []
        if self.above is not None:
            limits.append(f"above {self.above:.12g}")
        if self.below is not None:
            limits.append(f"below {self.below:.12g}")
        return f"{' and '.join(limits)} {entity.unit or ''}".rstrip()
