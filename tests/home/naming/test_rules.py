from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ambient_bridge.control.drafting.targets import TargetResolver
from ambient_bridge.errors import Ambiguous, BridgeError, NotFound
from ambient_bridge.home.actions import Action
from ambient_bridge.home.entity import DISABLED
from ambient_bridge.home.kinds import EVERYDAY, GUARDED, Kind
from ambient_bridge.home.names import fold
from tests.home.naming.homes import THINGS, home_of, reach, thing

HOME = home_of(*THINGS, areas=["Den"])


@pytest.mark.parametrize(
    ("target", "action", "expected"),
    [
        ("the kettle", "turn_on", "switch.kettle"),
        ("my kettle plug", "turn_on", "switch.kettle"),
        ("toms nightlight", "turn_on", "light.toms"),
        ("kitchen ceiling", "turn_on", "light.kitchen_ceiling"),
        ("the ceiling light in the bedroom", "turn_on", "light.bedroom_ceiling"),
        ("bedroom light", "turn_on", "light.bedroom_ceiling"),
        ("bedroom fan", "turn_on", "fan.bedroom"),
        ("living room fan", "turn_on", "fan.living"),
        ("living room lamp", "turn_on", "light.floor"),
        ("kitchen lights", "turn_on", "light.counter light.kitchen_ceiling"),
        ("all the lights in the kitchen", "turn_on", "light.counter light.kitchen_ceiling"),
        ("upstairs lights", "turn_on", "light.bedroom_ceiling light.lamp_2 light.master"),
        ("living room curtains", "open", "cover.left cover.right"),
        ("living room covers", "open", "cover.awning cover.left cover.right"),
        ("left curtain", "open", "cover.left"),
        ("Roborock", "start", "vacuum.robo"),
        ("the vacuum", "dock", "vacuum.robo"),
        ("roborock mop", "turn_on", "switch.mop"),
        ("washer beep", "turn_on", "switch.beep"),
        ("bedroom 2 lamp 1", "turn_on", "light.lamp_2"),
        ("master bedroom", "turn_on", "light.master"),
        ("die Stehlampe", "turn_on", "light.steh"),
    ],
)
def test_a_target_resolves_by_rule(target, action, expected):
    assert reach(HOME, target, action) == expected


@pytest.mark.parametrize(
    ("target", "action", "code"),
    [
        ("kitchen light", "turn_on", "ambiguous"),
        ("the ceiling", "turn_on", "ambiguous"),
        ("living room curtain", "open", "ambiguous"),
        ("the lights", "turn_on", "ambiguous"),
        ("all lights", "turn_on", "not_found"),
        ("lamp 2", "turn_on", "not_found"),
        ("bedroom lamp 2", "turn_on", "not_found"),
        ("bedroom 1 lamp", "turn_on", "not_found"),
        ("Roborock S8", "start", "not_found"),
        ("1", "turn_on", "not_found"),
        ("floor lamp A", "turn_on", "not_found"),
        ("other floor lamp", "turn_on", "not_found"),
        ("not the kettle", "turn_on", "not_found"),
        ("upper kitchen lights", "turn_on", "not_found"),
        ("kitchen and bedroom lights", "turn_on", "not_found"),
        ("bedroom kettle", "turn_on", "not_found"),
        ("bathroom light", "turn_on", "not_found"),
        ("den heater", "turn_on", "not_found"),
        ("kettle fan", "turn_on", "not_found"),
        ("ketle", "turn_on", "not_found"),
        ("kett", "turn_on", "not_found"),
        ("light.kettle", "turn_on", "not_found"),
        ("washer", "turn_on", "not_found"),
        ("Roborock", "turn_on", "unsupported"),
        ("the skylight", "close", "unsupported"),
        ("front door lock", "turn_on", "invalid_argument"),
        ("living room doors", "open", "invalid_argument"),
        ("good night script", "turn_on", "invalid_argument"),
        ("kitchen", "turn_on", "not_found"),
        ("night", "turn_on", "not_found"),
    ],
)
def test_a_target_that_meets_no_rule_or_meets_it_twice_moves_nothing(target, action, code):
    assert reach(HOME, target, action) == code


def test_the_kind_the_place_and_the_values_narrow_a_name():
    assert reach(HOME, "kitchen", kind=Kind.LIGHT) == "light.counter light.kitchen_ceiling"
    assert reach(HOME, "the lights", area="the kitchen") == "light.counter light.kitchen_ceiling"
    assert reach(HOME, "the fan", area="Upstairs") == "fan.bedroom"
    assert reach(HOME, "kitchen lights", area="Bedroom") == "not_found"
    assert reach(HOME, "living room", "set", temperature=20) == "climate.living"


