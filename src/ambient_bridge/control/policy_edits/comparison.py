"""What a draft would change: in the rules, for the home's devices, and for the requests that were really made."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from ambient_bridge.audit.journal import AuditEvent
from ambient_bridge.control.analysis.replay import Replayed, replay
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.pace import give_way
from ambient_bridge.control.policy_edits.answers import (
    Answer,
    answers,
    clients_named,
    context_under,
    parts_of_the_day,
    rules_about,
    time_in,
)
from ambient_bridge.control.policy_edits.grouping import Line, Lines
from ambient_bridge.control.policy_edits.treatment import Treatment
from ambient_bridge.home.actions import Action
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import GUARDED
from ambient_bridge.policy.hiding import covered_by
from ambient_bridge.policy.rules import OTHER_CLIENTS, Hours, Policy, Reach, Rule, RuleType
from ambient_bridge.store.database import Database


@dataclass(frozen=True, slots=True)
class Shift:
    before: Treatment
    after: Treatment
    is_guarded: bool = False

    @property
    def is_looser(self) -> bool:
        """Whether a client could do or see more afterwards."""
        return self.after.is_looser_than(self.before)


@dataclass(frozen=True, slots=True)
class PastRequests:
    count: int
    differing: list[tuple[Replayed, Replayed]]
    """Each as the policy in force would answer it, and as the draft would."""


def rules_only_in(policy: Policy, other: Policy) -> list[Rule]:
    """Return the rules that the other policy lacks. A rule with no name of its own is the same wherever it stands."""
    others = Counter(map(_identity, other.rules))
    found = []
    for rule in policy.rules:
        others[_identity(rule)] -= 1
        if others[_identity(rule)] < 0:
            found.append(rule)
    return found


async def device_shifts(context: PlanContext, draft: Policy) -> list[Line[Shift]]:
    """Return how requests on each device would be answered otherwise, with what loosens a guarded one first.

    `draft` is bound to the home. What follows from a request counts only for a routine that a changed rule names.
    """
    home, old = context.home.whole, context.policy
    changed = [*rules_only_in(old, draft), *rules_only_in(draft, old)]
    named = {id for rule in changed for id in (*(rule.routines or ()), *(rule.entities or ()))}
    lines = Lines[Shift]()
    for entity in _touched(home, changed, old, draft):
        await give_way()
        in_full = entity.id in named and entity.domain in ("script", "scene", "automation")
        rules = [*rules_about(entity, (old, draft)), *changed]
        if in_full:
            rules = [*old.rules, *draft.rules]
        clients = clients_named(rules)
        is_guarded = not GUARDED.isdisjoint({old.kind_of(entity), draft.kind_of(entity)})
        found: list[tuple[Shift, Action | None, str, Hours | None]] = []
        actions: set[Action | None] = set()
        for client in clients:
            for part in parts_of_the_day(rule.between for rule in rules):
                before = await answers(context_under(context, old, client, time_in(part)), entity, in_full=in_full)
                after = await answers(context_under(context, draft, client, time_in(part)), entity, in_full=in_full)
                actions |= {*before, *after}
                found += [(shift, action, client, part) for action, shift in _shifts(before, after, is_guarded)]
        lines.add(entity, found, actions, clients)
    return sorted(lines.all(), key=lambda line: (not line.finding.is_looser, not line.finding.is_guarded))


async def past_requests(context: PlanContext, draft: Policy, database: Database, since: float) -> PastRequests:
    """Judge the requests since this time under both policies. Dry runs are left out."""
    before: dict[int, Replayed] = {}
    async for replayed in replay(context, database, since):
        await give_way()
        if replayed.record.entry.event is not AuditEvent.DRY_RUN:
            before[replayed.record.seq] = replayed
    differing = []
    async for replayed in replay(replace(context, policy=draft), database, since):
        await give_way()
        if (old := before.get(replayed.record.seq)) and _outcome(old) != _outcome(replayed):
            differing.append((old, replayed))
    return PastRequests(len(before), differing)


def _identity(rule: Rule) -> str:
    is_numbered = rule.name.removeprefix(f"{rule.type} ").isdecimal()
    return repr(replace(rule, reach=Reach(), name="" if is_numbered else rule.name))


def _touched(home: Home, changed: Sequence[Rule], old: Policy, draft: Policy) -> list[Entity]:
    """Return the entities that may be treated otherwise. A group is judged by its members."""
    ids = {id for id in {*old.treat_as, *draft.treat_as} if old.treat_as.get(id) != draft.treat_as.get(id)}
    for rule in changed:
        if rule.routines:
            ids.update(rule.routines)
        elif rule.type is not RuleType.LIMIT and not rule.knock_ons:
            ids |= covered_by(rule, old, home) | covered_by(rule, draft, home)
    for client in {*old.hidden, *draft.hidden}:
        before, after = (set(each.hidden.get(client, each.hidden[OTHER_CLIENTS])) for each in (old, draft))
        ids |= before ^ after
    entities = (home.entities[id] for id in ids if id in home.entities)
    return sorted((entity for entity in entities if not entity.is_group), key=lambda entity: entity.name.casefold())


def _shifts(
    before: Mapping[Action | None, Answer], after: Mapping[Action | None, Answer], is_guarded: bool
) -> Iterator[tuple[Action | None, Shift]]:
    actions: list[Action | None] = [action for action in {**before, **after} if action]
    for action in actions or [None]:
        old, new = (found.get(action) or found.get(None) or Answer(Treatment.NEVER) for found in (before, after))
        if old.treatment is not new.treatment:
            yield action, Shift(old.treatment, new.treatment, is_guarded)


def _outcome(replayed: Replayed) -> object:
    return replayed.verdict.decision, replayed.now_sent, replayed.now_skipped
