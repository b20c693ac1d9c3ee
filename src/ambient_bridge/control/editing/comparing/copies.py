"""Find a hidden state that would be copied into something which the client can see."""

from collections.abc import Iterator, Set
from functools import cache, partial
from typing import NamedTuple

from ambient_bridge.control.editing.comparing.baseline import Baseline
from ambient_bridge.control.editing.comparing.clients import callers_of
from ambient_bridge.control.editing.comparing.findings import Findings
from ambient_bridge.control.editing.comparing.links import LinkChanges
from ambient_bridge.control.editing.comparing.scenario_planner import ScenarioPlanner
from ambient_bridge.control.editing.comparing.scenarios import Scenarios
from ambient_bridge.home.caller import Caller
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.routines.model import DEFINED
from ambient_bridge.planner.budget import Budget, OutOfBudget
from ambient_bridge.planner.interpreter import Interpreter
from ambient_bridge.planner.readers import made_from
from ambient_bridge.planner.starts import every_start
from ambient_bridge.policy.matching import covers
from ambient_bridge.policy.rules import Policy, RuleType

_HOLDS_A_VALUE = frozenset({Kind.HELPER, Kind.TODO, Kind.CALENDAR})


class _NewRead(NamedTuple):
    """A hidden entity that something would begin to read."""

    planner: ScenarioPlanner
    entity: Entity
    holders: set[str]
    """The IDs of the entities in whose state what is read may show."""


def find_copies(baseline: Baseline, scenarios: Scenarios, links: LinkChanges, findings: Findings) -> None:
    """Deny what has a template, a group or a routine begin to put a hidden state where it is not hidden."""
    policy = baseline.context.policy
    # Each caller comes twice: with what it cannot see now, and with what it cannot see the history of.
    concealed: list[tuple[Caller, Set[str]]] = []
    for caller in callers_of(policy):
        hidden = policy.hidden_from(caller)
        concealed.append((caller, hidden))
        concealed.append((caller, {*hidden, *policy.concealment_for(caller).past}))
    secrets = {}
    for entity in scenarios.touched:
        if any(entity.id in ids for _, ids in concealed):
            secrets[entity.id] = entity
    if not secrets:
        return
    for read in _new_reads(links, secrets):
        secret_id = read.entity.id
        for caller, ids in concealed:
            visible_holders = read.holders - ids
            if secret_id in ids and visible_holders:
                rules = _rules_hiding(policy, read.entity, caller)
                reason = "{} would go by {}, and show something of it to a client from which it is hidden"
                among = read.planner.scenario.positions
                findings.deny_a_route(among, [secret_id], rules, reason, min(visible_holders), secret_id)
                break


def _rules_hiding(policy: Policy, entity: Entity, caller: Caller) -> list[str]:
    names = []
    for rule in policy.of_type(RuleType.HIDE):
        if rule.applies_to(caller.name) and covers(rule, entity, policy.kind_of(entity)):
            names.append(rule.name)
    return names


def _new_reads(links: LinkChanges, secrets: dict[str, Entity]) -> Iterator[_NewRead]:
    """Yield each of these entities that a listener, or a routine that stores a value, would begin to read."""
    planners = [links.before, *links.planners]
    holders_behind = cache(partial(_holders_behind, planners))
    for listening in links.gained_listeners:
        if listening.entity_id in secrets:
            yield _NewRead(listening.planner, secrets[listening.entity_id], holders_behind(listening.listener_id))
    interpreters = {planner: planner.graph.interpreter.unabridged() for planner in planners}
    for id in links.routine_ids:
        if not _written_by(links.before, id):
            continue
        before = _read_by(links.before, interpreters[links.before], id, secrets.keys(), if_unknown=set())
        for planner in links.planners:
            after = _read_by(planner, interpreters[planner], id, secrets.keys(), if_unknown=set(secrets))
            for entity_id in sorted(after - before):
                yield _NewRead(planner, secrets[entity_id], holders_behind(id))


def _holders_behind(planners: list[ScenarioPlanner], reader_id: str) -> set[str]:
    """Return the entities in which what this routine or entity reads may show, in any of these scenarios."""
    ids = set()
    if reader_id.partition(".")[0] in DEFINED:
        for planner in planners:
            ids |= _written_by(planner, reader_id)
    else:
        ids.add(reader_id)
    for planner in planners:
        for id in list(ids):
            entity = planner.entity(id)
            if entity:
                ids.update(map(planner.old_id, made_from(planner.graph, entity)))
    return ids


def _written_by(planner: ScenarioPlanner, routine_id: str) -> set[str]:
    """Return the IDs of the helpers, to-do lists and calendars that a run of the routine may change."""
    return {effect.subject.id for effect in planner.run(routine_id).effects if effect.subject.kind in _HOLDS_A_VALUE}


def _read_by(
    planner: ScenarioPlanner, interpreter: Interpreter, id: str, among: Set[str], if_unknown: set[str]
) -> set[str]:
    """Return those of these entities that a run of the routine may read, in the wording of a message too."""
    owner = planner.entity(id)
    if owner is None:
        return set()
    read = set()
    for routine in planner.routines_of(id):
        for arguments in every_start(routine, interpreter):
            try:
                reads = interpreter.run(owner.id, routine, arguments, Budget()).sources.reads
            except (OutOfBudget, RecursionError):
                return if_unknown
            for old_id in among:
                if reads.includes(planner.scenario.new_id(old_id)):
                    read.add(old_id)
    return read
