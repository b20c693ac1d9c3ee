"""`ha_control_access`: guarded kinds and their stand-ins, by name. Locking and closing also go by place or kind."""

from collections.abc import Sequence
from typing import ClassVar, Literal

from pydantic import Field

from ambient_bridge.contract.arguments import Name
from ambient_bridge.control.drafting.nothing_to_do import require_something_to_do
from ambient_bridge.control.drafting.reach import ids_in_reach, require_a_clear_reach
from ambient_bridge.control.drafting.securing import securing
from ambient_bridge.control.drafting.target_names import SECURED_KINDS
from ambient_bridge.control.drafting.targets import TargetResolver
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.control.planning.timed_requests import ReversibleRequest
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.actions import Action
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import GUARDED, Kind
from ambient_bridge.home.naming.resolution import NameRule
from ambient_bridge.home.subjects import require_entity


class AccessRequest(ReversibleRequest):
    """The arguments of `ha_control_access`."""

    tool: ClassVar[str] = "ha_control_access"

    action: Literal[
        "lock", "unlock", "open", "close", "stop", "arm_home", "arm_away", "arm_night", "disarm",
        "turn_on", "turn_off", "pulse", "run", "set",
    ]  # fmt: skip
    targets: list[Name] | None = Field(None, description="Entity IDs or names. Opening needs the whole name")
    area: Name | None = None
    floor: Name | None = None
    kind: Literal["lock", "gate", "valve"] | None = Field(
        None, description="Alone: all. Without targets, only to lock or close"
    )
    position: float | None = Field(None, description="0 closed, 100 open")
    value: Name | None = Field(None, description="For a number or select. Never a code")

    async def draft(self, context: PlanContext) -> Sequence[Step]:
        """Return one step for each device that is named, or that is to be locked or closed in a place."""
        home = context.home
        action = Action(self.action)
        kind = Kind(self.kind) if self.kind else None
        self._check_arguments(action, kind)
        place = home.place(self.area, self.floor)
        if not self.targets:
            self._require_a_plain_sweep(action, kind)
            return await securing(context, action, ids_in_reach(home, place, kind), {kind or SECURED_KINDS[action]})
        values = self.model_dump(include={"position", "value"}, exclude_none=True)
        resolver = TargetResolver(home, GUARDED, action, values)
        resolutions = resolver.resolve(self.targets, place, kind)
        steps = resolver.steps_for(resolutions, place, kind)
        swept: list[Entity] = []
        for resolution in resolutions:
            if resolution.rule is NameRule.PLACE:
                swept.extend(resolution.entities)
        if not swept:
            require_something_to_do(resolver, steps, [require_entity(step.effect.subject) for step in steps])
            return steps
        self._require_a_plain_sweep(action, kind)
        named = {step.effect.subject.id for step in steps}
        ids = {entity.id for entity in swept} - named
        if ids:
            steps += await securing(context, action, ids, {home.kind_of(entity) for entity in swept})
        return steps

    def _check_arguments(self, action: Action, kind: Kind | None) -> None:
        if action not in SECURED_KINDS and not self.targets:
            raise InvalidArgument(
                f"{action} needs targets.", "Name each device. Only lock and close can be asked of a place or a kind."
            )
        require_a_clear_reach(self, self.targets, bool(self.area or self.floor), kind)

    def _require_a_plain_sweep(self, action: Action, kind: Kind | None) -> None:
        """Raise unless a request to a whole place or kind does nothing but lock or close."""
        if kind and (kind is Kind.LOCK) != (action is Action.LOCK):
            other = Action.LOCK if kind is Kind.LOCK else Action.CLOSE
            raise InvalidArgument(f"The kind {kind} does not take {action}.", f"Use the action {other}.")
        if self.position is not None or self.value is not None:
            raise InvalidArgument(
                "position and value need targets that name each device.", f"To {action} them all, leave those out."
            )
        if self.duration:
            raise InvalidArgument(
                "duration needs targets that name each device, since putting back would open them all."
            )

    def command_line(self) -> str:
        """Return the `do` command that makes the same request."""
        # A group can hold both a blind and a gate, and `do` would take these actions to mean the blind.
        shared = self.action in ("open", "close", "stop", "turn_on", "turn_off", "pulse", "set")
        return self.do_line(self.targets or (), "targets", name_tool=shared)
