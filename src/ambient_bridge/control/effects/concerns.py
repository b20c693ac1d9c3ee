"""The questions that a search puts to the policy on its way."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

from ambient_bridge.control.survey import Survey
from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import Decision, Effect, Verdict
from ambient_bridge.home.kinds import GUARDED

Concern: TypeAlias = Callable[[Survey, Effect], bool]

_PAIRS = ((Action.TURN_ON, Action.TURN_OFF), (Action.OPEN, Action.CLOSE), (Action.ENABLE, Action.DISABLE))
_OPPOSITES = {one: (other,) for pair in _PAIRS for one, other in (pair, pair[::-1])}


def needs_more_than_allow(survey: Survey, effect: Effect) -> bool:
    return survey.decide(effect).decision is not Decision.ALLOW


def is_protected(survey: Survey, effect: Effect) -> bool:
    """Guarded, denied, or out of sight. A rule against switching the freezer off also covers what switches it on."""
    if effect.change.action is Action.RUN_UNSEEN:
        return needs_more_than_allow(survey, effect)
    if effect.asks or survey.policy.kind_of(effect.entity) in GUARDED:
        return True
    if survey.decide(effect).decision is Decision.DENY:
        return True
    changes = (effect.change, *map(Change, _OPPOSITES.get(effect.change.action, ())))
    verdicts = (survey.decide(replace(effect, change=change, knock_on=False)) for change in changes)
    return any(verdict.decision is Decision.DENY and verdict.rules for verdict in verdicts)


def lets_in_or_is_denied(survey: Survey, effect: Effect) -> bool:
    seen = effect.change.action is not Action.RUN_UNSEEN
    return seen and needs_more_than_allow(survey, effect) and is_protected(survey, effect)


def is_ruled_against(survey: Survey, effect: Effect, beside: Effect | None) -> bool:
    """Whether a rule objects to it that does not already object to the effect `beside` it."""
    known = set(_objections(survey.decide(beside)) if beside else ())
    return not known.issuperset(_objections(survey.decide(effect)))


def _objections(verdict: Verdict) -> tuple[str, ...]:
    return () if verdict.decision is Decision.ALLOW else verdict.rules
