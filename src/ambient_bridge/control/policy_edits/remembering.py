"""Write an approval for an hour, or for always, into the policy as `[[trust]]` rules for its client alone.

The rules are written once the owner's yes is on record, whether or not the device then responds. Those that approvals
wrote are known by the end of their names, and no other rule is ever removed here. So an owner keeps such a rule from
being replaced by renaming it.
"""

import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timezone, tzinfo

from ambient_bridge.approvals.remembering import Remember, Remembered, TrustOffer
from ambient_bridge.control.planning.plan import Plan
from ambient_bridge.control.policy_edits.editor import PolicyEditor
from ambient_bridge.control.trust_items.offers import runs_at_once
from ambient_bridge.errors import BridgeError, ReadOnlyPolicy
from ambient_bridge.policy.editing import NewRule, RuleChange, as_rules
from ambient_bridge.policy.rules import Rule, RuleType
from ambient_bridge.policy.trust import pin_key

HOUR_SECONDS = 3600

_SPANS = {Remember.HOUR: "for an hour", Remember.ALWAYS: "always"}
_NAME_ENDS = {remember: f" (approved {span})" for remember, span in _SPANS.items()}
_NO_LONGER = "The policy has changed, so that this would no longer let the request run at once."


async def remember_approval(
    editor: PolicyEditor, plan: Plan, offer: TrustOffer, remember: Remember, approver: str
) -> Remembered:
    """Write the rules that the owner was offered, and return what came of that. A failure is returned, not raised."""
    if not await runs_at_once(plan, offer.tables):
        return Remembered(problem=_NO_LONGER)
    context = plan.context
    if remember is Remember.HOUR:
        until = int(time.time()) + HOUR_SECONDS
        offered = new_rules(offer, _moment(until, context.home.whole.info.zone))
    else:
        until = None
        offered = new_rules(offer)
    wanted = [new for new in offered if not _is_always_approved(new, context.policy.rules)]
    if not wanted:
        return Remembered()

    added = as_rules([new.table for new in wanted])
    change = RuleChange(add=wanted, remove=lambda rule: _is_obsolete(rule, added, context.now))
    summary = f"Approved {_SPANS[remember]}: {context.caller.name} may {'; '.join(offer.deeds)}."
    try:
        edit = await editor.apply(change, by=approver, summary=summary)
    except ReadOnlyPolicy as error:
        return Remembered(problem="The policy file is read-only.", lines=error.lines)
    except BridgeError as error:
        return Remembered(problem=error.message)
    return Remembered(until, edit.id if edit else None)


def new_rules(offer: TrustOffer, until: datetime | None = None) -> list[NewRule]:
    """Return the offer's rules as they are written: for an hour that ends at `until`, or else for always."""
    rules = []
    for table in offer.tables:
        if until:
            table = table | {"until": until, "name": table["name"] + _NAME_ENDS[Remember.HOUR]}
        else:
            table = table | {"name": table["name"] + _NAME_ENDS[Remember.ALWAYS]}
        rules.append(NewRule(RuleType.TRUST, table))
    return rules


def _moment(epoch: float, zone: tzinfo) -> datetime:
    """Return a moment in the home's time, with a fixed offset, since an hour on the home's clock may come twice."""
    local = datetime.fromtimestamp(epoch, zone)
    offset = local.utcoffset()
    assert offset is not None
    return local.astimezone(timezone(offset))


def is_from_an_approval(rule: Rule) -> bool:
    """Tell whether an approval for an hour or for always wrote the rule."""
    has_the_name = rule.name.endswith(tuple(_NAME_ENDS.values()))
    return rule.type is RuleType.TRUST and has_the_name and len(rule.clients or ()) == 1


def _is_always_approved(new: NewRule, rules: Sequence[Rule]) -> bool:
    """Tell whether an earlier approval for always has written a rule that trusts all that the new one would."""
    for old in rules:
        if is_from_an_approval(old) and old.until is None and _covers(old, as_rules([new.table])[0]):
            return True
    return False


def _is_obsolete(old: Rule, added: Sequence[Rule], now: datetime) -> bool:
    """Tell whether an approval wrote the rule, and it has expired or one of the new rules takes its place."""
    if not is_from_an_approval(old):
        return False
    if old.has_expired(now):
        return True
    for new in added:
        lasts_as_long = new.until is None or old.until is not None
        if (lasts_as_long and _covers(new, old)) or _renews(new, old):
            return True
    return False


def _covers(wide: Rule, narrow: Rule) -> bool:
    """Tell whether one rule trusts all that another does, whenever each of them ends."""
    if wide.definitions != narrow.definitions or _other_keys(wide) != _other_keys(narrow):
        return False
    has_its_entities = set(narrow.entities or ["any"]) <= set(wide.entities or ())
    return has_its_entities and set(narrow.actions or ["any"]) <= set(wide.actions or ())


def _renews(new: Rule, old: Rule) -> bool:
    """Tell whether the old rule is for the same things, and has lapsed because one of its routines was edited."""
    present = new.definitions or {}
    is_edited = any(present.get(id, pinned) != pinned for id, pinned in (old.definitions or {}).items())
    return is_edited and _covers(new, replace(old, definitions=new.definitions))


def _other_keys(rule: Rule) -> str:
    """Identify all that a rule says besides its entities, its actions and its end, such as its client and its hours."""
    return pin_key(replace(rule, entities=None, actions=None, until=None))
