"""All that the planner asks of the policy, and the questions about an effect that it builds on that."""

from collections.abc import Callable, Hashable, Set
from dataclasses import replace
from typing import Protocol, TypeAlias

from ambient_bridge.home.actions import CLIENT_SOUNDS, SECURING, Action
from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import Decision, Effect, Verdict
from ambient_bridge.home.kinds import GUARDED, Kind
from ambient_bridge.home.remembered import RememberedRoutes
from ambient_bridge.home.subjects import Subject


class Judge(Protocol):
    """A policy, for one caller at one moment."""

    @property
    def key(self) -> Hashable:
        """Return a value that is equal for two judges that give the same answers."""

    @property
    def depends_on_time(self) -> bool:
        """Tell whether the hour at which an effect comes can change its verdict."""

    @property
    def trusted_routines(self) -> Set[str]:
        """Return the IDs of the routines inside which an effect may get another verdict."""

    @property
    def without_trust(self) -> "Judge":
        """Return the same judge as it would be if the owner had said yes to nothing in advance."""

    @property
    def has_guard(self) -> bool:
        """Tell whether the guard in the hub will ask about each call that keeps the request's context."""

    @property
    def remembered(self) -> RememberedRoutes:
        """Return the routes that requests were seen to take."""

    def decide(self, effect: Effect) -> Verdict:
        """Return the policy's verdict on one effect."""

    def kind_of(self, entity: Subject) -> Kind:
        """Return the kind that the policy treats a subject as."""

    def opens(self, effect: Effect) -> bool:
        """Tell whether it opens, unlocks or disarms something guarded."""


EffectTest: TypeAlias = Callable[[Judge, Effect], bool]

_OPPOSITES = {
    Action.TURN_ON: Action.TURN_OFF,
    Action.TURN_OFF: Action.TURN_ON,
    Action.OPEN: Action.CLOSE,
    Action.CLOSE: Action.OPEN,
    Action.ENABLE: Action.DISABLE,
    Action.DISABLE: Action.ENABLE,
}


def is_not_allowed(judge: Judge, effect: Effect) -> bool:
    """Tell whether it asks or is denied."""
    return judge.decide(effect).decision is not Decision.ALLOW


def opens(judge: Judge, effect: Effect) -> bool:
    """Tell whether it opens something guarded. Arming more weakly than now counts only where it is asked for."""
    return effect.change.action not in SECURING and judge.opens(effect)


def secures(judge: Judge, effect: Effect) -> bool:
    """Tell whether it locks, closes or arms something guarded."""
    change = effect.change
    return judge.kind_of(effect.subject) in GUARDED and not SECURING.isdisjoint({change.action, *change.same_as})


def opens_or_secures(judge: Judge, effect: Effect) -> bool:
    """Tell whether it moves something guarded either way."""
    return opens(judge, effect) or secures(judge, effect)


TESTS_OF_MOVEMENT = (opens, secures, opens_or_secures)
"""These look only at what moves, so a search for one of them need not work out why something asks."""


def is_denied_by_a_rule(judge: Judge, effect: Effect) -> bool:
    """Tell whether a `deny` or a limit would refuse it, were it asked for."""
    verdict = judge.decide(replace(effect, knock_on=False) if effect.knock_on else effect)
    return verdict.decision is Decision.DENY and bool(verdict.rules)


def is_protected(judge: Judge, effect: Effect) -> bool:
    """Tell whether it is guarded, denied or unseen. A rule against switching a freezer off covers switching it on."""
    if effect.change.action is Action.RUN_UNSEEN:
        return is_not_allowed(judge, effect)
    if judge.kind_of(effect.subject) in GUARDED:
        return True
    decision = judge.decide(effect).decision
    if decision is Decision.DENY or (effect.asks and decision is Decision.CONFIRM):
        return True
    if decision is Decision.CONFIRM and is_denied_by_a_rule(judge, effect):
        return True
    opposite = _OPPOSITES.get(effect.change.action)
    return opposite is not None and is_denied_by_a_rule(judge, replace(effect, change=Change(opposite)))


def is_unseen_and_supplied(_: Judge, effect: Effect) -> bool:
    """Tell whether it is an unseen call that no trust may cover, as one with the client's data is."""
    return effect.change.action is Action.RUN_UNSEEN and not effect.trustable


def is_unwanted_client_sound(judge: Judge, effect: Effect) -> bool:
    """Tell whether a speaker says or plays what the client supplied, and that would ask as a knock-on."""
    return effect.change.action in CLIENT_SOUNDS and is_not_allowed(judge, replace(effect, knock_on=True))


def lets_in_or_is_denied(judge: Judge, effect: Effect) -> bool:
    """Tell whether it is known to be something protected that would not be allowed."""
    if effect.change.action is Action.RUN_UNSEEN:
        return not effect.trustable
    return is_not_allowed(judge, effect) and is_protected(judge, effect)


def slips_past_the_guard(judge: Judge, effect: Effect) -> bool:
    """Tell whether it lets in or is denied, and the guard would not be asked first."""
    return not effect.intercepted and lets_in_or_is_denied(judge, effect)


def reacts_past_the_guard(judge: Judge, effect: Effect) -> bool:
    """Tell whether it is a knock-on that opens something guarded or is denied, and the guard would not be asked."""
    is_grave = opens(judge, effect) or (effect.unseen is None and is_denied_by_a_rule(judge, effect))
    return effect.knock_on and not effect.intercepted and is_grave


def is_ruled_against(judge: Judge, effect: Effect, beside: Effect | None) -> bool:
    """Tell whether a rule objects to an effect, other than those that already object to the effect `beside` it."""
    rules = _objecting_rules(judge.decide(effect))
    if rules and beside:
        rules -= _objecting_rules(judge.decide(beside))
    return bool(rules)


def _objecting_rules(verdict: Verdict) -> set[str]:
    if verdict.decision is Decision.ALLOW:
        return set()
    return set(verdict.rules)
