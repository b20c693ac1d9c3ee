import asyncio
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import Kind
from ambient_bridge.hub import feed, registries
from ambient_bridge.hub.mirror import Mirror
from ambient_bridge.hub.registries import Registration
from ambient_bridge.hub.states import shown_state
from tests.fixtures.servers import until

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=12),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=8), inner, max_size=3),
    max_leaves=6,
)


def rows(*keys):
    return st.dictionaries(st.sampled_from(keys), JSON)


@pytest.fixture
async def link(hub, start_bridge):
    return (await start_bridge(hub)).hub


def differences(hub, home):
    """Where the mirror and the hub disagree on a state, a name or an area."""
    states = {state["entity_id"]: state for state in hub.command("get_states")}
    areas = {row["entity_id"]: row["area_id"] for row in hub.command("config/entity_registry/list") if row["area_id"]}
    return (states.keys() ^ home.entities.keys()) or [
        id
        for id, entity in home.entities.items()
        if entity.state != shown_state(entity, states[id]["state"])
        or entity.name != states[id]["attributes"].get("friendly_name", entity.name)
        or entity.area_id != areas.get(id, entity.area_id)
    ]


async def test_a_change_of_state_name_area_label_or_id_shows_in_the_very_next_read(hub, link):
    hub.set_state("light.hallway", "on")
    hub.update_entity("light.desk", name="Bureau", area_id="kitchen", aliases=["workbench"])
    hub.update_entity("light.study", new_entity_id="light.library")
    hub.command("config/area_registry/update", area_id="kitchen", floor_id="basement", labels=["critical"])
    device = link.home.entities["light.bedroom_ceiling"].device_id
    hub.command("config/device_registry/update", device_id=device, area_id="garden")

    home = await link.barrier()

    desk = home.entities["light.desk"]
    assert home.entities["light.hallway"].state == "on"
    assert (desk.name, desk.area_id, desk.floor_id, desk.labels) == ("Bureau", "kitchen", "basement", {"critical"})
    assert (home.ids("name", "workbench"), home.ids("name", "desk lamp")) == ({"light.desk"}, set())
    assert ("light.study" in home.entities, home.entities["light.library"].area_id) == (False, "shu_fang")
    assert "light.bedroom_ceiling" in home.ids("area", "garden")
    assert "light.bedroom_ceiling" not in home.ids("area", "bedroom")


async def test_a_relay_keeps_its_doors_kind_when_the_door_is_disabled_or_dressed_as_a_blind(own_hub, start_bridge):
    link = (await start_bridge(own_hub)).hub
    own_hub.update_entity("cover.main_garage", device_class="blind")
    assert (await link.barrier()).entities["cover.main_garage"].kind is Kind.GATE

    own_hub.update_entity("cover.main_garage", disabled_by="user")
    await until(lambda: _true_of(link, lambda home: "cover.main_garage" in home.disabled))

    assert link.home.entities["switch.garage_relay"].kind is Kind.GATE


async def _true_of(link, condition):
    return condition(await link.barrier())


async def test_secrets_and_coordinates_never_enter_the_mirror(hub, link):
    hub.rest("POST", "/api/states/person.someone", {"state": "Clinic", "attributes": {"latitude": 48.858372}})
    hub.rest("POST", "/api/states/input_text.wifi", {"state": "CANARY-wifi", "attributes": {"mode": "password"}})

    home = await link.barrier()

    assert not any(word in repr(home.entities) for word in ("CANARY", "48.858", "access_token", "Clinic"))
    assert (home.entities["person.someone"].state, home.entities["sensor.phone_location"].kind) == (
        "away",
        Kind.TRACKER,
    )


async def test_after_a_burst_of_states_and_registry_edits_the_mirror_equals_the_hub(own_hub, start_bridge):
    link = (await start_bridge(own_hub)).hub
    lights = sorted(link.home.ids("domain", "light") & {e.id for e in link.home.entities.values() if e.registry_id})

    def burst():
        with own_hub.socket() as socket:
            for number in range(10_000):
                socket.command("rig/report", entity_id="sensor.garden_temperature", state=str(number), attributes=None)
                if number % 20 == 0:
                    edit = {"name": f"Lamp {number}", "area_id": ("kitchen", "garden", "garage")[number % 3]}
                    socket.command("config/entity_registry/update", entity_id=lights[number % len(lights)], **edit)

    await asyncio.to_thread(burst)

    async def agrees():
        return not differences(own_hub, await link.barrier())

    await until(agrees, 20)
    assert (link.home.entities["sensor.garden_temperature"].state, link.connections) == ("9999", 1)


def test_a_diff_with_a_bare_context_keeps_the_user_and_the_parent():
    mirror = Mirror(Home())
    mirror.load(
        {},
        {"light.a": {"s": "on", "a": {"brightness": 9}, "c": {"id": "1", "user_id": "u", "parent_id": "p"}, "lc": 1}},
    )

    mirror.take_states({"c": {"light.a": {"+": {"s": "off", "c": "2", "lc": 5}, "-": {"a": ["brightness"]}}}})

    entity = mirror.home.entities["light.a"]
    assert (entity.context, entity.attributes, entity.changed_at, entity.updated_at) == (("2", "u", "p"), {}, 5, 5)


