"""`ha_control`: everyday kinds, by name, group, place or kind."""

from collections.abc import Sequence
from typing import ClassVar, Literal

from pydantic import Field

from ambient_bridge.contract.arguments import Name
from ambient_bridge.control.drafting.nothing_to_do import require_something_to_do
from ambient_bridge.control.drafting.targets import TargetResolver
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.control.planning.timed_requests import TIME_ARGUMENTS, ReversibleRequest
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.actions import Action
from ambient_bridge.home.kinds import EVERYDAY, Kind

_SELECTING = {"action", "targets", "area", "floor", "kind", "exclude", "dry_run", "op_id", *TIME_ARGUMENTS}


class ControlRequest(ReversibleRequest):
    tool: ClassVar[str] = "ha_control"

    action: Literal[
        "turn_on", "turn_off", "toggle", "pulse", "set", "open", "close", "stop",
        "play", "pause", "next", "previous", "mute", "unmute", "start", "dock",
    ]  # fmt: skip
    targets: list[Name] | None = Field(None, description="Exact entity IDs, names or aliases; groups too")
    area: Name | None = Field(None, description="Everything in it, or with targets, where to look for them")
    floor: Name | None = None
    kind: Kind | None = Field(
        None, description="Only this kind; alone, the whole home", json_schema_extra={"enum": [*sorted(EVERYDAY)]}
    )
    exclude: list[Name] | None = None
    brightness_percent: float | None = None
    color: Name | None = Field(None, description="CSS name or #rrggbb")
    color_temperature_kelvin: float | None = None
    position: float | None = Field(None, description="0 closed, 100 open")
    tilt: float | None = None
    speed_percent: float | None = None
    temperature: float | None = None
    temperature_low: float | None = None
    temperature_high: float | None = None
    temperature_unit: Literal["C", "F"] | None = Field(None, description="Default: the home's")
    humidity: float | None = None
    mode: Name | None = None
    preset: Name | None = None
    fan_mode: Name | None = None
    effect: Name | None = None
    volume_percent: float | None = None
    source: Name | None = None
    value: Name | None = Field(None, description="For a number, select, text or date")
    relative: bool = Field(False, description="Numbers are steps from the present value")

    async def draft(self, context: PlanContext) -> Sequence[Step]:
        self._require_a_clear_reach()
        home = context.home
        values = self.model_dump(exclude=_SELECTING, exclude_defaults=True)
        resolver = TargetResolver(home, EVERYDAY, Action(self.action), values)
        place = home.place(self.area, self.floor)
        if self.targets:
            steps = resolver.by_name(self.targets, place, self.kind)
            reached = [step.effect.entity for step in steps]
        else:
            narrowing = [ids for ids in (place, home.ids("kind", self.kind) if self.kind else None) if ids is not None]
            ids = set.intersection(*narrowing)
            steps, reached = list(resolver.by_place(ids)), resolver.in_plain_sight(ids)
        excluded = resolver.excluded(self.exclude or (), {step.effect.entity.id for step in steps})
        require_something_to_do(resolver, steps, reached, self.kind)
        kept = [step for step in steps if step.effect.entity.id not in excluded]
        if len(kept) < len(steps) and all(step.skip for step in kept):
            raise InvalidArgument("exclude leaves nothing to act on.")
        return kept

    def _require_a_clear_reach(self) -> None:
        if self.kind and self.kind not in EVERYDAY:
            raise InvalidArgument(
                f"ha_control does not act on the kind {self.kind}.",
                "Name locks, gates, alarms, valves and sirens to ha_control_access, and routines to ha_run_routine.",
            )
        if self.targets or self.area or self.floor:
            if not self.targets and "targets" in self.blank_lists:
                raise InvalidArgument("targets holds a blank name.", "Name the entities, or leave targets out.")
            return
        if not self.kind:
            raise InvalidArgument("There is nothing to act on.", "Give targets, an area, a floor or a kind.")
        if blank := sorted(self.blanks & {"targets", "area", "floor"}):
            raise InvalidArgument(
                f"{blank[0]} is blank, which would leave every {self.kind} in the home.",
                "Fill it in. To mean the whole home, pass kind with no targets, area or floor at all.",
            )

    def command_line(self) -> str:
        return self.do_line(self.targets or (), "targets")
