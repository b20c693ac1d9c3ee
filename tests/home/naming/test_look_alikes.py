"""Names that are also a room's, a kind's or a device's."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from ambient_bridge.control.drafting.securing import securing
from ambient_bridge.control.drafting.targets import TargetResolver
from ambient_bridge.control.requests.control import ControlRequest
from ambient_bridge.errors import BridgeError, NotFound
from ambient_bridge.home.actions import Action
from ambient_bridge.home.kinds import EVERYDAY, GUARDED, Kind
from ambient_bridge.home.names import folded
from tests.home.naming.homes import home_of, reach, thing

NOTHING = {"supported_features": 0}
HEATS = {"supported_features": 1, "hvac_modes": ["heat"]}


def part(id, device, name, area=None, **fields):
    return replace(thing(id, f"{device} {name}", area, device, **fields), names=folded(f"{device} {name}", name))


def meant(home, target, action, kind=None):
    """The IDs that `ha_control_access` takes a target to mean, or the error's code."""
    try:
        (resolution,) = TargetResolver(home, GUARDED, Action(action), {}).resolve([target], None, kind)
    except BridgeError as error:
        return error.code
    return " ".join(entity.id for entity in resolution.entities)


HOUSE = home_of(
    thing("media_player.kitchen", "Kitchen", "Kitchen", attributes=NOTHING),
    thing("light.counter", "Counter LED", "Kitchen"),
    thing("switch.kettle", "Kettle", "Kitchen"),
    thing("cover.kitchen", "Roller", "Kitchen", device_class="blind"),
    thing("light.lounge", "Lounge", members=("light.sofa", "light.hall")),
    thing("light.sofa", "Sofa", "Lounge"),
    thing("light.shelf", "Shelf", "Lounge"),
    thing("climate.lounge", "Nest", "Lounge", attributes=HEATS),
    thing("climate.bath", "Bath Heating", attributes=HEATS),
    thing("light.hall", "Pendant", "Hall"),
    thing("sensor.desk", "Desk"),
    thing("light.desk", "Desk Lamp"),
    part("light.dimmer", "Dimmer", "Light", "Nursery"),
    part("light.router", "Router", "LED", category="config"),
    part("switch.child_lock", "Washer", "Child Lock"),
    part("switch.oven", "Oven", "Power"),
    part("switch.shelly", "Shelly", "Switch 0"),
    thing("media_player.tv", "TV", device_class="tv", attributes=NOTHING),
    thing("light.behind", "TV Backlight"),
    thing("light.garage", "Garage", "Garage"),
    thing("cover.garage", "Big Door", "Garage", "Opener", device_class="garage"),
    replace(thing("switch.relay", "Relay", "Garage", "Opener"), kind=Kind.GATE),
    thing("valve.tap", "Tap", "Garage"),
    thing("valve.mains", "Mains", "Cellar"),
    thing("light.patio", "Patio"),
    thing("cover.patio", "Patio Awning", device_class="awning"),
    thing("automation.sofa", "Sofa at dusk"),
    thing("lock.entry", "Smart Lock", "Hall", hidden_in_hub=True),
    thing("lock.rear", "Rear Door Lock", "Hall"),
    thing("lock.child", "Child Lock", "Lounge", category="config"),
)


@pytest.mark.parametrize(
    ("name", "spared"),
    [
        ("the kitchen", {"light.counter"}),
        ("Lounge", {"light.sofa", "light.shelf", "light.hall"}),
        ("Desk", {"light.desk"}),
    ],
)
def test_a_namesake_does_not_keep_exclude_from_sparing(name, spared):
    lights = HOUSE.ids("kind", "light")
    assert TargetResolver(HOUSE, EVERYDAY, Action.TURN_OFF, {}).excluded([name], lights) & lights == spared


@pytest.mark.parametrize(
    ("target", "action", "expected"),
    [
        ("light", "turn_on", "ambiguous"),
        ("the light", "turn_on", "ambiguous"),
        ("das light", "turn_on", "ambiguous"),
        ("the LED", "turn_on", "ambiguous"),
        ("Light [Nursery]", "turn_on", "light.dimmer"),
        ("washer", "turn_on", "not_found"),
        ("washer child lock", "turn_on", "switch.child_lock"),
        ("oven", "turn_on", "switch.oven"),
        ("shelly", "turn_on", "switch.shelly"),
        ("Kitchen", "close", "cover.kitchen"),
        ("media_player.kitchen", "close", "unsupported"),
        ("Patio", "close", "cover.patio"),
        ("TV", "turn_off", "unsupported"),
    ],
)
def test_a_name_reaches_what_is_meant_or_nothing(target, action, expected):
    assert reach(HOUSE, target, action) == expected


