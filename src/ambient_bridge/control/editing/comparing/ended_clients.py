"""Leave out of a comparison the presets that can hold for nobody.

Revoking a client edits no policy, as it has to work on a full or read-only disk. So its preset stays in the file. But
an ended client never works again, and the next one of its name has the preset that the owner then chooses.
"""

from collections.abc import Sequence
from dataclasses import replace

from ambient_bridge.access.callers import CallerRecord
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.home.names import fold
from ambient_bridge.policy.presets import Preset, is_preset_rule, preset_of
from ambient_bridge.policy.rules import Policy


async def without_ended_presets(context: PlanContext) -> Policy:
    """Return the policy, to be bound again, without the presets of clients that are on record as having ended."""
    policy = context.policy
    if context.tokens is None or not any(rule.is_preset for rule in policy.rules):
        return policy
    ended = _ended_names(policy, await context.tokens.list()) - {fold(context.caller.name)}
    rules = []
    for rule in policy.rules:
        if not any(is_preset_rule(rule, name) for name in ended):
            rules.append(rule)
    return replace(policy, rules=tuple(rules))


def _ended_names(policy: Policy, records: Sequence[CallerRecord]) -> set[str]:
    """Return the folded names that only ended clients have, and whose preset is as the bridge wrote it.

    A preset that the owner has edited or tests still counts: if it broke, no write would be made for anyone.
    """
    in_use = {fold(record.name) for record in records if record.active}
    tested = {fold(example.client) for example in policy.examples}
    ended = set()
    for record in records:
        name = fold(record.name)
        if name in in_use or name in tested:
            continue
        if preset_of(policy, name).preset in (Preset.GUEST, Preset.EVERYDAY):
            ended.add(name)
    return ended
