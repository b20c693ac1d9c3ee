"""How requests have ended, in one word that never says more than the bridge saw."""

import sqlite3
from collections.abc import Sequence
from enum import StrEnum

from ambient_bridge.approvals.operation import Operation, Stage
from ambient_bridge.approvals.operations import select
from ambient_bridge.contract.operations import RAN_IN_PART, UNAVAILABLE, EffectReport, Outcome
from ambient_bridge.home.actions import SECURING, Action
from ambient_bridge.home.effects import Decision


class Ending(StrEnum):
    """How a request that was sent has turned out, taking the outcomes of all its effects together."""

    DONE = "done"
    UNCHANGED = "unchanged"
    UNDERWAY = "underway"
    UNCONFIRMED = "unconfirmed"
    PARTLY = "partly"
    FAILED = "failed"


def foremost(operation: Operation) -> list[EffectReport]:
    """Return an operation's effects, with those that the owner is asked about first."""
    return sorted(operation.owner_report.effects, key=lambda effect: effect.decision is not Decision.CONFIRM)


def ending_of(operation: Operation) -> Ending | Stage:
    """Return how an operation has ended if it was sent, and otherwise its stage."""
    if operation.stage is not Stage.DONE:
        return operation.stage
    ending = ending_from(operation.owner_report.effects)
    if ending is Ending.UNDERWAY and not operation.is_underway:
        return Ending.UNCONFIRMED
    return ending


def requested(effects: Sequence[EffectReport]) -> list[EffectReport]:
    """Return the effects by which a request is called done or not.

    What the hub does in reaction, or beyond the plan, has outcomes too, but counts only if the guard stopped it.
    """
    counted = []
    for effect in effects:
        is_side_effect = effect.knock_on or effect.unplanned
        if effect.outcome is Outcome.STOPPED or not is_side_effect:
            counted.append(effect)
    return counted


def attempted(effects: Sequence[EffectReport]) -> list[EffectReport]:
    """Return the effects that have an outcome, less what was left alone on purpose, such as the lock in a room."""
    effects = requested(effects)
    troubled = {effect.entity_id for effect in effects if effect.outcome in (Outcome.FAILED, Outcome.UNVERIFIED)}
    attempts = []
    for effect in effects:
        if effect.outcome is Outcome.SKIPPED:
            is_behind_trouble = not troubled.isdisjoint(effect.via)
            if effect.reason == UNAVAILABLE or is_left_open(effect) or is_behind_trouble:
                attempts.append(effect)
        elif effect.outcome:
            attempts.append(effect)
    return attempts


def is_left_open(effect: EffectReport) -> bool:
    """Tell whether something that was to lock, close or arm was left out. A dead bulb matters less."""
    if effect.outcome is Outcome.SKIPPED and effect.action == Action.LOCK:
        return True
    return effect.reason == UNAVAILABLE and effect.action in SECURING


def ran_in_part(effect: EffectReport) -> bool:
    """Tell whether an effect is a run of a routine that is known to have left some of its steps undone."""
    return effect.outcome is Outcome.UNVERIFIED and (effect.reason or "").startswith(RAN_IN_PART)


def ending_from(effects: Sequence[EffectReport]) -> Ending:
    """Return how a request that was sent has ended. Only outcomes count, and never what the policy decided."""
    attempts = attempted(effects)
    outcomes = {effect.outcome for effect in attempts}
    has_failure = Outcome.FAILED in outcomes or Outcome.STOPPED in outcomes
    if Outcome.IN_PROGRESS in outcomes and not has_failure:
        return Ending.UNDERWAY
    has_success = _has_verified_change(attempts)
    falls_short = has_failure or Outcome.SKIPPED in outcomes or any(map(ran_in_part, attempts))
    if falls_short and has_success:
        return Ending.PARTLY
    is_in_doubt = Outcome.UNKNOWN in outcomes or Outcome.UNVERIFIED in outcomes
    if is_in_doubt and not has_failure:
        return Ending.UNCONFIRMED
    if falls_short or not attempts:
        return Ending.FAILED
    return Ending.DONE if has_success else Ending.UNCHANGED


def _has_verified_change(attempts: Sequence[EffectReport]) -> bool:
    """Tell whether anything was seen to change. That a routine ran does not count where its steps have outcomes."""
    routines: set[str] = set()
    for effect in attempts:
        if not effect.knock_on:
            routines.update(effect.via)
    return any(effect.outcome is Outcome.VERIFIED and effect.entity_id not in routines for effect in attempts)


def lately_ended(connection: sqlite3.Connection, limit: int) -> list[Operation]:
    """Return one operation for each approval that is no longer pending, newest first."""
    first = "SELECT min(id) FROM operations AS same WHERE same.approval_id = operations.approval_id"
    where = f"approval_id IS NOT NULL AND stage != 'pending' AND id = ({first})"
    return select(connection, f"{where} ORDER BY id DESC LIMIT ?", limit)


def lately_scheduled(connection: sqlite3.Connection, limit: int) -> list[Operation]:
    """Return one operation for each request that waited for a time or a state and has ended, newest first."""
    first = "SELECT min(id) FROM operations WHERE schedule_id IS NOT NULL GROUP BY schedule_id"
    waited = (
        "json_extract(schedule, '$.timing.due_at') IS NOT NULL OR json_extract(schedule, '$.timing.watch') IS NOT NULL"
    )
    where = f"id IN ({first}) AND stage IN ('done', 'expired', 'cancelled') AND ({waited})"
    return select(connection, f"{where} ORDER BY id DESC LIMIT ?", limit)
