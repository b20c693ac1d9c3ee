"""The health of Home Assistant itself."""

from collections import Counter
from contextlib import suppress
from datetime import datetime

from ambient_bridge.contract.answers import Answer
from ambient_bridge.home.entity import UNAVAILABLE, Entity
from ambient_bridge.home.mentions import hidden_detector
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.health import Integration, Repair
from ambient_bridge.views.domains import domain_counts
from ambient_bridge.views.rows import first_few, reading
from ambient_bridge.views.selection import each
from ambient_bridge.views.summary import Presence, presence

_MOST_LOADED = 150
_MOST_LINES = 25
_MONITORS = frozenset({"systemmonitor", "hassio", "glances"})
_RESOURCES = ("processor_use", "cpu_percent", "cpu_use", "memory_use", "memory_percent", "disk_use")
_SUN_TIMES = ("next_dawn", "next_rising", "next_setting", "next_dusk")


class Integrations(Answer):
    loaded: list[str]
    failed: list[str]
    other: list[str]


class SystemHealth(Answer):
    version: str
    integrations: Integrations
    repairs: list[str]
    updates: list[str]
    counts: dict[str, int]
    people: Presence | None = None
    sun: dict[str, str]
    resources: list[str]
    not_checked: list[str]


def system_health(
    home: VisibleHome, integrations: list[Integration], repairs: list[Repair], not_checked: list[str]
) -> SystemHealth:
    integrations, repairs = own_part(home, integrations, repairs)
    loaded = sorted({entry.domain for entry in integrations if entry.state == "loaded"})
    idle = sorted({f"{e.domain}: {e.state}" for e in integrations if e.state != "loaded" and not e.failed})
    updates = [update for update in home.having("domain", "update") if update.state == "on"]
    monitors = home.among(sensor.id for sensor in each(home, home.ids("domain", "sensor")) if _is_resource(sensor))
    return SystemHealth(
        version=home.whole.info.version,
        integrations=Integrations(
            loaded=first_few(loaded, _MOST_LOADED, str),
            failed=first_few(failures(home, integrations), _MOST_LINES, str),
            other=first_few(idle, _MOST_LINES, str),
        ),
        repairs=first_few(repair_lines(repairs), _MOST_LINES, str),
        updates=first_few(updates, _MOST_LINES, lambda update: _update_line(home, update)),
        counts=_counts(home),
        people=presence(home),
        sun=_sun(home),
        resources=first_few(monitors, _MOST_LINES, lambda sensor: f"{sensor.name}: {reading(home, sensor)}"),
        not_checked=not_checked,
    )


def own_part(
    home: VisibleHome, integrations: list[Integration], repairs: list[Repair]
) -> tuple[list[Integration], list[Repair]]:
    """Return what the caller may know of. One that is kept to some areas gets only the integrations of its things."""
    if home.only_areas is None:
        return integrations, repairs
    seen = {entity.config_entry_id for entity in home}
    return [entry for entry in integrations if entry.entry_id in seen], []


def failures(home: VisibleHome, integrations: list[Integration]) -> list[str]:
    """An entry is often titled after its device, so a title is given only where one of its entities is visible."""
    if not (failed := [entry for entry in integrations if entry.failed]):
        return []
    seen, is_hidden = {entity.config_entry_id for entity in home}, hidden_detector(home)
    lines = []
    for entry in failed:
        title = f" ({entry.title})" if entry.title and entry.entry_id in seen and not is_hidden(entry.title) else ""
        reason = f": {entry.reason}" if entry.reason and not is_hidden(entry.reason) else ""
        lines.append(f"{entry.domain}{title} is in {entry.state}{reason}")
    return sorted(lines)


def repair_lines(repairs: list[Repair]) -> list[str]:
    counted = Counter(f"{repair.domain}: {repair.issue} ({repair.severity})" for repair in repairs)
    return [line if count == 1 else f"{line}, {count} times" for line, count in sorted(counted.items())]


def _update_line(home: VisibleHome, update: Entity) -> str:
    installed, latest = update.text("installed_version"), update.text("latest_version")
    return home.conceal(update.name + (f": {installed} to {latest}" if installed and latest else ""))


def _is_resource(sensor: Entity) -> bool:
    return sensor.platform in _MONITORS and any(word in (sensor.unique_id or "") for word in _RESOURCES)


def _counts(home: VisibleHome) -> dict[str, int]:
    domains = domain_counts(home)
    return {
        "entities": sum(domains.values()),
        "unavailable": sum(entity.state == UNAVAILABLE for entity in home.among(home.whole.unavailable)),
        "devices": len({entity.device_id for entity in home} - {None}),
        "areas": len(home.areas),
        "floors": len(home.floors),
    } | {f"{domain}s": domains.get(domain, 0) for domain in ("automation", "script", "scene")}


def _sun(home: VisibleHome) -> dict[str, str]:
    if not (sun := home.get("sun.sun")):
        return {}
    times = {"state": home.conceal(sun.state)}
    for name in _SUN_TIMES:
        with suppress(ValueError):
            times[name] = home.whole.stamp(datetime.fromisoformat(sun.text(name) or "").timestamp())
    return times
