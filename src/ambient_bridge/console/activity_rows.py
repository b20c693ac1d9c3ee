"""Entries of the audit log as Activity tells them: each with a title, and how it really ended."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ambient_bridge.approvals.effect_words import EDITS, deeds, values_of, with_rooms
from ambient_bridge.approvals.endings import Ending, ending_from
from ambient_bridge.audit.journal import WITH_OUTCOMES, AuditEvent
from ambient_bridge.audit.reading import Filters, Record, list_entries, settled_after
from ambient_bridge.bridge import Bridge
from ambient_bridge.console.plain_words import plain_words, without_jargon
from ambient_bridge.console.refused_words import refused_subject, what_was_refused, why_it_was_refused
from ambient_bridge.contract.operations import EffectReport
from ambient_bridge.control.execution.outcome_wording import what_happened
from ambient_bridge.control.execution.request_wording import what_was_asked
from ambient_bridge.home.actions import CLIENT_SOUNDS, Action
from ambient_bridge.home.effects import Decision
from ambient_bridge.home.home import Home
from ambient_bridge.home.phrases import capital
from ambient_bridge.home.visible import VisibleHome

WAS_UNDERWAY = "was_underway"
_ROWS_A_STEP = 200
_MOST_STEPS = 100
_WITH_A_SUBJECT = frozenset({*EDITS, *CLIENT_SOUNDS, Action.PLAY, Action.START})


@dataclass(frozen=True, slots=True)
class Told:
    record: Record
    effects: list[EffectReport]
    title: str
    standing: str
    """Its event, or for `done`, how it really ended."""
    reason: str | None = None
    """Why it was refused."""

    @property
    def subject(self) -> str:
        """The event, the message, the music or the rooms. A title leaves them out, as the client chose them."""
        if self.record.entry.event is AuditEvent.REFUSED:
            return refused_subject(self.record.entry)
        for effect in self.effects:
            is_asked_for = not (effect.via or effect.knock_on or "room" in effect.values)
            if is_asked_for and effect.action in _WITH_A_SUBJECT and effect.values:
                return ", ".join(values_of(effect))
        return ""


async def page_of_rows(
    bridge: Bridge, filters: Filters, standings: Collection[str], *, size: int, before: int | None
) -> tuple[list[Told], int | None]:
    """Return a page of rows with any of these standings, or with none given of all, and `before` for the next page.

    A standing is worked out from an entry, so the search for a rare one stops after a while, with a short page.
    """
    rows: list[Told] = []
    for _ in range(_MOST_STEPS):
        limit = _ROWS_A_STEP if standings else size + 1
        page = await list_entries(bridge.database, filters, limit=limit, before=before)
        found = await rows_for(bridge, page.records, with_history=filters.op_id is not None)
        rows += [told for told in found if not standings or told.standing in standings]
        if len(rows) > size:
            return rows[:size], rows[size - 1].record.seq
        before = page.older
        if before is None:
            break
    return rows, before


async def rows_for(bridge: Bridge, records: Sequence[Record], *, with_history: bool) -> list[Told]:
    """Return the rows to show, newest first. An operation's latest outcomes stand for its earlier ones."""
    rows, settled = [], set()
    if records and not with_history:
        settled = await bridge.database.search(partial(settled_after, seq=records[0].seq))
    for record in records:
        entry = record.entry
        if entry.event in WITH_OUTCOMES and (entry.caller_id, entry.op_id) in settled and not with_history:
            continue
        if entry.event is AuditEvent.SETTLED:
            settled.add((entry.caller_id, entry.op_id))
        told = _told(record, bridge.hub.home)
        if told.standing is Ending.UNDERWAY:
            operation = await bridge.pipeline.operations.get(entry.caller_id, entry.op_id or "")
            if not (operation and operation.watched and operation.is_underway):
                told = replace(told, standing=WAS_UNDERWAY)
        rows.append(replace(told, title=without_jargon(told.title)))
    return rows


def _told(record: Record, home: Home) -> Told:
    entry = record.entry
    effects = entry.reported_effects()
    named = with_rooms(effects, VisibleHome(home))
    if entry.event in WITH_OUTCOMES:
        return Told(record, effects, what_happened(named), ending_from(effects))
    if entry.event is AuditEvent.REFUSED:
        return Told(record, effects, what_was_refused(entry, home), entry.event, why_it_was_refused(entry, home))
    if effects and entry.event in (AuditEvent.STOPPED, AuditEvent.UNPLANNED):
        return _incident(record, effects, capital(deeds(named)))
    if not effects:
        return Told(record, effects, plain_words(entry.summary, home).removesuffix("."), entry.event)
    title = what_was_asked(Decision(entry.decision or Decision.ALLOW), named, entry.times())
    return Told(record, effects, title, entry.event)


def _incident(record: Record, effects: list[EffectReport], title: str) -> Told:
    """A knock-on's reason says that it may happen, which reads wrongly of a call that was really made."""
    shown = [effect.model_copy(update={"reason": None}) if effect.knock_on else effect for effect in effects]
    return Told(record, shown, title, record.entry.event)
