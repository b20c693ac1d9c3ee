"""Take one edit of the policy file back, and keep the edits that came after it."""

from dataclasses import replace

from ambient_bridge.control.policy_edits.history import PolicyEdit
from ambient_bridge.errors import ConfigurationError
from ambient_bridge.policy.document import PolicyDocument, as_plain_text
from ambient_bridge.policy.loader import parse_untested
from ambient_bridge.policy.rules import Policy, RuleType

_BY_HAND = "Make the change in the file's text."


def text_without(edit: PolicyEdit, text: str) -> str:
    """Return the policy's present text with this edit undone. Raises `ConfigurationError` where that is not clear."""
    if text == edit.new_text:
        return edit.old_text
    old = parse_untested(as_plain_text(edit.old_text), "The file before this change")
    new = parse_untested(as_plain_text(edit.new_text), "The file after this change")
    present = parse_untested(as_plain_text(text), "The policy file")
    if _general_settings(old) != _general_settings(new):
        raise ConfigurationError("This changed the general settings, and the file has been edited since.", _BY_HAND)
    before = PolicyDocument(edit.old_text)
    after = PolicyDocument(edit.new_text)
    document = PolicyDocument(text)
    if _is_superseded(document, before, after):
        return text  # what the edit took away must not come back over its successor
    for key in (*RuleType, "test"):
        _undo_tables(document, key, before, after)
    for entity_id in {*old.treat_as, *new.treat_as}:
        old_entry = _treat_as_entry(old, entity_id)
        new_entry = _treat_as_entry(new, entity_id)
        if old_entry != new_entry and _treat_as_entry(present, entity_id) == new_entry:
            document.treat_as(entity_id, old_entry)
    return str(document)


def _is_superseded(document: PolicyDocument, before: PolicyDocument, after: PolicyDocument) -> bool:
    """Tell whether the edit added rules, and the document has none of them any more, even in a changed form."""
    names = set()
    for key in RuleType:
        names |= {table["name"] for table in document.tables(key) if "name" in table}
    has_added_rules = False
    for key in RuleType:
        for table in after.tables(key):
            if table in before.tables(key):
                continue
            if table in document.tables(key) or table.get("name") in names:
                return False
            has_added_rules = True
    return has_added_rules


def _undo_tables(document: PolicyDocument, key: str, before: PolicyDocument, after: PolicyDocument) -> None:
    """Remove from the document the tables under this key that the edit added, and put back those that it removed."""
    old_tables = before.tables(key)
    new_tables = after.tables(key)
    added = [table for table in new_tables if table not in old_tables]
    for table in added:
        present = document.tables(key)
        if table in present:
            document.remove(key, present.index(table))
        elif "name" in table:
            for other in present:
                if other.get("name") == table["name"] and other not in old_tables:
                    raise ConfigurationError(f"The rule “{table['name']}” has been changed again since.", _BY_HAND)
    for place, table in enumerate(old_tables):
        if table not in new_tables and table not in document.tables(key):
            document.append(key, table, before.comment_in(key, place))


def _general_settings(policy: Policy) -> Policy:
    return replace(policy, rules=(), treat_as={}, optional_treat_as=frozenset(), examples=(), digest="", source="")


def _treat_as_entry(policy: Policy, entity_id: str) -> object | None:
    """Return the entity's value under `[treat_as]`, as the file has it."""
    kind = policy.treat_as.get(entity_id)
    if entity_id in policy.optional_treat_as:
        return {"kind": kind, "optional": True}
    return kind
