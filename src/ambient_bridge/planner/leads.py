"""What a search has still to look into. Following one lead gives effects and further leads."""

from dataclasses import replace
from typing import NamedTuple, TypeAlias

from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import Effect, RoutineVersion, UnseenCause
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.routines.model import ANY, Name, Routine
from ambient_bridge.home.subjects import Subject
from ambient_bridge.home.templates.reads import Detail
from ambient_bridge.home.templates.values import Abstract
from ambient_bridge.planner.calls import ResolvedCall
from ambient_bridge.planner.runs import RunStep
from ambient_bridge.planner.timing import AT_ONCE, Delay
from ambient_bridge.planner.variables import NO_ARGUMENTS, RunArguments


class Chain(NamedTuple):
    """How a lead was reached from the request. The fields that `Effect` has too mean what they mean there.

    A chain is never changed. Each method returns the chain that holds one link further on.
    """

    owner: Subject
    """The routine or entity that is listed as unseen if something here cannot be read."""
    via: tuple[str, ...] = ()
    inside: tuple[RoutineVersion, ...] = ()
    knock_on: bool = False
    certain: bool = True
    delay: Delay = AT_ONCE
    step_service: str | None = None
    supplied: bool = False
    """The client chose some of the data here. Of a run, that is its arguments or its `trigger`."""
    keeps_context: bool = False
    """There is a guard, and the request's context is known to come this far. See `home/contexts.py`."""
    text_keys: frozenset[str] = frozenset()
    """The keys of a step's data, or the names among a run's arguments, that may hold the client's own text. `ANY` among
    them stands for all."""
    has_variables: bool = False
    """The variables that a client passed to a script reach this step."""

    def through(self, owner: Subject) -> "Chain":
        """Return the chain beyond an entity that passes a change on, such as a wrapper or a template entity."""
        return self._replace(owner=owner, via=(*self.via, owner.id))

    def into(self, owner: Subject, routine: Routine) -> "Chain":
        """Return the chain inside a run of this definition."""
        inside = (*self.inside, RoutineVersion(owner.id, routine.fingerprint))
        return self._replace(owner=owner, via=(*self.via, owner.id), inside=inside, step_service=None)

    def at_step(self, step: RunStep, service: str | None, supplied: bool) -> "Chain":
        """Return the chain of one step of the run that this chain leads into."""
        certain, delay = self.certain and step.certain, self.delay.then(step.delay)
        return Chain(
            self.owner, self.via, self.inside, self.knock_on, certain, delay, service, supplied, self.keeps_context
        )

    def as_knock_on(self, delay: Delay = AT_ONCE, supplied: bool = False) -> "Chain":
        """Return the chain of what the hub does by itself in reaction."""
        later = self.delay.then(delay)
        return Chain(self.owner, self.via, (), True, False, later, supplied=supplied, keeps_context=self.keeps_context)

    def passing_text_on(self, passes_it_on: bool) -> "Chain":
        """Return the chain beyond a link that hands the client's text on under any name, or under none."""
        if passes_it_on:
            return self._replace(text_keys=frozenset([ANY]))
        if self.text_keys:
            return self._replace(text_keys=frozenset())
        return self

    def keeping_context(self, survives: bool) -> "Chain":
        """Return the chain beyond a link that does or does not pass the request's context on."""
        if self.keeps_context and not survives:
            return self._replace(keeps_context=False)
        return self

    def without_context(self) -> "Chain":
        """Return the chain beyond a link that loses the request's context, where the guard can stop nothing."""
        return self.keeping_context(False)

    def after(self, delay: Delay) -> "Chain":
        """Return the chain of something that comes this much later."""
        return self._replace(delay=self.delay.then(delay))

    def uncertain_if(self, is_doubtful: bool) -> "Chain":
        """Return the chain of something that may not happen if `is_doubtful`, and otherwise this chain."""
        if is_doubtful and self.certain:
            return self._replace(certain=False)
        return self

    def uncertain(self) -> "Chain":
        """Return the chain of something that may or may not happen."""
        return self.uncertain_if(True)

    def effect(self, subject: Subject, change: Change, within: tuple[Entity, ...] = (), basis: str = "") -> Effect:
        """Return the effect of a change here. `basis` is what it rests on besides the routine that makes it."""
        if self.inside:
            basis = self.inside[-1].fingerprint + basis
        return Effect(
            subject,
            change,
            self.via_groups(within),
            within,
            knock_on=self.knock_on,
            certain=self.certain,
            delay=self.delay.seconds,
            lateness=self.delay.lateness,
            basis=basis,
            step_service=self.step_service,
            inside=self.inside,
            supplied=self.has_variables,
            intercepted=self.keeps_context,
        )

    def via_groups(self, groups: tuple[Entity, ...]) -> tuple[str, ...]:
        """Return the IDs of all that leads here, followed by those of these groups."""
        if not groups:
            return self.via
        return self.via + tuple(group.id for group in groups)


