"""Say yes to questions of the review, for `policy trust` and for the console alike."""

from collections.abc import Sequence

from ambient_bridge.control.analysis.item_lookup import clients_for
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.policy_edits.editor import PolicyEditor
from ambient_bridge.control.policy_edits.history import PolicyEdit
from ambient_bridge.control.trust_items.items import TrustItem
from ambient_bridge.control.trust_items.questions import heading_for, question_for
from ambient_bridge.policy.editing import NewRule, RuleChange
from ambient_bridge.policy.rules import RuleType


async def trust_items(
    editor: PolicyEditor, items: Sequence[TrustItem], context: PlanContext, *, by: str
) -> PolicyEdit | None:
    """Write the items' trust rules in one edit, each with its question as a comment. Raises `ConfigurationError`."""
    rules = []
    for item in items:
        question = question_for(item, context.home.whole)
        for table in item.rules(clients_for(item, context)):
            rules.append(NewRule(RuleType.TRUST, table, question))
    summary = f"Trusted: {'; '.join(heading_for(item, context.home.whole) for item in items)}."
    return await editor.apply(RuleChange(add=rules), by=by, summary=summary)
