"""Everything that needs attention, gravest first, with what could not be checked."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from ambient_bridge.contract.answers import Answer, Page, Paged
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.health import Integration, Repair
from ambient_bridge.references.broken import Absent, BrokenReferences, UnusableStatus
from ambient_bridge.references.model import Referrer, ReferrerType
from ambient_bridge.views.findings import Finding, Severity, gravest_first
from ambient_bridge.views.health import failures, own_part, repair_lines
from ambient_bridge.views.reference_list import referrer_name
from ambient_bridge.views.references import Missing
from ambient_bridge.views.rows import first_few

_MOST_MISSING = 5
_SUBJECTS = {ReferrerType.ENERGY: "dashboard"}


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


def reference_findings(home: VisibleHome, broken: BrokenReferences) -> list[Finding]:
    """Return one finding for each thing that names what cannot be used. Steps that are switched off do not count."""
    named: dict[Referrer, set[str]] = defaultdict(set)
    for absent, use in broken.found:
        if use.enabled:
            named[use.referrer].add(_described(absent))
    findings = []
    for referrer, words in named.items():
        subject = f"{_SUBJECTS.get(referrer.sort, referrer.sort)} '{referrer_name(home, referrer)}'"
        findings.append(_names_what_is_gone(subject, referrer.entity, words))
    return findings


def automation_findings(home: VisibleHome, missing: Missing) -> list[Finding]:
    """Return the findings about automations and entities alone."""
    return [
        _names_what_is_gone(f"automation '{automation.name}'", automation, missing.found[automation.id])
        for automation in home.among(missing.found)
    ]


def _names_what_is_gone(subject: str, entity: Entity | None, named: Iterable[str]) -> Finding:
    says = f"names what is gone or disabled: {', '.join(first_few(sorted(named), _MOST_MISSING, str))}"
    return Finding(Severity.WARNING, "missing_entity", says, entity, f"The {subject}")


def _described(absent: Absent) -> str:
    words = absent.id if absent.type == "entity" else f"the {absent.type} {absent.id}"
    return f"{words} (no longer provided)" if absent.status is UnusableStatus.RESTORED else words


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
