"""What every way of editing the policy shares: the owner sees what would change, and saves exactly that."""

import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from starlette.responses import Response

from ambient_bridge.access.tokens import Tokens
from ambient_bridge.approvals.effect_words import name_in
from ambient_bridge.bridge import Bridge
from ambient_bridge.console.any_client import owners_context
from ambient_bridge.console.browser_request import BrowserRequest
from ambient_bridge.console.policy_difference import Difference, difference_of
from ambient_bridge.console.rule_words import action_words, hours_words, warning_words
from ambient_bridge.control.analysis.replay import Replayed
from ambient_bridge.control.execution.request_wording import request_words
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.policy_edits.comparison import (
    Shift,
    changed_rules,
    device_shifts,
    is_beyond_comparison,
    rules_only_in,
)
from ambient_bridge.control.policy_edits.editor import Draft, version_of
from ambient_bridge.control.policy_edits.grouping import Line
from ambient_bridge.control.policy_edits.past_requests import past_requests
from ambient_bridge.control.policy_edits.treatment import TREATMENT_OF
from ambient_bridge.errors import BridgeError, ChangedMeanwhile, HubUnauthorized, HubUnreachable
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import GUARDED
from ambient_bridge.home.phrases import capital, some_of
from ambient_bridge.policy import review
from ambient_bridge.policy.document import as_plain_text
from ambient_bridge.policy.presets import is_preset_rule
from ambient_bridge.policy.rules import Policy

_WEEK_SECONDS = 7 * 86400
_MOST_PAST_ROWS = 20


@dataclass(frozen=True, slots=True)
class PastRow:
    title: str
    client: str
    shift: Shift
    note: str = ""
    """For a request on a room, what would now be left out of it or taken in."""


@dataclass(slots=True)
class Preview:
    draft: Draft
    difference: Difference
    freed_clients: list[str]
    """Those that can connect, and whose preset the draft changes or takes away."""
    draft_context: PlanContext | None = None
    """None while Home Assistant is away. Nothing below is known then."""
    shifts: list[Line[Shift]] = field(default_factory=list)
    has_rules_not_compared: bool = False
    no_longer_guarded: list[str] = field(default_factory=list)
    past_count: int = 0
    past_differing: int = 0
    past: list[tuple[PastRow, int]] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def lines_to_add(self) -> list[str]:
        """The new lines, where they all go at the end of the file. Otherwise only the diff can say it."""
        old, new = as_plain_text(self.draft.old_text), as_plain_text(self.draft.new_text)
        return new.removeprefix(old).strip("\n").split("\n") if new.startswith(old) and new != old else []


async def save_if_confirmed(browser: BrowserRequest, draft: Draft, summary: str) -> Response | BridgeError | None:
    """Save the draft if the owner has just confirmed this very one. Return where to go, or why it was not saved."""
    if "save" not in browser.form:
        return None
    if browser.form.get("version") != version_of(draft.old_text):
        return ChangedMeanwhile("The policy has been changed meanwhile, so nothing was saved.")
    if browser.form["save"] != version_of(draft.new_text):
        return ChangedMeanwhile("This is no longer the change that you were shown, so nothing was saved.")
    try:
        edit = await browser.bridge.pipeline.policy_editor.save(draft, by=browser.actor, summary=summary)
    except BridgeError as error:
        return error
    return browser.redirect(f"/policy/edits/{edit.id}?saved=1" if edit else "/policy")


async def preview_page(
    browser: BrowserRequest, template: str, preview: Preview | None, error: BridgeError | None, **shown: Any
) -> Response:
    """Return a page that includes `policy_preview.html`."""
    draft = preview.draft if preview else None
    return await browser.page(
        template,
        error=error,
        preview=preview,
        versions=(version_of(draft.old_text), version_of(draft.new_text)) if draft else None,
        is_writable=browser.bridge.pipeline.policy_editor.is_writable(),
        address=browser.request.url.path + (f"?{browser.request.url.query}" if browser.request.url.query else ""),
        name=partial(name_in, browser.bridge.hub.home),
        action_words=action_words,
        hours_words=hours_words,
        **shown,
    )


