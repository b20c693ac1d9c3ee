"""The one walk through a routine: every step of every branch, in order, with conditions assumed true."""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from ambient_bridge.home.routines.model import By, Call, Form, Instruction, Name, Routine

_HOLDS_UP = frozenset({Form.CONDITION, Form.DELAY, Form.WAIT, Form.STOP, Form.UNKNOWN})


class WalkedInstruction(NamedTuple):
    instruction: Instruction
    enabled: bool
    """False when it, or a step around it, is switched off."""
    certain: bool
    """It runs at once whenever the routine does."""
    delay: float
    """The most seconds of known delay that come before it."""


class Role(StrEnum):
    TRIGGER = "trigger"
    CONDITION = "condition"
    ACTION = "action"
    """It is acted on."""
    DATA = "data"
    """It is read for a variable or for a step's data."""


class Mention(NamedTuple):
    name: Name
    role: Role
    path: str
    enabled: bool = True
    call: Call | None = None
    """The call that acts on it."""


def walk(routine: Routine) -> Iterator[WalkedInstruction]:
    return _walk(routine.instructions, True, True, 0)


def _walk(
    instructions: Sequence[Instruction], enabled: bool, certain: bool, delay: float
) -> Iterator[WalkedInstruction]:
    for instruction in instructions:
        runs = enabled and instruction.enabled is not False
        sure = certain and instruction.enabled is True
        yield WalkedInstruction(instruction, runs, sure, delay)
        for branch in instruction.branches:
            yield from _walk(branch, runs, sure and instruction.form is Form.BLOCK, delay)
        certain = certain and not _holds_up(instruction)
        delay += _lasts(instruction)


def _lasts(instruction: Instruction) -> float:
    longest = max((sum(map(_lasts, branch)) for branch in instruction.branches), default=0)
    return 0 if instruction.enabled is False else instruction.seconds + longest


def _holds_up(instruction: Instruction) -> bool:
    """Whether the steps after it may come late, or not at all."""
    return instruction.enabled is not False and (
        instruction.form in _HOLDS_UP
        or _awaits_a_routine(instruction.call)
        or any(_holds_up(inner) for branch in instruction.branches for inner in branch)
    )


def _awaits_a_routine(call: Call | None) -> bool:
    return call is not None and (
        call.service == "automation.trigger" or any(name.by is By.SCRIPT_KEY for name in call.target.names)
    )


def mentions(routine: Routine) -> Iterator[Mention]:
    """All that the routine names, in steps that are switched off too."""
    for trigger in routine.triggers:
        yield from (Mention(name, Role.TRIGGER, trigger.path, trigger.enabled) for name in sorted(trigger.names))
    yield from (Mention(name, Role.CONDITION, "condition") for name in sorted(routine.checks))
    yield from (Mention(name, Role.DATA, "variables") for name in sorted(routine.variables))
    yield from (Mention(Name(By.ID, setting.entity_id), Role.ACTION, "entities") for setting in routine.settings)
    for instruction, enabled, _, _ in walk(routine):
        path = instruction.path
        if call := instruction.call:
            acted_on = [*call.target.names, *(Name(By.ID, setting.entity_id) for setting in call.settings)]
            yield from (Mention(name, Role.ACTION, path, enabled, call) for name in acted_on)
        role = Role.CONDITION if instruction.form in (Form.CONDITION, Form.BRANCH, Form.WAIT) else Role.DATA
        yield from (Mention(name, role, path, enabled) for name in sorted(instruction.reads))
