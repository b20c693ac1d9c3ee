"""What a draft would change: in the rules, and for the home's devices."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace

from ambient_bridge.control.analysis.clients import clients_named
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.pace import give_way
from ambient_bridge.control.policy_edits.grouping import Line, lines_for_all, lines_for_one
from ambient_bridge.control.policy_edits.probing import (
    MOST_PLANNED,
    Answer,
    Probe,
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
    found = []
    for rule in policy.rules:
        others[_identity(rule)] -= 1
        if others[_identity(rule)] < 0:
            found.append(rule)
    return found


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
    old, new = Probe(context, context.policy), Probe(context, draft)
    changed = changed_rules(context.policy, draft)
    named = {id for rule in changed for id in (*(rule.routines or ()), *(rule.entities or ()))}
    known: dict[Hashable, list[Line[Shift]]] = {}
    by_entity = []
    for entity in _touched(context.home.whole, changed, context.policy, draft):
        await give_way()
        in_full = entity.id in named and (len(named) <= MOST_PLANNED or _may_be_vouched_for(entity, changed))
        key = entity.id if in_full else (old.likeness(entity), new.likeness(entity))
        if key not in known:
            known[key] = await _shifts_of(entity, old, new, in_full)
        by_entity.append((entity, known[key]))
    return sorted(lines_for_all(by_entity), key=lambda line: (not line.finding.is_looser, not line.finding.is_guarded))


def _identity(rule: Rule) -> str:
    is_numbered = rule.name.removeprefix(f"{rule.type} ").isdecimal()
    return repr(replace(rule, reach=Reach(), name="" if is_numbered else rule.name))


def _may_be_vouched_for(entity: Entity, changed: Sequence[Rule]) -> bool:
    """A rule that permits and names an entity lets through what cannot be seen in it, which no cap may hide."""
    return any(rule.type.permits and entity.id in (*(rule.entities or ()), *(rule.routines or ())) for rule in changed)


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
        before, after = (set(each.hidden.get(client, each.hidden[OTHER_CLIENTS])) for each in (old, draft))
        ids |= before ^ after
    entities = (home.entities[id] for id in ids if id in home.entities)
    return sorted((entity for entity in entities if not entity.is_group), key=lambda entity: entity.name.casefold())


async def _shifts_of(entity: Entity, old: Probe, new: Probe, in_full: bool) -> list[Line[Shift]]:
    all_rules = [*old.policy.rules, *new.policy.rules]
    timed = all_rules if in_full else [*old.rules_about(entity), *new.rules_about(entity)]
    clients = clients_named(all_rules)
    is_guarded = not GUARDED.isdisjoint({old.policy.kind_of(entity), new.policy.kind_of(entity)})
    found = []
    results: dict[str, set[Treatment]] = defaultdict(set)
    for client in clients:
        for part in parts_of_the_day(timed, client):
            before = await old.answers(entity, client, part, in_full=in_full)
            after = await new.answers(entity, client, part, in_full=in_full)
            found += [(shift, action, client, part) for action, shift in _shifts(before, after, is_guarded)]
            results[client] |= {answer.treatment for answer in after.values()}
    affected = {client for _, _, client, _ in found}
    shifts = {shift for shift, _, _, _ in found}
    exceptions = {client for client in clients if _is_an_exception(results[client], shifts)}
    # Were those that no rule names left out, a change for one client would read as one for all.
    worth_naming = {OTHER_CLIENTS, *affected, *exceptions}
    return lines_for_one(found, old.actions_on(entity) | new.actions_on(entity), worth_naming)


def _is_an_exception(its_treatments: Set[Treatment], shifts: Set[Shift]) -> bool:
    """Of a client that is not affected. "Never, for all but a guest" would read as if the guest were exempt."""
    if its_treatments == {Treatment.HIDDEN}:
        return False
    return any(shift.is_looser or own.is_looser_than(shift.after) for shift in shifts for own in its_treatments)


def _shifts(
    before: Mapping[Action | None, Answer], after: Mapping[Action | None, Answer], is_guarded: bool
) -> Iterator[tuple[Action | None, Shift]]:
    actions: list[Action | None] = [action for action in {**before, **after} if action]
    for action in actions or [None]:
        old, new = (found.get(action) or found.get(None) or Answer(Treatment.NEVER) for found in (before, after))
        if old.treatment is not new.treatment:
            runs_unseen = new.has_unseen_steps and new.treatment is Treatment.AT_ONCE
            yield action, Shift(old.treatment, new.treatment, is_guarded, runs_unseen)
