"""The questions that a search puts to the policy on its way."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import Decision, Effect, Verdict
from ambient_bridge.home.kinds import GUARDED

Concern: TypeAlias = Callable[[PlanContext, Effect], bool]

_PAIRS = ((Action.TURN_ON, Action.TURN_OFF), (Action.OPEN, Action.CLOSE), (Action.ENABLE, Action.DISABLE))
_OPPOSITES = {one: (other,) for pair in _PAIRS for one, other in (pair, pair[::-1])}


def needs_more_than_allow(context: PlanContext, effect: Effect) -> bool:
    return context.decide(effect).decision is not Decision.ALLOW


def is_protected(context: PlanContext, effect: Effect) -> bool:
    """Guarded, denied, or out of sight. A rule against switching the freezer off also covers what switches it on."""
    if effect.change.action is Action.RUN_UNSEEN:
        return needs_more_than_allow(context, effect)
    if effect.asks or context.policy.kind_of(effect.entity) in GUARDED:
        return True
    if context.decide(effect).decision is Decision.DENY:
        return True
    changes = (effect.change, *map(Change, _OPPOSITES.get(effect.change.action, ())))
    verdicts = (context.decide(replace(effect, change=change, knock_on=False)) for change in changes)
    return any(verdict.decision is Decision.DENY and verdict.rules for verdict in verdicts)


def lets_in_or_is_denied(context: PlanContext, effect: Effect) -> bool:
    seen = effect.change.action is not Action.RUN_UNSEEN
    return seen and needs_more_than_allow(context, effect) and is_protected(context, effect)


def is_ruled_against(context: PlanContext, effect: Effect, beside: Effect | None) -> bool:
    """Whether a rule objects to it that does not already object to the effect `beside` it."""
    known = set(_objections(context.decide(beside)) if beside else ())
    return not known.issuperset(_objections(context.decide(effect)))


def _objections(verdict: Verdict) -> tuple[str, ...]:
    return () if verdict.decision is Decision.ALLOW else verdict.rules
