"""`ha_control_access`: guarded kinds and their stand-ins, by name. Locking and closing also go by place or kind."""

from collections.abc import Sequence
from typing import ClassVar, Literal

from pydantic import Field

from ambient_bridge.contract.arguments import Name
from ambient_bridge.control.drafting.nothing_to_do import require_something_to_do
from ambient_bridge.control.drafting.reach import require_a_clear_reach, within
from ambient_bridge.control.drafting.securing import SECURED_KINDS, securing
from ambient_bridge.control.drafting.targets import TargetResolver
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.control.planning.timed_requests import ReversibleRequest
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.actions import Action
from ambient_bridge.home.kinds import GUARDED, Kind


class AccessRequest(ReversibleRequest):
    tool: ClassVar[str] = "ha_control_access"

    action: Literal[
        "lock", "unlock", "open", "close", "stop", "arm_home", "arm_away", "arm_night", "disarm",
        "turn_on", "turn_off", "pulse", "run", "set",
    ]  # fmt: skip
    targets: list[Name] | None = Field(None, description="Entity IDs or names. Opening needs the whole name")
    area: Name | None = None
    floor: Name | None = None
    kind: Literal["lock", "gate", "valve"] | None = Field(
        None, description="Alone: all. Like area and floor, only to lock or close"
    )
    position: float | None = Field(None, description="0 closed, 100 open")
    value: Name | None = Field(None, description="For a number or select. Never a code")

    async def draft(self, context: PlanContext) -> Sequence[Step]:
        home, action, kind = context.home, Action(self.action), Kind(self.kind) if self.kind else None
        self._require_sense(action, kind)
        place = home.place(self.area, self.floor)
        if not self.targets:
            return await securing(context, action, within(home, place, kind))
        values = self.model_dump(include={"position", "value"}, exclude_none=True)
        resolver = TargetResolver(home, GUARDED, action, values)
        steps = resolver.by_name(self.targets, place, kind)
        require_something_to_do(resolver, steps, [step.effect.entity for step in steps])
        return steps

    def _require_sense(self, action: Action, kind: Kind | None) -> None:
        has_place = bool(self.area or self.floor)
        if action not in SECURED_KINDS and (has_place or kind or not self.targets):
            raise InvalidArgument(
                f"{action} needs targets, and takes no kind, area or floor.",
                "Name each device. Only lock and close can be asked of a place or a kind.",
            )
        require_a_clear_reach(self, self.targets, has_place, kind)
        if self.targets:
            return
        if kind and kind not in SECURED_KINDS[action]:
            other = Action.LOCK if kind is Kind.LOCK else Action.CLOSE
            raise InvalidArgument(f"The kind {kind} does not take {action}.", f"Use the action {other}.")
        if self.position is not None or self.value is not None:
            raise InvalidArgument("position and value need targets.", f"To {action} them all, leave those out.")
        if self.duration:
            raise InvalidArgument(
                "duration needs targets, since putting back would open them all.", "Name each device."
            )

    def command_line(self) -> str:
        # A group can hold both a blind and a gate, and `do` would take these actions to mean the blind.
        shared = self.action in ("open", "close", "stop", "turn_on", "turn_off", "pulse", "set")
        return self.do_line(self.targets or (), "targets", name_tool=shared)
