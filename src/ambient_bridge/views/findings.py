"""What needs attention, going by the states alone. A finding says what the hub reports, and no more."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from ambient_bridge.home.entity import UNAVAILABLE, UNKNOWN, Entity
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.views.batteries import drained
from ambient_bridge.views.openings import OpeningType, all_openings, is_open, opening_state, opening_type
from ambient_bridge.views.outages import by_device, silent
from ambient_bridge.views.rows import reading, titled
from ambient_bridge.views.selection import each, of_classes, singly
from ambient_bridge.views.tolerance import Tolerance


class Severity(StrEnum):
    CRITICAL = "critical"
    WARNING = "warning"
    INFO = "info"


@dataclass(frozen=True, slots=True)
class Finding:
    severity: Severity
    type: str
    says: str
    """The rest of a sentence about the entity; with a `subject`, about that."""
    entity: Entity | None = None
    subject: str | None = None

    def message(self, home: VisibleHome) -> str:
        subject = self.subject or (titled(home, self.entity) if self.entity else "")
        return home.conceal(f"{subject} {self.says}".strip())


# By the class of a binary sensor: the state that means trouble, and what it means.
_DETECTORS = {
    "smoke": ("on", Severity.CRITICAL, "smoke", "reports smoke"),
    "gas": ("on", Severity.CRITICAL, "gas", "reports gas"),
    "carbon_monoxide": ("on", Severity.CRITICAL, "carbon_monoxide", "reports carbon monoxide"),
    "moisture": ("on", Severity.WARNING, "leak", "reports a leak"),
    "safety": ("on", Severity.WARNING, "problem", "reports an unsafe condition"),
    "problem": ("on", Severity.WARNING, "problem", "reports a problem"),
    "tamper": ("on", Severity.WARNING, "problem", "reports tampering"),
    "connectivity": ("off", Severity.WARNING, "lost_connectivity", "reports no connection"),
}
_TROUBLED = (
    ("alarm_control_panel", "triggered", Severity.CRITICAL, "alarm_triggered", "is triggered"),
    ("lock", "jammed", Severity.WARNING, "jammed_lock", "is jammed"),
    ("vacuum", "error", Severity.WARNING, "problem", "reports an error"),
    ("lawn_mower", "error", Severity.WARNING, "problem", "reports an error"),
)


def state_findings(home: VisibleHome, tolerance: Tolerance) -> list[Finding]:
    """Gravest first. Nothing critical can be ignored."""
    found = [
        finding
        for finding in (*_alarming(home), *_open(home))
        if finding.severity is Severity.CRITICAL or (finding.entity and tolerance.minds(finding.entity))
    ]
    for battery in drained(home, tolerance).once_each:
        says = f"is at {reading(home, battery)}" if battery.domain == "sensor" else "reports a low battery"
        found.append(Finding(Severity.WARNING, "low_battery", says, battery))
    return gravest_first([*found, *_silent(home, tolerance)])


def gravest_first(findings: list[Finding]) -> list[Finding]:
    rank = {severity: rank for rank, severity in enumerate(Severity)}
    return sorted(findings, key=lambda finding: rank[finding.severity])


def _alarming(home: VisibleHome) -> Iterator[Finding]:
    for device_class, (state, severity, type, says) in _DETECTORS.items():
        for entity in _reporting(home, of_classes(home, "binary_sensor", device_class), state):
            yield Finding(severity, type, says, entity)
    for domain, state, severity, type, says in _TROUBLED:
        for entity in _reporting(home, home.ids("domain", domain), state):
            yield Finding(severity, type, says, entity)


def _reporting(home: VisibleHome, ids: set[str], state: str) -> list[Entity]:
    return singly(entity for entity in each(home, ids) if entity.state == state)


def _open(home: VisibleHome) -> Iterator[Finding]:
    for entity in all_openings(home):
        if not is_open(home, entity):
            continue
        if opening_type(entity) is OpeningType.GARAGE_DOOR:
            yield Finding(Severity.WARNING, "open_garage", f"is {opening_state(entity)}", entity)
        else:
            yield Finding(Severity.INFO, "open", f"is {opening_state(entity)}", entity)


def _silent(home: VisibleHome, tolerance: Tolerance) -> Iterator[Finding]:
    for state, severity, alone in (
        (UNAVAILABLE, Severity.WARNING, "is unavailable"),
        (UNKNOWN, Severity.INFO, "has an unknown state"),
    ):
        for outage in by_device(home, silent(home, tolerance, state)):
            if (count := len(outage.entities)) == 1:
                yield Finding(severity, state, alone, outage.entities[0])
            else:
                yield Finding(severity, state, f"has {count} {state} entities", outage.entities[0], outage.device)
