"""`do`: the tools that move things, as one command. No option here answers an approval."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Annotated, Literal

from cyclopts import Group, Parameter

from ambient_bridge.cli.invocation import Exit
from ambient_bridge.cli.shell.client import given
from ambient_bridge.cli.shell.routing import ANNOUNCE, PLAY_MEDIA, ROUTINE, media_tool_for, tool_for
from ambient_bridge.cli.shell.where import HERE, Where
from ambient_bridge.cli.shell.writes import conclude
from ambient_bridge.errors import InvalidArgument, NotFound


@Parameter(name="*", group=Group("Values (`get` shows what an entity takes)"))
@dataclass(frozen=True, kw_only=True)
class Values:
    """Kept as typed: the tool reads and checks them."""

    brightness_percent: str | None = None
    color: str | None = None
    """A CSS name, or #rrggbb."""
    color_temperature_kelvin: str | None = None
    position: str | None = None
    """0 is closed, 100 is open."""
    tilt: str | None = None
    speed_percent: str | None = None
    temperature: str | None = None
    temperature_low: str | None = None
    temperature_high: str | None = None
    temperature_unit: str | None = None
    """C or F. Without it, the home's."""
    humidity: str | None = None
    mode: str | None = None
    preset: str | None = None
    fan_mode: str | None = None
    effect: str | None = None
    volume_percent: str | None = None
    source: str | None = None
    value: str | None = None
    """For a number, a select, a text or a date."""
    message: str | None = None
    """What to say, for announce."""
    query: str | None = None
    """What to search for, for play."""
    media_id: str | None = None
    """A URL or the player's own ID, for play."""
    media_type: str | None = None
    relative: bool = False
    """Numbers are steps from the present value."""
    variables: str | None = None
    """For a script's fields, as JSON: '{"level": 40}'."""


_NO_VALUES = Values()


async def do(
    action: str,
    /,
    *targets: str,
    area: str | None = None,
    floor: str | None = None,
    kind: str | None = None,
    exclude: tuple[str, ...] = (),
    rooms: tuple[str, ...] = (),
    delay: str | None = None,
    at: str | None = None,
    duration: str | None = None,
    dry_run: bool = False,
    op_id: str | None = None,
    wait: bool = False,
    tool: Annotated[
        Literal["ha_control", "ha_control_access", "ha_run_routine"] | None, Parameter(show_choices=False)
    ] = None,
    values: Values = _NO_VALUES,
    where: Where = HERE,
) -> Exit:
    """Control devices and run routines, under the policy.

    Exits 0 done or scheduled, 2 error, 3 denied, 4 waiting for the owner, 5 failed, 6 sent but not confirmed.

    Parameters
    ----------
    action
        Such as turn_on, turn_off, toggle, set, open, close, lock, unlock, arm_away, run, stop, play or announce.
    targets
        IDs, names or aliases. Quote a name that has a space.
    area
        Everything in it, or with targets, where to look for them.
    kind
        Only this kind. Alone, all of that kind in the home.
    exclude
        Leave this out. It may be repeated.
    delay
        Send it later, such as after 20m. A server must be running to keep the time.
    at
        Send it at this time, such as 19:00 or "friday 07:30".
    duration
        Put it back after this long, such as 10m.
    rooms
        A room for a vacuum to clean. It may be repeated.
    dry_run
        Show the plan and send nothing.
    op_id
        Your own key. A repeat shows the first result and sends nothing.
    wait
        If the owner must approve, wait for the answer.
    tool
        Use this tool, such as ha_control_access for the gates in a group that also has blinds.
    """
    action = action.strip().lower().replace("-", "_")
    arguments = given(action=action, area=area, floor=floor, kind=kind, exclude=list(exclude) or None)
    arguments |= given(delay=delay, at=at, duration=duration, dry_run=dry_run, op_id=op_id, **asdict(values))
    arguments |= given(rooms=list(rooms) or None)
    async with where.open() as client:
        place = given(area=area, floor=floor)
        chosen = tool or media_tool_for(action, arguments) or await tool_for(client, action, targets, kind, place)
        try:
            result = await client.call(chosen, _for_tool(chosen, arguments) | _naming(chosen, targets))
        except NotFound as error:
            hint = f"Quote a name that has a space. {error.hint}" if len(targets) > 1 else error.hint
            raise NotFound(error.message, hint, candidates=error.candidates) from None
        return await conclude(client, result.data, wait=wait)


def _for_tool(tool: str, arguments: Mapping[str, object]) -> dict[str, object]:
    """A tool for media has one action, and takes no argument for it."""
    return {name: value for name, value in arguments.items() if name != "action" or tool not in (ANNOUNCE, PLAY_MEDIA)}


def _naming(tool: str, targets: Sequence[str]) -> dict[str, object]:
    if tool != ROUTINE:
        return given(targets=list(targets) or None)
    if len(targets) != 1:
        raise InvalidArgument("Name one scene, script, automation or button.", "Quote a name that has a space.")
    return {"routine": targets[0]}
