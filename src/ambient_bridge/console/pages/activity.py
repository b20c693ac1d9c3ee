"""The audit log: filtered and paged, and one entry in full."""

import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from urllib.parse import urlencode

import orjson
from starlette.responses import Response
from starlette.routing import Route

from ambient_bridge.access.tokens import Tokens
from ambient_bridge.approvals.effect_words import deeds
from ambient_bridge.approvals.endings import Ending, ending_from
from ambient_bridge.approvals.operation import Stage
from ambient_bridge.audit.journal import WITH_OUTCOMES, AuditEvent
from ambient_bridge.audit.reading import Filters, Record, list_entries, settled_after
from ambient_bridge.console.browser_request import BrowserRequest
from ambient_bridge.console.effect_rows import effect_groups
from ambient_bridge.console.session_guard import SessionGuard
from ambient_bridge.contract.operations import EffectReport
from ambient_bridge.control.execution.wording import what_happened, what_was_asked
from ambient_bridge.errors import InvalidArgument, NotFound
from ambient_bridge.home.caller import CLI, STDIO
from ambient_bridge.home.effects import Decision
from ambient_bridge.home.periods import parse_duration
from ambient_bridge.home.phrases import capital

PAGE_SIZE = 30
_FILTERS = ("client", "entity", "event", "last", "op_id")
_MOST_DIGITS = 18
_ERROR_CODE = re.compile(r"^[a-z_]+: ")
# Every `sending` is followed by a `done`, and would only double the list.
_USUAL_EVENTS = [event for event in AuditEvent if event is not AuditEvent.SENDING]


def routes(guard: SessionGuard) -> list[Route]:
    """Return this page's addresses."""
    return [guard.route("/activity", listing), guard.route("/activity/{seq}", one)]


@dataclass(frozen=True, slots=True)
class Told:
    record: Record
    effects: list[EffectReport]
    title: str
    standing: str
    """Its event, or for `done`, how it really ended."""


async def listing(browser: BrowserRequest) -> Response:
    given = {name: value for name in _FILTERS if (value := browser.asked(name))}
    filters = Filters(
        client=given.get("client"),
        entity=given.get("entity"),
        events=_events(given),
        op_id=given.get("op_id"),
        since=time.time() - parse_duration(given["last"]) if "last" in given else None,
    )
    before = _number(browser.asked("before")) if browser.asked("before") else None
    page = await list_entries(browser.bridge.database, filters, limit=PAGE_SIZE, before=before)
    names = {record.name for record in await Tokens(browser.bridge.database).list()} | {CLI, STDIO}
    return await browser.page(
        "activity.html",
        entries=await _standing(browser, page.records, with_history="op_id" in given),
        given=given,
        clients=sorted(names | {given.get("client", CLI)}),
        older=page.older and urlencode(given | {"before": page.older}),
        newest=None if before is None else urlencode(given),
    )


async def one(browser: BrowserRequest) -> Response:
    seq = _number(browser.request.path_params["seq"])
    page = await list_entries(browser.bridge.database, limit=1, before=seq + 1)
    if not (record := next((record for record in page.records if record.seq == seq), None)):
        raise NotFound("The audit log has no such entry.", "It may be older than AUDIT_RETENTION_DAYS.")
    [told] = await _standing(browser, [record], with_history=True)
    was_sent = record.entry.event in WITH_OUTCOMES
    stage = Stage.DONE if was_sent else record.entry.event
    return await browser.page(
        "entry.html",
        told=told,
        was_sent=was_sent,
        groups=effect_groups(told.effects, browser.bridge.hub, stage, with_states=False),
        lines=orjson.dumps(record.as_json(), option=orjson.OPT_INDENT_2).decode().split("\n"),
    )


def _events(given: Mapping[str, str]) -> Sequence[str]:
    if given.get("event") == AuditEvent.DONE:
        return WITH_OUTCOMES
    if "event" in given:
        return [given["event"]]
    return () if "op_id" in given else _USUAL_EVENTS


async def _standing(browser: BrowserRequest, records: Sequence[Record], *, with_history: bool) -> list[Told]:
    """Return the rows to show, newest first. An operation's latest outcomes stand for its earlier ones."""
    rows, settled = [], set()
    if records and not with_history:
        settled = await browser.bridge.database.search(partial(settled_after, seq=records[0].seq))
    for record in records:
        entry, told = record.entry, _told(record)
        if entry.event in WITH_OUTCOMES and (entry.caller_id, entry.op_id) in settled and not with_history:
            continue
        if entry.event is AuditEvent.SETTLED:
            settled.add((entry.caller_id, entry.op_id))
        if told.standing is Ending.UNDERWAY:
            operation = await browser.bridge.pipeline.operations.get(entry.caller_id, entry.op_id or "")
            if not (operation and operation.watched and operation.is_underway):
                told = replace(told, standing="was_underway")
        rows.append(told)
    return rows


def _told(record: Record) -> Told:
    entry = record.entry
    effects = entry.reported_effects()
    if entry.event in WITH_OUTCOMES:
        return Told(record, effects, what_happened(effects), ending_from(effects))
    if effects and entry.event in (AuditEvent.STOPPED, AuditEvent.UNPLANNED):
        return _incident(record, effects)
    if not effects:
        return Told(record, effects, _ERROR_CODE.sub("", entry.summary), entry.event)
    return Told(record, effects, what_was_asked(Decision(entry.decision or Decision.ALLOW), effects), entry.event)


def _incident(record: Record, effects: list[EffectReport]) -> Told:
    """A knock-on's reason says that it may happen, which reads wrongly of a call that was really made."""
    shown = [effect.model_copy(update={"reason": None}) if effect.knock_on else effect for effect in effects]
    return Told(record, shown, capital(deeds(effects)), record.entry.event)


def _number(text: str) -> int:
    if not text.isdecimal() or len(text) > _MOST_DIGITS:
        raise InvalidArgument("That is not the number of an entry.", "Start again from Activity.")
    return int(text)
