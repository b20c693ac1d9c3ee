"""`watch`: changes of state as NDJSON, until Ctrl-C."""

from typing import Annotated

from cyclopts import Parameter, validators

from ambient_bridge.cli import output
from ambient_bridge.cli.shell.client import ToolClient
from ambient_bridge.cli.shell.where import HERE, Where
from ambient_bridge.cli.whole_number import WHOLE_NUMBER
from ambient_bridge.home.kinds import Kind


async def watch(
    *entities: str,
    area: Annotated[tuple[str, ...], Parameter(alias="--room")] = (),
    floor: tuple[str, ...] = (),
    kind: Annotated[tuple[Kind, ...], Parameter(show_choices=False)] = (),
    count: Annotated[int | None, WHOLE_NUMBER, Parameter(alias="-n", validator=validators.Number(gte=1))] = None,
    where: Where = HERE,
) -> None:
    """Print a line of JSON for each change of state. Repeat a filter for any of several; different filters combine.

    Parameters
    ----------
    entities
        Only these, by ID, name or alias.
    kind
        Such as light, lock, gate, climate or sensor.
    count
        Stop after this many.
    """
    printed = 0
    async with where.open() as client:
        wanted = {
            "entity_id": await _resolved(client, "ha_get_entity", "entity_id", entities, "entity_id"),
            "area": await _resolved(client, "ha_get_area", "area", area, "name"),
            "floor": await _resolved(client, "ha_get_floor", "floor", floor, "name"),
            "kind": set(map(str, kind)),
        }
        async with client.changes() as readings:
            output.note("Watching. Ctrl-C stops it.")
            async for reading in readings:
                if reading.get("missed"):
                    output.note("Some changes were missed: they came faster than they were read.", "yellow")
                for change in reading.get("changes", ()):
                    if all(change.get(key) in among for key, among in wanted.items() if among):
                        output.print_json(change)
                        if (printed := printed + 1) == count:
                            return


async def _resolved(client: ToolClient, tool: str, argument: str, names: tuple[str, ...], field: str) -> set[str]:
    return {(await client.call(tool, {argument: name})).data[field] for name in names}
