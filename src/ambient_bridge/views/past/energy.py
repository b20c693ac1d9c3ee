"""Energy by meter, in one unit. Meters overlap, so the home's total comes only from the energy dashboard's sources."""

from collections.abc import Mapping, Sequence

from pydantic import Field

from ambient_bridge.contract.answers import Answer, Page, Paged
from ambient_bridge.contract.windows import Span
from ambient_bridge.errors import HubAdminRequired, Unsupported
from ambient_bridge.home.periods import DAY
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.energy import EnergyDashboard, EnergyRole, read_energy_dashboard
from ambient_bridge.hub.statistics import ENERGY_UNIT, Statistic, list_meters
from ambient_bridge.policy.rules import Rule
from ambient_bridge.views.past.charts import Chart, chart
from ambient_bridge.views.past.external import visible_external
from ambient_bridge.views.past.readings import Compared, Readings, Stretch, percent_change, read_window, used

_MOST_CHARTED = 12
_BY_VOLUME = {EnergyRole.GAS, EnergyRole.WATER}
_METER_WORDS = {
    EnergyRole.HOME: "whole-home",
    EnergyRole.FROM_GRID: "grid",
    EnergyRole.TO_GRID: "grid export",
    EnergyRole.SOLAR: "solar",
    EnergyRole.FROM_BATTERY: "battery",
    EnergyRole.TO_BATTERY: "battery",
}
_LONGEST_DELAY = 7 * DAY
"""A utility's readings for a window that ended longer ago are no longer awaited."""
_INCOMPLETE = "No total: some of the energy dashboard's meters lack statistics for part of this window."
_NO_GRID = "The energy dashboard has no meter for grid import, so whole_home counts only solar and battery."
_BELOW_ZERO = "No total: by the energy dashboard's meters, more left the home than came in. It may lack a source."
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
    other_roles: list[EnergyRole] = Field(default_factory=list)


class Energy(Page):
    window: Span
    previous_window: Span | None = None
    unit: str
    whole_home: Use | None = None
    meters: list[Meter]
    notes: list[str] = Field(default_factory=list)


async def energy(
    hub: Hub, home: VisibleHome, arguments: EnergyArguments, hides: Sequence[Rule] | None = None
) -> tuple[Energy, Chart | None]:
    """Return the answer, and its chart if any meter has readings. `hides` are the caller's `hide` rules."""
    visible = _visible_meters(home, hides, await list_meters(hub))
    names = {meter.id: name for meter, name in visible.items() if meter.is_energy}
    found = await read_window(hub, home.whole, names, arguments, as_energy=True)
    notes = list(found.notes)
    try:
        dashboard = await read_energy_dashboard(hub)
    except (Unsupported, HubAdminRequired) as error:
        dashboard = EnergyDashboard()
        notes.append(error.message)
    meters = []
    for id, name in names.items():
        if use := _use(found, {id: 1}):
            roles = dashboard.roles.get(id, [])
            role = roles[0] if roles else None
            meters.append(Meter(entity_id=id, name=name, role=role, other_roles=roles[1:], **dict(use)))
    meters.sort(key=lambda meter: (-meter.used, meter.entity_id))
    total, total_notes = _whole_home(found, dashboard, home.whole.now().timestamp())
    notes += total_notes if meters or total_notes != [NO_TOTAL] else []
    notes += _shortfalls(meters, len(names))
    by_volume = [m.id for m in visible if not m.is_energy and _BY_VOLUME.intersection(dashboard.roles.get(m.id, ()))]
    if by_volume:
        notes.append(f"Gas and water by volume are left out. ha_get_statistics has {', '.join(by_volume)}.")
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


def _visible_meters(home: VisibleHome, hides: Sequence[Rule] | None, meters: list[Statistic]) -> dict[Statistic, str]:
    """With their names."""
    of_entities = {meter: home.conceal(entity.name) for meter in meters if (entity := home.get(meter.id))}
    return of_entities | {meter: meter.name or meter.id for meter in visible_external(home, hides, meters)}


def _whole_home(found: Readings, dashboard: EnergyDashboard, now: float) -> tuple[Use | None, list[str]]:
    """What the home used, and notes. As on the dashboard, a whole-home meter comes before the balance of sources."""
    metered = _use(found, dict.fromkeys(dashboard.meters(EnergyRole.HOME), 1))
    has_grid = bool(dashboard.meters(EnergyRole.FROM_GRID))
    is_off_grid = bool(dashboard.meters(EnergyRole.SOLAR) and dashboard.meters(EnergyRole.FROM_BATTERY))
    balance = dashboard.balance if has_grid or is_off_grid else {}
    balanced = _use(found, balance)
    if metered and (not metered.partial or not balanced or balanced.partial):
        return metered, []
    if not balanced:
        return None, [_why_no_total(found.current, dashboard, [*dashboard.meters(EnergyRole.HOME), *balance], now)]
    if balanced.used < 0:
        return None, [_BELOW_ZERO if all(map(found.current.is_whole, balance)) else _INCOMPLETE]
    return balanced, [] if has_grid else [_NO_GRID]


def _why_no_total(stretch: Stretch, dashboard: EnergyDashboard, needed: Sequence[str], now: float) -> str:
    """Name the needed meters that have no readings. A hidden one was not read, and so is never named."""
    silent = []
    for id in dict.fromkeys(needed):
        if id in stretch.readings and not stretch.readings[id]:
            word = next(_METER_WORDS[role] for role in dashboard.roles[id] if role in _METER_WORDS)
            silent.append(f"the {word} meter {id}")
    if not silent:
        return NO_TOTAL
    verb = "has" if len(silent) == 1 else "have"
    yet = " yet" if now - stretch.period.end < _LONGEST_DELAY else ""
    return f"No total: {' and '.join(silent)} {verb} no statistics for this window{yet}."


def _use(found: Readings, signs: Mapping[str, int]) -> Use | None:
    """The sum of these meters, each times its sign. None if one is hidden or has no readings."""
    if not signs or not signs.keys() <= found.current.readings.keys():
        return None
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


def _shortfalls(meters: Sequence[Meter], known: int) -> list[str]:
    if not meters:
        return ["No meter has statistics for this window." if known else "The hub has no energy meters."]
    notes = []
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
