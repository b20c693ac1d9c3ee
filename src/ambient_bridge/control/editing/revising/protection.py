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
from ambient_bridge.home.routines.model import SWEEPING, By
from ambient_bridge.home.routines.naming import counterparts, groups_of, names_of
from ambient_bridge.home.routines.targets import Selected, members_of
from ambient_bridge.home.routines.walk import Mention
from ambient_bridge.policy.binding import absences
from ambient_bridge.policy.matching import covers
from ambient_bridge.policy.rules import RuleType
from ambient_bridge.worker import in_worker

_WATCHFUL_CLASSES = frozenset(
    {"smoke", "gas", "carbon_monoxide", "moisture", "safety", "heat", "tamper"}
    | {"door", "garage_door", "window", "opening", "lock"}
)


async def own_reason_to_ask(context: PlanContext, entity: Entity) -> str | None:
    """Return why the entity itself is protected, if it is. Even its name is: the owner reads that before approving."""
    home, policy = context.home.whole, context.policy
    related = [entity, *counterparts(home, entity), *(found.entity for found in members_of(home, Selected(entity)))]
    if any(policy.kind_of(other) in GUARDED for other in related):
        return "it is, or works, a guarded device"
    if entity.domain == "binary_sensor" and {entity.device_class, entity.original_device_class} & _WATCHFUL_CLASSES:
        return "it watches over the home's safety"
    rules = [*policy.of_type(RuleType.DENY), *policy.of_type(RuleType.CONFIRM)]
    aimed = (
        rule
        for rule in rules
        if rule.entities or rule.areas or rule.floors or rule.labels or (rule.excepted_areas and not rule.is_preset)
    )
    if any(covers(rule, other, policy.kind_of(other)) for rule in aimed for other in related):
        return "a rule protects it"
    if entity.domain in ("automation", "script", "scene") and await _guards(context, entity):
        return "it touches something guarded, denied or unseen"
    return None


async def reason_to_ask(context: PlanContext, entity: Entity) -> str | None:
    """Return why the entity is protected, in itself or for what would stop or start working without it."""
    if own := await own_reason_to_ask(context, entity):
        return own
    home = context.home.whole
    related = [entity, *counterparts(home, entity), *groups_of(home, entity)]
    # A step that acts on all entities depends on none of them.
    names = [(name, other) for other in related for name in names_of(home, other) if name.by is not By.ALL]
    for index in (await context.definitions.automations(), await context.definitions.scripts(refresh=True)):
        if any(id in home.entities and home.entities[id].available for id in index.unread):
            return "a routine that the bridge cannot read may depend on it"
        users = set()
        for name, other in names:
            users |= {id for id, mention in index.mentions.get(name, ()) if _may_use(home, mention, other)}
        for id in sorted(users):
            if (user := home.entities.get(id)) and await _guards(context, user):
                return "a routine that touches something guarded, denied or unseen depends on it"
    return None


async def deletion_of(
    context: PlanContext, entity: Entity, implies: frozenset[Action] = frozenset(), usual_reason: str | None = None
) -> Step:
    """Return the judged step that deletes an entity. The owner is warned if a rule would then name what is gone.

    With a `usual_reason`, every such deletion asks, and that is the reason given.
    """
    copy = context.home.whole.copier()

    def naming_rules() -> list[str]:
        without = copy()
        without.remove(entity.id)
        lacking = (absence for absence in absences(context.policy, without) if absence.name == entity.id)
        return [absence.where for absence in lacking if absence.protects and not absence.optional]

    rules = await in_worker(naming_rules)
    asks = usual_reason or await reason_to_ask(context, entity) or ("a rule names it" if rules else None)
    step = Step(Effect(entity, Change(Action.DELETE, implies=implies), asks=asks))
    if not rules:
        return step
    warning = (
        f"The policy's {listed(rules, 'and')} names it. Once it is deleted, no client can change anything, "
        "or undo this, until you repair the policy."
    )
    return replace(step, owner_only=True, warnings=(legible(warning),))


def _may_use(home: Home, mention: Mention, entity: Entity) -> bool:
    """An action for the lights of a room passes over the rest. An integration's own action may take any domain."""
    domain = mention.call.domain if mention.call and mention.name.by in SWEEPING else None
    is_for_others = domain not in (None, entity.domain, entity.platform) and bool(home.ids("domain", domain or ""))
    return mention.enabled and not is_for_others


async def _guards(context: PlanContext, routine: Entity) -> bool:
    """Whether stopping it would ask."""
    following = await expand(context, Step(Effect(routine, Change(Action.STOP))))
    return any(effect.asks for effect in following.effects if effect.subject.id == routine.id)