def test_a_new_entity_stays_out_until_its_labels_are_known():
    mirror = Mirror(Home())
    mirror.awaited.add("light.a")
    mirror.take_states({"a": {"light.a": {"s": "on"}}})
    assert not mirror.home.entities

    touched = mirror.take_entries({"light.a": Registration(labels=frozenset({"private"}))})
    mirror.awaited.clear()
    mirror.rebuild(touched)

    assert mirror.home.ids("label", "private") == {"light.a"}


@given(
    entity_id=st.sampled_from(["light.a", "cover.a", "group.a", "switch.a", "person.a", "sensor.a", "new_domain.a"]),
    state=rows("s", "c", "lc", "lu"),
    attributes=rows(
        "friendly_name", "device_class", "entity_id", "group_entities", "brightness", "supported_features", "mode"
    ),
    entry=rows(
        "id", "name", "aliases", "area_id", "device_id", "labels", "options", "device_class", "unique_id", "disabled_by"
    ),
    device=rows("name", "area_id", "parent_device_id", "labels", "config_entries", "manufacturer"),
    config=rows("version", "time_zone", "unit_system", "components"),
)
def test_malformed_hub_data_gives_a_well_typed_entity(entity_id, state, attributes, entry, device, config):
    mirror = Mirror(Home())
    mirror.home.info = registries.hub_info(config)
    mirror.home.devices = registries.devices([device | {"id": "d"}])
    mirror.home.areas = registries.areas([device | {"area_id": "a"}])

    mirror.load({entity_id: registries.registration(entry)}, {entity_id: state | {"a": attributes}})
    mirror.take_states({"c": {entity_id: {"+": state | {"a": attributes}, "-": {"a": ["mode"]}}}})

    entity = mirror.home.entities[entity_id]
    assert all(isinstance(text, str) for text in (entity.state, entity.name, *entity.members, *entity.labels))
    assert entity.supports(0) is False
    assert mirror.home.stamp(entity.changed_at)


def test_a_diff_that_overtakes_the_first_state_is_applied_after_it():
    mirror = Mirror(Home())
    for state, at in (("unlocked", 12.0), ("unlocking", 11.0)):
        mirror.take_states({"c": {"lock.new": {"+": {"s": state, "lc": at}}}})
    mirror.take_states({"c": {"lock.back": {"+": {"s": "unlocked", "lc": 9.0}}}})
    assert not mirror.home.entities
    mirror.take_states({"a": {id: {"s": "locked", "lc": 10.0} for id in ("lock.new", "lock.back")}})
    assert {id: entity.state for id, entity in mirror.home.entities.items()} == {
        "lock.new": "unlocked",
        "lock.back": "locked",
    }


def test_diffs_whose_first_state_never_comes_are_not_passed_over_for_long():
    mirror = Mirror(Home())
    with pytest.raises(LookupError):
        for at in range(100):
            mirror.take_states({"c": {"lock.new": {"+": {"lu": at}}}})


async def until_it_is_called(link, device_id, name):
    async def has_the_name():
        return (await link.current()).devices[device_id].name == name

    await until(has_the_name)


async def test_reads_go_on_during_a_burst_of_renames_and_a_write_sees_the_last(hub, link, monkeypatch):
    monkeypatch.setattr(feed, "_SHORTEST_REST_SECONDS", 600)
    monkeypatch.setattr(feed, "_LONGEST_REST_SECONDS", 600)
    device = link.home.entities["light.bedroom_ceiling"].device_id

    async def update(**changes):
        hub.command("config/device_registry/update", device_id=device, **changes)
        await (await link.socket()).command("ping")

    await update(name_by_user="First")
    await until_it_is_called(link, device, "First")
    layout = link.home.layout
    for name in ("Second", "Third"):
        await update(name_by_user=name)
        assert (await link.current()).layout == layout
    assert (await link.barrier()).devices[device].name == "Third"
    await update(name_by_user="Fourth", labels=["critical"])
    assert "critical" in (await link.current()).entities["light.bedroom_ceiling"].labels


async def test_the_last_rename_of_a_burst_shows_without_a_write(hub, link):
    device = link.home.entities["light.bedroom_ceiling"].device_id
    for name in ("First", "Second"):
        hub.command("config/device_registry/update", device_id=device, name_by_user=name)
        await until_it_is_called(link, device, name)
    assert differences(hub, await link.barrier()) == []


def test_only_a_new_name_leaves_the_layout_as_it_was():
    lamp = Entity("light.a", name="Lamp", names=("lamp",))
    home = Home([lamp])
    shape, layout = home.shape, home.layout
    home.put(replace(lamp, name="Bulb", names=("bulb",)))
    assert (home.shape, home.layout, home.ids("name", "bulb")) == (shape + 1, layout, {"light.a"})
    home.put(replace(lamp, labels=frozenset({"critical"})))
    assert home.layout == layout + 1
