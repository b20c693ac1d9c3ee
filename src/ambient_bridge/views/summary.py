"""The home at a glance, in a size that does not grow with the home. A section that it lacks is left out."""

from collections import Counter

from pydantic import Field

from ambient_bridge.contract.answers import Answer
from ambient_bridge.home.devices.person import AWAY
from ambient_bridge.home.devices.table import device_type
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.home.whereabouts import may_be_in_unseen_zone, present_state
from ambient_bridge.views.findings import Finding, Severity, state_findings
from ambient_bridge.views.lights import lit
from ambient_bridge.views.readings import readings
from ambient_bridge.views.rows import first_few, titled
from ambient_bridge.views.security import Security, security
from ambient_bridge.views.selection import each, of_classes
from ambient_bridge.views.tolerance import Tolerance

_HAZARDS = ("smoke", "gas", "carbon_monoxide", "moisture", "safety")
_URGENT = ("leak", "jammed_lock", "open_garage")
_AT_WORK = ("heating", "cooling", "drying", "preheating", "defrosting")
_NO_ZONES = "The policy hides trackers or zones from this client, so whoever is away may be at work or anywhere else."
_MOST_FINDINGS = 6
_MOST_PEOPLE = 10
_MOST_LIGHTS = 4
_MOST_THERMOSTATS = 3


class Presence(Answer):
    home: list[str]
    away: list[str]
    not_reporting: list[str]
    zones: dict[str, list[str]] = Field(default_factory=dict)
    """Those of the people away who are in each zone."""


class Lights(Answer):
    on: int
    names: list[str]


class Safety(Answer):
    detectors: int
    alerting: int
    not_reporting: int


class DeviceHealth(Answer):
    unavailable: int
    low_batteries: int


class HomeSummary(Answer):
    time: str
    needs_attention: list[str]
    security: Security | None = None
    safety: Safety | None = None
    presence: Presence | None = None
    lights: Lights | None = None
    climate: list[str]
    environment: dict[str, list[str]]
    energy: dict[str, list[str]]
    device_health: DeviceHealth
    note: str | None = None


def home_summary(home: VisibleHome, tolerance: Tolerance) -> HomeSummary:
    findings = [finding for finding in state_findings(home, tolerance) if finding.severity is not Severity.INFO]
    types = Counter(finding.type for finding in findings)
    lights = home.ids("domain", "light")
    on = sorted(lit(home, lights), key=lambda light: light.changed_at)
    thermostats = sorted(home.having("domain", "climate"), key=_idleness)
    people = home.having("domain", "person")
    return HomeSummary(
        time=home.whole.now().isoformat(timespec="seconds"),
        needs_attention=first_few(
            _most_telling_first(findings), _MOST_FINDINGS, lambda finding: _attention(home, finding)
        ),
        security=security(home),
        safety=_safety(home),
        presence=presence(home),
        lights=Lights(on=len(on), names=first_few(on, _MOST_LIGHTS, lambda e: titled(home, e))) if lights else None,
        climate=first_few(thermostats, _MOST_THERMOSTATS, lambda entity: _climate(home, entity)),
        environment=readings(home, temperature="temperature", humidity="humidity", co2="carbon_dioxide", pm25="pm25"),
        energy=readings(home, power_now="power", meter_readings="energy"),
        device_health=DeviceHealth(unavailable=types["unavailable"], low_batteries=types["low_battery"]),
        note=_NO_ZONES if any(may_be_in_unseen_zone(home, person) for person in people) else None,
    )


def presence(home: VisibleHome) -> Presence | None:
    people = home.having("domain", "person")

    def names(*states: str) -> list[str]:
        return first_few([person for person in people if person.state in states], _MOST_PEOPLE, lambda p: p.name)

    if not people:
        return None
    zones: dict[str, list[str]] = {}
    for person in [person for person in people if person.state == AWAY][:_MOST_PEOPLE]:
        if (zone := present_state(home, person)) != AWAY:
            zones.setdefault(zone, []).append(person.name)
    return Presence(home=names("home"), away=names(AWAY), not_reporting=names("unavailable", "unknown"), zones=zones)


def _most_telling_first(findings: list[Finding]) -> list[Finding]:
    """What is critical, then what is urgent, then the rest. Among each the types take turns, so none hides another."""
    seen: Counter[str] = Counter()

    def rank(finding: Finding) -> tuple[bool, bool, int]:
        seen[finding.type] += 1
        return finding.severity is not Severity.CRITICAL, finding.type not in _URGENT, seen[finding.type]

    return sorted(findings, key=rank)


def _idleness(thermostat: Entity) -> tuple[bool, bool, float]:
    """Those that are at work come first, and then those that are furthest from their target."""
    is_off = thermostat.state == "off" or not thermostat.available
    now, targets = thermostat.number("current_temperature"), _setpoints(thermostat)
    gap = max(targets[0] - now, now - targets[-1], 0.0) if now is not None and targets else 0.0
    return is_off, thermostat.text("hvac_action") not in _AT_WORK, -gap


def _attention(home: VisibleHome, finding: Finding) -> str:
    return ("CRITICAL: " if finding.severity is Severity.CRITICAL else "") + finding.message(home)


def _safety(home: VisibleHome) -> Safety | None:
    states = Counter(e.state for e in each(home, of_classes(home, "binary_sensor", *_HAZARDS)) if not e.members)
    if not states:
        return None
    silent = states.total() - states["on"] - states["off"]
    return Safety(detectors=states.total(), alerting=states["on"], not_reporting=silent)


def _climate(home: VisibleHome, entity: Entity) -> str:
    unit = f"°{home.whole.info.temperature_unit}"
    now, targets = entity.number("current_temperature"), _setpoints(entity)
    parts = [home.conceal(entity.state)] + ([] if now is None else [f"{now:g} {unit}"])
    if entity.state != "off" and targets:
        parts.append("set to " + "-".join(f"{target:g}" for target in targets))
    return f"{titled(home, entity)}: {', '.join(parts)}"


def _setpoints(thermostat: Entity) -> list[float]:
    """Return the one temperature that it follows, or both ends of its range, or nothing."""
    values = device_type(thermostat.domain).reading(thermostat)
    for form in (["temperature"], ["temperature_low", "temperature_high"]):
        if all(name in values for name in form):
            return [float(values[name]) for name in form]
    return []
