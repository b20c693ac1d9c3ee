"""`policy review` and `policy trust`: find what asks needlessly, and say yes to it once."""

from collections.abc import Sequence
from pathlib import Path

from ambient_bridge.approvals.effect_words import legible
from ambient_bridge.cli import policy_review_views, policy_views
from ambient_bridge.cli.invocation import command
from ambient_bridge.cli.policy_context import bridge_under, owners_context
from ambient_bridge.control.analysis.item_lookup import find_items
from ambient_bridge.control.analysis.review import review_home
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.policy_edits.editor import PolicyEditor
from ambient_bridge.control.policy_edits.trusting import trust_items
from ambient_bridge.control.trust_items.items import TrustItem
from ambient_bridge.control.trust_items.suspected_relays import unanswered_relays, warning_on
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.caller import CLI
from ambient_bridge.store.database import Database


async def review(*, client: str = "", at: str | None = None, file: Path | None = None) -> None:
    """List what makes everyday requests ask in this home, as questions that `policy trust` answers with yes.

    Parameters
    ----------
    client
        A token's or connection's name. Default: a client that no rule names.
    at
        A time of day in the home, such as 23:00. Default: now.
    file
        A draft, in place of the policy in force.
    """
    options = [f"--{name}={value}" for name, value in (("client", client), ("at", at), ("file", file)) if value]
    async with bridge_under(file) as bridge:
        plan_context = await owners_context(bridge, client, at)
        caveats = list(policy_views.caveats_for(plan_context, bridge.settings.read_only))
        found = await review_home(plan_context)
        caveats += await _on_relays([ranked.item for ranked in found.items], plan_context, bridge.database)
        policy_review_views.reviewed(found, plan_context, options, caveats)


async def _on_relays(items: Sequence[TrustItem], context: PlanContext, database: Database) -> list[str]:
    """Return a warning for each likely relay that a yes to one of the items would trust."""
    warnings = []
    for relay in await unanswered_relays(context.definitions, context.policy, database):
        ids = [item.id for item in items if any(grant.entity_id == relay.entity_id for grant in item.grants)]
        if ids:
            fix = f'If so, put "{relay.entity_id}" = "{relay.kind}" under [treat_as] before you trust {", ".join(ids)}.'
            warnings.append(legible(f"{warning_on(relay, context.home.whole)} {fix}"))
    return warnings


async def trust(
    *ids: str, client: str = "", at: str | None = None, file: Path | None = None, dry_run: bool = False
) -> None:
    """Say yes to items for good: add their trust rules to the policy, and print them.

    Parameters
    ----------
    ids
        From `policy review`, or from the answer to a request that asked.
    client
        Trust them for this token or connection alone. Default: for every client.
    at
        The time of day that the review was for. The rules hold all day.
    file
        A draft to add them to, in place of the policy in force.
    dry_run
        Print the rules and write nothing.
    """
    if not ids:
        raise InvalidArgument("No item was given.", f"`{command('policy', 'review')}` lists them with their IDs.")
    async with bridge_under(file) as bridge:
        plan_context = await owners_context(bridge, client, at)
        found = await find_items(plan_context, bridge.database, bridge.pipeline.trust_pins.fingerprints, ids)
        written = None
        if found.untrusted and not dry_run:
            settings = bridge.settings.model_copy(update={"policy_file": file or bridge.settings.policy_file})
            editor = PolicyEditor(settings, bridge.database, lambda: bridge.hub.home)
            await trust_items(editor, found.untrusted, plan_context, by=CLI)
            written = editor.file
        policy_review_views.trusted(found, plan_context, written)
