"""What `policy review` and `policy trust` print.

With `-o json`, `review` gives the counts `requests`, `asking` and `denied`, then `items` and `beyond_trust`. An item's
`requests` is how many ask because of it, and `still_asking` how many would ask once it and all before it are trusted.
`trust` gives `written`, `file`, `items` and `already_trusted`.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ambient_bridge.cli import output
from ambient_bridge.cli.invocation import command
from ambient_bridge.control.analysis.item_lookup import FoundItems, clients_for
from ambient_bridge.control.analysis.review import RankedItem, Review
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.trust_items.items import TrustItem
from ambient_bridge.control.trust_items.questions import question_for
from ambient_bridge.home.phrases import counted
from ambient_bridge.policy.editing import as_rules, as_sections
from ambient_bridge.policy.wording import describe_rule


def reviewed(review: Review, context: PlanContext, options: Sequence[str], caveats: Sequence[str]) -> None:
    """Print a review. `options` are those that `policy trust` needs in order to find the same items."""
    if output.wants_json():
        output.print_json(_review_json(review, context) | {"notes": caveats})
        return
    denied = f", and {review.denied} are denied" if review.denied else ""
    output.line(
        output.styled(f"{review.asking} of {counted(review.requests, 'everyday request')} ask{denied}.", "bold")
    )
    for ranked in review.items:
        cost = f"{counted(ranked.requests, 'request')}; {ranked.still_asking} would still ask after a yes down to here"
        output.line()
        output.line(output.styled(ranked.item.id, "bold"), output.styled(f"  {cost}", "dim"))
        output.prose(question_for(ranked.item, context.home.whole))
    if review.items:
        output.line()
        output.line(f"To say yes: {command('policy', 'trust', 'ID', *options)}")
        output.line(output.styled("It takes several IDs. With --dry-run it only shows the rules.", "dim"))
    if review.beyond_trust:
        output.line()
        output.line(f"No trust can end the asking for {counted(review.beyond_trust, 'request')}. The reasons:")
        output.table(("", ""), ((count, reason) for reason, count in review.lasting_reasons))
    for caveat in caveats:
        output.line(output.styled(caveat, "dim"))


def trusted(found: FoundItems, context: PlanContext, file: Path | None) -> None:
    """Print each item with its rules in full. `file` is where they were written, if they were."""
    if output.wants_json():
        items = [{**_item_json(item, context), "meaning": _meaning(item, context)} for item in found.untrusted]
        written = {"written": file is not None, "file": file and str(file)}
        output.print_json({"ok": True, **written, "items": items, "already_trusted": found.trusted})
        return
    for item in found.untrusted:
        output.prose(output.styled(item.id, "bold"), f"  {question_for(item, context.home.whole)}")
        output.line()
        output.line("From now on the bridge:" if file else "With these rules the bridge:")
        for sentence in _meaning(item, context):
            output.prose(f"- {sentence}")
        output.line()
        for line in as_sections("trust", item.rules(clients_for(item, context))).splitlines():
            output.line(line)
        output.line()
    for item_id in found.trusted:
        output.line(f"{item_id} is trusted already.")
    output.line(
        f"These rules are now in {file}. To take one back, delete it there." if file else "Nothing was written."
    )


def _meaning(item: TrustItem, context: PlanContext) -> list[str]:
    """A question names only some of many entities, and these sentences name them all."""
    return [describe_rule(rule) for rule in as_rules(item.rules(clients_for(item, context)))]


def _review_json(review: Review, context: PlanContext) -> dict[str, object]:
    reasons = [{"what": reason, "requests": count} for reason, count in review.lasting_reasons]
    return {
        "ok": True,
        "requests": review.requests,
        "asking": review.asking,
        "denied": review.denied,
        "items": [_ranked_json(ranked, context) for ranked in review.items],
        "beyond_trust": {"requests": review.beyond_trust, "reasons": reasons},
    }


def _ranked_json(ranked: RankedItem, context: PlanContext) -> Mapping[str, object]:
    return {**_item_json(ranked.item, context), "requests": ranked.requests, "still_asking": ranked.still_asking}


def _item_json(item: TrustItem, context: PlanContext) -> Mapping[str, object]:
    rules = item.rules(clients_for(item, context))
    return {"id": item.id, "what": question_for(item, context.home.whole), "rules": rules}
