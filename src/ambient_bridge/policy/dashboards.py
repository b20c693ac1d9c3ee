"""A dashboard as the rules see it: a thing of the kind `dashboard`, in no room, with an ID made from its address."""

import re
from collections.abc import Iterable

from anyascii import anyascii

from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.subjects import DashboardSubject
from ambient_bridge.policy.binding import MissingName
from ambient_bridge.policy.hiding import would_hide
from ambient_bridge.policy.rules import WHOLE_DOMAIN, Policy


def dashboard_subject(url_path: str, title: str = "") -> DashboardSubject:
    """Return the subject for a dashboard, such as `dashboard.family_home` for `family-home`."""
    slug = re.sub(r"[^a-z0-9]+", "_", anyascii(url_path).lower())
    name = title or url_path
    if "dashboard" not in name.lower():
        name += " dashboard"
    return DashboardSubject(f"{Kind.DASHBOARD}.{slug}", name, Kind.DASHBOARD)


def unknown_dashboards(policy: Policy, url_paths: Iterable[str]) -> list[str]:
    """Return a warning for the owner on each dashboard that a rule names and that is not among these."""
    existing_ids = [dashboard_subject(url_path).id for url_path in url_paths]
    warnings = []
    for rule in policy.rules:
        if rule.optional:
            continue
        for id in (*(rule.entities or ()), *rule.excepted):
            names_a_dashboard = id.startswith(f"{Kind.DASHBOARD}.") and not id.endswith(WHOLE_DOMAIN)
            if names_a_dashboard and id not in existing_ids:
                missing = MissingName(
                    str(rule), "dashboard", id, protects=False, optional=False, candidates=existing_ids
                )
                warnings.append(missing.with_a_guess())
    return warnings


def hides_dashboard(policy: Policy, url_path: str, client: str) -> bool:
    """Tell whether the bound policy hides a dashboard from a client, as it does from one that is kept to rooms."""
    return would_hide(policy, dashboard_subject(url_path), client)
