"""Why a policy refuses every write, in an owner's words."""

from dataclasses import dataclass

from ambient_bridge.home.home import Home
from ambient_bridge.policy.binding import absences
from ambient_bridge.policy.rules import Policy, RuleType


@dataclass(frozen=True, slots=True)
class BrokenProtection:
    """A name that is gone, or a test of the policy that no longer passes."""

    key: str
    """The same for as long as the fault is, whichever rules have it and whatever they are called."""
    sentence: str
    is_a_name: bool


def broken_protections(policy: Policy, home: Home) -> list[BrokenProtection]:
    """Return each distinct fault behind `policy.missing`. `policy` is bound to `home`."""
    if not policy.missing:
        return []
    gone = [absence for absence in absences(policy, home) if absence.blocks_writes]
    named_in_a_hide = {absence.name for absence in gone if absence.where.startswith(f"[[{RuleType.HIDE}]]")}
    faults = {}
    for absence in gone:
        key = f"{absence.noun} {absence.name}"
        sentence = f"Your policy names the {absence.noun} “{absence.name}”, which Home Assistant does not have."
        if absence.name in named_in_a_hide:
            sentence += " What it hid may be visible to your assistants."
        faults[key] = BrokenProtection(key, sentence, is_a_name=True)
    for clause in sorted(set(policy.missing).difference(map(str, gone))):
        sentence = f"In your policy, {clause.replace('[[test]]', 'the test')}."
        faults[clause] = BrokenProtection(clause, sentence, is_a_name=False)
    return list(faults.values())


def repair_path(faults: list[BrokenProtection]) -> str:
    """Return the page of the console on which these faults are put right."""
    if any(fault.is_a_name for fault in faults):
        return "/policy/repair"
    return "/policy"
