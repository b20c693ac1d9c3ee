"""What a draft would change: in the rules, and for the home's devices."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace

from ambient_bridge.control.analysis.clients import clients_named
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.pace import give_way
from ambient_bridge.control.policy_edits.grouping import Line, Sample, lines_for_all, lines_for_one
from ambient_bridge.control.policy_edits.probing import (
    MOST_PLANNED,
    PolicyProbe,
    ProbeResult,
    counts_as_a_player,
    parts_of_the_day,
)
from ambient_bridge.control.policy_edits.treatment import Treatment
from ambient_bridge.home.actions import MANAGING, Action
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import GUARDED, Kind
from ambient_bridge.policy.hiding import covered_by
from ambient_bridge.policy.rules import OTHER_CLIENTS, Policy, Reach, Rule, RuleType


@dataclass(frozen=True, slots=True)
class Shift:
    """How a draft changes the treatment of one action on a device."""

    before: Treatment
    after: Treatment
    is_guarded: bool = False
    runs_unseen: bool = False
    """It comes to run at once, with steps that the bridge cannot see."""

    @property
    def is_looser(self) -> bool:
        """Whether a client could do or see more afterwards."""
        return self.after.is_looser_than(self.before)


def rules_only_in(policy: Policy, other: Policy) -> list[Rule]:
    """Return the rules that the other policy lacks. A rule with no name of its own is the same wherever it stands."""
    others = Counter(map(_identity, other.rules))
    extra = []
    for rule in policy.rules:
        others[_identity(rule)] -= 1
        if others[_identity(rule)] < 0:
            extra.append(rule)
    return extra


def changed_rules(old: Policy, new: Policy) -> list[Rule]:
    """Return the rules that go, and then those that come."""
    return [*rules_only_in(old, new), *rules_only_in(new, old)]


def is_beyond_comparison(rule: Rule) -> bool:
    """Tell whether the rule is about something that asking for each action on each device does not show."""
    is_on_managing = not MANAGING.isdisjoint(rule.actions or ())
    is_on_unnamed_steps = Action.RUN_UNSEEN in (rule.actions or ()) and not (rule.entities or rule.routines)
    is_indirect = bool(rule.services or rule.knock_ons or rule.history)
    return is_on_managing or is_on_unnamed_steps or is_indirect or rule.type is RuleType.LIMIT


async def device_shifts(context: PlanContext, draft: Policy) -> list[Line[Shift]]:
    """Return how requests on each device would be answered otherwise, with what loosens a guarded one first.

    `draft` is bound to the home. What follows from a request counts for the devices that a changed rule names.
    """
    old = PolicyProbe(context, context.policy)
    new = PolicyProbe(context, draft)
    changed = changed_rules(context.policy, draft)
    named: set[str] = set()
    for rule in changed:
        named |= _ids_named_by(rule)
    known: dict[Hashable, list[Line[Shift]]] = {}
    by_entity = []
    for entity in _touched(context.home.whole, changed, context.policy, draft):
        await give_way()
        in_full = entity.id in named and (len(named) <= MOST_PLANNED or _is_permitted_by_name(entity, changed))
        key = entity.id if in_full else (old.equivalence_key(entity), new.equivalence_key(entity))
        if key not in known:
            known[key] = await _shifts_of(entity, old, new, in_full)
        by_entity.append((entity, known[key]))
    return sorted(lines_for_all(by_entity), key=lambda line: (not line.finding.is_looser, not line.finding.is_guarded))


def _identity(rule: Rule) -> str:
    """Return what makes two rules the same. A name such as `allow 3` only gives the rule's place, and is left out."""
    is_numbered = rule.name.removeprefix(f"{rule.type} ").isdecimal()
    return repr(replace(rule, reach=Reach(), name="" if is_numbered else rule.name))


def _ids_named_by(rule: Rule) -> set[str]:
    return {*(rule.entities or ()), *(rule.routines or ())}


def _is_permitted_by_name(entity: Entity, changed: Sequence[Rule]) -> bool:
    """Tell whether a rule that permits names the entity. That lets unseen steps through, which must always be shown."""
    return any(rule.type.permits and entity.id in _ids_named_by(rule) for rule in changed)