def test_the_word_for_a_kind_still_means_what_is_called_just_that_or_is_alone():
    assert reach(HOUSE, "light", area="Nursery") == "light.dimmer"
    for named in (
        thing("light.a", "Light"),
        replace(thing("light.a", "Sconce", aliases=["Light"]), aliases=("Light",)),
    ):
        assert reach(home_of(named, thing("light.b", "Pendant")), "Light") == "light.a"
    assert reach(HOUSE, "the heating", "set", temperature=20) == "ambiguous"


def test_a_namesake_gives_way_to_its_room_or_a_routine_but_not_to_another_of_its_kind():
    assert reach(HOUSE, "Lounge", "set", temperature=20) == "climate.lounge"
    assert HOUSE.entity("Sofa", fits=lambda entity: entity.domain == "automation").id == "automation.sofa"
    plain, dimmable = ({"supported_color_modes": [mode]} for mode in ("onoff", "brightness"))
    home = home_of(thing("light.a", "Desk", attributes=plain), thing("light.b", "Kids Desk", attributes=dimmable))
    assert reach(home, "Desk", "set", brightness_percent=5) == "unsupported"


@pytest.mark.parametrize("target", ["Kitchen", "Patio Speaker"])
async def test_turning_on_a_room_or_a_speaker_opens_no_blind(target):
    speaker = thing("media_player.a", "Patio Speaker", attributes=NOTHING)
    home = home_of(*HOUSE, speaker, thing("cover.a", "Patio Speaker Screen", device_class="shade"))
    with pytest.raises(BridgeError):
        await ControlRequest(action="turn_on", targets=[target]).draft(SimpleNamespace(home=home))


def test_a_place_means_its_doors_and_its_valves_only_with_the_kind():
    assert meant(HOUSE, "the garage", "close") == "cover.garage"
    assert meant(HOUSE, "cellar", "close") == "not_found"
    assert meant(HOUSE, "cellar", "close", Kind.VALVE) == meant(HOUSE, "cellar valve", "close") == "valve.mains"
    assert meant(HOUSE, "the doors in the hall", "lock") == meant(HOUSE, "hall", "lock") == "lock.entry lock.rear"


async def test_a_child_lock_is_no_door():
    with pytest.raises(NotFound, match="no lock there"):
        await securing(SimpleNamespace(home=HOUSE), Action.LOCK, {"lock.child"}, {Kind.LOCK})


HAUS = home_of(
    thing("climate.bad", "Heizung Bad", "Bad", attributes=HEATS),
    thing("climate.stube", "Tado", "Stube", attributes=HEATS),
    thing("cover.garage", "Garagentor", "Garage", device_class="garage"),
    thing("cover.einfahrt", "Einfahrt Tor", device_class="gate"),
    thing("cover.hof", "Hoftor", "Anbau", device_class="door"),
    thing("lock.haus", "Haustür"),
    thing("cover.links", "Links", "Stube", device_class="shutter"),
    thing("cover.rechts", "Rechts", "Stube", device_class="shutter"),
    thing("light.tisch", "Esstisch", "Stube"),
    thing("light.decke", "Deckenlampe", "Stube"),
    thing("switch.keller", "Kellerlicht", "Keller"),
    thing("switch.monitor", "Monitor", "Stube"),
    thing("calendar.familie", "Familie"),
    language="de",
    type_names=(("calendar", None, "Kalender"),),
)


def test_everyday_words_and_compounds_count_in_the_language_of_the_home():
    assert reach(HAUS, "die Heizung", "set", temperature=20) == "ambiguous"
    assert reach(HAUS, "Heizung in der Stube", "set", temperature=20) == "climate.stube"
    doors = {"das Tor": "ambiguous", "Tor in der Garage": "cover.garage", "das Tor im Anbau": "cover.hof"}
    assert {target: meant(HAUS, target, "close") for target in doors} == doors
    assert meant(HAUS, "das Tor", "lock") == "not_found"
    lights = {"Esstischlampe": "light.tisch", "Licht im Keller": "switch.keller", "Tor in der Stube": "not_found"}
    assert {target: reach(HAUS, target) for target in lights} == lights
    assert reach(HAUS, "Rollladen in der Stube", "close") == "ambiguous"
    for plural in ("Rollläden in der Stube", "alle Rollladen in der Stube"):
        assert reach(HAUS, plural, "close") == "cover.links cover.rechts"
    assert HAUS.entity("Familienkalender").id == "calendar.familie"
    with pytest.raises(NotFound) as raised:
        HAUS.entity("Deckenlicht")
    assert raised.value.candidates[0].startswith("light.decke")
