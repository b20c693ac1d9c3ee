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
    """Return a clause on each protection that names what the hub lacks, and on each failing test.

    `policy` is as written, and not bound. The clauses may name hidden things, so they are for the owner.
    """
    clauses = [absence.with_a_guess() for absence in absences(policy, home) if absence.blocks_writes]
    for failure in failures(bind(policy, home), home):
        clauses.append(str(failure))
    return clauses


def warnings(policy: Policy, home: Home | None, clients: Collection[str] | None = None) -> list[str]:
    """Return a clause for the owner on each thing in a policy, as written, that is probably not as meant.

    The checks that need the `home` or the names of the `clients` are left out without them. What is in the bound
    policy's `missing` is not repeated.
    """
    clauses = []
    for rule in policy.rules:
        for problem in _from_the_text(rule, policy):
            clauses.append(f"{rule} {problem}")
    now = home.now() if home else datetime.now().astimezone()
    for rule in policy.rules:
        if rule.until and rule.has_expired(now):
            clauses.append(f"{rule} has lapsed: it held until {rule.until.isoformat(' ', 'minutes')}")
    if home:
        clauses += _in_the_home(policy, home)
    if clients is not None:
        clauses += _unknown_clients(policy, set(map(fold, clients)))
    return clauses


def _unknown_clients(policy: Policy, existing: Set[str]) -> Iterator[str]:
    rules_by_client: dict[str, list[Rule]] = {}
    for rule in policy.rules:
        for client in rule.clients or ():
            if fold(client) not in existing and not rule.optional and not client_slip(client, existing):
                rules_by_client.setdefault(client, []).append(rule)
    for client, (first, *others) in rules_by_client.items():
        rules = f"{first} and {len(others)} more name" if others else f"{first} names"
        yield f'{rules} the client "{client}", and no token or connection is called that'


def _from_the_text(rule: Rule, policy: Policy) -> Iterator[str]:
    """Yield what seems wrong with a rule in any home."""
    if rule.actions and rule.kinds and not rule.services:
        yield from _mismatches(rule.actions, rule.kinds)
    if rule.type is RuleType.ALLOW and Action.RUN_UNSEEN in (rule.actions or ()) and not rule.entities:
        yield "lists run_unseen, which still asks unless the rule names the routine in entities"
    if rule.type in (RuleType.CONFIRM, RuleType.LIMIT) and not _meets_an_allow(rule, policy):
        yield "has nothing to act on: no [[allow]] grants what it is about, so that is denied"
    if rule.type is RuleType.DENY and rule.services and not _meets_an_allow(rule, policy):
        yield "has nothing to act on: services are those of ha_call_action, and no [[allow]] names these"
    if rule.type is RuleType.TRUST:
        yield from _beyond_trust(rule)
        overriding = [confirm for confirm in policy.rules if confirm.despite_trust and includes(confirm, rule)]
        if overriding and not rule.knock_ons:
            yield f"does not stop the asking: {overriding[0]} holds despite any trust"
    if rule.type in (RuleType.ALLOW, RuleType.CONFIRM, RuleType.TRUST):
        for deny in policy.of_type(RuleType.DENY):
            if includes(deny, rule):
                yield f"has no effect: {deny} denies all of it"
                break


def _meets_an_allow(rule: Rule, policy: Policy) -> bool:
    return any(may_meet(rule, allow) for allow in policy.of_type(RuleType.ALLOW))


def _beyond_trust(rule: Rule) -> Iterator[str]:
    """Point out what the rule spells out although no trust ever lifts it."""
    never_lifted = {*MANAGING, Action.UNLOCK, Action.DISARM, Action.TRIGGER}
    domains = {id.partition(".")[0] for id in rule.entities or ()}
    for kind in sorted(GUARDED):
        if kind in (rule.kinds or ()) or (kind is not Kind.GATE and NATIVE_DOMAIN[kind] in domains):
            never_lifted |= {OPENING[kind], Action.OPEN}
            if rule.actions is None:
                yield f'never lifts "{OPENING[kind]}" on the kind "{kind}": list the actions that you mean'
    listed = sorted(never_lifted.intersection(rule.actions or ()))
    if listed:
        yield f"lists {', '.join(listed)}, and no trust lifts a managing action or the opening of a guarded kind"


def _mismatches(actions: Collection[Action], kinds: Collection[Kind]) -> Iterator[str]:
    for kind in kinds:
        if actions_of(kind).isdisjoint(actions):
            yield f'does nothing for the kind "{kind}", which takes none of its actions'


def _in_the_home(written: Policy, home: Home) -> Iterator[str]:
    """Yield what seems wrong with the policy in this home."""
    policy = bind(written, home)
    missing_names = list(absences(written, home))
    for missing in missing_names:
        if not missing.protects and not missing.optional:
            yield missing.with_a_guess()
    with_a_missing_name = {missing.where for missing in missing_names}
    for rule in policy.rules:
        if str(rule) not in with_a_missing_name and _matches_nothing(rule, policy, home):
            yield f"{rule} matches nothing in this home"
        yield from _names_without_effect(rule, policy, home)
    yield from overridden_allows(policy, home)
    for entity_id, kind in written.treat_as.items():
        if entity_id.startswith(("lock.", "alarm_control_panel.")) and kind not in GUARDED:
            yield f'[treat_as] makes {entity_id} a "{kind}", so no rule on locks or alarms guards it'
    for example in policy.examples:
        if run_example(policy, example, home) is None:
            yield f'[[test]] "{example.name}" was not run: Home Assistant does not have {example.entity}'
    for failure in failures(policy, home):
        if not failure.looser:
            yield str(failure)


def _matches_nothing(rule: Rule, policy: Policy, home: Home) -> bool:
    """Return whether the rule names entities or places, and covers no entity although it should."""
    if rule.optional or any(map(is_unlisted, rule.entities or ())):
        return False
    has_names = bool(rule.entities or rule.areas or rule.floors or rule.labels)
    return has_names and not covered_by(rule, policy, home)


def _names_without_effect(rule: Rule, policy: Policy, home: Home) -> Iterator[str]:
    """Yield a warning on the members that a group does not grant, and one on exceptions that change nothing."""
    if rule.type.permits:
        not_granted = _guarded_members(rule, home)
        if not_granted:
            yield f"{rule} does not grant {', '.join(not_granted)}: a guarded entity must be named itself"
    needless = _needless_exceptions(rule, policy, home)
    if needless:
        yield (
            f"{rule} has {', '.join(needless)} in its except, and is not about that kind of thing anyway: "
            "a line belongs to the rule whose heading is above it"
        )


def _guarded_members(rule: Rule, home: Home) -> list[str]:
    """Return the entities that the rule names only through a group or an equivalent, and so does not grant."""
    not_reached = with_members(home, rule.entities or ()) - rule.reach.entities - rule.reach.excepted
    members = []
    for entity_id in sorted(not_reached):
        entity = known(home, entity_id)
        if entity and not entity.is_group:
            members.append(entity_id)
    return members


def _needless_exceptions(rule: Rule, policy: Policy, home: Home) -> list[str]:
    """Return the entities in its `except` that are of none of its kinds, as when the line is misplaced."""
    needless = []
    for excepted in rule.excepted:
        kinds: set[Kind] = set()
        for entity_id in with_members(home, [excepted]):
            entity = known(home, entity_id)
            if entity:
                kinds.update((entity.kind, policy.kind_of(entity)))
        if kinds and rule.kinds and kinds.isdisjoint(rule.kinds):
            needless.append(excepted)
    return needless
