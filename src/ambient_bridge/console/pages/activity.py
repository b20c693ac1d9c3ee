"""The audit log: filtered and paged, and one entry in full."""

import time
from urllib.parse import urlencode

import orjson
from starlette.responses import Response

from ambient_bridge.access.tokens import Tokens
from ambient_bridge.audit.reading import Filters, list_entries
from ambient_bridge.console.effect_rows import effect_rows
from ambient_bridge.console.visit import Visit
from ambient_bridge.contract.operations import EffectReport
from ambient_bridge.errors import InvalidArgument, NotFound
from ambient_bridge.home.caller import CLI, STDIO
from ambient_bridge.home.periods import parse_duration

PAGE_SIZE = 30
_FILTERS = ("client", "entity", "event", "last", "op_id")
_MOST_DIGITS = 18


async def listing(visit: Visit) -> Response:
    given = {name: value for name in _FILTERS if (value := visit.asked(name))}
    filters = Filters(
        client=given.get("client"),
        entity=given.get("entity"),
        events=[given["event"]] if "event" in given else (),
        op_id=given.get("op_id"),
        since=time.time() - parse_duration(given["last"]) if "last" in given else None,
    )
    before = _number(visit.asked("before")) if visit.asked("before") else None
    page = await list_entries(visit.bridge.database, filters, limit=PAGE_SIZE, before=before)
    names = {record.name for record in await Tokens(visit.bridge.database).list()} | {CLI, STDIO}
    return await visit.page(
        "activity.html",
        records=page.records,
        given=given,
        clients=sorted(names | {given.get("client", CLI)}),
        older=page.older and urlencode(given | {"before": page.older}),
        newest=None if before is None else urlencode(given),
    )


async def one(visit: Visit) -> Response:
    seq = _number(visit.request.path_params["seq"])
    page = await list_entries(visit.bridge.database, limit=1, before=seq + 1)
    if not (record := next((record for record in page.records if record.seq == seq), None)):
        raise NotFound("The audit log has no such entry.", "It may be older than AUDIT_RETENTION_DAYS.")
    effects = [
        EffectReport.model_validate({key: effect[key] for key in EffectReport.model_fields if key in effect})
        for effect in record.entry.effects
        if isinstance(effect, dict)  # a very long list ends in a mark that it was shortened
    ]
    return await visit.page(
        "entry.html",
        record=record,
        rows=effect_rows(effects, visit.bridge.hub, with_states=False),
        lines=orjson.dumps(record.as_json(), option=orjson.OPT_INDENT_2).decode().split("\n"),
    )


def _number(text: str) -> int:
    if not text.isdecimal() or len(text) > _MOST_DIGITS:
        raise InvalidArgument("That is not the number of an entry.", "Start again from Activity.")
    return int(text)
