"""Low batteries: percentages and low-battery flags, known by device class. Volts and names say nothing."""

from collections import defaultdict
from dataclasses import dataclass

from ambient_bridge.contract.answers import Answer, Page, Paged
from ambient_bridge.home.entity import Entity, numeric
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.views.selection import each, narrowed, of_classes, singly
from ambient_bridge.views.tolerance import Tolerance


class BatteryRow(Answer):
    entity_id: str
    name: str
    area: str | None = None
    percent: float | None = None


class LowBatteries(Page):
    paged_lists = ("batteries", "low_flags")

    threshold: float
    batteries: list[BatteryRow]
    low_flags: list[BatteryRow]
    not_reporting: int | None = None


@dataclass(frozen=True, slots=True)
class Drained:
    levels: list[Entity]
    """Emptiest first."""
    flags: list[Entity]
    not_reporting: int

    @property
    def once_each(self) -> list[Entity]:
        """A device with both a low level and a flag has one low battery."""
        devices = {entity.device_id for entity in self.levels} - {None}
        return self.levels + [flag for flag in self.flags if flag.device_id not in devices]


def drained(home: VisibleHome, tolerance: Tolerance, within: set[str] | None = None) -> Drained:
    sensors = narrowed(of_classes(home, "sensor", "battery"), within)
    flags = narrowed(of_classes(home, "binary_sensor", "battery"), within)
    by_state: dict[str, list[Entity]] = defaultdict(list)
    for sensor in each(home, sensors):
        by_state[sensor.state].append(sensor)
    # Thousands of batteries share about a hundred states, so each state is parsed once.
    levels = {state: numeric(alike[0]) for state, alike in by_state.items()}
    low = {state: level for state, level in levels.items() if level is not None and level <= tolerance.battery_percent}
    percents = (sensor for state in low for sensor in by_state[state] if sensor.unit == "%")
    raised = (flag for flag in each(home, flags) if flag.state == "on")
    silent = (sensors & home.whole.unavailable) | (flags & home.whole.unavailable)
    return Drained(
        levels=sorted(singly(filter(tolerance.minds, percents)), key=lambda entity: low[entity.state]),
        flags=singly(filter(tolerance.minds, raised)),
        not_reporting=sum(map(tolerance.minds, each(home, silent))),
    )


def low_batteries(home: VisibleHome, tolerance: Tolerance, within: set[str] | None, asked: Paged) -> LowBatteries:
    found = drained(home, tolerance, within)
    entities, page = asked.page(found.levels + found.flags, "lower the threshold or name an area")
    rows = [
        BatteryRow(entity_id=e.id, name=home.conceal(e.name), area=home.area_name(e), percent=numeric(e))
        for e in entities
    ]
    return LowBatteries(
        threshold=tolerance.battery_percent,
        batteries=[row for row in rows if row.percent is not None],
        low_flags=[row for row in rows if row.percent is None],
        not_reporting=found.not_reporting or None,
        **page,
    )
