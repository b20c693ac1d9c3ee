"""What a scene sets, whether it is saved or given to `scene.apply` or `scene.create`.

The states in a `scenes.yaml` that was edited and not yet reloaded are not the ones that Home Assistant will set, and
the bridge cannot tell.
"""

from collections.abc import Iterable, Iterator

from ambient_bridge.home.actions import Action
from ambient_bridge.home.devices.table import device_type, device_types
from ambient_bridge.home.effects import UnseenCause
from ambient_bridge.home.home import Home
from ambient_bridge.home.routines.goals import routine_change
from ambient_bridge.home.routines.model import Setting
from ambient_bridge.home.routines.targets import Selected, members_of
from ambient_bridge.home.subjects import NewEntity
from ambient_bridge.home.templates.inspection import fields, options, texts
from ambient_bridge.home.templates.values import UNDEFINED, Abstract
from ambient_bridge.planner.calls import ResolvedCall
from ambient_bridge.planner.device_changes import CallData, without_text
from ambient_bridge.planner.leads import Chain, EntityChange, Lead, StateChanged, Unseen

_AUTOMATION_STATES = {"on": (Action.ENABLE,), "off": (Action.DISABLE,), None: (Action.ENABLE, Action.DISABLE)}


def of_settings(home: Home, chain: Chain, settings: Iterable[Setting]) -> Iterator[Lead]:
    """Yield the change to each member. Where its state is not known, that is all that a scene could do to it."""
    for setting in settings:
        named = home.entities.get(setting.entity_id)
        if named is None:
            continue
        for entity, groups in members_of(home, Selected(named)):
            if entity.domain == "automation":
                changes = tuple(routine_change(entity, way) for way in _AUTOMATION_STATES.get(setting.state, ()))
            elif entity.domain in device_types():
                changes = device_type(entity.domain).towards(entity, setting.state, setting.attributes, home.info)
            else:
                why = f"sets {entity.id}, a type of device that the bridge does not know"
                yield Unseen(chain, UnseenCause.STEP, why)
                continue
            here = chain.uncertain_if(setting.state is None or len(changes) > 1)
            for change in changes:
                yield EntityChange(here, entity, without_text(entity, change), within=groups)


def of_scene_call(home: Home, chain: Chain, call: ResolvedCall) -> Iterator[Lead]:
    """Yield what `scene.apply` or `scene.create` sets.

    A scene that is made is judged there and then: by the time it is turned on, nothing says what it holds, and
    the context is that of whoever turns it on.
    """
    applies_now = call.service == "scene.apply"
    chain = chain.keeping_context(applies_now)
    entities = call.data.get("entities", UNDEFINED)
    wanted_by_id, complete = fields(entities)
    snapshot = texts(call.data.get("snapshot_entities", UNDEFINED))
    settings = []
    for id, wanted in wanted_by_id.items():
        settings += _settings(id.strip().lower(), wanted)
    for text in sorted(snapshot.exact):
        settings += [Setting(id.strip().lower()) for id in text.split(",")]
    is_sure = applies_now and len(options(entities) or ()) == 1
    yield from of_settings(home, chain.uncertain_if(not is_sure), settings)
    for scene_id in sorted(texts(call.data.get("scene_id", UNDEFINED)).exact):
        made = home.entities.get(f"scene.{scene_id}") or NewEntity(f"scene.{scene_id}")
        yield StateChanged(chain.without_context(), made)
    if call.open_ended or not complete or snapshot.stems:
        yield Unseen(chain, UnseenCause.STEP, "sets up a scene from a template", by_calls=applies_now)


def _settings(entity_id: str, wanted: Abstract) -> list[Setting]:
    """Return each setting that a scene may give to one entity, from a state or a mapping with a `state` in it."""
    attributes, complete = fields(wanted)
    states = options(attributes.get("state", UNDEFINED) if attributes else wanted)
    if not states or not complete or not all(isinstance(state, str | bool) for state in states):
        return [Setting(entity_id)]
    plain = CallData({key: value for key, value in attributes.items() if key != "state"}, open_ended=False).plain
    settings = []
    for state in states:
        if isinstance(state, bool):
            state = "on" if state else "off"  # as YAML reads these two words
        settings.append(Setting(entity_id, str(state), plain))
    return settings
