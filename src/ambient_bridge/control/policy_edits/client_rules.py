"""Bring the rules for one client's name in line with the access that the owner has chosen for it."""

from collections.abc import Callable
from dataclasses import dataclass

from ambient_bridge.control.policy_edits.editor import PolicyEditor
from ambient_bridge.errors import ConfigurationError, ReadOnlyPolicy
from ambient_bridge.policy.editing import NewRule, RuleChange
from ambient_bridge.policy.presets import (
    PresetChoice,
    is_managing_rule,
    is_own_trust,
    is_preset_rule,
    managing_rule,
    may_manage,
    preset_of,
    preset_rules,
)
from ambient_bridge.policy.rules import Policy, Rule


@dataclass(frozen=True, slots=True)
class WantedRules:
    client: str
    choice: PresetChoice | None
    """None leaves its preset as it is."""
    manages: bool
    managed_before: bool = False
    """If so, a narrower rule of the owner's on managing is left to stand alone."""
    follows_an_ended_client: bool = False
    """The name was that of a client that has ended, whose trusts are to go."""


@dataclass(frozen=True, slots=True)
class WrittenRules:
    dropped: tuple[Rule, ...] = ()
    """The rules that an ended client had left under this name."""
    managing_problem: ConfigurationError | None = None
    """Why the rule that allows managing could not be written. The client can do the rest."""


class ClientRules:
    def __init__(self, editor: PolicyEditor, in_force: Callable[[], Policy]) -> None:
        self._editor, self._in_force = editor, in_force

    def preset_of(self, client: str) -> PresetChoice:
        """Return the client's preset in the policy in force."""
        return preset_of(self._in_force(), client)

    async def write(self, wanted: WantedRules, *, by: str, summary: str) -> WrittenRules:
        """Edit the policy. Raises `ConfigurationError` unless the preset is then in force and nothing is inherited."""
        try:
            policy = self._in_force()
        except ConfigurationError as error:
            if wanted.follows_an_ended_client or wanted.choice not in (None, PresetChoice()):
                raise
            return WrittenRules(managing_problem=error if wanted.manages else None)

        client = wanted.client
        add, removes = _limits_to_change(policy, wanted)
        obsolete = [rule for rule in policy.rules if removes(rule)]
        is_essential = bool(add or obsolete)
        has_managing_rule = any(is_managing_rule(rule, client) for rule in policy.rules if rule not in obsolete)
        is_settled = has_managing_rule or (wanted.managed_before and may_manage(policy, client))
        if wanted.manages and not is_settled:
            add.append(managing_rule(client))
        if not add and not obsolete and (wanted.manages or not has_managing_rule):
            return WrittenRules()

        def remove(rule: Rule) -> bool:
            return removes(rule) or (not wanted.manages and is_managing_rule(rule, client))

        try:
            await self._editor.apply(RuleChange(add, remove), by=by, summary=summary)
        except ConfigurationError as error:
            if is_essential:
                raise _with_what_to_remove(error, obsolete) from None
            # Without the scope, a rule that allows managing grants nothing.
            return WrittenRules(managing_problem=error if wanted.manages else None)
        if wanted.choice and self.preset_of(client) != wanted.choice:
            raise ConfigurationError("The new rules were saved, but are not in force.", "Policy says why.")
        return WrittenRules(tuple(obsolete) if wanted.follows_an_ended_client else ())


def _limits_to_change(policy: Policy, wanted: WantedRules) -> tuple[list[NewRule], Callable[[Rule], bool]]:
    """Return the preset's rules that are to be added, and the test for those that must not stay."""
    client, add, changes_preset = wanted.client, [], False
    if wanted.choice and wanted.choice != preset_of(policy, client):
        add, changes_preset = preset_rules(client, wanted.choice), True

    def removes(rule: Rule) -> bool:
        is_inherited = wanted.follows_an_ended_client and is_own_trust(rule, client)
        return is_inherited or (changes_preset and is_preset_rule(rule, client))

    return add, removes


def _with_what_to_remove(error: ConfigurationError, obsolete: list[Rule]) -> ConfigurationError:
    if not isinstance(error, ReadOnlyPolicy) or not obsolete:
        return error
    names = ", ".join(f"“{rule.name}”" for rule in obsolete)
    hint = f"Make the file and its folder writable, or edit it yourself. Remove these rules for this name: {names}."
    if error.lines:
        hint += " Then add these lines:"
    return ReadOnlyPolicy(error.message, hint, lines=error.lines)
