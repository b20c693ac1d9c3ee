"""The arguments that ask for a write later, or for a while."""

from typing import Annotated

from pydantic import Field

from ambient_bridge.approvals.schedule import LONGEST_SECONDS, MOST_AHEAD_SECONDS, Timing
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.request import Request
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.actions import Action
from ambient_bridge.home.clock import next_moment, parse_length
from ambient_bridge.home.periods import spoken

TimeText = Annotated[str, Field(max_length=64)]

TIME_ARGUMENTS = frozenset({"delay", "at", "duration"})
_USE_AN_AUTOMATION = "For anything further off, or that repeats, the owner can make an automation."


class SchedulableRequest(Request):
    """A request that may be sent later."""

    delay: TimeText | None = Field(None, description="Send later: 20m")
    at: TimeText | None = Field(None, description="Or at: 19:00, friday 07:30, ISO 8601")

    def timing(self, context: PlanContext) -> Timing | None:
        """Return when it is due, or None if it has neither `delay` nor `at`."""
        due_at = self._due_at(context)
        if due_at is None:
            return None
        return Timing(due_at)

    def _due_at(self, context: PlanContext) -> float | None:
        """Return the moment that `delay` or `at` means, or raise if it cannot be scheduled."""
        home = context.home.whole
        now = context.now.timestamp()
        if self.delay and self.at:
            raise InvalidArgument("Give either delay or at.")
        if self.delay:
            due_at = now + parse_length("delay", self.delay)
        elif self.at:
            due_at = next_moment(self.at, now, home.info.zone)
        else:
            return None
        if due_at <= now:
            raise InvalidArgument(
                f"{home.stamp(due_at)} has passed: it is now {home.stamp(now)} in the home.",
                "Give a time that is to come, or leave at out to send it now.",
            )
        if due_at > now + MOST_AHEAD_SECONDS:
            raise InvalidArgument(
                f"Nothing is scheduled more than {spoken(MOST_AHEAD_SECONDS)} ahead.", _USE_AN_AUTOMATION
            )
        if self.arguments().get("action") == Action.TOGGLE:
            raise InvalidArgument("By then a toggle could go either way.", "Say which is meant, such as turn_off.")
        return due_at


class ReversibleRequest(SchedulableRequest):
    """A request that may also be put back after a while."""

    duration: TimeText | None = Field(None, description="Then put it back after: 10m")

    def timing(self, context: PlanContext) -> Timing | None:
        """Return when it is due and how long it lasts. With `at`, its end is fixed on the clock too."""
        if not self.duration:
            return super().timing(context)
        due_at = self._due_at(context)
        duration = parse_length("duration", self.duration)
        if duration > LONGEST_SECONDS:
            raise InvalidArgument(f"A duration is at most {spoken(LONGEST_SECONDS)}.", _USE_AN_AUTOMATION)
        if due_at and self.at:
            return Timing(due_at, duration, ends_at=due_at + duration)
        return Timing(due_at, duration)
