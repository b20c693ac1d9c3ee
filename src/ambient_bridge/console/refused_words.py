"""What a refused request asked for. It never had a plan, so there are only its arguments, which may be anything."""

import re
from collections.abc import Mapping

from ambient_bridge.approvals.effect_words import name_in, value_words, verb
from ambient_bridge.audit.journal import Entry
from ambient_bridge.console.plain_words import is_validators_text, plain_words
from ambient_bridge.errors import Ambiguous, NotFound
from ambient_bridge.home.actions import NUMERIC_VALUES
from ambient_bridge.home.caller import Caller, Scope
from ambient_bridge.home.home import Home
from ambient_bridge.home.phrases import capital, counted, some_of
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.policy.rules import Policy
from ambient_bridge.redaction import REDACTED, Json

_MOST_NAMED = 3
_NO_SUCH_NAME = re.compile(r"not_found: No (entity|area|floor) is called ['\"](.+)['\"]\.")
_SUBJECTS = ("targets", "routine", "automation", "entity_id", "name")
_VALUES = (*NUMERIC_VALUES, "mode", "preset", "fan_mode", "color", "effect", "source")
_DEEDS = {
    "ha_run_routine": ("Run", "a routine"),
    "ha_save_automation": ("Save", "an automation"),
    "ha_delete_automation": ("Delete", "an automation"),
    "ha_edit_helper": ("Edit", "a helper"),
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
    request = {str(name).strip().lower(): value for name, value in entry.request.items()}
    if isinstance(operations := request.get("operations"), list):
        return f"{counted(len(operations), 'request')} at once"
    deed, subject = _DEEDS.get(entry.tool, ("Change", "something"))
    if (actions := _texts(request.get("action"))) and entry.tool not in ("ha_edit_todo", "ha_edit_calendar"):
        deed = verb(actions[0])
    if services := _texts(request.get("service")):
        deed, subject = f"Call {services[0]} on", "the home"
    values = {name: request[name] for name in _VALUES if request.get(name) not in (None, REDACTED)}
    return ", ".join([f"{deed} {_subject(request, home) or subject}", *value_words(values)])


def why_it_was_refused(entry: Entry, home: Home) -> str:
    """Return the reason for a refusal. The entry has it after the error's code."""
    message = entry.summary.partition(": ")[2] or entry.summary
    if is_validators_text(message):
        return "The client did not put it in a form that the bridge takes."
    return capital(plain_words(message, home))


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


def _subject(request: Mapping[str, Json], home: Home) -> str:
    names = [name_in(home, text) for key in _SUBJECTS for text in _texts(request.get(key))]
    things = some_of(names, _MOST_NAMED)
    if not things and (kinds := _texts(request.get("kind"))):
        things = f"every {kinds[0].replace('_', ' ')}"
    for key, places in (("area", home.areas), ("floor", home.floors)):
        for text in _texts(request.get(key)):
            things = f"{things or 'everything'} in {places[text].name if text in places else text}"
    return things


def _texts(given: Json) -> list[str]:
    items = given if isinstance(given, list) else [given]
    return [item for item in items if isinstance(item, str) and item.strip() and item != REDACTED]
