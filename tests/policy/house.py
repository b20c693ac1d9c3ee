"""A small home built in memory, and short ways to put a question to a policy."""

from datetime import UTC, datetime, time

from ambient_bridge.home.actions import Action
from ambient_bridge.home.caller import Caller, Scope
from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import DISABLED, Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.names import folded
from ambient_bridge.home.registries import Area, Floor, Label
from ambient_bridge.policy.binding import bind
from ambient_bridge.policy.decide import decide
from ambient_bridge.policy.loader import parse_policy

FLOORS = {"kitchen": "ground", "hall": "ground", "nursery": "first"}


def thing(id, kind, area=None, labels=(), **more):
    name = more.pop("name", id.partition(".")[2].replace("_", " ").title())
    place = {"area_id": area, "floor_id": FLOORS.get(area)}
    return Entity(id, name=name, names=folded(name), kind=Kind(kind), labels=frozenset(labels), **place, **more)


def house():
    home = Home(
        [
            thing("light.kitchen", "light", "kitchen", exposed=True),
            thing("light.nursery", "light", "nursery"),
            thing("light.night_light", "light", "nursery", wraps="switch.night_plug"),
            thing("switch.night_plug", "switch", "nursery"),
            thing("switch.freezer", "switch", "kitchen", ["critical"]),
            thing("switch.relay", "gate"),
            thing("lock.front", "lock", "hall"),
            thing("cover.garage", "gate", device_class="garage"),
            thing("cover.blind", "blind", "nursery"),
            thing("climate.hall", "climate", "hall"),
            thing("script.bedtime", "script"),
            thing("automation.lock_up", "automation"),
            thing("camera.cot", "camera", "nursery"),
            thing("group.plugs", "other", labels=["kids"], members=("switch.freezer", "switch.night_plug")),
            thing("group.all", "other", members=("group.plugs", "group.all", "light.kitchen", "lock.front")),
            thing("scene.dusk", "scene", members=("light.kitchen",)),
        ]
    )
    home.put_disabled(thing("camera.old", "camera", state=DISABLED))
    names = {"kitchen": ("Kitchen", "Küche"), "hall": ("Hall",), "nursery": ("Baby's Room",)}
    home.areas = {id: Area(id, words[0], folded(id, *words), floor_id=FLOORS[id]) for id, words in names.items()}
    home.floors = {
        id: Floor(id, name, folded(id, name)) for id, name in (("ground", "Downstairs"), ("first", "Upstairs"))
    }
    home.labels = {id: Label(id, id.title(), (id,)) for id in ("critical", "kids")}
    return home


def bound(text, home=None):
    return bind(parse_policy(f"version = 1\n{text}", "policy.toml"), home or house())


def judge(text, action, entity, *, home=None, client="tester", scope="control", at="12:00", read_only=False, **more):
    """The verdict of a policy's text. `more` holds the fields of `Change` and of `Effect`."""
    home = home or house()
    words = {key: frozenset(map(Action, more.pop(key, ()))) for key in ("same_as", "implies")}
    known = {key: more.pop(key, {}) for key in ("values", "possible", "directions")}
    change = Change(Action(action), **known, **words)
    effect = Effect(home.entities[entity] if isinstance(entity, str) else entity, change, **more)
    now = datetime.combine(datetime(2026, 6, 1, tzinfo=UTC), time.fromisoformat(at), UTC)
    return decide(bound(text, home), effect, Caller("id", client, Scope(scope)), now, read_only=read_only)


def decision(*given, **more):
    return judge(*given, **more).decision.value