def test_a_place_is_not_swept_while_a_device_outside_it_has_its_name():
    home = home_of(thing("switch.freezer", "Freezer", "Kitchen"), thing("light.a", "Kitchen Light"))
    assert reach(home, "kitchen") == "not_found"


def test_a_word_does_not_pass_to_a_thing_of_another_kind_or_room():
    door = thing("cover.a", "Garage Door Opener", device_class="garage")
    home = home_of(door, thing("light.a", "Garage Door Opener Light"), thing("light.b", "Guest Light", "Living Room"))
    assert reach(home, "garage door") == "invalid_argument"
    assert reach(home, "garage door light") == "light.a"
    assert reach(home, "guest room light") == "not_found"
    assert reach(home, "living light") == "light.b"


def test_a_small_word_that_ends_the_name_of_a_routine_counts():
    home = home_of(thing("script.a", "Heating"), thing("script.b", "Heating On"))
    assert [home.entity(name).id for name in ("heating script", "the heating on script")] == ["script.a", "script.b"]


def test_the_word_for_any_door_does_not_pick_the_lock_that_has_it_in_its_name():
    home = home_of(thing("lock.entry", "Smart Lock", "Entry"), thing("lock.rear", "Rear Door Lock"))
    assert reach(home, "the door", "lock", kinds=GUARDED) == "ambiguous"
    assert reach(home, "rear door", "lock", kinds=GUARDED) == "lock.rear"
    assert reach(home_of(thing("lock.entry", "Smart Lock")), "the door", "lock", kinds=GUARDED) == "lock.entry"


def test_a_word_does_not_lead_to_something_that_has_nothing_to_do_with_the_request():
    home = home_of(thing("light.a", "Garden Light"), thing("sensor.a", "Water Meter"))
    assert [reach(home, target, "open", kinds=GUARDED) for target in ("garden", "water")] == ["not_found"] * 2


def test_a_contact_gives_way_to_the_lock_of_its_door():
    assert reach(HOME, "Rear Door", "lock", kinds=GUARDED) == "lock.rear"
    assert HOME.entity("Rear Door").id == "binary_sensor.rear"


@pytest.mark.parametrize(
    ("reference", "domains", "expected"),
    [
        ("Roborock", (), "vacuum.robo"),
        ("roborock battery", (), "sensor.robo"),
        ("the temperature in the living room", (), "sensor.living"),
        ("my grocery list", ("todo",), "todo.groceries"),
        ("good night routine", (), "script.night"),
    ],
)
def test_reads_lists_and_routines_share_the_rules(reference, domains, expected):
    assert HOME.entity(reference, domains=domains).id == expected


@pytest.mark.parametrize("reference", ["garden lights", "garden lights on", "lights on in the garden"])
def test_a_routine_is_not_taken_for_its_opposite(reference):
    with pytest.raises(NotFound):
        HOME.entity(reference, domains=("script",))


def test_the_name_of_an_unavailable_or_disabled_device_does_not_pass_to_its_neighbour():
    near = thing("cover.near", "Office Blind Left", device_class="blind")
    away = thing("cover.away", "Office Blind Right", device_class="blind", state="unavailable", attributes={})
    assert reach(home_of(near, away), "office blind", "open") == "ambiguous"

    home = home_of(near)
    home.whole.put_disabled(thing("cover.off", "Office Blind", device_class="blind", state=DISABLED))
    assert reach(home, "office blind", "open") == "not_found"
    assert reach(replace(home, hidden={"cover.off"}), "office blind", "open") == "cover.near"


@pytest.mark.parametrize(
    ("call", "hint", "first"),
    [
        (lambda: HOME.entity("Kitchen"), "Kitchen is an area", "light."),
        (lambda: HOME.entity("upstairs"), "Upstairs is a floor", None),
        (lambda: HOME.entity("Night"), "Night is a label", None),
        (lambda: HOME.entity("Kettle", domains=("todo",)), "takes only todo", None),
        (lambda: HOME.place("Kettle", None), "switch.kettle (Kettle [Kitchen]) is an entity", None),
        (lambda: HOME.entity("ketle"), "If a candidate", "switch.kettle"),
        (lambda: HOME.entity("big floor lamp"), "If a candidate", "light.floor"),
        (lambda: HOME.entity("shopping list", domains=("todo",)), "If a candidate", "todo."),
        (lambda: HOME.exactly().entity("the kettle"), "If a candidate", "switch.kettle"),
    ],
)
def test_a_miss_says_what_the_name_is_or_what_search_finds(call, hint, first):
    with pytest.raises(NotFound) as raised:
        call()
    assert hint in raised.value.hint
    assert first is None or any(candidate.startswith(first) for candidate in raised.value.candidates[:3])


