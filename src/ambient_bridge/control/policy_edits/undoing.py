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
    before, after, document = PolicyDocument(edit.old_text), PolicyDocument(edit.new_text), PolicyDocument(text)
    added = [(key, table) for key in RuleType for table in after.tables(key) if table not in before.tables(key)]
    names = {table.get("name") for key in RuleType for table in document.tables(key)} - {None}
    if added and not any(table in document.tables(key) or table.get("name") in names for key, table in added):
        return text  # it has been replaced, and what it took away must not come back over its successor
    for key in (*RuleType, "test"):
        _undo_tables(document, key, before, after)
    for entity_id in {*old.treat_as, *new.treat_as}:
        if _entry(old, entity_id) != _entry(new, entity_id) == _entry(present, entity_id):
            document.treat_as(entity_id, _entry(old, entity_id))
    return str(document)


def _undo_tables(document: PolicyDocument, key: str, before: PolicyDocument, after: PolicyDocument) -> None:
    old_tables, new_tables = before.tables(key), after.tables(key)
    added = [table for table in new_tables if table not in old_tables]
    for table in added:
        present = document.tables(key)
        if table in present:
            document.remove(key, present.index(table))
        elif "name" in table and any(each.get("name") == table["name"] and each not in old_tables for each in present):
            raise ConfigurationError(f"The rule “{table['name']}” has been changed again since.", _BY_HAND)
    for place, table in enumerate(old_tables):
        if table not in new_tables and table not in document.tables(key):
            document.append(key, table, before.comment_in(key, place))


def _general_settings(policy: Policy) -> Policy:
    return replace(policy, rules=(), treat_as={}, optional_treat_as=frozenset(), examples=(), digest="", source="")


def _entry(policy: Policy, entity_id: str) -> object | None:
    kind = policy.treat_as.get(entity_id)
    return {"kind": kind, "optional": True} if entity_id in policy.optional_treat_as else kind
