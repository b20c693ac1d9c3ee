"""`ls` and `get`."""

from typing import Annotated

from cyclopts import Parameter, validators

from ambient_bridge.cli import output
from ambient_bridge.cli.shell.client import Data, ToolClient, given
from ambient_bridge.cli.shell.where import HERE, Where
from ambient_bridge.cli.whole_number import WHOLE_NUMBER

_PAGE = 100


async def ls(
    *query: str,
    area: str | None = None,
    floor: str | None = None,
    kind: str | None = None,
    domain: str | None = None,
    label: str | None = None,
    state: str | None = None,
    unavailable: bool = False,
    limit: Annotated[int, WHOLE_NUMBER, Parameter(alias="-n", validator=validators.Number(gte=1))] = _PAGE,
    all: bool = False,
    where: Where = HERE,
) -> None:
    """List entities, or search them, best first. Filters combine.

    Parameters
    ----------
    query
        Words of a name. Typos are tolerated.
    kind
        Such as light, lock, gate, climate, scene or sensor.
    unavailable
        Only what the hub cannot reach.
    all
        No limit.
    """
    filters = given(query=" ".join(query) or None, area=area, floor=floor, kind=kind, domain=domain)
    filters |= given(label=label, state=state) | ({"available": False} if unavailable else {})
    async with where.open() as client:
        rows, total = await _search(client, filters, None if all else limit)
    if output.wants_json():
        output.print_json({"entities": rows, "total": total, "truncated": len(rows) < total})
        return
    output.table(
        ("Entity", "Name", "State", "Area"),
        ((row["entity_id"], row.get("name"), reading(row), row.get("area")) for row in rows),
    )
    if len(rows) < total:
        output.note(f"That is {len(rows):,} of {total:,}. Add a filter, or --all.")
    elif not rows:
        output.note("Nothing matches.")


async def get(entity: str, /, *, where: Where = HERE) -> None:
    """Show an entity's state, and what the policy says to each thing that it can do.

    Parameters
    ----------
    entity
        An ID, a name or an alias, or "Name [Area]".
    """
    async with where.open() as client:
        found = (await client.call("ha_get_entity", {"entity_id": entity})).data
    if output.wants_json():
        output.print_json(found)
        return
    output.line(output.styled(found.get("name"), "bold"), "  ", output.styled(found["entity_id"], "dim"))
    plain = {key.capitalize(): _words(found.get(key)) for key in ("kind", "area", "floor", "device", "aliases")}
    plain |= {key.capitalize(): _words(found.get(key)) for key in ("labels", "members")}
    by_decision: dict[str, list[str]] = {}
    for row in found.get("actions", ()):
        by_decision.setdefault(_DECIDED.get(row.get("decision"), "Takes"), []).append(row["action"])
    output.fields(
        {"State": reading(found), "Since": wall_time(found["last_changed"]), **plain}
        | {name: _words(value) for name, value in found.get("attributes", {}).items()}
        | {label: _words(actions) for label, actions in by_decision.items()}
        | {f"--{row['name'].replace('_', '-')}": _range(row) for row in found.get("values", ())}
    )


_DECIDED = {"allow": "Allowed", "confirm_required": "Asks first", "deny": "Denied"}


def reading(row: Data) -> output.Cell:
    state = row.get("state", "")
    return output.verdict(state) if state in ("unavailable", "unknown") else f"{state} {row.get('unit', '')}".strip()


def wall_time(stamp: str) -> str:
    """The home's own clock, from a time in an answer."""
    return stamp[:19].replace("T", " ")


async def _search(client: ToolClient, filters: dict[str, object], most: int | None) -> tuple[list[Data], int]:
    rows: list[Data] = []
    cursor = None
    while True:
        size = min(_PAGE, most - len(rows)) if most else _PAGE
        page = (await client.call("ha_search_entities", filters | given(limit=size, cursor=cursor))).data
        rows += page["entities"]
        if not (cursor := page.get("next_cursor")) or len(rows) == most:
            return rows, page["total"]


def _words(value: object) -> object:
    return ", ".join(map(str, value)) if isinstance(value, list) else value


def _range(row: Data) -> str:
    bounds = f"{row['min']} to {row['max']} {row.get('unit', '')}" if {"min", "max"} <= row.keys() else ""
    return ", ".join(row.get("choices", ())) or bounds.strip() or "any"
