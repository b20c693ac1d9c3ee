"""The prediction and the comparison, against the real hub."""

from contextlib import suppress

from ambient_bridge.control.editing.comparing.predicted_home import home_after
from ambient_bridge.home.registry_changes import (
    AreaCreation,
    AreaDeletion,
    DeviceUpdate,
    EntityUpdate,
    LabelCreation,
    LabelDeletion,
)
from tests.control.requests.test_organizing import MANAGING, approved, device, question
from tests.fixtures.servers import until
from tests.planner.house import FREEZER, LOCK, House, call

_PREDICTED = "id area_id inherits_area floor_id labels own_labels aliases kind members wraps hidden_in_hub registry_id"


def registries_of(home):
    everything = (*home.entities.values(), *home.disabled.values())
    entities = {entity.id: [getattr(entity, field) for field in _PREDICTED.split()] for entity in everything}
    return entities, home.devices, home.areas, home.labels


async def comes_to(assistant, predicted):
    """A renamed entity, and the helper that shows it, go and come back."""

    async def is_there():
        return registries_of(await assistant.bridge.hub.barrier()) == registries_of(predicted)

    with suppress(TimeoutError):
        await until(is_there, 10)
    for real, expected in zip(registries_of(assistant.bridge.hub.home), registries_of(predicted), strict=True):
        assert real == expected


async def test_the_predicted_home_is_what_the_mirror_holds_after_the_real_changes(hub, connect):
    assistant = await connect(hub)
    House(hub, assistant).wrap("switch.coffee_maker", "light")
    dimmer, sensor = device(hub, "Kitchen Dimmer")["id"], device(hub, "Bedroom Multisensor")["id"]
    hub.command("config/area_registry/update", area_id="garage", labels=["critical"])
    await assistant.bridge.hub.barrier()
    changes = [
        AreaCreation("shed", "Shed"),
        LabelCreation("cosy", "Cosy"),
        DeviceUpdate(dimmer, "Dimmer", "garage", frozenset({"cosy"})),
        DeviceUpdate(sensor, area_id="shed"),
        EntityUpdate("sensor.garden_temperature", area_id=None, aliases=("probe",), hidden=True),
        EntityUpdate("light.hallway", area_id="garage", labels=frozenset({"cosy"}), new_entity_id="light.passage"),
        EntityUpdate("switch.coffee_maker", new_entity_id="switch.coffee"),
        AreaDeletion("bedroom", "Bedroom"),
    ]
    home = await assistant.bridge.hub.current()
    predicted = home_after(home, changes)
    without_the_label = home_after(home, [*changes, LabelDeletion("cosy", "Cosy")])

    hub.command("config/area_registry/create", name="Shed")
    hub.command("config/label_registry/create", name="Cosy")
    update = "config/device_registry/update"
    hub.command(update, device_id=dimmer, name_by_user="Dimmer", area_id="garage", labels=["cosy"])
    hub.command(update, device_id=sensor, area_id="shed")
    hub.update_entity("sensor.garden_temperature", area_id=None, aliases=["probe"], hidden_by="user")
    hub.update_entity("light.hallway", area_id="garage", labels=["cosy"], new_entity_id="light.passage")
    hub.update_entity("switch.coffee_maker", new_entity_id="switch.coffee")
    hub.command("config/area_registry/delete", area_id="bedroom")
    await comes_to(assistant, predicted)
    hub.command("config/label_registry/delete", label_id="cosy")
    await comes_to(assistant, without_the_label)


async def test_no_step_of_a_sequence_takes_the_freezer_or_the_lock_past_the_policy(hub, connect):
    critical = '\n[[deny]]\nname = "Critical"\nactions = ["turn_off"]\nlabels = ["Critical"]\n'
    assistant = await connect(hub, scope="manage", client="tidier", policy=MANAGING + critical)
    house = House(hub, assistant)
    leaving = house.script(call("switch.turn_off", target={"area_id": "kitchen"}))
    house.script(call("lock.unlock", target={"label_id": "night"}), key="opening")

    async def organize(**change):
        return await assistant.call("ha_organize", changes=[change])

    labelled = await approved(assistant, await organize(entity_id=FREEZER, add_labels=["Cold"]))
    assert labelled["status"] == "done"
    for change, rule in [
        ({"entity_id": FREEZER, "remove_labels": ["Critical"]}, "Critical"),
        ({"entity_id": FREEZER, "area": "Garage"}, "Critical"),
        ({"entity_id": FREEZER, "area": "Garage", "new_entity_id": "switch.cold"}, "Critical"),
        ({"entity_id": LOCK, "add_labels": ["Night"]}, "Ask before letting anyone in"),
    ]:
        answer = await organize(**change)
        assert answer["status"] == "denied"
        assert rule in [name for effect in answer["effects"] for name in effect.get("rules", ())]
    assert (await house.run(leaving, dry_run=True))["decision"] == "deny"


async def test_the_owner_is_shown_what_a_routine_would_come_to_switch(hub, connect):
    assistant = await connect(hub, scope="manage", client="tidier", policy=MANAGING)
    House(hub, assistant).script(call("switch.turn_off", target={"area_id": "garden"}))
    asked = await assistant.call("ha_organize", changes=[{"entity_id": "switch.sump_pump", "area": "Garden"}])
    assert "would also turn off “Sump Pump”" in repr(await question(assistant, asked))
