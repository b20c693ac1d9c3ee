"""Why an edit to an entity needs the owner even where the rules allow edits. A reason names no other entity."""

from ambient_bridge.control.effects.expand import expand
from ambient_bridge.control.steps import Step
from ambient_bridge.control.survey import Survey
from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import GUARDED
from ambient_bridge.home.routines.naming import counterparts, groups_of, names_of
from ambient_bridge.home.routines.targets import Selected, members_of
from ambient_bridge.policy.matching import covers
from ambient_bridge.policy.rules import RuleType

_WATCHFUL_CLASSES = frozenset(
    {"smoke", "gas", "carbon_monoxide", "moisture", "safety", "heat", "tamper"}
    | {"door", "garage_door", "window", "opening", "lock"}
)


async def own_stake(survey: Survey, entity: Entity) -> str | None:
    """For what it is. Its name matters too: that is what the owner reads before approving."""
    home, policy = survey.home.whole, survey.policy
    faces = [entity, *counterparts(home, entity), *(found.entity for found in members_of(home, Selected(entity)))]
    if any(policy.kind_of(face) in GUARDED for face in faces):
        return "it is, or works, a guarded device"
    if entity.domain == "binary_sensor" and {entity.device_class, entity.original_device_class} & _WATCHFUL_CLASSES:
        return "it watches over the home's safety"
    rules = [*policy.of_type(RuleType.DENY), *policy.of_type(RuleType.CONFIRM)]
    aimed = (rule for rule in rules if rule.entities or rule.areas or rule.floors or rule.labels)
    if any(covers(rule, face, policy.kind_of(face)) for rule in aimed for face in faces):
        return "a rule protects it"
    if entity.domain in ("automation", "script", "scene") and await _guards(survey, entity):
        return "it touches something guarded, denied or unseen"
    return None


async def stake(survey: Survey, entity: Entity) -> str | None:
    """For what it is, and for what would stop working, or start to, without it."""
    if own := await own_stake(survey, entity):
        return own
    home = survey.home.whole
    faces = [entity, *counterparts(home, entity), *groups_of(home, entity)]
    names = {name for face in faces for name in names_of(home, face)}
    for index in (await survey.definitions.automations(), await survey.definitions.scripts(refresh=True)):
        if any(id in home.entities and home.entities[id].available for id in index.unread):
            return "a routine that the bridge cannot read may depend on it"
        users = {id for name in names for id, mention in index.mentions.get(name, ()) if mention.enabled}
        for id in sorted(users):
            if (user := home.entities.get(id)) and await _guards(survey, user):
                return "a routine that touches something guarded, denied or unseen depends on it"
    return None


async def _guards(survey: Survey, routine: Entity) -> bool:
    """Whether stopping it would ask."""
    following = await expand(survey, Step(Effect(routine, Change(Action.STOP))))
    return any(effect.asks for effect in following.effects if effect.entity.id == routine.id)
