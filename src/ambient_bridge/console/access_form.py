"""The fields that say what a client may do, which the consent page, the new token's page and a client's page share."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo

from ambient_bridge.access.callers import CallerRecord
from ambient_bridge.console.browser_request import BrowserRequest
from ambient_bridge.control.policy_edits.client_access import Access, ClientAccess
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.caller import Scope
from ambient_bridge.home.names import fold
from ambient_bridge.policy.presets import Preset, PresetChoice, is_preset_rule, preset_of

KEEP = "keep"
"""The value of `preset` that leaves a client's rules as they are."""

_USUAL_STAY = timedelta(days=7)
_MOST_YEARS = 100


@dataclass(frozen=True, slots=True)
class AccessFields:
    """The fields as they are to be shown."""

    scope: str
    preset: str
    last_day: str
    rooms: Sequence[tuple[str, str, bool]]
    """Each as its value, its name, and whether it is ticked."""
    today: str
    is_policy_writable: bool


def client_access(browser: BrowserRequest) -> ClientAccess:
    """Return the way to change clients in the name of whoever is signed in."""
    bridge = browser.bridge
    return ClientAccess(bridge.database, bridge.pipeline.policy_editor, bridge.policy.current, by=browser.actor)


def fields_for(
    browser: BrowserRequest, record: CallerRecord | None = None, *, preset: str = Preset.FULL
) -> AccessFields:
    """Return what was sent, or else the access that the client has, or else what a new one starts with."""
    home = browser.bridge.hub.home
    today, names = home.now().date(), {area.id: area.name for area in home.areas.values()}
    scope: str = Scope.READ
    last_day, ticked = str(today + _USUAL_STAY), []
    if record:
        choice, rooms = preset_of(browser.bridge.policy.current(), record.name), rooms_of(browser, record)
        scope, preset = record.scope, KEEP if choice.preset is Preset.CUSTOM else choice.preset
        last_day = str(last_day_of(record.ends_at, home.info.zone)) if record.ends_at else ""
        names, ticked = names | rooms, list(rooms)
    if browser.posted:
        form = browser.form
        scope, preset, last_day = form.get("scope", scope), form.get("preset", preset), form.get("last_day", last_day)
        ticked = browser.values("room")
    offered = [(id, names[id], id in ticked) for id in sorted(names, key=lambda id: fold(names[id]))]
    return AccessFields(
        scope, preset, last_day, offered, str(today), browser.bridge.pipeline.policy_editor.is_writable()
    )


def rooms_of(browser: BrowserRequest, record: CallerRecord) -> dict[str, str]:
    """Return the names, by ID, of the rooms to which a client's preset keeps it."""
    hub = browser.bridge.hub
    for rule in browser.bridge.policy.bound(hub.home).rules:
        if is_preset_rule(rule, record.name) and rule.excepted_areas:
            if not hub.connections:
                return {name: name for name in rule.excepted_areas}
            return {id: hub.home.areas[id].name for id in sorted(rule.reach.excepted_areas & hub.home.areas.keys())}
    return {}


def access_mark(browser: BrowserRequest, record: CallerRecord) -> str:
    """Return a text that differs once the client's scope, preset, rooms or end has changed."""
    choice = preset_of(browser.bridge.policy.current(), record.name)
    return hashlib.sha256(repr((record.scope, record.ends_at, choice)).encode()).hexdigest()[:16]


def require_up_to_date(browser: BrowserRequest, record: CallerRecord) -> None:
    """Raise `InvalidArgument` if the form says that it was filled in for other access than the client has now."""
    based_on = browser.form.get("based_on")
    if record.active and based_on not in (None, access_mark(browser, record)):
        raise InvalidArgument(
            "This client’s access was changed after you opened the page, so nothing was saved.",
            "What it has now is below. The form still has your choices: check them, and save again.",
        )


def last_day_of(ends_at: float, zone: tzinfo) -> date:
    """Return the last day on which something works that ends at this moment."""
    return datetime.fromtimestamp(ends_at - 1, zone).date()


def chosen_scope(browser: BrowserRequest) -> Scope:
    """Return the scope that the form names. With none, it is `read`."""
    try:
        return Scope(browser.form.get("scope", Scope.READ))
    except ValueError:
        raise InvalidArgument("That is not a scope.", "Choose read only, control or manage.") from None


def chosen_for_new(browser: BrowserRequest) -> Access:
    """Return the access that the form gives a new client. There, only a guest has a last day."""
    choice = _chosen_preset(browser, None)
    is_guest = choice is not None and choice.preset is Preset.GUEST
    return Access(chosen_scope(browser), choice, _chosen_end(browser, None) if is_guest else None)


def chosen_for(browser: BrowserRequest, record: CallerRecord) -> Access:
    """Return the access that the form gives this client. What the form leaves out stays as it is."""
    scope = chosen_scope(browser) if "scope" in browser.form else record.scope
    return Access(scope, _chosen_preset(browser, record), _chosen_end(browser, record.ends_at))


def _chosen_preset(browser: BrowserRequest, record: CallerRecord | None) -> PresetChoice | None:
    given = browser.form.get("preset", KEEP)
    if given == KEEP:
        return None
    if given not in (Preset.FULL, Preset.EVERYDAY, Preset.GUEST):
        raise InvalidArgument("That is not a preset.", "Choose full, everyday or guest.")
    if given != Preset.GUEST:
        return PresetChoice(Preset(given))
    rooms, own = set(browser.values("room")), rooms_of(browser, record) if record else {}
    if not rooms <= browser.bridge.hub.home.areas.keys() | own.keys():
        raise InvalidArgument("One of those rooms is no longer in Home Assistant.", "Choose the rooms again.")
    return PresetChoice(Preset.GUEST, tuple(sorted(rooms)))


def _chosen_end(browser: BrowserRequest, present: float | None) -> float | None:
    """Return the end of the chosen day in the home. The day that a client ends on already keeps its hour."""
    home, given = browser.bridge.hub.home, browser.form.get("last_day")
    if given is None:
        return present
    if not given.strip():
        return None
    try:
        day = date.fromisoformat(given.strip())
    except ValueError:
        raise InvalidArgument("The last day is not a date.", "Write it year first, as in 2030-08-31.") from None
    if present and day == last_day_of(present, home.info.zone):
        return present
    today = home.now().date()
    if day < today:
        raise InvalidArgument("That last day has passed.", "Choose today or a later day.")
    if day.year > today.year + _MOST_YEARS:
        raise InvalidArgument(f"That last day is over {_MOST_YEARS} years away.", "Choose a nearer one.")
    return datetime.combine(day + timedelta(days=1), time(), home.info.zone).timestamp()
