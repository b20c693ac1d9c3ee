"""What one service call does, and what one scene sets."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ambient_bridge.control.effects import services
from ambient_bridge.control.effects.leads import Guess, Lead, Signal, Stray, Trail, Unseen
from ambient_bridge.home.actions import UNKNOWN_VALUE, Action
from ambient_bridge.home.changes import Change
from ambient_bridge.home.devices.table import device_type, device_types
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.routines.goals import routine_change
from ambient_bridge.home.routines.model import ANY, BusEvent, By, Call, Name, Setting, Target, is_template
from ambient_bridge.home.routines.targets import Selected, members_of, select

_ANY_KEY = "{{ any key }}"
_AUTOMATION_STATES = {"on": (Action.ENABLE,), "off": (Action.DISABLE,), None: (Action.ENABLE, Action.DISABLE)}


def performed(home: Home, trail: Trail, call: Call) -> Iterator[Lead]:
    if call.service is None:
        yield Unseen(trail, "has a step whose service a template or an integration chooses")
        return
    yield Signal(trail, _announced(call))
    if call.service in services.HARMLESS:
        yield from (Signal(trail, BusEvent(type)) for type in [services.HARMLESS[call.service]] if type)
    elif services.is_speech(call) or services.is_plain_notification(call):
        yield from _told(home, trail, call)
    elif call.domain == "notify":
        yield Unseen(trail, "sends a notification that may hold a button or a command for the phone")
    elif call.domain == "shopping_list":
        lists = (home.entities[id] for id in sorted(home.ids("domain", "todo")))
        yield from (
            trail.touch(Selected(one), Change(Action.EDIT_TODO)) for one in lists if one.platform == call.domain
        )
    elif call.service in ("scene.apply", "scene.create"):
        # A scene that is made is judged there and then: by the time it is turned on, nothing says what it holds.
        yield from staged(home, trail.unless(call.service == "scene.create"), call.settings)
        if call.target.templated:
            yield Unseen(trail, "sets up a scene from a template")
    elif call.service in services.GENERIC or _changes(home, Entity(f"{call.domain}.any"), call) is not None:
        yield from aimed(home, trail, call)
        strays = (name.value for name in call.target.names if name.by is By.DEVICE and name.value not in home.devices)
        yield from (Stray(trail, call, device_id) for device_id in strays)
        if call.target.templated:
            yield Guess(trail, call, f"lets a template choose what {call.service} acts on")
    else:
        yield Unseen(trail, f"calls {call.service}, which is not known to be harmless")


def at_everything(call: Call) -> Call:
    """What is likeliest to be refused comes first, since one refusal ends the question."""
    domains = ("cover", "switch", ANY) if call.service in services.GENERIC else (call.domain,)
    return replace(call, target=Target(tuple(Name(By.ALL, domain) for domain in domains)))


def aimed(home: Home, trail: Trail, call: Call) -> Iterator[Lead]:
    """A call of a known service, on the part of its target that can be read."""
    generic = call.service in services.GENERIC
    for selected in select(home, call.target):
        domain = selected.entity.domain
        if domain == "group" or not (generic or domain == call.domain):
            continue
        for found in members_of(home, selected):
            changes = _changes(home, found.entity, call)
            service = f"{domain}.{call.name}"
            if changes is None:
                yield Unseen(trail, f"calls {service}, which is not known to be harmless", if_service=service)
            else:
                yield from _touches(trail, found, changes, call.name)
            if changes and not trail.certain and _hides_its_members(found.entity):
                why = f"may later call {service} on {found.entity.id}, a group that is unavailable and lists no members"
                yield Guess(trail, replace(call, service=service), why)


def _hides_its_members(entity: Entity) -> bool:
    """By the time of a later step, they may be back."""
    return entity.platform == "group" and not entity.available and not entity.members


def staged(home: Home, trail: Trail, settings: Iterable[Setting]) -> Iterator[Lead]:
    for setting in settings:
        named = home.entities.get(setting.entity_id)
        for found in members_of(home, Selected(named)) if named else ():
            entity = found.entity
            if entity.domain == "automation":
                changes = tuple(routine_change(entity, way) for way in _AUTOMATION_STATES.get(setting.state, ()))
            elif entity.domain in device_types():
                changes = device_type(entity.domain).towards(entity, setting.state, setting.attributes, home.info)
            else:
                yield Unseen(trail, f"sets {entity.id}, a type of device that the bridge does not know")
                continue
            yield from _touches(trail.unless(setting.state is None), found, changes)


def _changes(home: Home, entity: Entity, call: Call) -> Sequence[Change] | None:
    if actions := services.ON_ROUTINES.get(f"{entity.domain}.{call.name}"):
        return [routine_change(entity, action) for action in actions]
    data = {**call.data, _ANY_KEY: None} if call.open_ended else call.data
    return device_type(entity.domain).interpret(entity, call.name, data, home.info)


def _touches(trail: Trail, found: Selected, changes: Sequence[Change], service: str | None = None) -> Iterator[Lead]:
    for change in changes:
        if found.entity.domain in ("text", "input_text") and "value" in change.values:
            # The owner's text may be a message or a code, and an effect's values reach the caller and the audit.
            change = replace(change, values={"value": UNKNOWN_VALUE})
        yield trail.unless(len(changes) > 1).touch(found, change, service)


def _told(home: Home, trail: Trail, call: Call) -> Iterator[Lead]:
    """Speech and plain notifications need no rule of their own, but one that keeps a speaker quiet holds."""
    domain, action = ("media_player", Action.PLAY) if call.domain == "tts" else ("notify", Action.NOTIFY)
    given = call.data.get("media_player_entity_id")
    speakers = [str(item) for item in (given if isinstance(given, list) else [given]) if item and not is_template(item)]
    names = [Name(By.ID, id.strip().lower()) for item in speakers for id in item.split(",")]
    for selected in select(home, replace(call.target, names=(*call.target.names, *names))):
        for found in members_of(home, selected) if selected.entity.domain == domain else ():
            yield replace(trail.unless(True).touch(found, Change(action)), incidental=True)


def _announced(call: Call) -> BusEvent:
    key = next((name.value for name in call.target.names if name.by is By.SCRIPT_KEY), None)
    named = frozenset() if call.target.templated else frozenset(name for name in call.target.names if "." in name.value)
    return BusEvent("call_service", {"domain": call.domain, "service": key or call.name}, named)
