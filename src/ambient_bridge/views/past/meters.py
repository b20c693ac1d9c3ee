"""Which meters an answer about energy covers, and the row that each gets."""

from collections.abc import Mapping, Sequence

from pydantic import Field

from ambient_bridge.contract.answers import Answer
from ambient_bridge.home.names import is_external_statistic
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.energy import EnergyDashboard, EnergyRole
from ambient_bridge.hub.statistics import ENERGY_UNIT, Statistic
from ambient_bridge.policy.rules import Rule
from ambient_bridge.views.past.costs import Bill, Money
from ambient_bridge.views.past.external import visible_without_entity
from ambient_bridge.views.past.readings import Readings, percent_change, used

_MOST_OF_GAS_OR_WATER = 12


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
    unit: str | None = None
    """Given under `gas` and `water`."""
    cost: Money | None = None
    compensation: Money | None = None


def visible_statistics(
    home: VisibleHome, hides: Sequence[Rule] | None, statistics: Sequence[Statistic], dashboard: EnergyDashboard
) -> dict[str, Statistic]:
    """Return every energy meter, and all else that the dashboard names. A removed sensor must be named."""
    named = {*dashboard.roles, *dashboard.gas_devices, *dashboard.water_devices}
    named.update(tariff.cost for tariff in dashboard.tariffs if tariff.cost)
    visible = [statistic for statistic in statistics if home.get(statistic.id)]
    for statistic in visible_without_entity(home, hides, statistics):
        if statistic.id in named or is_external_statistic(statistic.id):
            visible.append(statistic)
    return {statistic.id: statistic for statistic in visible if statistic.is_energy or statistic.id in named}


def meter_rows(
    home: VisibleHome, found: Readings, costs: Bill, roles: Mapping[Statistic, list[EnergyRole]]
) -> list[Meter]:
    """Return a row for each of these that has readings, largest first."""
    meters = []
    for statistic, own in roles.items():
        id, entity = statistic.id, home.get(statistic.id)
        if not (use := summed_use(found, {id: 1})):
            continue
        paid = [costs.by_meter.get((id, role)) for role in own if role is not EnergyRole.TO_GRID]
        meter = Meter(
            entity_id=id,
            name=home.conceal(entity.name) if entity else statistic.name or id,
            role=own[0] if own else None,
            other_roles=own[1:],
            cost=next(filter(None, paid), None),
            compensation=costs.by_meter.get((id, EnergyRole.TO_GRID)),
            **dict(use),
        )
        meters.append(meter)
    return sorted(meters, key=lambda meter: (-meter.used, meter.entity_id))


def utility_meters(
    visible: Mapping[str, Statistic], dashboard: EnergyDashboard, utility: EnergyRole
) -> dict[Statistic, list[EnergyRole]]:
    """Return the dashboard's meters of gas or of water: its sources, and the devices whose use is a part of theirs."""
    devices = dashboard.gas_devices if utility is EnergyRole.GAS else dashboard.water_devices
    roles = dict.fromkeys(devices, EnergyRole.DEVICE) | dict.fromkeys(dashboard.meters(utility), utility)
    return {visible[id]: [role] for id, role in roles.items() if id in visible}


def utility_rows(
    home: VisibleHome, found: Readings, costs: Bill, roles: Mapping[Statistic, list[EnergyRole]]
) -> tuple[list[Meter], list[str]]:
    """Return the rows of gas or of water, sources first and each in its own unit, and notes."""
    units = {statistic.id: ENERGY_UNIT if statistic.is_energy else statistic.unit for statistic in roles}
    meters = sorted(meter_rows(home, found, costs, roles), key=lambda meter: meter.role is EnergyRole.DEVICE)
    silent = [id for id in units if not found.current.readings[id]]
    notes = [f"No statistics for this window: {', '.join(silent[:_MOST_OF_GAS_OR_WATER])}."] if silent else []
    if len(meters) > _MOST_OF_GAS_OR_WATER:
        notes.append(f"{len(meters) - _MOST_OF_GAS_OR_WATER} smaller meters of gas or water are not listed.")
    shown = meters[:_MOST_OF_GAS_OR_WATER]
    return [meter.model_copy(update={"unit": units[meter.entity_id]}) for meter in shown], notes


def summed_use(found: Readings, signs: Mapping[str, int]) -> Use | None:
    """Return the sum of these meters, each times its sign, or None if one is hidden or has no readings."""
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
