"""How requests have ended, in one word that never says more than the bridge saw."""

import sqlite3
from collections.abc import Sequence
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
    return ending_from(operation.owner_report.effects) if operation.stage is Stage.DONE else operation.stage


def ending_from(effects: Sequence[EffectReport]) -> Ending:
    """For the effects of a request that was sent. Those with no outcome were not to happen now."""
    outcomes = {effect.outcome for effect in effects if effect.outcome}
    asked = {effect.outcome for effect in effects if effect.decision is Decision.CONFIRM}
    # A routine has nothing of its own to observe: what it leads to speaks for it.
    routines = {step for effect in effects for step in effect.via}
    observed = asked | {effect.outcome for effect in effects if effect.entity_id not in routines}
    if Outcome.FAILED in outcomes or outcomes == {Outcome.SKIPPED}:
        return Ending.FAILED
    if Outcome.UNKNOWN in outcomes or Outcome.SKIPPED in asked or Outcome.UNVERIFIED in observed:
        return Ending.UNCONFIRMED
    if Outcome.IN_PROGRESS in outcomes:
        return Ending.UNDERWAY
    return Ending.DONE if outcomes & {Outcome.VERIFIED, Outcome.UNCHANGED} else Ending.UNCONFIRMED


def lately_ended(connection: sqlite3.Connection, limit: int) -> list[Operation]:
    """One operation for each approval, newest first."""
    firsts = "SELECT min(id) FROM operations WHERE approval_id IS NOT NULL GROUP BY approval_id"
    return select(connection, f"id IN ({firsts}) AND stage != 'pending' ORDER BY id DESC LIMIT ?", limit)
