"""What the `policy` commands print."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from ambient_bridge.cli import output, remembered_views, reports
from ambient_bridge.cli.invocation import command
from ambient_bridge.contract.operations import Status
from ambient_bridge.control.analysis.clients import ClientSubset
from ambient_bridge.control.analysis.remembered import CheckedRoute
from ambient_bridge.control.analysis.replay import Replayed
from ambient_bridge.control.analysis.route_groups import RouteGroup, grouped
from ambient_bridge.control.analysis.routes import UNSEEN, Route, Routes
from ambient_bridge.control.execution.reports import owner_report
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.plan import Plan
from ambient_bridge.home.effects import Decision
from ambient_bridge.home.home import Home
from ambient_bridge.home.phrases import counted, some_of
from ambient_bridge.policy.rules import Policy
from ambient_bridge.policy.wording import describe_rule

_MOST_ACTIONS = 4
_MOST_RULES = 2
_MOST_NOTES = 5


def written(file: Path, *, in_force: bool) -> None:
    if output.wants_json():
        output.print_json({"ok": True, "file": str(file), "in_force": in_force})
        return
    output.line(f"Wrote {file}. Read its comments: they point out what to look at in this home.")
    if not in_force:
        output.line(f"To put it in force, set POLICY_FILE={file.absolute()} and restart the bridge.")


def checked(policy: Policy, faults: Sequence[str], warnings: Sequence[str], unchecked: str) -> None:
    """`unchecked` is why the home could not be looked at."""
    if output.wants_json():
        counts = {"rules": len(policy.rules), "tests": len(policy.examples), "home_checked": not unchecked}
        found = {"faults": list(faults), "warnings": list(warnings)}
        output.print_json({"ok": not faults, "source": policy.source, "digest": policy.digest, **counts, **found})
        return
    for word, sentences in (("problem", faults), ("warning", warnings)):
        for sentence in sentences:
            output.line(output.verdict(word), f"  {sentence}.")
    contents = f"{counted(len(policy.rules), 'rule')} and {counted(len(policy.examples), 'test')}"
    result = f"has {counted(len(faults), 'problem')}" if faults else "is valid"
    output.line(f"The policy {result}: {contents} in {policy.source}.")
    if unchecked:
        output.line(f"Its names and its tests on entities were not checked: {unchecked.rstrip('.')}.")


def explained(plan: Plan, *, read_only: bool, any_client: bool = False, clients: ClientSubset | None = None) -> None:
    """Print a plan's verdict. With `any_client` it is the loosest of all, which `clients` get."""
    report = owner_report(plan, Status.DRY_RUN, None, {})
    names = {name for effect in report.effects for name in effect.rules}
    rules = [(rule.name, describe_rule(rule)) for rule in plan.context.policy.rules if rule.name in names]
    caveats = list(caveats_for(plan.context, read_only, any_client))
    if output.wants_json():
        body = report.model_dump(mode="json", include={"decision", "summary", "effects"}, exclude_defaults=True)
        meanings = [{"name": name, "meaning": meaning} for name, meaning in rules]
        output.print_json(
            {"ok": True, **body, **_whose_json(clients), "rules": meanings, "notes": [*report.notes, *caveats]}
        )
        return
    output.line(output.verdict(report.decision), "  ", output.styled(report.summary, "bold"))
    if clients:
        output.line(f"This is for {clients}.")
    reports.show_effects(report)
    if rules:
        output.line()
        output.table(("Rule", "What it says"), rules)
    for caveat in caveats:
        output.line(output.styled(caveat, "dim"))


def routed(
    found: Routes,
    context: PlanContext,
    *,
    read_only: bool,
    any_client: bool = False,
    remembered: Sequence[CheckedRoute] = (),
) -> None:
    """Print the remembered routes, and then all by device. With `any_client` each has the loosest answer of all."""
    caveats = list(caveats_for(context, read_only, any_client))
    if output.wants_json():
        routes = [_route_json(route) for route in found.routes]
        taken = [remembered_views.as_json(checked) for checked in remembered]
        output.print_json({"ok": True, "remembered": taken, "routes": routes, "notes": [*found.notes, *caveats]})
        return
    remembered_views.show(remembered)
    for _, group in groupby(found.routes, lambda route: route.device.id):
        ways = list(group)
        device = ways[0].device
        detail = "" if device is UNSEEN else f"  {device.id}, {context.home.kind_of(device)}"
        output.line(output.styled(device.name, "bold"), output.styled(detail, "dim"))
        for similar in grouped(ways):
            _show_group(similar, context.home.whole)
        output.line()
    words = Counter(map(_word, found.routes))
    tally = ", ".join(f"{count} {word}" for word, count in sorted(words.items()))
    output.line(f"{counted(len(found.routes), 'route')}: {tally}." if words else "No route leads to such a device.")
    notes = list(found.notes[:_MOST_NOTES])
    if len(found.notes) > _MOST_NOTES:
        notes.append(f"With -o json, all {len(found.notes)} such notes are listed, and each route by itself.")
    if reports.LEFT_TO_GUARD in words:
        notes.insert(0, reports.LEFT_TO_GUARD_NOTE)
    for note in (*notes, *caveats):
        output.line(output.styled(note, "dim"))


