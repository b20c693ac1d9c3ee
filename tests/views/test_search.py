import pytest
from hypothesis import given
from hypothesis import strategies as st

from ambient_bridge.home.ranking import ranked
from ambient_bridge.home.registries import Device, HubInfo
from ambient_bridge.home.word_index import WordIndex, word_index
from ambient_bridge.views.search import Search, search
from tests.views.homes import home_of, thing

THINGS = (
    thing("light.a", name="书房台灯"),
    thing("light.b", name="Schreibtischlampe"),
    thing("light.c", name="Люстра в зале"),
    thing("light.d", name="リビングの照明"),
    thing("light.e", name="रसोई बत्ती"),
    thing("climate.f", name="空调", area_id="study"),
    thing("binary_sensor.g", name="Tür", device_class="door"),
    thing("binary_sensor.h", name="Under Sink", device_class="moisture", area_id="kitchen"),
    thing("sensor.i", name="Toner", device_id="printer"),
    thing("sensor.j", name="Cell", device_class="battery", area_id="bedroom"),
    thing("switch.relay1"),
    thing("switch.relay2"),
    thing("lock.k", name="Shed"),
    thing("sensor.clock"),
)


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("台灯", "light.a"),
        ("书房空调", "climate.f"),
        ("lampe", "light.b"),
        ("ЛЮСТРА", "light.c"),
        ("リビング", "light.d"),
        ("रसोई", "light.e"),
        ("Tuer", "binary_sensor.g"),
        ("Tu\u0308r", "binary_sensor.g"),
        ("the leak in the kueche", "binary_sensor.h"),
        ("printer toner", "sensor.i"),
        ("upstairs batteries", "sensor.j"),
        ("Relay 2", "switch.relay2"),
        ("lock", "lock.k"),
        ("thermostat", "climate.f"),
        ("Schriebtischlamp", "light.b"),
        (" LIGHT.E ", "light.e"),
    ],
)
def test_a_name_place_device_or_class_is_found_in_any_script(query, first):
    assert ranked(home_of(*THINGS), query)[0] == first


@pytest.mark.parametrize("query", ["xyzzy", "purple elephant light", "relay 3", "?!", "冰箱", "\x00", "a" * 255])
def test_nonsense_finds_nothing(query):
    assert ranked(home_of(*THINGS), query) == []


def test_a_typo_is_tried_only_when_nothing_visible_matches_without():
    things = thing("light.deck"), thing("light.desk")
    assert ranked(home_of(*things), "desk") == ["light.desk"]
    assert ranked(home_of(*things, hidden={"light.desk"}), "desk") == ["light.deck"]


def test_the_word_for_a_type_is_no_typo_of_another():
    assert ranked(home_of(thing("lawn_mower.mower")), "power") == []
    assert ranked(home_of(thing("sensor.power")), "mower") == []


def test_a_class_is_found_and_sorted_first_by_its_name_in_the_homes_language():
    home = home_of(
        thing("sensor.wallbox", "3.7", unit="kW", device_class="power"),
        thing("sensor.ofen_leistung", "900", unit="W", device_class="power"),
        *(thing(f"sensor.leistung_{n}", "1", unit="%") for n in "abc"),
    )
    assert "sensor.wallbox" not in ranked(home, "Leistung")
    home.whole.info = HubInfo(language="de", type_names=(("sensor", "power", "Leistung"),))
    found = search(home, Search(query="Leistung", sort="highest")).entities
    assert [row.entity_id for row in found[:2]] == ["sensor.wallbox", "sensor.ofen_leistung"]


@given(st.permutations([thing(f"light.lamp_{letter}") for letter in "abcde"]))
def test_equals_come_in_the_order_of_their_ids(things):
    assert ranked(home_of(*things), "lamp") == sorted(entity.id for entity in things)


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from([None, "Red Lamp", "Blue Lamp", "Red"]))))
def test_an_index_that_followed_every_change_equals_a_new_one(changes):
    home = home_of().whole
    word_index(home)
    for key, name in changes:
        home.put(thing(f"light.{key}", name=name)) if name else home.remove(f"light.{key}")
    followed, fresh = word_index(home), WordIndex(home)
    fresh.refresh(home)
    assert {word: followed.named(word) for word in followed.vocabulary} == {
        word: fresh.named(word) for word in fresh.vocabulary
    }


@pytest.mark.parametrize("query", ["lamp", "bedroom lamp", "red", "Red Lamp", "lamps printer"])
def test_each_page_is_that_part_of_the_whole_ranking(query):
    names, areas, devices = ("Red Lamp", "Lamp", "Big Red Lampshade"), ("bedroom", None), ("printer", None, None, None)
    things = [
        thing(f"light.n{n}", name=names[n % 3], area_id=areas[n % 2], device_id=devices[n % 4]) for n in range(30)
    ]
    home = home_of(*things, hidden={"light.n0"})
    whole = ranked(home, query)
    pages = [search(home, Search(query=query, limit=4, cursor=str(start))) for start in range(0, 36, 4)]
    assert [row.entity_id for page in pages for row in page.entities] == whole != []
    assert {page.total for page in pages} == {len(whole)}
    assert "light.n0" not in whole


def test_a_device_is_found_by_its_new_name_and_by_a_new_entity():
    home = home_of(*THINGS)
    assert ranked(home, "laser") == ["sensor.i"]
    home.whole.put(thing("sensor.z", name="Paper", device_id="printer"))
    assert ranked(home, "laser") == ["sensor.i", "sensor.z"]
    home.whole.devices["printer"] = Device("printer", "Inkjet Printer", ("inkjet printer",))
    home.whole.shape += 1
    assert (ranked(home, "laser"), ranked(home, "inkjet toner")) == ([], ["sensor.i"])
