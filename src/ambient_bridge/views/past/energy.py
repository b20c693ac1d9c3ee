"""Energy by meter, in one unit. Meters overlap, so the home's total comes only from the energy dashboard's sources."""

from collections.abc import Mapping, Sequence

from pydantic import Field

from ambient_bridge.contract.answers import Answer, Page, Paged
from ambient_bridge.contract.windows import Span
from ambient_bridge.errors import HubAdminRequired, Unsupported
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.energy import EnergyRole, read_energy_roles
from ambient_bridge.hub.statistics import ENERGY_UNIT, list_meters
from ambient_bridge.views.past.charts import Chart, chart
from ambient_bridge.views.past.readings import Compared, Readings, percent_change, read_window, used

_MOST_CHARTED = 12
_BALANCE = {
    EnergyRole.FROM_GRID: 1,
    EnergyRole.SOLAR: 1,
    EnergyRole.FROM_BATTERY: 1,
    EnergyRole.TO_GRID: -1,
    EnergyRole.TO_BATTERY: -1,
}
NO_TOTAL = "No total: meters overlap, and the energy dashboard gives no sources for one. Do not add them up."


class EnergyArguments(Paged, Compared):
    pass


class Use(Answer):
    used: float
    previous: float | None = None
    change_percent: float | None = None
    partial: bool | None = None


class Meter(Use):
    entity_id: str
    name: str
    role: EnergyRole | None = None


class Energy(Page):
    window: Span
    previous_window: Span | None = None
    unit: str
    whole_home: Use | None = None
    meters: list[Meter]
    notes: list[str] = Field(default_factory=list)


async def energy(hub: Hub, home: VisibleHome, arguments: EnergyArguments) -> tuple[Energy, Chart | None]:
    names = await _meter_names(hub, home)
    found = await read_window(hub, home.whole, names, arguments, as_energy=True)
    notes = list(found.notes)
    try:
        roles = await read_energy_roles(hub)
    except (Unsupported, HubAdminRequired) as error:
        roles = {}
        notes.append(error.message)
    uses = {id: use for id in names if (use := _use(found, {id: 1}))}
    meters = [Meter(entity_id=id, name=names[id], role=roles.get(id), **dict(use)) for id, use in uses.items()]
    meters.sort(key=lambda meter: (-meter.used, meter.entity_id))
    signs = _whole_home(roles)
    total = _use(found, signs) if signs and signs.keys() <= uses.keys() else None
    notes += _shortfalls(meters, len(names), total)
    shown, page = arguments.page(meters, "use ha_get_statistics for one meter")
    answer = Energy(
        window=Span.of(home.whole, found.current.period),
        previous_window=Span.of(home.whole, found.previous.period) if found.previous else None,
        unit=ENERGY_UNIT,
        whole_home=total,
        meters=list(shown),
        notes=notes,
        **page,
    )
    return answer, _chart(home, found, meters, total, notes) if meters else None


async def _meter_names(hub: Hub, home: VisibleHome) -> dict[str, str]:
    """Those of visible entities, and those that an integration imports with no entity."""
    names = {}
    for meter in await list_meters(hub):
        if meter.is_energy and (entity := home.get(meter.id)):
            names[meter.id] = home.conceal(entity.name)
        elif meter.is_energy and ":" in meter.id:
            names[meter.id] = home.conceal(meter.name or meter.id)
    return names


def _whole_home(roles: Mapping[str, EnergyRole]) -> dict[str, int]:
    """The meters whose sum is what the home used, each with its sign."""
    if EnergyRole.FROM_GRID in roles.values():
        return {id: _BALANCE[role] for id, role in roles.items() if role in _BALANCE}
    return {id: 1 for id, role in roles.items() if role is EnergyRole.HOME}


def _use(found: Readings, signs: Mapping[str, int]) -> Use | None:
    stretches = [found.current, *filter(None, [found.previous])]
    now, before, *_ = [
        round(sum(sign * (used(stretch.readings[id]) or 0) for id, sign in signs.items()), 3)
        if all(stretch.readings[id] for id in signs)
        else None
        for stretch in stretches
    ] + [None]
    if now is None:
        return None
    whole = all(stretch.is_whole(id) for stretch in stretches for id in signs)
    change = percent_change(now, before) if whole and before is not None else None
    return Use(used=now, previous=before, change_percent=change, partial=not whole or None)


def _shortfalls(meters: Sequence[Meter], known: int, total: Use | None) -> list[str]:
    if not meters:
        return ["No meter has statistics for this window." if known else "The hub has no energy meters."]
    notes = [] if total else [NO_TOTAL]
    if any(meter.partial for meter in meters):
        notes.append("A meter marked partial lacks statistics for some of the time.")
    if known > len(meters):
        notes.append(f"{known - len(meters)} of the meters have no statistics for this window.")
    return notes


def _chart(home: VisibleHome, found: Readings, meters: Sequence[Meter], total: Use | None, notes: list[str]) -> Chart:
    points = [(meter.name, meter.used, meter.previous) for meter in meters[:_MOST_CHARTED]]
    figures = {"Whole home": total.used, "Previous": total.previous} if total else {}
    more = [f"The largest {_MOST_CHARTED} of {len(meters)} meters."] if len(meters) > _MOST_CHARTED else []
    period = found.current.period
    return chart(home.whole, "ranking", "Energy", period, points, unit=ENERGY_UNIT, figures=figures, notes=more + notes)