def replayed(differing: Sequence[Replayed], count: int) -> None:
    if output.wants_json():
        output.print_json({"ok": True, "replayed": count, "differing": list(map(_replayed_json, differing))})
        return
    output.table(("Time", "Client", "Request", "Was", "Draft", "Why"), map(_replayed_row, differing))
    output.line(f"The draft decides {len(differing)} of {counted(count, 'past request')} otherwise.")


def caveats_for(context: PlanContext, read_only: bool, any_client: bool = False) -> Iterator[str]:
    """Yield what the owner should know about the client, the hour and the mode that an answer holds for."""
    rules = context.policy.rules
    named = sorted({client for rule in rules for client in rule.clients or ()})
    if named and any_client:
        yield f"This is the loosest answer that any client gets. For one, such as {named[0]}, add --client NAME."
        if any(rule.is_preset and not rule.type.permits for rule in rules):
            yield "A client that only its preset holds back is not named. --client gives its own answer."
    elif named and not any(rule.clients and rule.applies_to(context.caller.name) for rule in rules):
        yield f"This is for a client that no rule names. For {' or '.join(named)}, add --client NAME."
        yield "For the loosest answer that any client gets, add --any-client."
    if any(rule.between for rule in rules):
        yield f"This is at {context.now:%H:%M} in the home. For another time, add --at HH:MM."
    if context.policy.missing:
        yield f"Every write is refused until the policy is fixed: see `{command('policy', 'check')}`."
    if read_only:
        yield "READ_ONLY is on, so every write is refused for now. This is what the rules say with it off."


def _show_group(group: RouteGroup, home: Home) -> None:
    """A table would break long IDs in two."""
    route, word = group.first, _word(group.first)
    path = filter(None, [group.describe_entries(home), group.describe_middle(), *group.via])
    actions = "/".join(group.actions) if len(group.actions) <= _MOST_ACTIONS else "operate"
    request = f"{actions} {' → '.join(path)}"
    if not route.direct and not route.skipped and route.device is not UNSEEN:
        does = " or ".join(dict.fromkeys(each.does for each in group.routes))
        request += f": {does}" if word == Decision.ALLOW else f", which may {does}"
    if group.services:
        request += f", by ha_call_action {' or '.join(group.services)}"
    if group.clients:
        request += f", for {group.clients}"
    why = some_of(group.rules, _MOST_RULES) or group.reason
    padding = " " * (len(Decision.CONFIRM) - len(word))
    verdict = output.verdict(word, coloured_as="deferred" if route.deferred else None)
    output.line("  ", verdict, f"{padding}  {request}", output.styled(f"  ({why})" if why else "", "dim"))


def _word(route: Route) -> str:
    if route.deferred:
        return reports.LEFT_TO_GUARD
    return "skipped" if route.skipped else route.decision


def _route_json(route: Route) -> dict[str, object]:
    fields = ("entry", "action", "via", "does", "decision", "deferred", "skipped", "rules", "reason", "service")
    return {"device": route.device.id} | {name: getattr(route, name) for name in fields} | _whose_json(route.clients)


def _whose_json(clients: ClientSubset | None) -> dict[str, object]:
    return {"clients": clients.as_json()} if clients else {}


def _replayed_row(replayed: Replayed) -> tuple[output.Cell, ...]:
    entry, verdict = replayed.record.entry, replayed.verdict
    changes = (("would skip", replayed.now_skipped), ("would also reach", replayed.now_sent))
    members = [f"{words} {', '.join(ids)}" for words, ids in changes if ids]
    why = "; ".join(members or [*verdict.rules, *filter(None, [verdict.reason])])
    was, now = output.verdict(entry.decision), output.verdict(verdict.decision)
    return output.local_time(replayed.record.at), entry.client, _asked(replayed), was, now, why


def _asked(replayed: Replayed) -> str:
    entry = replayed.record.entry
    given = [entry.request.get(key) for key in ("targets", "routine", "entity_id", "kind", "area", "floor")]
    names = [str(name) for value in given if value for name in (value if isinstance(value, list) else [value])]
    return f"{entry.request.get('action', 'run' if entry.request.get('routine') else entry.tool)} {', '.join(names)}"


def _replayed_json(replayed: Replayed) -> dict[str, object]:
    record, entry, verdict = replayed.record, replayed.record.entry, replayed.verdict
    return {
        "seq": record.seq,
        "time": output.iso_time(record.at),
        "client": entry.client,
        "op_id": entry.op_id,
        "tool": entry.tool,
        "request": entry.request,
        "was": entry.decision,
        "decision": verdict.decision,
        "rules": verdict.rules,
        "reason": verdict.reason,
        "now_skipped": replayed.now_skipped,
        "now_sent": replayed.now_sent,
    }
