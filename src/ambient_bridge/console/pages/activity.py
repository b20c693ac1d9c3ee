"""The audit log: filtered and paged, and one entry in full."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from urllib.parse import urlencode

import orjson
from starlette.responses import Response
from starlette.routing import Route

from ambient_bridge.access.tokens import Tokens
from ambient_bridge.approvals.endings import Ending
from ambient_bridge.approvals.operation import Stage
from ambient_bridge.audit.journal import WITH_OUTCOMES, AuditEvent
from ambient_bridge.audit.reading import Filters, LooseSearch, list_entries
from ambient_bridge.bridge import Bridge
from ambient_bridge.console.activity_rows import WAS_UNDERWAY, page_of_rows, rows_for
from ambient_bridge.console.activity_rows import Told as Told
from ambient_bridge.console.any_client import local_clients
from ambient_bridge.console.browser_request import BrowserRequest
from ambient_bridge.console.effect_rows import effect_groups
from ambient_bridge.console.name_search import is_found_by
from ambient_bridge.console.plain_words import plain_words
from ambient_bridge.console.refused_words import why_it_was_not_found
from ambient_bridge.console.session_guard import SessionGuard
from ambient_bridge.errors import InvalidArgument, NotFound
from ambient_bridge.home.home import Home
from ambient_bridge.home.periods import parse_duration

PAGE_SIZE = 30
_FILTERS = ("client", "caller", "entity", "event", "last", "op_id")
_MOST_DIGITS = 18
# Every `sending` is followed by a `done`, and would only double the list.
_USUAL_EVENTS = [event for event in AuditEvent if event is not AuditEvent.SENDING]
_BY_OUTCOME = {
    "worked": (Ending.DONE, Ending.UNCHANGED),
    "failed": (Ending.FAILED, Ending.PARTLY),
    "unconfirmed": (Ending.UNCONFIRMED, Ending.UNDERWAY, WAS_UNDERWAY),
}
"""Further values of the filter `event`, among the requests that were sent."""


def routes(guard: SessionGuard) -> list[Route]:
    """Return this page's addresses."""
    return [guard.route("/activity", listing), guard.route("/activity/{seq}", one)]


async def listing(browser: BrowserRequest) -> Response:
    """Show one page of the entries that pass the filters."""
    given = _given(browser, _FILTERS)
    before = _number(browser.asked("before")) if browser.asked("before") else None
    filters, standings = _filters(given, browser.bridge.hub.home), _BY_OUTCOME.get(given.get("event", ""), ())
    rows, older = await page_of_rows(browser.bridge, filters, standings, size=PAGE_SIZE, before=before)
    records = await Tokens(browser.bridge.database).list()
    clients = {*(record.name for record in records), *local_clients(browser.bridge.settings)}
    if "client" in given:
        clients.add(given["client"])
    return await browser.page(
        "activity.html",
        entries=[_with_what_is_hidden(told, browser.bridge) for told in rows],
        given=given,
        clients=sorted(clients),
        only=next((record for record in records if record.id == given.get("caller")), None),
        place=_place_in_the_list(browser),
        older=older and urlencode(given | {"before": older}),
        newest=None if before is None else urlencode(given),
    )


async def one(browser: BrowserRequest) -> Response:
    """Show one entry. Its address carries the list's filters and page, for the way back."""
    seq, hub = _number(browser.request.path_params["seq"]), browser.bridge.hub
    page = await list_entries(browser.bridge.database, limit=1, before=seq + 1)
    if not (record := next((record for record in page.records if record.seq == seq), None)):
        raise NotFound("The activity log has no such entry.", "Old entries are removed after a time.")
    [told] = await rows_for(browser.bridge, [record], with_history=True)
    was_sent = record.entry.event in WITH_OUTCOMES
    stage = Stage.DONE if was_sent else record.entry.event
    return await browser.page(
        "entry.html",
        told=_with_what_is_hidden(told, browser.bridge),
        summary=told.title if told.reason else plain_words(record.entry.summary, hub.home),
        was_sent=was_sent,
        times=record.entry.times(),
        place=_place_in_the_list(browser),
        groups=effect_groups(told.effects, hub, stage, with_states=False),
        lines=orjson.dumps(record.as_json(), option=orjson.OPT_INDENT_2).decode().split("\n"),
    )


def _with_what_is_hidden(told: Told, bridge: Bridge) -> Told:
    """A client is told that a hidden thing does not exist, and the entry has only what it was told."""
    if told.standing != AuditEvent.REFUSED or not bridge.hub.connections:
        return told
    home = bridge.hub.home
    return replace(told, reason=why_it_was_not_found(told.record.entry, home, bridge.policy.bound(home)) or told.reason)


def _given(browser: BrowserRequest, names: Sequence[str]) -> dict[str, str]:
    return {name: browser.asked(name) for name in names if browser.asked(name)}


def _place_in_the_list(browser: BrowserRequest) -> str:
    query = urlencode(_given(browser, (*_FILTERS, "before")))
    return f"?{query}" if query else ""


def _filters(given: Mapping[str, str], home: Home) -> Filters:
    filters = Filters(
        client=given.get("client"),
        caller_id=given.get("caller"),
        events=_events(given),
        op_id=given.get("op_id"),
        since=time.time() - parse_duration(given["last"]) if "last" in given else None,
    )
    text = given.get("entity")
    if not text or text.lower() in home.entities:
        return replace(filters, entity=text)
    entity_ids = [entity.id for entity in home.entities.values() if is_found_by(text, entity, home)]
    return replace(filters, mention=LooseSearch(text, entity_ids))


def _events(given: Mapping[str, str]) -> Sequence[str]:
    if given.get("event") in (AuditEvent.DONE, *_BY_OUTCOME):
        return WITH_OUTCOMES
    if "event" in given:
        return [given["event"]]
    return () if "op_id" in given else _USUAL_EVENTS


def _number(text: str) -> int:
    if not text.isdecimal() or len(text) > _MOST_DIGITS:
        raise InvalidArgument("That is not the number of an entry.", "Start again from Activity.")
    return int(text)
