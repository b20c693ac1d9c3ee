"""Everything that needs attention, gravest first, with what could not be checked."""

from collections import Counter

from ambient_bridge.contract.answers import Answer, Page, Paged
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.health import Integration, Repair
from ambient_bridge.views.findings import Finding, Severity, gravest_first
from ambient_bridge.views.health import failures, own_part, repair_lines
from ambient_bridge.views.references import Missing
from ambient_bridge.views.rows import first_few

_MOST_MISSING = 5


class FindingRow(Answer):
    severity: Severity
    type: str
    message: str
    entity_id: str | None = None
    state: str | None = None
    since: str | None = None


class Diagnosis(Page):
    counts: dict[str, int]
    findings: list[FindingRow]
    complete: bool
    not_checked: list[str]


def hub_findings(home: VisibleHome, integrations: list[Integration], repairs: list[Repair]) -> list[Finding]:
    integrations, repairs = own_part(home, integrations, repairs)
    return [
        *(Finding(Severity.WARNING, "failed_integration", line) for line in failures(home, integrations)),
        *(Finding(Severity.WARNING, "repair", f"A repair is open for {line}") for line in repair_lines(repairs)),
    ]


def automation_findings(home: VisibleHome, missing: Missing) -> list[Finding]:
    return [
        Finding(
            Severity.WARNING,
            "missing_entity",
            f"names what is gone or disabled: {', '.join(first_few(missing.found[automation.id], _MOST_MISSING, str))}",
            automation,
            f"The automation '{automation.name}'",
        )
        for automation in home.among(missing.found)
    ]


def diagnosis(home: VisibleHome, findings: list[Finding], not_checked: list[str], asked: Paged) -> Diagnosis:
    counts = Counter(finding.severity for finding in findings)
    shown, page = asked.page(_every_type_early(findings), "raise the limit")
    return Diagnosis(
        counts={severity: counts[severity] for severity in Severity},
        findings=[_row(home, finding) for finding in shown],
        complete=not not_checked,
        not_checked=not_checked,
        **page,
    )


def _every_type_early(findings: list[Finding]) -> list[Finding]:
    """Within a severity the types take turns of a few, so that a hundred outages hide no jammed lock."""
    seen: Counter[str] = Counter()

    def turn(finding: Finding) -> int:
        seen[finding.type] += 1
        return seen[finding.type] // 4

    return gravest_first(sorted(findings, key=turn))


def _row(home: VisibleHome, finding: Finding) -> FindingRow:
    entity = finding.entity
    evidence = entity if finding.type != "missing_entity" else None
    return FindingRow(
        severity=finding.severity,
        type=finding.type,
        message=finding.message(home),
        entity_id=entity.id if entity else None,
        state=home.conceal(evidence.state) if evidence else None,
        since=home.whole.stamp(evidence.changed_at) if evidence else None,
    )
