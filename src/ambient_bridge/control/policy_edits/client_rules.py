"""Bring the rules for one client's name in line with the access that the owner has chosen for it."""

from collections.abc import Callable
from dataclasses import dataclass

from ambient_bridge.control.policy_edits.editor import PolicyEditor
from ambient_bridge.control.policy_edits.remembering import is_from_an_approval
from ambient_bridge.errors import ConfigurationError, ReadOnlyPolicy
from ambient_bridge.policy.editing import NewRule, RuleChange
from ambient_bridge.policy.presets import (
    PresetChoice,
    dashboards_rule,
    is_managing_rule,
    is_own_trust,
    is_preset_rule,
    managing_rule,
    may_edit_dashboards,
    may_manage,
    preset_of,
    preset_rules,
)
from ambient_bridge.policy.rules import Policy, Rule


@dataclass(frozen=True, slots=True)
class WantedRules:
    """What the policy should say about one client's name."""

    client: str
    choice: PresetChoice | None
    """None leaves its preset as it is."""
    manages: bool
    follows_an_ended_client: bool = False
    """The name was that of a client that has ended, whose remembered approvals are to go."""
    drops_every_trust: bool = False
    """The trusts that the owner wrote for this name are to go too."""


@dataclass(frozen=True, slots=True)
class WrittenRules:
    """What came of writing a client's rules, for the owner to be told."""

    dropped: tuple[Rule, ...] = ()
    """The rules that an ended client had left under this name."""
    managing_problem: ConfigurationError | None = None
    """Why the rule that allows managing could not be written. The client can do the rest."""
    allowed_managing: bool = False
    """The rule that allows managing was added."""


class ClientRules:
    """Writes a client's preset, and the rules that let it manage the home, into the policy file."""

    def __init__(self, editor: PolicyEditor, in_force: Callable[[], Policy]) -> None:
        self._editor = editor
        self._in_force = in_force

    def preset_of(self, client: str) -> PresetChoice:
        """Return the client's preset in the policy in force."""
        return preset_of(self._in_force(), client)

    async def allow_dashboards(self, client: str, *, by: str) -> None:
        """Add the rule that lets the client edit dashboards, unless one does. Raises `ConfigurationError`."""
        if not may_edit_dashboards(self._in_force(), client):
            summary = f"“{client}” may now ask to edit dashboards."
            await self._editor.apply(RuleChange([dashboards_rule(client)]), by=by, summary=summary)

    async def write(self, wanted: WantedRules, *, by: str, summary: str) -> WrittenRules:
        """Edit the policy. Raises `ConfigurationError` unless the preset is then in force and nothing is inherited."""
        try:
            policy = self._in_force()
        except ConfigurationError as error:
            if wanted.follows_an_ended_client or wanted.choice not in (None, PresetChoice()):
                raise
            return WrittenRules(managing_problem=error if wanted.manages else None)

        is_new_preset = wanted.choice not in (None, preset_of(policy, wanted.client))
        limits = []
        if wanted.choice and is_new_preset:
            limits = preset_rules(wanted.client, wanted.choice)
        obsolete = [rule for rule in policy.rules if _is_obsolete(rule, wanted, is_new_preset)]
        grants, withdrawn = _managing_rules(policy, wanted)
        if not (limits or obsolete or grants or withdrawn):
            return WrittenRules()
        change = RuleChange([*limits, *grants], remove=lambda rule: rule in (*obsolete, *withdrawn))
        try:
            await self._editor.apply(change, by=by, summary=summary)
        except ConfigurationError as error:
            if limits or obsolete:
                raise _with_what_to_remove(error, obsolete) from None
            # Without the scope, a rule that allows managing grants nothing.
            return WrittenRules(managing_problem=error if grants else None)
        if wanted.choice and self.preset_of(wanted.client) != wanted.choice:
            raise ConfigurationError("The new rules were saved, but are not in force.", "Policy says why.")
        dropped = tuple(obsolete) if wanted.follows_an_ended_client else ()
        return WrittenRules(dropped, allowed_managing=bool(grants))


def _is_obsolete(rule: Rule, wanted: WantedRules, is_new_preset: bool) -> bool:
    """Tell whether a rule is to go.

    A trust that the owner wrote for a name stays for the next client of that name, as when a token is rotated.
    """
    if is_own_trust(rule, wanted.client):
        return wanted.drops_every_trust or (wanted.follows_an_ended_client and is_from_an_approval(rule))
    return is_new_preset and is_preset_rule(rule, wanted.client)


def _managing_rules(policy: Policy, wanted: WantedRules) -> tuple[list[NewRule], list[Rule]]:
    """Return the rules on managing to add, and those to remove.

    None is added if an `allow` grants the client some managing action already, as the owner may have narrowed it.
    """
    if not wanted.manages:
        return [], [rule for rule in policy.rules if is_managing_rule(rule, wanted.client)]
    if may_manage(policy, wanted.client):
        return [], []
    return [managing_rule(wanted.client)], []


def _with_what_to_remove(error: ConfigurationError, obsolete: list[Rule]) -> ConfigurationError:
    if not isinstance(error, ReadOnlyPolicy) or not obsolete:
        return error
    names = ", ".join(f"“{rule.name}”" for rule in obsolete)
    hint = f"Make the file and its folder writable, or edit it yourself. Remove these rules for this name: {names}."
    if error.lines:
        hint += " Then add these lines:"
    return ReadOnlyPolicy(error.message, hint, lines=error.lines)
