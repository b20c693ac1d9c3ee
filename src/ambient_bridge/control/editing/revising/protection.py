"""Why an edit to an entity needs the owner even where the rules allow edits. A reason names no other entity."""

from dataclasses import replace

from ambient_bridge.approvals.effect_words import legible
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.expand import expand
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import GUARDED
from ambient_bridge.home.phrases import listed
from ambient_bridge.home.routines.model import SWEEPING, By, Name
from ambient_bridge.home.routines.naming import counterparts, groups_of, names_of
from ambient_bridge.home.routines.targets import Selected, members_of
from ambient_bridge.home.routines.walk import Mention
from ambient_bridge.home.subjects import Subject
from ambient_bridge.policy.binding import absences
from ambient_bridge.policy.matching import covers
from ambient_bridge.policy.rules import Rule, RuleType
from ambient_bridge.worker import in_worker

_SAFETY_CLASSES = frozenset(
    {"smoke", "gas", "carbon_monoxide", "moisture", "safety", "heat", "tamper"}
    | {"door", "garage_door", "window", "opening", "lock"}
)


async def own_reason_to_ask(context: PlanContext, entity: Subject) -> str | None:
    """Return why something is protected in itself, or None if it is not.

    Even its name is protected, since the owner goes by that name when approving.
    """
    home, policy = context.home.whole, context.policy
    related = [entity]
    if isinstance(entity, Entity):
        related += counterparts(home, entity)
        related += [member.entity for member in members_of(home, Selected(entity))]
    if any(policy.kind_of(other) in GUARDED for other in related):
        return "it is, or works, a guarded device"
    if _is_a_safety_sensor(entity):
        return "it watches over the home's safety"
    for rule in (*policy.of_type(RuleType.DENY), *policy.of_type(RuleType.CONFIRM)):
        if _singles_things_out(rule) and any(covers(rule, other, policy.kind_of(other)) for other in related):
            return "a rule protects it"
    if entity.domain in ("automation", "script", "scene") and await _stopping_would_ask(context, entity):
        return "it touches something guarded, denied or unseen"
    return None


async def reason_to_ask(context: PlanContext, entity: Subject) -> str | None:
    """Return why something is protected, in itself or for what would stop or start working without it."""
    own_reason = await own_reason_to_ask(context, entity)
    if own_reason:
        return own_reason
    home = context.home.whole
    names = _names_that_reach(home, entity)
    for index in (await context.definitions.automations(), await context.definitions.scripts(refresh=True)):
        if any(id in home.entities and home.entities[id].available for id in index.unread):
            return "a routine that the bridge cannot read may depend on it"
        users = set()
        for name, named in names:
            for id, mention in index.mentions.get(name, ()):
                if _may_use(home, mention, named):
                    users.add(id)
        for id in sorted(users):
            user = home.entities.get(id)
            if user and await _stopping_would_ask(context, user):
                return "a routine that touches something guarded, denied or unseen depends on it"
    return None


async def deletion_of(
    context: PlanContext, subject: Subject, implies: frozenset[Action] = frozenset(), usual_reason: str | None = None
) -> Step:
    """Return the judged step that deletes a routine or a helper. The owner is warned if a rule names it.

    With a `usual_reason`, every such deletion asks, and that is the reason given.
    """
    copy_home = context.home.whole.copier()

    def naming_rules() -> list[str]:
        home = copy_home()
        home.remove(subject.id)
        rules = []
        for absence in absences(context.policy, home):
            if absence.name == subject.id and absence.protects and not absence.optional:
                rules.append(absence.where)
        return rules

    rules = await in_worker(naming_rules)
    asks = usual_reason or await reason_to_ask(context, subject)
    if rules and not asks:
        asks = "a rule names it"
    step = Step(Effect(subject, Change(Action.DELETE, implies=implies), asks=asks))
    if not rules:
        return step
    warning = (
        f"The policy's {listed(rules, 'and')} names it. Once it is deleted, no client can change anything, "
        "or undo this, until you repair the policy."
    )
    return replace(step, owner_only=True, warnings=(legible(warning),))


def _is_a_safety_sensor(subject: Subject) -> bool:
    if not isinstance(subject, Entity) or subject.domain != "binary_sensor":
        return False
    return subject.device_class in _SAFETY_CLASSES or subject.original_device_class in _SAFETY_CLASSES


def _singles_things_out(rule: Rule) -> bool:
    """Tell whether a rule names entities or places, as opposed to holding for a whole kind."""
    if rule.entities or rule.areas or rule.floors or rule.labels:
        return True
    return bool(rule.excepted_areas) and not rule.is_preset


def _names_that_reach(home: Home, subject: Subject) -> list[tuple[Name, Subject]]:
    """Return each name by which a routine could reach a subject, with what it names.

    That is the subject, the same switch shown as another type, or a group that holds it.
    """
    related = [subject, *counterparts(home, subject), *groups_of(home, subject)]
    names = []
    for other in related:
        for name in names_of(home, other):
            # A step that acts on all entities depends on none of them.
            if name.by is not By.ALL:
                names.append((name, other))
    return names


def _may_use(home: Home, mention: Mention, subject: Subject) -> bool:
    """Tell whether the place where a routine has one of a subject's names may be about that subject."""
    if not mention.enabled:
        return False
    if not mention.call or mention.name.by not in SWEEPING:
        return True
    domain = mention.call.domain
    if domain in (None, subject.domain) or (isinstance(subject, Entity) and domain == subject.platform):
        return True
    # An action for the lights of a room passes over the rest. An integration's own action may take any domain.
    return not home.ids("domain", domain or "")


async def _stopping_would_ask(context: PlanContext, routine: Subject) -> bool:
    """Tell whether a routine matters so much that stopping it needs the owner."""
    following = await expand(context, Step(Effect(routine, Change(Action.STOP))))
    return any(effect.asks for effect in following.effects if effect.subject.id == routine.id)
