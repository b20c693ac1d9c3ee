"""Change how a device, a room, a kind or a client is treated: pick it, choose, see what would change, and save."""

from urllib.parse import urlencode

from starlette.responses import Response
from starlette.routing import Route

from ambient_bridge.access.tokens import Tokens
from ambient_bridge.approvals.effect_words import name_in
from ambient_bridge.console.any_client import local_clients, owners_context
from ambient_bridge.console.browser_request import BrowserRequest
from ambient_bridge.console.policy_preview import preview_of, preview_page, save_if_confirmed
from ambient_bridge.console.rule_words import warning_words
from ambient_bridge.console.session_guard import SessionGuard
from ambient_bridge.control.policy_edits.probing import PolicyProbe
from ambient_bridge.control.policy_edits.treatment import SOUND_WORDS, Selection, Treatment, TreatmentChoice
from ambient_bridge.control.policy_edits.treatment_report import operable, sounds_of, treatments, unmet
from ambient_bridge.control.policy_edits.treatment_rules import RuleOptions, can_be_excepted, change_for
from ambient_bridge.errors import BridgeError, InvalidArgument, NotFound
from ambient_bridge.home.actions import Action
from ambient_bridge.home.caller import CLI, STDIO
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.kind_words import PLURALS
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.names import fold
from ambient_bridge.home.routines.model import DEFINED
from ambient_bridge.policy.rules import PRESET_PREFIX, Hours
from ambient_bridge.policy.table import time_of_day

_MOST_FOUND = 40
_SUBJECT_FIELDS = ("device", "room", "kind")


def routes(guard: SessionGuard) -> list[Route]:
    """Return this page's addresses."""
    return [
        guard.route("/policy/edit", pick),
        guard.route("/policy/edit/how", choose),
        guard.route("/policy/edit/preview", confirm, "GET", "POST"),
    ]


async def pick(browser: BrowserRequest) -> Response:
    """Offer the rooms, the kinds and the clients, and the devices that a search finds."""
    home = await browser.bridge.hub.current()
    policy, words = browser.bridge.policy.bound(home), fold(browser.asked("find")).split()
    found = [entity for entity in home.entities.values() if words and _fits(entity, words, home)]
    found.sort(key=lambda entity: (entity.kind in (Kind.SENSOR, Kind.OTHER), entity.name.casefold()))
    present = {policy.kind_of(entity) for entity in home.entities.values()}
    rooms = sorted(home.areas.values(), key=lambda area: area.name.casefold())
    return await browser.page(
        "policy_pick.html",
        find=browser.asked("find"),
        found=found[:_MOST_FOUND],
        more=len(found[_MOST_FOUND:]),
        home=home,
        rooms=[room for room in rooms if all(word in fold(room.name) for word in words)],
        kinds={kind: plural for kind, plural in PLURALS.items() if kind in present and all(w in plural for w in words)},
        clients=[name for name in await _client_names(browser) if all(word in fold(name) for word in words)],
    )


async def choose(browser: BrowserRequest, error: BridgeError | None = None) -> Response:
    """Ask how the subject is to be treated, below how it is treated now."""
    context = await owners_context(browser.bridge)
    subject = _subject(browser, context.home.whole)
    probe, entities = PolicyProbe(context, context.policy), subject.entities(context.home.whole, context.policy)
    return await preview_page(
        browser,
        "policy_choose.html",
        None,
        error,
        subject=subject,
        subject_fields={name: browser.asked(name) for name in _SUBJECT_FIELDS if browser.asked(name)},
        now=await treatments(context, subject) if subject.device else [],
        only_read=not await operable(probe, entities),
        sounds={sound: SOUND_WORDS[sound] for sound in sounds_of(probe, entities)},
        clients=[*await _client_names(browser), *local_clients(browser.bridge.settings)],
        asked=browser.asked,
    )


