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
    DONE = "done"
    UNCHANGED = "unchanged"
    UNDERWAY = "underway"
    UNCONFIRMED = "unconfirmed"
    PARTLY = "partly"
    FAILED = "failed"


def foremost(operation: Operation) -> list[EffectReport]:
    """The effects, with those that the owner is asked about first."""
    return sorted(operation.owner_report.effects, key=lambda effect: effect.decision is not Decision.CONFIRM)


def ending_of(operation: Operation) -> Ending | Stage:
    """Its stage, until it has been sent."""
    if operation.stage is not Stage.DONE:
        return operation.stage
    ending = ending_from(operation.owner_report.effects)
    return Ending.UNCONFIRMED if ending is Ending.UNDERWAY and not operation.is_underway else ending


def requested(effects: Sequence[EffectReport]) -> list[EffectReport]:
    """Return the effects by which a request is called done or not.

    What the hub does in reaction, or beyond the plan, has outcomes too, but counts only if the guard stopped it.
    """
    return [one for one in effects if one.outcome is Outcome.STOPPED or not (one.knock_on or one.unplanned)]


def attempted(effects: Sequence[EffectReport]) -> list[EffectReport]:
    """Return the effects that have an outcome, less what was left alone on purpose, such as the lock in a room."""
    effects = requested(effects)
    troubled = {effect.entity_id for effect in effects if effect.outcome in (Outcome.FAILED, Outcome.UNVERIFIED)}
    found = []
    for effect in effects:
        was_wanted = effect.reason == UNAVAILABLE or is_left_open(effect) or not troubled.isdisjoint(effect.via)
        if effect.outcome and (effect.outcome is not Outcome.SKIPPED or was_wanted):
            found.append(effect)
    return found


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
    tried = attempted(effects)
    outcomes = {Outcome.FAILED if effect.outcome is Outcome.STOPPED else effect.outcome for effect in tried}
    # That a routine ran is no achievement of its own where its steps have outcomes.
    routines = {step for effect in tried if not effect.knock_on for step in effect.via}
    achieved = {effect.outcome for effect in tried if effect.entity_id not in routines}
    if Outcome.IN_PROGRESS in outcomes and Outcome.FAILED not in outcomes:
        return Ending.UNDERWAY
    falls_short = not outcomes.isdisjoint({Outcome.FAILED, Outcome.SKIPPED}) or any(map(ran_in_part, tried))
    if falls_short and Outcome.VERIFIED in achieved:
        return Ending.PARTLY
    if Outcome.FAILED not in outcomes and outcomes & {Outcome.UNKNOWN, Outcome.UNVERIFIED}:
        return Ending.UNCONFIRMED
    if falls_short or not tried:
        return Ending.FAILED
    return Ending.DONE if Outcome.VERIFIED in achieved else Ending.UNCHANGED


def lately_ended(connection: sqlite3.Connection, limit: int) -> list[Operation]:
    """One operation for each approval, newest first."""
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
