"""A change to a policy's rules, and the text that it gives. Nothing here reads or writes a file."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import tomlkit

from ambient_bridge.errors import ConfigurationError
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import Kind
from ambient_bridge.policy.binding import bind
from ambient_bridge.policy.document import TREAT_AS, PolicyDocument, as_plain_text, as_section
from ambient_bridge.policy.examples import failures
from ambient_bridge.policy.loader import MOST_BYTES, parse_policy, parse_untested, require_passing
from ambient_bridge.policy.renewal import renewed_keys, successors
from ambient_bridge.policy.rules import Policy, Rule, RuleType


@dataclass(frozen=True, slots=True)
class NewRule:
    """A rule that is to be added to a policy file."""

    type: RuleType
    table: Mapping[str, object]
    """Its keys as the file has them, such as `name`, `entities` and `except`."""
    comment: str = ""

    def as_text(self) -> str:
        """Return the rule as a section of a policy file."""
        return as_section(self.type, self.table, self.comment)


@dataclass(frozen=True, slots=True)
class RuleChange:
    """One edit of a policy file: the rules to add, remove and update, and the `[treat_as]` entries to set."""

    add: Sequence[NewRule] = ()
    """A trust that lapsed when its routine was edited is renewed where it stands, and not added again."""
    remove: Callable[[Rule], bool] | None = None
    """Asked of each rule as the file has it just then."""
    update: Callable[[Rule], Mapping[str, object | None]] | None = None
    """Gives the keys that are to have new values in a rule. None as a value removes the key."""
    treat_as: Mapping[str, Kind | None] = field(default_factory=dict)
    """None removes an entity's entry."""
    correct_tests: bool = False
    """Whether a `[[test]]` that the change contradicts is made to expect the new answer. Otherwise it is an error."""


def changed_text(text: str, change: RuleChange, source: str, home: Home) -> str:
    """Return the policy's text with this change. Raises `ConfigurationError` if the text is no valid policy."""
    policy = parse_untested(as_plain_text(text), source)
    document = PolicyDocument(text)
    used_for_renewal = _change_existing_rules(document, policy, change)
    for entity_id, kind in change.treat_as.items():
        document.treat_as(entity_id, kind)
    for new in change.add:
        if not any(new is used for used in used_for_renewal):
            document.append(new.type, new.table, new.comment)
    if change.correct_tests:
        correct_tests(document, source, home)
    return str(document)


def _change_existing_rules(document: PolicyDocument, policy: Policy, change: RuleChange) -> list[NewRule]:
    """Remove, renew and update the rules that the file has. Return the new trusts that took a lapsed one's place."""
    new_trusts = [new for new in change.add if new.type is RuleType.TRUST]
    parsed_trusts = []
    if new_trusts:
        parsed_trusts = as_rules([new.table for new in new_trusts])
    renewals = successors(policy.of_type(RuleType.TRUST), parsed_trusts)

    used_for_renewal = []
    for type in RuleType:
        # Going backwards, a removal does not move the rules that are still to come.
        for position, rule in reversed(list(enumerate(policy.of_type(type)))):
            if change.remove and change.remove(rule):
                document.remove(type, position)
            elif type is RuleType.TRUST and position in renewals:
                successor = renewals[position]
                if successor is None:
                    document.remove(type, position)
                else:
                    document.update(type, position, renewed_keys(rule, successor))
                    used_for_renewal.append(new_trusts[parsed_trusts.index(successor)])
            elif change.update:
                values = change.update(rule)
                if values:
                    document.update(type, position, values)
    return used_for_renewal


def correct_tests(document: PolicyDocument, source: str, home: Home) -> None:
    """Make each `[[test]]` that fails expect what the rules now give."""
    policy = parse_untested(as_plain_text(str(document)), source)
    for failure in failures(bind(policy, home), home):
        if not failure.through_expiry:
            document.update("test", policy.examples.index(failure.example), {"expect": failure.verdict.decision})


def checked_policy(text: str, source: str, home: Home) -> Policy:
    """Return the policy that a file with this text would give. Raises `ConfigurationError` if it would not load."""
    if len(text.encode()) > MOST_BYTES:
        raise ConfigurationError(
            f"{source} would be over {MOST_BYTES // 1024} KiB.", "Remove rules that you no longer need."
        )
    policy = parse_policy(as_plain_text(text), source)
    require_passing(policy, home)
    return policy


def lines_to_add(change: RuleChange) -> list[str]:
    """Return what the change adds, for an owner who has to edit the file by hand."""
    sections = [new.as_text() for new in change.add]
    kinds = {entity_id: str(kind) for entity_id, kind in change.treat_as.items() if kind}
    if kinds:
        sections.append(tomlkit.dumps({TREAT_AS: kinds}))
    return "\n".join(sections).splitlines()


def as_rules(tables: Sequence[Mapping[str, object]]) -> list[Rule]:
    """Return the trust rules that these tables would be in a policy."""
    return list(parse_policy(as_sections("trust", tables), "the new rules").rules)


def as_sections(key: str, tables: Sequence[Mapping[str, object]], comments: Mapping[object, str] | None = None) -> str:
    """Return the tables as TOML sections that each start with `[[key]]`. `comments` are by the tables' names."""
    comments = comments or {}
    sections = []
    for table in tables:
        sections.append(as_section(key, table, comments.get(table.get("name"), "")))
    return "\n".join(sections)
