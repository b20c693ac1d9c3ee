"""`ha_control`: command everyday devices, such as lights and blinds, by name, group, place or kind."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import ClassVar, Literal

from pydantic import Field

from ambient_bridge.contract.arguments import Name
from ambient_bridge.control.drafting.nothing_to_do import require_something_to_do
from ambient_bridge.control.drafting.reach import ids_in_reach, require_a_clear_reach
from ambient_bridge.control.drafting.targets import TargetResolver, leaves
from ambient_bridge.control.drafting.vacuum_rooms import cleaning_rooms
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.control.planning.timed_requests import TIME_ARGUMENTS, ReversibleRequest
from ambient_bridge.errors import BridgeError, InvalidArgument, NotFound, Unsupported
from ambient_bridge.home.actions import Action
from ambient_bridge.home.devices.cover import Cover
from ambient_bridge.home.devices.lawn_mower import LawnMower
from ambient_bridge.home.devices.powered import POWER
from ambient_bridge.home.devices.vacuum import Vacuum
from ambient_bridge.home.kinds import EVERYDAY, Kind
from ambient_bridge.home.naming.lookup import Lookup
from ambient_bridge.home.naming.places import rooms_of
from ambient_bridge.home.naming.registry_items import places_called
from ambient_bridge.home.subjects import require_entity
from ambient_bridge.home.visible import VisibleHome

# Every other argument is a value for the device.
_SELECTING = {"action", "targets", "area", "floor", "kind", "exclude", "rooms", "dry_run", "op_id", *TIME_ARGUMENTS}
# The kinds that have no on and off, and the actions that people mean by those words.
_WITHOUT_POWER = {Kind.BLIND: Cover.instead, Kind.VACUUM: Vacuum.instead, Kind.LAWN_MOWER: LawnMower.instead}


class ControlRequest(ReversibleRequest):
    """The arguments of `ha_control`."""

    tool: ClassVar[str] = "ha_control"

    action: Literal[
        "turn_on", "turn_off", "toggle", "pulse", "set", "open", "close", "stop",
        "play", "pause", "next", "previous", "mute", "unmute", "start", "dock",
    ]  # fmt: skip
    targets: list[Name] | None = Field(None, description="Entity IDs, or names as the user says them: kitchen lights")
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
    rooms: list[Name] | None = Field(None, description="To vacuum, with start")
    value: Name | None = Field(None, description="For a number, select, text, date or timer")
    relative: bool = Field(False, description="Numbers are steps from the present value")

    async def draft(self, context: PlanContext) -> Sequence[Step]:
        """Return one step for each device that the request reaches."""
        self._check_arguments()
        home = context.home
        action = Action(self.action)
        if self.rooms:
            return await self._cleaning(context, self.rooms)
        try:
            return self._steps(home, action, self.kind)
        except (NotFound, Unsupported) as error:
            steps = self._steps_instead_of_power(home, action)
            if steps:
                return steps
            if action is Action.START and self.area and self.kind in (None, Kind.VACUUM):
                hint = f"To have a vacuum clean that room, give it in rooms and not as area. {error.hint}"
                raise type(error)(error.message, hint, candidates=error.candidates) from None
            raise

    async def _cleaning(self, context: PlanContext, references: Sequence[str]) -> list[Step]:
        """Return the steps that have vacuums clean these rooms.

        A floor stands for its rooms. A place in `exclude` spares its rooms, and not the vacuum that stands there.
        """
        home = context.home
        rooms: list[str] = []
        for name in references:
            rooms.extend(rooms_of(home, home.area_or_floor(name, "area")))

        spared_rooms: set[str] = set()
        spared_vacuums = []
        for name in self.exclude or ():
            places = places_called(home, name)
            if not places:
                spared_vacuums.append(name)
                continue
            for place in places:
                spared_rooms.update(rooms_of(home, place))
            spared_vacuums.extend(vacuum.id for vacuum in Lookup(home, domains=("vacuum",)).namesakes(name))
        rooms = [room for room in rooms if room not in spared_rooms]
        if not rooms:
            raise InvalidArgument("rooms and exclude leave no room to clean.")

        start_request = self.model_copy(update={"exclude": spared_vacuums})
        starts = start_request._steps(home, Action.START, self.kind or Kind.VACUUM)
        return await cleaning_rooms(context, starts, rooms)

    def _steps(self, home: VisibleHome, action: Action, kind: Kind | None) -> list[Step]:
        """Return the steps for this action on the request's targets or place, without what `exclude` spares."""
        values = self.model_dump(exclude=_SELECTING, exclude_defaults=True)
        resolver = TargetResolver(home, EVERYDAY, action, values)
        targets, place = self._targets_and_place(resolver, kind)
        if targets:
            steps = resolver.by_name(targets, place, kind)
            reached = [require_entity(step.effect.subject) for step in steps]
        else:
            ids = ids_in_reach(home, place, kind)
            steps = list(resolver.by_place(ids))
            reached = resolver.in_plain_sight(ids)
        excluded = resolver.excluded(self.exclude or (), {step.effect.subject.id for step in steps})
        require_something_to_do(resolver, steps, reached, kind)
        remaining = [step for step in steps if step.effect.subject.id not in excluded]
        if len(remaining) < len(steps) and all(step.skip for step in remaining):
            raise InvalidArgument("exclude leaves nothing to act on.")
        if kind:
            return remaining
        return [_unless_it_starts_a_mower(step) for step in remaining]

    def _targets_and_place(
        self, resolver: TargetResolver, kind: Kind | None
    ) -> tuple[list[str] | None, set[str] | None]:
        """Return the names to look up, and the IDs of what is in the request's area or floor.

        With a kind, words that name no place may fit one device: `bedroom` for the only fan, in `Bedroom 2`.
        """
        try:
            return self.targets, resolver.home.place(self.area, self.floor)
        except NotFound:
            words = self.area or self.floor
            is_alone = not (self.targets or (self.area and self.floor))
            if words and kind and is_alone and resolver.means_one_device(words, kind):
                return [words], None
            raise

    def _steps_instead_of_power(self, home: VisibleHome, action: Action) -> list[Step]:
        """Return the steps that `turn_on` or `turn_off` means for what has no power switch, or none if in doubt.

        `turn_on` opens a blind and starts a vacuum, where the request names nothing else.
        """
        if action not in POWER or not self.targets:
            return []
        fitting = []
        for kind, meanings in _WITHOUT_POWER.items():
            if self.kind is kind or (not self.kind and all(_may_be(home, name, kind) for name in self.targets)):
                with suppress(BridgeError):
                    fitting.append(self._steps(home, meanings[action], kind))
        if len(fitting) == 1:
            return fitting[0]
        return []

    def _check_arguments(self) -> None:
        if self.kind and self.kind not in EVERYDAY:
            raise InvalidArgument(
                f"ha_control does not act on the kind {self.kind}.",
                "Use ha_control_access for locks, gates, alarms, valves and sirens, and ha_run_routine for routines.",
            )
        if self.rooms and self.action != "start":
            raise InvalidArgument(f"{self.action} takes no rooms.", "A vacuum cleans them with the action start.")
        if not self.rooms and "rooms" in self.blank_lists:
            raise InvalidArgument("rooms holds a blank name.", "Name the rooms, or leave rooms out.")
        require_a_clear_reach(self, self.targets, bool(self.area or self.floor or self.rooms), self.kind)

    def command_line(self) -> str:
        """Return the `do` command that makes the same request."""
        return self.do_line(self.targets or (), "targets")


def _may_be(home: VisibleHome, name: str, kind: Kind) -> bool:
    """Tell whether a name may mean a device of this kind.

    Whoever turns on a room, or a speaker that has no switch, does not mean the blinds there.
    """
    namesakes = Lookup(home).namesakes(name)
    if not namesakes:
        return not places_called(home, name)
    for namesake in namesakes:
        for member, _ in leaves(home, namesake):
            if home.kind_of(member) is kind:
                return True
    return False


def _unless_it_starts_a_mower(step: Step) -> Step:
    """Keep a place from starting a mower. Whoever starts a floor or a room may have only its vacuum in mind."""
    if step.swept and step.effect.subject.domain == "lawn_mower" and step.effect.change.action is Action.START:
        return replace(step, futile="A mower starts only by its name, or with the kind lawn_mower.")
    return step