async def confirm_page(browser: BrowserRequest, draft: Draft, title: str, summary: str, back: str) -> Response:
    """Show what a draft would change, with a button that saves it."""
    outcome = await save_if_confirmed(browser, draft, summary)
    if isinstance(outcome, Response):
        return outcome
    preview = await preview_of(browser.bridge, draft)
    return await preview_page(browser, "policy_confirm.html", preview, outcome, title=title, back=back)


async def preview_of(bridge: Bridge, draft: Draft) -> Preview:
    """Compare a draft with the policy in force, as far as the home and the audit log allow."""
    in_force = bridge.policy.current()
    difference = difference_of(draft.old_text, draft.new_text, bridge.hub.home, in_force)
    preview = Preview(draft, difference, await _freed_clients(bridge, draft.policy))
    with suppress(HubUnreachable, HubUnauthorized):
        context = await owners_context(bridge)
        home = context.home.whole
        bound = await bridge.pipeline.trust_pins.bound_draft(draft.policy, home)
        past = await past_requests(context, bound, bridge.database, time.time() - _WEEK_SECONDS)
        preview.shifts = await device_shifts(context, bound)
        preview.has_rules_not_compared = any(map(is_beyond_comparison, changed_rules(in_force, draft.policy)))
        preview.no_longer_guarded = _no_longer_guarded(context.policy, bound, home)
        preview.past_count, preview.past_differing = past.count, len(past.differing)
        preview.past = _past_rows(past.differing, home)
        preview.faults = [warning_words(fault, home) for fault in review.faults(draft.policy, home)]
        known = review.warnings(in_force, home)
        preview.warnings = [warning_words(new, home) for new in review.warnings(draft.policy, home) if new not in known]
        preview.draft_context = replace(context, policy=bound)
    return preview


async def _freed_clients(bridge: Bridge, draft: Policy) -> list[str]:
    going = rules_only_in(bridge.policy.current(), draft)
    names = [record.name for record in await Tokens(bridge.database).active()]
    return [name for name in names if any(is_preset_rule(rule, name) for rule in going)]


def _no_longer_guarded(old: Policy, new: Policy, home: Home) -> list[str]:
    entities = (home.entities[id] for id in sorted({*old.treat_as, *new.treat_as}) if id in home.entities)
    freed = (entity for entity in entities if old.kind_of(entity) in GUARDED and new.kind_of(entity) not in GUARDED)
    return [name_in(home, entity.id) for entity in freed]


def _past_rows(differing: Sequence[tuple[Replayed, Replayed]], home: Home) -> list[tuple[PastRow, int]]:
    repeats = Counter(after.record.seq for _, after in differing)
    rows: Counter[PastRow] = Counter()
    for before, after in {after.record.seq: (before, after) for before, after in differing}.values():
        rows[_past_row(before, after, home)] += repeats[after.record.seq]
    return rows.most_common(_MOST_PAST_ROWS)


def _past_row(before: Replayed, after: Replayed, home: Home) -> PastRow:
    entry = after.record.entry
    shift = Shift(TREATMENT_OF[before.verdict.decision], TREATMENT_OF[after.verdict.decision])
    title = capital(request_words(entry.reported_effects()))
    if shift.before is not shift.after:
        return PastRow(title, entry.client, shift)
    left_out = {*after.now_skipped, *before.now_sent} - {*before.now_skipped, *after.now_sent}
    taken_in = {*after.now_sent, *before.now_skipped} - {*before.now_sent, *after.now_skipped}
    notes = [f"{lead} {_some(ids, home)}." for lead, ids in (("Leaves out", left_out), ("Takes in", taken_in)) if ids]
    return PastRow(title, entry.client, shift, " ".join(notes))


def _some(entity_ids: set[str], home: Home) -> str:
    return some_of(sorted(name_in(home, entity_id) for entity_id in entity_ids), 3)
