"""The members of a scene as a client gives them: completed with what was withheld from it, and checked."""

import re

from ambient_bridge.control.editing.withholding.parts import has_placeholder
from ambient_bridge.errors import InvalidArgument, NotFound
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.entity_states import states_of
from ambient_bridge.home.phrases import some_of
from ambient_bridge.home.routines.model import is_template
from ambient_bridge.home.routines.redacting import redact_definition
from ambient_bridge.home.routines.scene_attributes import SCENE_ATTRIBUTES
from ambient_bridge.home.visible import SOMETHING_HIDDEN, VisibleHome
from ambient_bridge.hub.edits import Definition
from ambient_bridge.redaction import Json, redact

_MOST_STATES = 12
_DESCRIBES = re.compile(r"friendly_name|icon|device_class|(?:supported|min|max)_\w+|\w+_(?:list|modes|step_size)")
_HIGHEST = {"brightness": 255, "volume_level": 1}
_HIGHEST |= dict.fromkeys(("current_position", "current_tilt_position", "percentage", "humidity"), 100)
_HINT = "Correct the definition and try again. Nothing was saved."


def completed(home: VisibleHome, given: Definition, saved: Definition) -> Definition:
    """Return the members to save. Those that are hidden from the caller stay, since it cannot have meant them."""
    members: Definition = {}
    saved_ids = {id.strip().lower(): id for id in saved}
    for name, wanted in given.items():
        if name == SOMETHING_HIDDEN:
            continue
        id = name.strip().lower()
        saved_id = None if id in home.hidden else saved_ids.get(id)
        if (saved_id or id) in members:
            raise InvalidArgument(f"The scene has {id} twice.", _HINT)
        members[saved_id or id] = _member(home, id, wanted, saved[saved_id] if saved_id else None)
    for id, saved_id in saved_ids.items():
        if id in home.hidden:
            members[saved_id] = saved[saved_id]
    # Those that were saved keep their order, and new ones come last.
    return {id: members[id] for id in (*saved, *members) if id in members}


def for_the_owner(members: Definition, saved: Definition) -> Definition:
    """Return the members as the owner is to read them. What the client wrote is shown, or it would pass unread."""
    shown = {}
    for id, member in members.items():
        shown[id] = _redacted(id, member, None)
        if member == saved.get(id):
            continue
        if isinstance(member, dict):
            was = _as_mapping(saved.get(id))
            written = redact({name: value for name, value in member.items() if value != was.get(name)})
            shown[id] = _as_mapping(shown[id]) | _as_mapping(written)
        else:
            shown[id] = redact(member)
    return shown


def require_settable(entity: Entity) -> None:
    """Refuse an entity that Home Assistant would accept in a scene and then pass over."""
    if entity.domain not in SCENE_ATTRIBUTES:
        raise InvalidArgument(f"A scene cannot set {entity.id}.", "Leave it out, or write a script.")


def _member(home: VisibleHome, id: str, wanted: Json, saved: Json) -> Json:
    """Return what the scene is to hold for one entity. `saved` is what it holds now, if anything.

    A withheld value is put back only under its own entity and attribute, so it can go nowhere else.
    """
    shown = None
    if saved is not None:
        shown = _redacted(id, saved, home)
        if wanted == shown:
            return saved
    entity = home.get(id)
    if not entity:
        raise NotFound(f"The scene names {id[:100]}, and there is no such entity.")
    require_settable(entity)
    was, was_shown = _as_mapping(saved), _as_mapping(shown)
    member: Definition = {}
    for name, value in _as_mapping(wanted).items():
        if name in was and value == was_shown.get(name):
            member[name] = was[name]
        elif name == "state" or (value is not None and not _only_describes(entity, name)):
            member[name] = _checked(home, entity, name, value)
    if "state" not in member:
        raise InvalidArgument(f"The scene gives {id} no state.", _HINT)
    return member if isinstance(wanted, dict) else member["state"]


def _only_describes(entity: Entity, name: str) -> bool:
    """Tell whether an attribute is one that the hub's own editor writes, and that a scene does not set."""
    return name not in SCENE_ATTRIBUTES[entity.domain] and _DESCRIBES.fullmatch(name) is not None


def _checked(home: VisibleHome, entity: Entity, name: str, value: Json) -> Json:
    if has_placeholder(value):
        raise InvalidArgument(f"The {name[:40]} of {entity.id} is a placeholder, and not as the scene has it.", _HINT)
    if is_template(value):
        raise InvalidArgument(f"The {name[:40]} of {entity.id} is a template, which a scene does not render.", _HINT)
    if name == "state":
        return _checked_state(home, entity, value)
    settable = SCENE_ATTRIBUTES[entity.domain]
    if name not in settable:
        sets = ", ".join(("state", *settable))
        scale = " Its brightness runs from 0 to 255." if entity.domain == "light" else ""
        raise InvalidArgument(f"A scene does not set {name[:40]!r} of {entity.id}. It sets: {sets}.{scale}", _HINT)
    most = _HIGHEST.get(name)
    if most and not _is_number_up_to(most, value):
        raise InvalidArgument(f"The {name} of {entity.id} must be a number from 0 to {most}.", _HINT)
    return value


def _is_number_up_to(most: int, value: Json) -> bool:
    return re.fullmatch(r"[0-9]{1,9}(?:\.[0-9]+)?", str(value)) is not None and float(str(value)) <= most


def _checked_state(home: VisibleHome, entity: Entity, value: Json) -> str:
    if value is None or isinstance(value, list | dict):
        raise InvalidArgument(f"The state of {entity.id} must be text.", _HINT)
    state = str(value)
    if isinstance(value, bool):
        state = "on" if value else "off"
    known = states_of(home, entity, state)
    meant = known.meant_by(state)
    if known.is_numeric and meant:
        return meant
    if state not in ("unavailable", "unknown") and known.may_be(state):
        return state
    advice = ""
    if meant and meant != state:
        advice = f' Write "{meant}".'
    elif known.words:
        advice = f" Its states are: {some_of(known.words, _MOST_STATES)}."
    raise InvalidArgument(f"A scene cannot set {entity.id} to {state[:60]!r}.{home.conceal(advice)}", _HINT)


def _redacted(id: str, member: Json, home: VisibleHome | None) -> Json:
    shown = _as_mapping(_as_mapping(redact_definition({"entities": {id: member}}, home))["entities"])
    return next(iter(shown.values()))


def _as_mapping(member: Json) -> Definition:
    """Return a member as a mapping, since it may be written as just its state."""
    if isinstance(member, dict):
        return member
    return {} if member is None else {"state": member}
