"""What the text of rules alone can tell: whether two can meet, and whether one holds wherever another does."""

from collections.abc import Collection, Mapping

from ambient_bridge.home.actions import CLIENT_SOUNDS, MANAGING, Action
from ambient_bridge.home.kinds import GUARDED, Kind
from ambient_bridge.policy.rules import Rule, RuleType

_ON_ANYTHING = MANAGING | {Action.NOTE, Action.RUN_UNSEEN}
_ON_STAND_INS = "turn_on turn_off pulse run set"
_ACTIONS_BY_KIND: Mapping[Kind, str] = {
    Kind.LIGHT: "turn_on turn_off pulse set",
    Kind.SWITCH: "turn_on turn_off pulse set",
    Kind.FAN: "turn_on turn_off pulse set",
    Kind.BLIND: "open close stop set",
    Kind.CLIMATE: "turn_on turn_off set",
    Kind.WATER_HEATER: "turn_on turn_off set",
    Kind.HUMIDIFIER: "turn_on turn_off pulse set",
    Kind.MEDIA: "turn_on turn_off set play pause stop next previous mute unmute announce play_address",
    Kind.VACUUM: "turn_on turn_off start pause stop dock set",
    Kind.LAWN_MOWER: "start pause stop dock",
    Kind.HELPER: "turn_on turn_off pulse set start pause stop run",
    Kind.LOCK: "lock unlock open",
    Kind.GATE: "open close stop",
    Kind.ALARM: "arm_home arm_away arm_night disarm trigger",
    Kind.VALVE: "open close stop",
    Kind.SIREN: "",
    Kind.SCENE: "run",
    Kind.SCRIPT: "run stop",
    Kind.AUTOMATION: "run stop enable disable",
    Kind.BUTTON: "run",
    Kind.TODO: "edit_todo",
    Kind.CALENDAR: "edit_calendar",
    Kind.NOTIFICATION: "notify announce",
    Kind.DASHBOARD: "",
}


def actions_of(kind: Kind) -> set[Action]:
    """Return every action that something of this kind may take. `decide()` does not use it."""
    if kind not in _ACTIONS_BY_KIND:
        return set(Action)
    words = _ACTIONS_BY_KIND[kind].split()
    if kind in GUARDED:
        words += _ON_STAND_INS.split()
    return {*map(Action, words), *_ON_ANYTHING}


def operating_actions(kind: Kind) -> set[Action]:
    """Return those of `actions_of` that work the thing itself, and that a rule need not spell out."""
    return actions_of(kind) - _ON_ANYTHING - CLIENT_SOUNDS


def may_meet(rule: Rule, allow: Rule) -> bool:
    """Return False only where no effect can match both rules. Actions are left out, as one change has several names."""
    if rule.services and set(rule.services).isdisjoint(allow.services or ()):
        return False
    return _may_share(rule.kinds, allow.kinds) and _may_share(rule.clients, allow.clients)


def _may_share(first: Collection[str] | None, second: Collection[str] | None) -> bool:
    return first is None or second is None or not set(first).isdisjoint(second)


def includes(outer: Rule, inner: Rule) -> bool:
    """Return True only where `outer` matches every effect that `inner` does."""
    keys = ("kinds", "actions", "entities", "areas", "floors", "labels", "clients", "services")
    return (
        all(_holds_all(getattr(outer, key), getattr(inner, key)) for key in keys)
        and outer.between in (None, inner.between)
        and set(outer.excepted) <= set(inner.excepted)
        and set(outer.excepted_areas) <= set(inner.excepted_areas)
        and (inner.spares_knock_ons or inner.type is RuleType.ALLOW or not outer.spares_knock_ons)
    )


def _holds_all(outer: Collection[str] | None, inner: Collection[str] | None) -> bool:
    return outer is None or (inner is not None and set(inner) <= set(outer))
