"""Tell the caller of `ha_organize` which of its changes have the whole request denied, and what it can do.

One denied change may mask another. So the rest is drafted again without them, and only then is it said to pass.
"""

from collections.abc import Awaitable, Callable, Mapping, Sequence, Set
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from ambient_bridge.control.editing.registries.tidy_changes import TidyChange, changes_in_words
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.errors import Ambiguous, InvalidArgument, NotFound
from ambient_bridge.home.effects import Decision
from ambient_bridge.policy.rules import PRESET_PREFIX

_MOST_DRAFTS = 4
_WAY_OUT = "The owner can make a denied change in Home Assistant, or change the rule on the console's Policy page."
_ABOUT_PRESETS = "A preset's rules are for one client. If that client has ended, the owner can remove them there."


class NumberedStep(NamedTuple):
    """A step, and the numbers of the changes that ask for it."""

    step: Step
    numbers: Set[int]


_Draft: TypeAlias = Callable[[PlanContext, Mapping[int, TidyChange]], Awaitable[list[NumberedStep]]]


async def with_denial_notes(context: PlanContext, changes: Mapping[int, TidyChange], draft: _Draft) -> list[Step]:
    """Return the steps that `draft` makes of these changes. The first that is denied has the notes on all denials."""
    drafted = await draft(context, changes)
    steps, denied = [each.step for each in drafted], _denied(context, drafted)
    if not denied or context.read_only or context.policy.missing:
        return steps
    first = drafted.index(denied[0])
    is_all = await _add_the_masked(context, changes, draft, denied)
    blamed = _numbers_of(denied)
    sentences = [f"{changes_in_words(blamed)} {'are' if len(blamed) > 1 else 'is'} denied."]
    if not is_all:
        sentences.append("Others may be too, so send the rest in smaller requests.")
    elif changes.keys() - blamed:
        sentences.append(f"Sent without {'them' if len(blamed) > 1 else 'it'}, the rest would not be denied.")
    sentences.append(_WAY_OUT)
    denials = [(each.numbers, each.step.denial) for each in denied if each.step.denial]
    if any(rule.startswith(PRESET_PREFIX) for _, denial in denials for rule in denial.rules):
        sentences.append(_ABOUT_PRESETS)
    reasons = [f"{changes_in_words(numbers)}: It is denied: {denial.reason}." for numbers, denial in denials]
    steps[first] = replace(steps[first], notes=(" ".join(sentences), *reasons, *steps[first].notes))
    return steps


async def _add_the_masked(
    context: PlanContext, changes: Mapping[int, TidyChange], draft: _Draft, denied: list[NumberedStep]
) -> bool:
    """Add to `denied` what is denied once those are left out, and tell whether the rest is then known to pass."""
    for _ in range(_MOST_DRAFTS):
        blamed = _numbers_of(denied)
        rest = {number: change for number, change in changes.items() if number not in blamed}
        try:
            more = _denied(context, await draft(context, rest))
        except (Ambiguous, InvalidArgument, NotFound):
            return False  # one of the rest makes sense only together with a denied one
        if not more:
            return True
        denied += more
    return False


def _denied(context: PlanContext, drafted: Sequence[NumberedStep]) -> list[NumberedStep]:
    found = []
    for each in drafted:
        decisions = (context.decide(effect).decision for effect in (each.step.effect, *each.step.entails))
        if not each.step.skip and (each.step.denial or Decision.DENY in decisions):
            found.append(each)
    return found


def _numbers_of(steps: Sequence[NumberedStep]) -> set[int]:
    return set[int]().union(*(each.numbers for each in steps))
