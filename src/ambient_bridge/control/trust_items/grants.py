"""From one effect that asks to the least that the owner would have to trust, and the topic that it comes under."""

from dataclasses import dataclass, replace
from enum import StrEnum

from ambient_bridge.home.actions import Action
from ambient_bridge.home.effects import Effect, RoutineVersion, UnseenCause, Verdict
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.routines.model import DEFINED
from ambient_bridge.policy.rules import Policy, RuleType


class AskingCause(StrEnum):
    """Why effects ask. Each value is the name of the rules that end it, which clients see, so it names no entity."""

    SERVICES = "Opaque services"
    STEPS = "Steps that cannot be read"
    DEFINITIONS = "Routines that cannot be read"
    ACTIONS = "Entities with actions of their own"
    SOURCES = "A template that cannot be read"
    HIDDEN = "Routines that touch something hidden"
    LIMIT = "Values that a template chooses"
    ROUTINE = "What routines do"
    DIRECT = "What assistants ask for"


@dataclass(frozen=True, slots=True, order=True)
class Topic:
    """What one question for the owner is about. Grants with the same topic are asked about together."""

    cause: AskingCause
    subject: str = ""
    """An integration, a kind, an entity, or the planner's own reason to ask."""
    details: tuple[str, ...] = ()
    """The names of the rules that ask, or else what tells the subject apart, such as a fingerprint."""

    @property
    def can_grow(self) -> bool:
        """Return whether its rules grow with each further request that is looked at."""
        return self.cause not in (AskingCause.STEPS, AskingCause.SOURCES)


@dataclass(frozen=True, slots=True)
class Grant:
    """The least that the owner must trust for one effect to run at once: the keys of the narrowest `[[trust]]`."""

    topic: Topic
    entity_id: str
    """For an opaque service, the routine that calls it, which only a narrow item's rule names."""
    action: Action = Action.RUN_UNSEEN
    routine: RoutineVersion | None = None
    """The routine whose step it is, if `in` can name that."""
    service: str | None = None
    """The service that the step calls, where the rule is to name one."""
    knock_on: bool = False
    callers: tuple[RoutineVersion, ...] = ()
    """The routines through which alone `routine` is trusted, outermost first."""

    @property
    def path(self) -> tuple[RoutineVersion, ...]:
        """Return the routines that its rule is pinned to, outermost first."""
        return (*self.callers, self.routine) if self.routine else ()


def grant_for(effect: Effect, verdict: Verdict, policy: Policy, *, hidden: bool) -> Grant:
    """Return the grant for an effect that asks and can be trusted. `hidden` says whether its entity is."""
    routine = _innermost_routine(effect)
    if effect.change.action is Action.RUN_UNSEEN:
        return _for_unseen(effect, routine)

    if hidden:
        cause = AskingCause.HIDDEN
    elif any(limit.name in verdict.rules for limit in policy.of_type(RuleType.LIMIT)):
        cause = AskingCause.LIMIT
    elif routine or effect.step_service or effect.knock_on:
        cause = AskingCause.ROUTINE
    else:
        cause = AskingCause.DIRECT
    # The actions of a template entity are no routine that `in` could name, but `services` still keeps a rule to steps.
    service = None if routine else effect.step_service
    topic = Topic(cause, effect.asks or "", verdict.rules)
    return Grant(topic, effect.subject.id, effect.change.action, routine, service, effect.knock_on)


def narrowed_to_its_path(grant: Grant, effect: Effect) -> Grant:
    """Return the grant for this effect only where it comes as it does here: through the same routines, unedited."""
    path: list[RoutineVersion] = []
    for routine in reversed(effect.inside):
        if routine.entity_id.partition(".")[0] not in DEFINED:
            break
        path.insert(0, routine)
    if not path:
        return replace(grant, knock_on=effect.knock_on)
    return replace(grant, routine=path[-1], callers=tuple(path[:-1]), knock_on=effect.knock_on)


def _for_unseen(effect: Effect, routine: RoutineVersion | None) -> Grant:
    """Return the grant for a `run_unseen`, whose topic depends on what the bridge cannot see."""
    subject = effect.subject
    if effect.unseen is UnseenCause.SERVICE and effect.step_service:
        integration = effect.step_service.partition(".")[0]
        topic = Topic(AskingCause.SERVICES, integration)
        return Grant(topic, subject.id, routine=routine, service=effect.step_service)
    if effect.unseen is UnseenCause.DEFINITION:
        platform = "homeassistant"
        if isinstance(subject, Entity) and subject.platform:
            platform = subject.platform
        return Grant(Topic(AskingCause.DEFINITIONS, subject.domain, (platform,)), subject.id)
    if effect.unseen is UnseenCause.ACTIONS:
        return Grant(Topic(AskingCause.ACTIONS, subject.kind), subject.id)
    if effect.unseen is UnseenCause.SOURCES:
        return Grant(Topic(AskingCause.SOURCES, subject.id), subject.id)
    if routine and routine.entity_id == subject.id:
        return Grant(Topic(AskingCause.STEPS, subject.id, (routine.fingerprint,)), subject.id, routine=routine)
    return Grant(Topic(AskingCause.STEPS, subject.id), subject.id)


def _innermost_routine(effect: Effect) -> RoutineVersion | None:
    if effect.inside and effect.inside[-1].entity_id.partition(".")[0] in DEFINED:
        return effect.inside[-1]
    return None
