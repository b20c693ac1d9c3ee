"""What the caller must not bring about by way of a routine, even one that no client starts."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

from ambient_bridge.control.editing.comparing.baseline import Baseline, as_request
from ambient_bridge.control.editing.comparing.clients import clients_over_time
from ambient_bridge.control.editing.comparing.findings import verb_of
from ambient_bridge.control.editing.comparing.paths import Paths
from ambient_bridge.control.planning.expand import PolicyJudge
from ambient_bridge.home.caller import Scope
from ambient_bridge.home.effects import Decision, Effect
from ambient_bridge.planner import judge


class RouteObjection(NamedTuple):
    """Why the caller must not bring an effect about by way of a routine."""

    effect: Effect
    what: str
    """What would be done, in words, with `{}` for the effect's subject."""
    rules: tuple[str, ...]
    is_denied: bool
    """A rule denies it to the caller, so not even an undo may bring it about."""


class Objections:
    """Judges effects for the caller that asks for the changes, at every hour that the policy tells apart."""

    def __init__(self, baseline: Baseline, paths: Paths) -> None:
        self._baseline = baseline
        self._paths = paths
        context = baseline.context
        caller = replace(context.caller, scope=Scope.MANAGE)
        self._caller_over_time = clients_over_time(context.policy, [caller], context.now)
        self._first_in_reaction = cache(self._first_in_reaction_uncached)

    def to(self, effect: Effect) -> RouteObjection | None:
        """Return the objection to an effect that opens something guarded, is denied, or reaches what is hidden."""
        if effect.unseen:
            return None
        context = self._baseline.context_for(self._caller_over_time[0])
        direct = replace(effect, knock_on=False)
        is_denied = self._is_always_denied_by_a_rule(direct)
        if judge.opens(PolicyJudge(context), effect):
            return RouteObjection(effect, "open {}, which is guarded", context.decide(direct).rules, is_denied)
        if is_denied:
            what = f"{verb_of(effect.change.action)} {{}}, which is denied"
            return RouteObjection(effect, what, context.decide(direct).rules, is_denied)
        if effect.subject.id in context.policy.concealment_for(context.caller).asking_as_knock_ons:
            return RouteObjection(effect, "reach {}", (), is_denied)
        return None

    def first_from(self, listener_id: str) -> tuple[str, RouteObjection] | None:
        """Return the first objection to what a listener does or sets off, with the ID of the routine that does it."""
        for id in self._paths.reactions_from(listener_id):
            objection = self._first_in_reaction(id)
            if objection:
                return id, objection
        return None

    def is_open_to_the_caller(self, effect: Effect) -> bool:
        """Tell whether the caller could do the same by itself, at some hour and without asking."""
        return any(self._baseline.allows(client, as_request(effect)) for client in self._caller_over_time)

    def is_always_allowed(self, effect: Effect) -> bool:
        """Tell whether the caller may have this effect at every hour, as a step of a routine that it runs."""
        direct = replace(effect, knock_on=False)
        return all(self._baseline.allows(client, direct) for client in self._caller_over_time)

    def _is_always_denied_by_a_rule(self, effect: Effect) -> bool:
        for client in self._caller_over_time:
            verdict = self._baseline.decide(client, effect)
            if verdict.decision is not Decision.DENY or not verdict.rules:
                return False
        return True

    def _first_in_reaction_uncached(self, id: str) -> RouteObjection | None:
        for consequences in self._paths.reactions_of(id):
            for effect in consequences.effects:
                objection = self.to(effect)
                if objection:
                    return objection
        return None