class EntityChange(NamedTuple):
    """A command reaches an entity, or another subject such as a notify service."""

    chain: Chain
    subject: Subject
    change: Change
    service: str | None = None
    """The entity's own service that makes it, without the domain, where that is known."""
    arguments: RunArguments = NO_ARGUMENTS
    """For a routine that it runs."""
    incidental: bool = False
    """It is listed only if a rule objects to it. What follows from it counts either way."""
    beside: Effect | None = None
    """The effect that it is incidental to. A rule that objects to both is met once."""
    templated: bool = False
    """A template gives some of the call's data."""
    within: tuple[Entity, ...] = ()
    """The groups through which the entity was named, outermost first."""

    def effect(self, basis: str = "") -> Effect:
        """Return the effect that the policy judges. `basis` is the fingerprint of the subject's own definition."""
        effect = self.chain.effect(self.subject, self.change, self.within, basis)
        if self.templated and effect.intercepted:
            return replace(effect, deferrable=True)
        return effect

    def onward(self) -> Chain:
        """Return the chain of what follows from it, which leads through the groups that named it."""
        if not self.within:
            return self.chain
        return self.chain._replace(via=self.chain.via_groups(self.within))


class StateChanged(NamedTuple):
    """An entity's state or attributes may change, which may fire triggers and change the entities made from it."""

    chain: Chain
    subject: Subject
    states: frozenset[str] | None = None
    """Those that it may pass through: None for any, and none at all where only its attributes change."""
    commanded: bool = False
    """It follows from a command to this very entity."""
    may_keep_its_state: bool = False
    """It may stay in the state that it is in while its attributes change, as a group does."""


class EventFired(NamedTuple):
    """An event is fired on the hub's bus."""

    chain: Chain
    type: str
    data: Abstract
    names: frozenset[Name] = frozenset()
    """The entities that a `call_service` event is known to be about, or the device that another event names."""
    carries_variables: bool = False
    """Its data holds what a client passed as a script's variables."""


class RunStarted(NamedTuple):
    """A script, an automation or a scene starts to run, or a template entity runs one of its actions."""

    chain: Chain
    subject: Subject
    arguments: RunArguments
    routine: Routine | None = None
    """Where it is left out, the search looks up the entity's saved definition."""


class UnknownTarget(NamedTuple):
    """A call of a known service on entities that cannot be listed."""

    chain: Chain
    call: ResolvedCall
    why: str
    cause: UnseenCause = UnseenCause.STEP


class VariablesUsed(NamedTuple):
    """What a client's variables come to in a run, for the caller to check against what that client may know."""

    chain: Chain
    names: frozenset[Name] = frozenset()
    """The run acts on one of these, or reads it."""
    as_code: bool = False
    """The run hands them to a device as its code."""
    details: frozenset[Detail] = frozenset()
    """The states and attributes that they have a template read."""


class Unseen(NamedTuple):
    """Something happens that the bridge cannot read. It is judged as the action `run_unseen` on the chain's owner."""

    chain: Chain
    cause: UnseenCause
    why: str
    """It completes "<owner> ...", and reaches the caller."""
    trustable: bool = True
    by_calls: bool = False
    """It does whatever it does by calling services, which the guard sees if they keep the context."""

    def effect(self) -> Effect:
        """Return the `run_unseen` effect that the policy judges."""
        chain = self.chain
        owner = chain.owner
        via = chain.via
        if owner.id in via:
            via = via[: via.index(owner.id)]
        return Effect(
            owner,
            Change(Action.RUN_UNSEEN),
            via,
            knock_on=chain.knock_on,
            certain=False,
            delay=chain.delay.seconds,
            lateness=chain.delay.lateness,
            basis=chain.inside[-1].fingerprint if chain.inside else "",
            step_service=chain.step_service,
            inside=chain.inside,
            unseen=self.cause,
            trustable=self.trustable and not chain.supplied,
            supplied=chain.supplied,
            intercepted=chain.keeps_context and (self.by_calls or self.cause is UnseenCause.SERVICE),
            deferrable=chain.keeps_context and self.by_calls,
        )


Lead: TypeAlias = EntityChange | StateChanged | EventFired | RunStarted | UnknownTarget | Unseen | VariablesUsed
