"""Energy by meter, in one unit. Meters overlap, so totals, gas, water and costs come only from the energy dashboard.

The whole home's use is the dashboard's whole-home meter, or else grid import, solar and battery discharge, less export
and battery charge. There is no total if one of these is hidden or has no statistics, or if the sum is below zero.
"""

from collections.abc import Sequence

from pydantic import Field

from ambient_bridge.contract.answers import Page, Paged
from ambient_bridge.contract.windows import Span
from ambient_bridge.errors import HubAdminRequired, Unsupported
from ambient_bridge.home.periods import DAY
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.energy import EnergyDashboard, EnergyRole, read_energy_dashboard
from ambient_bridge.hub.statistics import ENERGY_UNIT, list_meters
from ambient_bridge.policy.rules import Rule
from ambient_bridge.views.past.charts import Chart, chart
from ambient_bridge.views.past.costs import Cost, bill
from ambient_bridge.views.past.meters import (
    Meter,
    Use,
    meter_rows,
    summed_use,
    utility_meters,
    utility_rows,
    visible_statistics,
)
from ambient_bridge.views.past.readings import Compared, Readings, Stretch, read_window

_MOST_CHARTED = 12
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


class Energy(Page):
    window: Span
    previous_window: Span | None = None
    unit: str
    whole_home: Use | None = None
    cost: Cost | None = None
    meters: list[Meter]
    gas: list[Meter] = Field(default_factory=list)
    water: list[Meter] = Field(default_factory=list)
    notes: list[str] = Field(default_factory=list)


async def energy(
    hub: Hub, home: VisibleHome, arguments: EnergyArguments, hides: Sequence[Rule] | None = None
) -> tuple[Energy, Chart | None]:
    """Return the answer, and its chart if any meter has readings. `hides` are the caller's `hide` rules."""
    statistics, unread = await list_meters(hub), []
    try:
        dashboard = await read_energy_dashboard(hub)
    except (Unsupported, HubAdminRequired) as error:
        dashboard, unread = EnergyDashboard(), [error.message]
    visible = visible_statistics(home, hides, statistics, dashboard)
    found = await read_window(hub, home.whole, visible, arguments, as_energy=True)
    costs = bill(dashboard.tariffs, visible, found, home.whole.info.currency)
    in_energy = [statistic for statistic in visible.values() if statistic.is_energy]
    meters = meter_rows(
        home, found, costs, {statistic: dashboard.roles.get(statistic.id, []) for statistic in in_energy}
    )
    total, total_notes = _whole_home(found, dashboard, home.whole.now().timestamp())
    notes = [*found.notes, *unread]
    notes += total_notes if meters or total_notes != [NO_TOTAL] else []
    notes += _shortfalls(meters, len(in_energy))
    gas, gas_notes = utility_rows(home, found, costs, utility_meters(visible, dashboard, EnergyRole.GAS))
    water, water_notes = utility_rows(home, found, costs, utility_meters(visible, dashboard, EnergyRole.WATER))
    notes += [*gas_notes, *water_notes, *([] if unread else costs.notes)]
    shown, page = arguments.page(meters, "use ha_get_statistics for one meter")
    answer = Energy(
        window=Span.of(home.whole, found.current.period),
        previous_window=Span.of(home.whole, found.previous.period) if found.previous else None,
        unit=ENERGY_UNIT,
        whole_home=total,
        cost=costs.cost,
        meters=list(shown),
        gas=gas,
        water=water,
        notes=notes,
        **page,
    )
    return answer, _chart(home, found, meters, total, notes) if meters else None


def _whole_home(found: Readings, dashboard: EnergyDashboard, now: float) -> tuple[Use | None, list[str]]:
    """What the home used, and notes. As on the dashboard, a whole-home meter comes before the balance of sources."""
    metered = summed_use(found, dict.fromkeys(dashboard.meters(EnergyRole.HOME), 1))
    has_grid = bool(dashboard.meters(EnergyRole.FROM_GRID))
    is_off_grid = bool(dashboard.meters(EnergyRole.SOLAR) and dashboard.meters(EnergyRole.FROM_BATTERY))
    balance = dashboard.balance if has_grid or is_off_grid else {}
    balanced = summed_use(found, balance)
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
