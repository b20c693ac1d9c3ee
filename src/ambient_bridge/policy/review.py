"""What is wrong with a valid policy in this home, and what is probably not as meant. It changes no decision."""

from collections.abc import Collection, Iterator, Set
from datetime import datetime

from ambient_bridge.home.actions import MANAGING, OPENING, Action
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import GUARDED, Kind
from ambient_bridge.home.names import fold
from ambient_bridge.policy.binding import absences, bind
from ambient_bridge.policy.examples import failures, run_example
from ambient_bridge.policy.hiding import covered_by
from ambient_bridge.policy.matching import NATIVE_DOMAIN
from ambient_bridge.policy.overlap import actions_of, includes, may_meet
from ambient_bridge.policy.overridden import overridden_allows
from ambient_bridge.policy.related import is_unlisted, known, with_members
from ambient_bridge.policy.rules import Policy, Rule, RuleType
from ambient_bridge.policy.slips import client_slip


def faults(policy: Policy, home: Home) -> list[str]:
    """For the owner, on a policy as written: protections that name what the hub lacks, and failing tests."""
    lacking = [absence for absence in absences(policy, home) if absence.protects and not absence.optional]
    return [*(absence.with_a_guess() for absence in lacking), *map(str, failures(bind(policy, home), home))]


def warnings(policy: Policy, home: Home | None, clients: Collection[str] | None = None) -> list[str]:
    """For the owner, on a policy as written. What needs the `home` or the names of the `clients` is left out without
    them. What is in the bound policy's `missing` is not repeated."""
    found = [f"{rule} {problem}" for rule in policy.rules for problem in _from_the_text(rule, policy)]
    now = home.now() if home else datetime.now().astimezone()
    for rule in policy.rules:
        if rule.until and rule.has_expired(now):
            found.append(f"{rule} has lapsed: it held until {rule.until.isoformat(' ', 'minutes')}")
    if home:
        found += _in_the_home(policy, home)
    if clients is not None:
        found += _unknown_clients(policy, set(map(fold, clients)))
    return found


def _unknown_clients(policy: Policy, existing: Set[str]) -> Iterator[str]:
    naming: dict[str, list[Rule]] = {}
    for rule in policy.rules:
        for client in rule.clients or ():
            if fold(client) not in existing and not rule.optional and not client_slip(client, existing):
                naming.setdefault(client, []).append(rule)
    for client, (first, *others) in naming.items():
        rules = f"{first} and {len(others)} more name" if others else f"{first} names"
        yield f'{rules} the client "{client}", and no token or connection is called that'


def _from_the_text(rule: Rule, policy: Policy) -> Iterator[str]:
    allows = policy.of_type(RuleType.ALLOW)
    if rule.actions and rule.kinds and not rule.services:
        yield from _mismatches(rule.actions, rule.kinds)
    if rule.type is RuleType.ALLOW and Action.RUN_UNSEEN in (rule.actions or ()) and not rule.entities:
        yield "lists run_unseen, which still asks unless the rule names the routine in entities"
    if rule.type in (RuleType.CONFIRM, RuleType.LIMIT) and not any(may_meet(rule, allow) for allow in allows):
        yield "has nothing to act on: no [[allow]] grants what it is about, so that is denied"
    if rule.type is RuleType.DENY and rule.services and not any(may_meet(rule, allow) for allow in allows):
        yield "has nothing to act on: services are those of ha_call_action, and no [[allow]] names these"
    if rule.type is RuleType.TRUST:
        yield from _beyond_trust(rule)
        firm = [confirm for confirm in policy.rules if confirm.despite_trust and includes(confirm, rule)]
        if firm and not rule.knock_ons:
            yield f"does not stop the asking: {firm[0]} holds despite any trust"
    if rule.type in (RuleType.ALLOW, RuleType.CONFIRM, RuleType.TRUST):
        denies = [deny for deny in policy.of_type(RuleType.DENY) if includes(deny, rule)]
        yield from (f"has no effect: {deny} denies all of it" for deny in denies[:1])


def _beyond_trust(rule: Rule) -> Iterator[str]:
    """Point out what the rule spells out although no trust ever lifts it."""
    never = {*MANAGING, Action.UNLOCK, Action.DISARM, Action.TRIGGER}
    domains = {id.partition(".")[0] for id in rule.entities or ()}
    for kind in sorted(GUARDED):
        if kind in (rule.kinds or ()) or (kind is not Kind.GATE and NATIVE_DOMAIN[kind] in domains):
            never |= {OPENING[kind], Action.OPEN}
            if rule.actions is None:
                yield f'never lifts "{OPENING[kind]}" on the kind "{kind}": list the actions that you mean'
    if listed := sorted(never.intersection(rule.actions or ())):
        yield f"lists {', '.join(listed)}, and no trust lifts a managing action or the opening of a guarded kind"


def _mismatches(actions: Collection[Action], kinds: Collection[Kind]) -> Iterator[str]:
    for kind in kinds:
        if actions_of(kind).isdisjoint(actions):
            yield f'does nothing for the kind "{kind}", which takes none of its actions'


def _in_the_home(written: Policy, home: Home) -> Iterator[str]:
    policy, lacking = bind(written, home), list(absences(written, home))
    yield from (absence.with_a_guess() for absence in lacking if not absence.protects and not absence.optional)
    for rule in policy.rules:
        by_name = rule.entities or rule.areas or rule.floors or rule.labels
        explained = rule.optional or any(absence.where == str(rule) for absence in lacking)
        unlisted = any(map(is_unlisted, rule.entities or ()))
        if by_name and not explained and not unlisted and not covered_by(rule, policy, home):
            yield f"{rule} matches nothing in this home"
        if rule.type.permits and (left := _guarded_members(rule, home)):
            yield f"{rule} does not grant {', '.join(left)}: a guarded entity must be named itself"
        if astray := _needless_exceptions(rule, policy, home):
            yield (
                f"{rule} has {', '.join(astray)} in its except, and is not about that kind of thing anyway: "
                "a line belongs to the rule whose heading is above it"
            )
    yield from overridden_allows(policy, home)
    for id, kind in written.treat_as.items():
        if id.startswith(("lock.", "alarm_control_panel.")) and kind not in GUARDED:
            yield f'[treat_as] makes {id} a "{kind}", so no rule on locks or alarms guards it'
    for example in policy.examples:
        if run_example(policy, example, home) is None:
            yield f'[[test]] "{example.name}" was not run: Home Assistant does not have {example.entity}'
    yield from (str(failure) for failure in failures(policy, home) if not failure.looser)


def _guarded_members(rule: Rule, home: Home) -> list[str]:
    left = with_members(home, rule.entities or ()) - rule.reach.entities - rule.reach.excepted
    return sorted(id for id in left if (entity := known(home, id)) and not entity.is_group)


def _needless_exceptions(rule: Rule, policy: Policy, home: Home) -> list[str]:
    """Return the entities in its `except` that are of none of its kinds, as when the line is misplaced."""
    needless = []
    for excepted in rule.excepted:
        entities = filter(None, (known(home, id) for id in with_members(home, [excepted])))
        kinds = {kind for entity in entities for kind in (entity.kind, policy.kind_of(entity))}
        if kinds and rule.kinds and kinds.isdisjoint(rule.kinds):
            needless.append(excepted)
    return needless