def _touched(home: Home, changed: Sequence[Rule], old: Policy, draft: Policy) -> list[Entity]:
    """Return the entities that may be treated otherwise. A group is judged by its members."""
    ids = {id for id in {*old.treat_as, *draft.treat_as} if old.treat_as.get(id) != draft.treat_as.get(id)}
    for rule in changed:
        if rule.routines:
            ids.update(rule.routines)
        elif not rule.knock_ons:
            ids |= covered_by(rule, old, home) | covered_by(rule, draft, home)
    if any(Kind.MEDIA in (rule.kinds or ()) for rule in changed):
        ids.update(entity.id for entity in home.entities.values() if counts_as_a_player(entity))
    for client in {*old.hidden, *draft.hidden}:
        before = set(old.hidden.get(client, old.hidden[OTHER_CLIENTS]))
        after = set(draft.hidden.get(client, draft.hidden[OTHER_CLIENTS]))
        ids |= before ^ after
    entities = []
    for id in ids:
        entity = home.entities.get(id)
        if entity and not entity.is_group:
            entities.append(entity)
    return sorted(entities, key=lambda entity: entity.name.casefold())


async def _shifts_of(entity: Entity, old: PolicyProbe, new: PolicyProbe, in_full: bool) -> list[Line[Shift]]:
    """Return how the treatment of one entity changes, for each client and at each hour."""
    all_rules = [*old.policy.rules, *new.policy.rules]
    relevant_rules = all_rules if in_full else [*old.rules_about(entity), *new.rules_about(entity)]
    clients = clients_named(all_rules)
    is_guarded = old.policy.kind_of(entity) in GUARDED or new.policy.kind_of(entity) in GUARDED
    samples = []
    new_treatments: dict[str, set[Treatment]] = defaultdict(set)
    for client in clients:
        for part in parts_of_the_day(relevant_rules, client):
            before = await old.results(entity, client, part, in_full=in_full)
            after = await new.results(entity, client, part, in_full=in_full)
            for action, shift in _shifts(before, after, is_guarded):
                samples.append(Sample(shift, action, client, part))
            new_treatments[client] |= {result.treatment for result in after.values()}
    affected = {sample.client for sample in samples}
    shifts = {sample.finding for sample in samples}
    exceptions = {client for client in clients if _is_an_exception(new_treatments[client], shifts)}
    # Were those that no rule names left out, a change for one client would read as one for all.
    worth_naming = {OTHER_CLIENTS, *affected, *exceptions}
    return lines_for_one(samples, old.actions_on(entity) | new.actions_on(entity), worth_naming)


def _is_an_exception(its_treatments: Set[Treatment], shifts: Set[Shift]) -> bool:
    """Tell whether a client that the shifts do not affect should be named as an exception to them.

    One that is treated as strictly already is not: "Never, for all but a guest" would read as if the guest were exempt.
    """
    if its_treatments == {Treatment.HIDDEN}:
        return False
    for shift in shifts:
        for treatment in its_treatments:
            if shift.is_looser or treatment.is_looser_than(shift.after):
                return True
    return False


def _shifts(
    before: Mapping[Action | None, ProbeResult], after: Mapping[Action | None, ProbeResult], is_guarded: bool
) -> Iterator[tuple[Action | None, Shift]]:
    actions: list[Action | None] = [action for action in {**before, **after} if action]
    for action in actions or [None]:
        old = _result_of(action, before)
        new = _result_of(action, after)
        if old.treatment is not new.treatment:
            runs_unseen = new.has_unseen_steps and new.treatment is Treatment.AT_ONCE
            yield action, Shift(old.treatment, new.treatment, is_guarded, runs_unseen)


def _result_of(action: Action | None, results: Mapping[Action | None, ProbeResult]) -> ProbeResult:
    """Return an action's result. A hidden entity has one for all actions, and an action that it lacks never runs."""
    return results.get(action) or results.get(None) or ProbeResult(Treatment.NEVER)
