from hypothesis import given
from hypothesis import strategies as st

from ambient_bridge.contract.answers import Paged
from ambient_bridge.errors import BridgeError
from ambient_bridge.home.mentions import hidden_detector
from ambient_bridge.hub.health import Integration, LogEntry
from ambient_bridge.views import places
from ambient_bridge.views.batteries import low_batteries
from ambient_bridge.views.device import device_detail, find_device
from ambient_bridge.views.diagnosis import diagnosis
from ambient_bridge.views.domains import domain_summary
from ambient_bridge.views.entity import entity_detail
from ambient_bridge.views.findings import state_findings
from ambient_bridge.views.health import system_health
from ambient_bridge.views.lights import lights_on
from ambient_bridge.views.logs import LogFilter, logs
from ambient_bridge.views.openings import OpeningFilter, openings
from ambient_bridge.views.outages import unavailable
from ambient_bridge.views.search import Search, search
from ambient_bridge.views.selection import entity_of
from ambient_bridge.views.summary import home_summary
from ambient_bridge.views.tolerance import Tolerance
from tests.views.homes import AREAS, DEVICES, home_of, said, thing

DOMAINS = ["light", "lock", "sensor", "binary_sensor", "cover", "person", "weather", "update", "alarm_control_panel"]
WORDS = ["desk", "deck", "desks", "lamp", "bedroom", "printer", "door", "battery"]
phrases = st.lists(st.sampled_from(WORDS), min_size=1, max_size=2).map(" ".join)
things = st.builds(
    thing,
    st.builds("{}.{}".format, st.sampled_from(DOMAINS), st.sampled_from(WORDS)),
    st.sampled_from(["on", "off", "5", "unavailable", "unknown", "jammed", "home", "open"]),
    phrases,
    unit=st.just("%"),
    area_id=st.sampled_from([None, *AREAS]),
    device_id=st.sampled_from([None, *DEVICES]),
    device_class=st.sampled_from([None, "battery", "door", "smoke", "temperature", "garage"]),
    config_entry_id=st.sampled_from([None, "entry"]),
)


def everything_read(home, query, ids):
    page, tolerance = Paged(), Tolerance()
    views = [
        lambda: search(home, Search(query=query)),
        lambda: search(home, Search(state="on")),
        lambda: search(home, Search()),
        lambda: home_summary(home, tolerance).model_copy(update={"time": ""}),
        lambda: diagnosis(home, state_findings(home, tolerance), [], page),
        lambda: places.list_areas(home, None, page),
        lambda: places.area_detail(home, home.area("bedroom"), True, page),
        lambda: places.floor_detail(home, home.floor("upstairs"), page),
        lambda: domain_summary(home, None),
        lambda: domain_summary(home, "light"),
        lambda: lights_on(home, None, page),
        lambda: openings(home, OpeningFilter(state="any")),
        lambda: low_batteries(home, tolerance, None, page),
        lambda: unavailable(home, tolerance, None, 0, page),
        lambda: device_detail(home, find_device(home, "Laser Printer"), page),
        lambda: system_health(home, [Integration("entry", "ipp", "Inkjet", "setup_retry", None)], [], []),
        lambda: entity_detail(home, entity_of(home, None, "weather"), {}),
        *(lambda name=name: entity_detail(home, home.entity(name), {}) for name in (query, *ids)),
    ]
    for view in views:
        try:
            yield said(view())
        except BridgeError as error:
            yield error.as_json()


@given(st.lists(st.tuples(things, st.booleans()), max_size=12, unique_by=lambda pair: pair[0].id), phrases)
def test_two_homes_that_differ_only_in_hidden_entities_read_the_same(drawn, query):
    ids = [entity.id for entity, _ in drawn]
    with_them = home_of(*(entity for entity, _ in drawn), hidden={entity.id for entity, hidden in drawn if hidden})
    without = home_of(*(entity for entity, hidden in drawn if not hidden))
    now = without.whole.now()
    with_them.whole.now = without.whole.now = lambda: now
    assert list(everything_read(with_them, query, ids)) == list(everything_read(without, query, ids))


def test_an_attribute_or_a_group_does_not_name_a_hidden_entity():
    attributes = {"source": "camera.nursery", "list": ["camera.nursery", "light.a"]}
    group = thing("group.all", members=("camera.nursery", "light.a"), attributes=attributes)
    home = home_of(group, thing("camera.nursery"), thing("light.a"), hidden={"camera.nursery"})
    answer = said(entity_detail(home, group, {}))
    assert (answer["members"], answer["attributes"]) == (
        ["light.a"],
        {"source": "something hidden", "list": ["light.a"]},
    )


def test_a_log_entry_loses_its_messages_about_hidden_things_and_their_count():
    home = home_of(thing("camera.cot", name="Baby Monitor", device_id="multi"), hidden={"camera.cot"})
    messages = ("light.a is slow", "camera.cot is slow", "BABY MONITOR is slow", "Multisensor is slow")
    entries = [LogEntry("error", "hub", messages, None, 4, 1, 2), LogEntry("error", "hub", messages[1:], None, 3, 1, 2)]
    [row] = said(logs(home, entries, LogFilter()))["entries"]
    assert (row["message"], row.get("count")) == ("light.a is slow", None)
    assert said(logs(home, entries, LogFilter(query="baby")))["total"] == 0


def test_a_hidden_name_that_is_an_everyday_word_or_a_room_does_not_empty_the_log():
    zones = thing("zone.home"), thing("zone.work"), thing("camera.bedroom")
    is_hidden = hidden_detector(home_of(*zones, hidden={zone.id for zone in zones}))
    assert not is_hidden("Home Assistant does not work in the Bedroom")
    assert is_hidden("Ada arrived at Work")
