"""`ha_control_access`: guarded kinds and their stand-ins, by name only."""

from collections.abc import Sequence
from typing import ClassVar, Literal

from pydantic import Field

from ambient_bridge.contract.arguments import Name
from ambient_bridge.control.drafting.nothing_to_do import require_something_to_do
from ambient_bridge.control.drafting.targets import TargetResolver
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.control.planning.timed_requests import ReversibleRequest
from ambient_bridge.home.actions import Action
from ambient_bridge.home.kinds import GUARDED


class AccessRequest(ReversibleRequest):
    tool: ClassVar[str] = "ha_control_access"

    action: Literal[
        "lock", "unlock", "open", "close", "stop", "arm_home", "arm_away", "arm_night", "disarm",
        "turn_on", "turn_off", "pulse", "run", "set",
    ]  # fmt: skip
    targets: list[Name] = Field(description="Exact entity IDs, names or aliases; groups too")
    position: float | None = Field(None, description="0 closed, 100 open")
    value: Name | None = Field(None, description="For a number or select. Never a code")

    async def draft(self, context: PlanContext) -> Sequence[Step]:
        values = self.model_dump(include={"position", "value"}, exclude_none=True)
        resolver = TargetResolver(context.home, GUARDED, Action(self.action), values)
        steps = resolver.by_name(self.targets, None)
        require_something_to_do(resolver, steps, [step.effect.entity for step in steps])
        return steps

    def command_line(self) -> str:
        # A group can hold both a blind and a gate, and `do` would take these actions to mean the blind.
        shared = self.action in ("open", "close", "stop", "turn_on", "turn_off", "pulse", "set")
        return self.do_line(self.targets, "targets", name_tool=shared)