def test_exclude_takes_a_place_or_a_plural_and_never_words_that_spare_nothing():
    resolver = TargetResolver(HOME, EVERYDAY, Action.TURN_OFF, {})
    lights = HOME.ids("kind", "light")
    assert resolver.excluded(["the bedroom"], lights) & lights == {"light.bedroom_ceiling"}
    assert resolver.excluded(["kitchen lights"], lights) == {"light.counter", "light.kitchen_ceiling"}
    with pytest.raises(NotFound):
        resolver.excluded(["battery"], lights)


WORDS = ["desk", "wall", "lamp", "light", "lights", "fan", "kitchen", "bedroom", "master", "the", "in", "1", "2"]
names = st.lists(st.sampled_from(WORDS), min_size=1, max_size=3).map(" ".join)
rows = st.tuples(
    st.sampled_from(["light", "fan", "switch", "lock", "sensor"]),
    names,
    st.sampled_from([None, "Kitchen", "Bedroom", "Master Bedroom"]),
)
homes = st.lists(rows, min_size=1, max_size=8).map(
    lambda found: [thing(f"{domain}.n{n}", name, area) for n, (domain, name, area) in enumerate(found)]
)
AREAS = ["Kitchen", "Bedroom", "Master Bedroom"]


@settings(max_examples=150)
@given(homes, names)
def test_whatever_moves_accounts_for_every_word_and_several_move_only_as_their_place_would(things, target):
    home = home_of(*things, areas=AREAS)
    moved = home.among(reach(home, target).split())
    of_kind = {"light": {"lamp", "light", "lights"}, "fan": {"fan"}, "switch": set()}
    for entity in moved:
        own = {*fold(f"{entity.name} {entity.area_id}").split(), *of_kind[entity.domain]}
        own |= {"light", "lights"} if own & {"light", "lights"} else set()
        assert set(target.split()) - {"the", "in"} <= own
    if len(moved) > 1:
        assert len({(entity.area_id, entity.kind) for entity in moved}) == 1
        assert fold(moved[0].area_id) in target
    namesakes = home.having("name", target)
    if len(namesakes) == 1:
        assert home.entity(target) == namesakes[0]
    assert reach(home, f"purple {target}") == "not_found"


@settings(max_examples=100)
@given(homes, names, st.integers(0, 8))
def test_a_home_with_something_hidden_answers_as_one_without_it(things, target, seen):
    def answers(home):
        try:
            return reach(home, target), home.entity(target).id
        except BridgeError as error:
            return reach(home, target), error.as_json()

    hidden = [entity.id for entity in things[seen:]]
    assert answers(home_of(*things, hidden=hidden, areas=AREAS)) == answers(home_of(*things[:seen], areas=AREAS))


def test_a_read_takes_a_short_name_to_the_letter_though_it_is_the_word_for_a_kind():
    probe = replace(
        thing("sensor.a", "Probe Temperature", device="Probe", device_class="temperature"),
        names=("probe temperature", "temperature"),
    )
    home = home_of(probe, thing("sensor.b", "Garden", device_class="temperature"))
    assert home.entity("Temperature").id == "sensor.a"
    with pytest.raises(Ambiguous):
        home.entity("the temperature")


def test_beside_one_lock_the_others_are_candidates_too():
    home = home_of(thing("lock.entry", "Smart Lock"), thing("lock.rear", "Rear Door Lock"), thing("light.a", "Front"))
    with pytest.raises(NotFound) as missed:
        TargetResolver(home, GUARDED, Action.LOCK, {}).by_name(["front door lock"], None)
    assert [candidate.split()[0] for candidate in missed.value.candidates] == ["lock.rear", "lock.entry"]


def test_the_door_is_not_the_garages_only_because_no_other_can_be_closed():
    garage = thing("cover.a", "Opener", device_class="garage", state="open")
    home = home_of(garage, thing("lock.a", "Entry"))
    assert reach(home, "the door", "close", kinds=GUARDED) == "ambiguous"
    assert reach(home, "the garage door", "close", kinds=GUARDED) == "cover.a"
    assert reach(home_of(garage), "the door", "close", kinds=GUARDED) == "cover.a"
