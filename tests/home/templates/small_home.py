"""A small home and some variables: as abstract values, and as random real ones within those."""

from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.templates.evaluate import Environment
from ambient_bridge.home.templates.values import (
    UNDEFINED,
    UNKNOWN,
    between,
    constant,
    join,
    list_of,
    one_of,
    record,
    state_object,
)

ON_OR_OFF = ["on", "off", "on", "off", "unavailable", "unknown"]
FREE_TEXT = ["21.5", "-3", "0", "007", "1e-07", "nan", "inf", "", " x ", "True", "true", "light.den", "lock.door", "on"]
FREE_TEXT += ["items", "[1, 2]", "(True)", "1, 2", "None", "light", "unavailable", "a,b", "Ünï", "{'a': 1}", "<b>"]
ANYTHING = [*FREE_TEXT, None, True, False, 0, 3, -2.5, 1e-7, [], ["light.hall", 2], {}, {"a": 1}, {"x": ["light.den"]}]
MODES = ["Day", "Night", "light.den", "7"]

ENTITIES = [
    (Entity("light.hall"), ON_OR_OFF),
    (Entity("light.den"), ON_OR_OFF),
    (Entity("light.both", members=("light.hall", "light.den"), platform="group"), ON_OR_OFF),
    (Entity("switch.pump"), ["on"]),
    (Entity("binary_sensor.door", device_class="door"), ON_OR_OFF),
    (Entity("lock.door"), ["locked", "unlocked", "jammed", "unavailable"]),
    (Entity("media_player.bar"), ["playing", "off", "idle"]),
    (Entity("group.outside", members=("light.both", "lock.door", "light.gone")), ["on", "off"]),
    (Entity("input_select.mode", attributes={"options": MODES}), [*MODES, "unknown"]),
    (Entity("input_number.goal", attributes={"min": 16.0, "max": 24.0}), ["16.0", "24.0", "20.5", "unavailable"]),
    (Entity("number.shift", attributes={"min": -5, "max": 5}), ["-5", "0", "5.0", "1e-05", "-0.0", "2.5", "unknown"]),
    (Entity("counter.cups", attributes={"minimum": 0, "maximum": 3}), ["0", "1", "3"]),
    (Entity("sensor.free"), FREE_TEXT),
    (Entity("sensor.pump_rate"), FREE_TEXT),
]
ENVIRONMENT = Environment(Home(entity for entity, _ in ENTITIES), {"switch.pump": constant("on")})
GROUPS = [entity.id for entity, _ in ENTITIES if entity.platform == "group"]
TABLE = {"Day": "light.hall", "Night": "light.den", "on": 1, "items": 2.5, "off": None}

_ABSENT = object()
_VARIABLES = {
    "lamp": (one_of(["light.hall", "light.den"]), ["light.hall", "light.den"]),
    "level": (between(0, 100), [0, 100, 0.0, 33.3, 50, 1e-5]),
    "step": (one_of([1, 2.5, -1, True]), [1, 2.5, -1, True]),
    "lamps": (constant(["light.hall", "light.den", "lock.door"]), [["light.hall", "light.den", "lock.door"]]),
    "pair": (list_of([one_of(["a", "b"]), between(1, 2)]), [["a", 1], ["b", 1.5]]),
    "table": (constant(TABLE), [TABLE, dict(reversed(TABLE.items()))]),
    "maybe": (join(constant("lock.door"), constant(None), UNDEFINED), ["lock.door", None, _ABSENT]),
    "wild": (UNKNOWN, [*ANYTHING, _ABSENT]),
}
VARIABLES = {name: value for name, (value, _) in _VARIABLES.items()} | {
    "trigger": record(
        {
            "id": one_of(["lamp", "0"]),
            "entity_id": constant("light.hall"),
            "to_state": state_object("light.hall"),
            "data": record({"a": constant(1), "b": join(constant("x"), UNDEFINED)}, complete=True),
        },
        complete=False,
    )
}


def some_states(random):
    """Return a state and attributes for each entity."""
    states = {}
    for entity, possible in ENTITIES:
        attributes = dict(entity.attributes) | {"extra": random.choice(ANYTHING)}
        if entity.members:
            attributes["entity_id"] = random.choice([list, tuple])(entity.members)
        if entity.device_class:
            attributes["device_class"] = entity.device_class
        if entity.domain == "light" and random.random() < 0.8:
            attributes["brightness"] = random.choice([None, 0, 128, 255])
        if entity.domain == "media_player" and random.random() < 0.8:
            attributes["volume_level"] = random.choice([0, 0.00001, 0.35, 1.0])
        states[entity.id] = random.choice(possible), attributes
    return states


def some_variables(random):
    """Return real values within `VARIABLES`. The trigger's state object is given by its state alone."""
    chosen = {name: random.choice(possible) for name, (_, possible) in _VARIABLES.items()}
    trigger = {
        "id": random.choice(["lamp", "0"]),
        "entity_id": "light.hall",
        "to_state": random.choice(ON_OR_OFF),
        "data": random.choice([{"a": 1}, {"b": "x", "a": 1}]),
        "more": random.choice(ANYTHING),
    }
    return {name: value for name, value in chosen.items() if value is not _ABSENT} | {"trigger": trigger}
