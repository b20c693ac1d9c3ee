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
    steps = [numbered.step for numbered in drafted]
    denied = _denied(context, drafted)
    if not denied or context.read_only or context.policy.missing:
        return steps
    first = drafted.index(denied[0])
    rest_passes = await _add_masked_denials(context, changes, draft, denied)

    numbers = _numbers_of(denied)
    verb, pronoun = ("are", "them") if len(numbers) > 1 else ("is", "it")
    sentences = [f"{changes_in_words(numbers)} {verb} denied."]
    if not rest_passes:
        sentences.append("Others may be too, so send the rest in smaller requests.")
    elif changes.keys() - numbers:
        sentences.append(f"Sent without {pronoun}, the rest would not be denied.")
    sentences.append(_WAY_OUT)
    rules: list[str] = []
    reasons = []
    for step, its_numbers in denied:
        if step.denial:
            rules += step.denial.rules
            reasons.append(f"{changes_in_words(its_numbers)}: It is denied: {step.denial.reason}.")
    if any(rule.startswith(PRESET_PREFIX) for rule in rules):
        sentences.append(_ABOUT_PRESETS)
    steps[first] = replace(steps[first], notes=(" ".join(sentences), *reasons, *steps[first].notes))
    return steps


async def _add_masked_denials(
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
    return [numbered for numbered in drafted if _is_denied(context, numbered.step)]


def _is_denied(context: PlanContext, step: Step) -> bool:
    if step.skip:
        return False
    if step.denial:
        return True
    return any(context.decide(effect).decision is Decision.DENY for effect in (step.effect, *step.entails))


def _numbers_of(steps: Sequence[NumberedStep]) -> set[int]:
    numbers: set[int] = set()
    for numbered in steps:
        numbers |= numbered.numbers
    return numbers
