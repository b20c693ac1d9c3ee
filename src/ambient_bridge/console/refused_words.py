"""What a refused request asked for. It never had a plan, so there are only its arguments, which may be anything."""

import re
from collections.abc import Mapping

from ambient_bridge.approvals.effect_words import EDITS, name_in, value_words, verb
from ambient_bridge.audit.journal import Entry
from ambient_bridge.console.plain_words import is_validators_text, plain_words
from ambient_bridge.errors import Ambiguous, NotFound
from ambient_bridge.home.actions import NUMERIC_VALUES, Action
from ambient_bridge.home.caller import Caller, Scope
from ambient_bridge.home.home import Home
from ambient_bridge.home.phrases import capital, counted, some_of
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.policy.rules import Policy
from ambient_bridge.redaction import REDACTED, Json

_MOST_NAMED = 3
_NO_SUCH_NAME = re.compile(r"not_found: No (entity|area|floor) is called ['\"](.+)['\"]\.")
_WITHHELD = "not the one given (a refused value is not logged, as it may be a code)"
_SUBJECTS = ("targets", "routine", "automation", "script", "scene", "entity_id", "name")
_VALUES = (*NUMERIC_VALUES, "mode", "preset", "fan_mode", "color", "effect", "source")
_CHOSEN = ("summary", "item", "start", "end", "due", "message", "query", "media_id", "rooms")
_EDITING = {"ha_edit_todo": EDITS[Action.EDIT_TODO], "ha_edit_calendar": EDITS[Action.EDIT_CALENDAR]}
_DEEDS = {
    "ha_play_media": ("Play media on", "a player"),
    "ha_announce": ("Announce on", "the speakers"),
    "ha_run_routine": ("Run", "a routine"),
    "ha_save_automation": ("Save", "an automation"),
    "ha_delete_automation": ("Delete", "an automation"),
    "ha_edit_helper": ("Edit", "a helper"),
    "ha_save_script": ("Save", "a script"),
    "ha_save_scene": ("Save", "a scene"),
    "ha_delete_routine": ("Delete", "a script or a scene"),
    "ha_edit_dashboard": ("Edit", "a dashboard"),
    "ha_organize": ("Tidy", "names, rooms and labels"),
    "ha_edit_todo": ("Edit", "a list"),
    "ha_edit_calendar": ("Edit", "a calendar"),
    "ha_add_note": ("Add a note to", "the logbook"),
    "ha_send_notification": ("Send a notification to", "you"),
    "ha_notify_when": ("Send a notification about", "a state"),
    "ha_cancel": ("Cancel", "an earlier request"),
    "ha_undo": ("Undo", "an earlier request"),
}
"""By tool, what it does and to what, where the arguments do not say."""


def what_was_refused(entry: Entry, home: Home) -> str:
    """Return a title such as `Turn on Hallway Light, brightness 140%`."""
    request = _arguments(entry)
    if isinstance(operations := request.get("operations"), list):
        return f"{counted(len(operations), 'request')} at once"
    deed, subject = _DEEDS.get(entry.tool, ("Change", "something"))
    if actions := _texts(request.get("action")):
        deed = _EDITING[entry.tool].get(actions[0].lower(), deed) if entry.tool in _EDITING else verb(actions[0])
    if request.get("rooms"):
        subject = "a vacuum"
    in_a_place = "everything" if subject == "something" else subject
    if services := _texts(request.get("service")):
        deed, subject = f"Call {services[0]} on", "the home"
    values = {name: request[name] for name in _VALUES if request.get(name) not in (None, REDACTED)}
    return ", ".join([f"{deed} {_subject(request, home, in_a_place) or subject}", *value_words(values)])


def refused_subject(entry: Entry) -> str:
    """Return the client's own words for an event, a message, some music or some rooms, each in quotes."""
    request = _arguments(entry)
    chosen = {name: ", ".join(_texts(request.get(name))) for name in _CHOSEN}
    return ", ".join(value_words({name: text for name, text in chosen.items() if text}))


def why_it_was_refused(entry: Entry, home: Home) -> str:
    """Return the reason for a refusal. The entry has it after the error's code."""
    message = entry.summary.partition(": ")[2] or entry.summary
    if is_validators_text(message):
        return "The client did not put it in a form that the bridge takes."
    return capital(plain_words(message, home)).replace(f"not “{REDACTED}”", _WITHHELD)


def why_it_was_not_found(entry: Entry, home: Home, policy: Policy) -> str | None:
    """Return the reason for a refusal of a name that the home does have, or else None. `policy` is bound to `home`."""
    unknown = _NO_SUCH_NAME.fullmatch(entry.summary)
    if not unknown:
        return None
    noun, reference = unknown.groups()
    name = _name_of(noun, reference, VisibleHome(home))
    if name is None:
        return None
    if _name_of(noun, reference, policy.view(home, Caller(entry.caller_id, entry.client, Scope.READ))) is None:
        return f"“{name}” is hidden from this client, which was told that it does not exist."
    return f"At the time, this client could see nothing called “{reference}”."


def _name_of(noun: str, reference: str, home: VisibleHome) -> str | None:
    try:
        if noun == "entity":
            return home.entity(reference).name or reference
        return home.area(reference).name if noun == "area" else home.floor(reference).name
    except Ambiguous:
        return reference
    except NotFound:
        return None


def _arguments(entry: Entry) -> dict[str, Json]:
    return {str(name).strip().lower(): value for name, value in entry.request.items()}


def _subject(request: Mapping[str, Json], home: Home, in_a_place: str) -> str:
    names = [name_in(home, text) for key in _SUBJECTS for text in _texts(request.get(key))]
    things = some_of(names, _MOST_NAMED)
    if not things and (kinds := _texts(request.get("kind"))):
        things = f"every {kinds[0].replace('_', ' ')}"
    for key, places in (("area", home.areas), ("floor", home.floors)):
        for text in _texts(request.get(key)):
            things = f"{things or in_a_place} in {places[text].name if text in places else text}"
    return things


def _texts(given: Json) -> list[str]:
    items = given if isinstance(given, list) else [given]
    return [item for item in items if isinstance(item, str) and item.strip() and item != REDACTED]