async def confirm(browser: BrowserRequest) -> Response:
    """Show what the choice would change and where it would not hold, and save it."""
    bridge, context = browser.bridge, await owners_context(browser.bridge)
    home, subject = context.home.whole, _subject(browser, context.home.whole)
    try:
        treatment = _treatment(browser)
        choice = TreatmentChoice(subject, treatment, await _client(browser), _hours(browser), _sounds(browser))
        is_routine = subject.device is not None and subject.device.domain in DEFINED
        routine_ids = [subject.device.id] if subject.device and is_routine else []
        definitions = await bridge.pipeline.trust_pins.fingerprints(routine_ids)
        options = RuleOptions(definitions, bool(browser.asked("exception")))
        draft = bridge.pipeline.policy_editor.draft(await change_for(context, choice, options))
    except InvalidArgument as error:
        return await choose(browser, error)
    outcome = await save_if_confirmed(browser, draft, f"{choice}.")
    if isinstance(outcome, Response):
        return outcome
    preview = await preview_of(bridge, draft)
    in_the_way = await unmet(preview.draft_context, choice) if preview.draft_context else []
    query = {name: value for name, value in browser.request.query_params.items() if name != "exception"}
    may_help = in_the_way and can_be_excepted(choice) and not options.as_exception
    if may_help:
        excepting = await change_for(context, choice, RuleOptions(options.definitions, as_exception=True))
        may_help = bridge.pipeline.policy_editor.draft(excepting).new_text != draft.new_text
    return await preview_page(
        browser,
        "policy_confirm.html",
        preview,
        outcome,
        title=str(choice),
        back=f"/policy/edit/how?{urlencode(query)}",
        unmet=in_the_way,
        in_words=lambda text: warning_words(text, home),
        preset_prefix=PRESET_PREFIX,
        exception=f"/policy/edit/preview?{urlencode(query | {'exception': 1})}" if may_help else None,
    )


def _fits(entity: Entity, words: list[str], home: Home) -> bool:
    room = home.areas.get(entity.area_id or "")
    text = fold(" ".join([entity.id, entity.name, *entity.aliases, room.name if room else ""]))
    return all(word in text for word in words)


async def _client_names(browser: BrowserRequest) -> list[str]:
    return sorted(record.name for record in await Tokens(browser.bridge.database).active())


def _subject(browser: BrowserRequest, home: Home) -> Selection:
    device, room, kind = (browser.asked(name) for name in _SUBJECT_FIELDS)
    try:
        if device:
            return Selection(device=home.entities[device], device_name=name_in(home, device))
        if room:
            return Selection(room=home.areas[room])
        return Selection(kind=Kind(kind) if kind else None)
    except (KeyError, ValueError):
        raise NotFound("Home Assistant does not have that now.", "Pick it again under Policy.") from None


def _treatment(browser: BrowserRequest) -> Treatment:
    try:
        return Treatment(browser.asked("treatment"))
    except ValueError:
        raise InvalidArgument("Nothing was chosen.", "Choose what should happen when a client asks.") from None


def _sounds(browser: BrowserRequest) -> tuple[Action, ...]:
    is_at_once = _treatment(browser) is Treatment.AT_ONCE
    return tuple(sound for sound in SOUND_WORDS if is_at_once and browser.asked(sound))


async def _client(browser: BrowserRequest) -> str | None:
    name = browser.asked("client")
    if name and name not in (*await _client_names(browser), STDIO, CLI):
        raise InvalidArgument("No client has that name now.", "Choose one from the list.")
    return name or None


def _hours(browser: BrowserRequest) -> Hours | None:
    if not browser.asked("from") and not browser.asked("to"):
        return None
    start, end = time_of_day(browser.asked("from")), time_of_day(browser.asked("to"))
    if start is None or end is None:
        raise InvalidArgument("The hours need a start and an end.", "Give both, such as 22:00 and 07:00, or neither.")
    if start == end:
        raise InvalidArgument("The hours start and end at the same time.", "For the whole day, leave both empty.")
    return Hours(start, end)
