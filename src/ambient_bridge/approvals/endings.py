"""How approvals have ended, in one word that never says more than the bridge saw."""

import sqlite3
from enum import StrEnum

from ambient_bridge.approvals.operation import Operation, Stage
from ambient_bridge.approvals.operations import select
from ambient_bridge.contract.operations import EffectReport, Outcome
from ambient_bridge.home.effects import Decision


class Ending(StrEnum):
    DONE = "done"
    UNDERWAY = "underway"
    UNCONFIRMED = "unconfirmed"
    FAILED = "failed"


def foremost(operation: Operation) -> list[EffectReport]:
    """The effects, with those that the owner is asked about first."""
    return sorted(operation.owner_report.effects, key=lambda effect: effect.decision is not Decision.CONFIRM)


def ending_of(operation: Operation) -> Ending | Stage:
    """Its stage, until it has been sent."""
    if operation.stage is not Stage.DONE:
        return operation.stage
    effects = operation.owner_report.effects
    outcomes = {effect.outcome for effect in effects}
    # A routine has nothing of its own to observe, so only what was asked about has to be seen.
    asked = {effect.outcome for effect in effects if effect.decision is Decision.CONFIRM}
    if Outcome.FAILED in outcomes or asked == {Outcome.SKIPPED}:
        return Ending.FAILED
    if Outcome.UNKNOWN in outcomes or asked - {Outcome.VERIFIED, Outcome.UNCHANGED, Outcome.IN_PROGRESS}:
        return Ending.UNCONFIRMED
    return Ending.UNDERWAY if Outcome.IN_PROGRESS in outcomes else Ending.DONE


def lately_ended(connection: sqlite3.Connection, limit: int) -> list[Operation]:
    """One operation for each approval, newest first."""
    firsts = "SELECT min(id) FROM operations WHERE approval_id IS NOT NULL GROUP BY approval_id"
    return select(connection, f"id IN ({firsts}) AND stage != 'pending' ORDER BY id DESC LIMIT ?", limit)
