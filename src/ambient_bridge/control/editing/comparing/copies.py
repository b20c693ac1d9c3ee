"""Find a hidden state that would be copied into something which the client can see."""

from collections.abc import Iterator, Set
from functools import cache

from ambient_bridge.control.editing.comparing.clients import callers_of
from ambient_bridge.control.editing.comparing.findings import Findings
from ambient_bridge.control.editing.comparing.links import Links
from ambient_bridge.control.editing.comparing.scenario_planner import Baseline, ScenarioPlanner
from ambient_bridge.control.editing.comparing.scenarios import Scenarios
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.routines.model import DEFINED
from ambient_bridge.planner.budget import Budget, OutOfBudget
from ambient_bridge.planner.interpreter import Interpreter
from ambient_bridge.planner.readers import made_from
from ambient_bridge.planner.starts import every_start
from ambient_bridge.policy.matching import covers
from ambient_bridge.policy.rules import RuleType

_HOLDS_A_VALUE = frozenset({Kind.HELPER, Kind.TODO, Kind.CALENDAR})


def find_copies(baseline: Baseline, scenarios: Scenarios, links: Links, findings: Findings) -> None:
    """Deny what has a template, a group or a routine begin to put a hidden state where it is not hidden."""
    policy = baseline.context.policy
    concealed = []
    for caller in callers_of(policy):
        hidden = policy.hidden_from(caller)
        concealed += [(caller, hidden), (caller, {*hidden, *policy.concealment_for(caller).past})]
    secrets = {entity.id: entity for entity in scenarios.touched if any(entity.id in ids for _, ids in concealed)}
    if not secrets:
        return
    for planner, secret, holders in _new_readers(links, secrets):
        for caller, ids in concealed:
            if secret.id in ids and (shown := sorted(holders - ids)):
                hides = (rule for rule in policy.of_type(RuleType.HIDE) if rule.applies_to(caller.name))
                rules = [rule.name for rule in hides if covers(rule, secret, policy.kind_of(secret))]
                reason = "{} would go by {}, and show something of it to a client from which it is hidden"
                findings.deny_a_route(planner.scenario.positions, [secret.id], rules, reason, shown[0], secret.id)
                break


def _new_readers(links: Links, secrets: dict[str, Entity]) -> Iterator[tuple[ScenarioPlanner, Entity, set[str]]]:
    """Yield each of these entities that something begins to read, with the entities in which that may show."""
    planners = [links.before, *links.planners]

    @cache
    def holders_behind(id: str) -> set[str]:
        if id.partition(".")[0] in DEFINED:
            effects = (effect for planner in planners for effect in planner.run(id).effects)
            ids = {effect.subject.id for effect in effects if effect.subject.kind in _HOLDS_A_VALUE}
        else:
            ids = {id}
        for planner in planners:
            for entity in list(filter(None, map(planner.entity, ids))):
                ids.update(map(planner.old_id, made_from(planner.graph, entity)))
        return ids

    for planner, listener_id, entity_id in links.gained_listeners:
        if entity_id in secrets:
            yield planner, secrets[entity_id], holders_behind(listener_id)
    interpreters = {planner: planner.graph.interpreter.unabridged() for planner in planners}
    for id in links.routine_ids:
        if not any(effect.subject.kind in _HOLDS_A_VALUE for effect in links.before.run(id).effects):
            continue
        before = _read_by(links.before, interpreters[links.before], id, secrets.keys(), if_unknown=set())
        for planner in links.planners:
            after = _read_by(planner, interpreters[planner], id, secrets.keys(), if_unknown=set(secrets))
            for entity_id in sorted(after - before):
                yield planner, secrets[entity_id], holders_behind(id)


def _read_by(
    planner: ScenarioPlanner, interpreter: Interpreter, id: str, among: Set[str], if_unknown: set[str]
) -> set[str]:
    """Return those of these entities that a run of the routine may read, in the wording of a message too."""
    owner, found = planner.entity(id), set[str]()
    for routine in planner.routines_of(id) if owner else ():
        for arguments in every_start(routine, interpreter):
            try:
                reads = interpreter.run(owner.id if owner else id, routine, arguments, Budget()).sources.reads
            except (OutOfBudget, RecursionError):
                return if_unknown
            found.update(old for old in among if reads.includes(planner.scenario.new_ids.get(old, old)))
    return found
