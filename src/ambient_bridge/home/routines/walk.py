"""Every step of every branch of a routine, in order, and all that they name. Nothing here tells whether one runs."""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from ambient_bridge.home.routines.model import By, Call, Form, Instruction, Name, Routine


class WalkedInstruction(NamedTuple):
    """A step that a walk has come to."""

    instruction: Instruction
    enabled: bool
    """False when it, or a step around it, is switched off."""


class Role(StrEnum):
    """What something is named for."""

    TRIGGER = "trigger"
    CONDITION = "condition"
    ACTION = "action"
    """It is acted on."""
    DATA = "data"
    """It is read for a variable or for a step's data."""
    MEMBER = "member"
    """It is in a group."""
    SOURCE = "source"
    """A helper, a person or the energy dashboard is worked out from it."""
    CARD = "card"
    """A dashboard shows it."""


class Mention(NamedTuple):
    """One place where a routine names something."""

    name: Name
    role: Role
    path: str
    enabled: bool = True
    call: Call | None = None
    """The call that acts on it."""


def walk(routine: Routine) -> Iterator[WalkedInstruction]:
    """Yield every step of a routine, each before the steps of its branches."""
    return walk_steps(routine.instructions)


def walk_steps(instructions: Sequence[Instruction], enabled: bool = True) -> Iterator[WalkedInstruction]:
    """Yield these steps and all that are inside them. `enabled` is False inside a step that is switched off."""
    for instruction in instructions:
        runs = enabled and instruction.enabled is not False
        yield WalkedInstruction(instruction, runs)
        for branch in instruction.branches:
            yield from walk_steps(branch, runs)


def mentions(routine: Routine) -> Iterator[Mention]:
    """Yield all that the routine names, in steps that are switched off too."""
    for trigger in routine.triggers:
        yield from (Mention(name, Role.TRIGGER, trigger.path, trigger.enabled) for name in sorted(trigger.names))
    yield from (Mention(name, Role.CONDITION, "condition") for name in sorted(routine.checks))
    yield from (Mention(name, Role.DATA, "variables") for name in sorted(routine.variables))
    yield from (Mention(Name(By.ID, setting.entity_id), Role.ACTION, "entities") for setting in routine.settings)
    for instruction, enabled in walk(routine):
        path = instruction.path
        if call := instruction.call:
            acted_on = [*call.target.names, *(Name(By.ID, setting.entity_id) for setting in call.settings)]
            yield from (Mention(name, Role.ACTION, path, enabled, call) for name in acted_on)
        role = Role.CONDITION if instruction.form in (Form.CONDITION, Form.BRANCH, Form.WAIT) else Role.DATA
        yield from (Mention(name, role, path, enabled) for name in sorted(instruction.reads))
