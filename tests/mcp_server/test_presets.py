"""What a client with each preset can see and do, through a real MCP client on a real hub."""

import json
import time

import pytest
from mcp.shared.exceptions import MCPError

from ambient_bridge.control.policy_edits.client_access import Access, ClientAccess
from ambient_bridge.home.caller import Scope
from ambient_bridge.policy.presets import Preset, PresetChoice
from ambient_bridge.tools.catalogue import all_tools
from tests.fixtures.writes import outcomes, sent

GUEST = PresetChoice(Preset.GUEST, ("bedroom",))
ELSEWHERE = (
    "kitchen", "hallway", "garage", "living", "büro", "buro", "书房", "utility", "garden", "ground floor", "basement",
    "entrance", "party", "person.", "lock.", "automation.", "lights_out", "freezer", "mobile_app",
)  # fmt: skip
LIGHT = "light.bedroom_ceiling"
ARGUMENTS = {
    "ha_get_entity": [{"entity_id": LIGHT}, {"entity_id": "light.ceilings"}, {"entity_id": "Hallwy Lght"}],
    "ha_get_area": [{"area": "Bedroom", "include_entities": True}, {"area": "Kitchn"}],
    "ha_get_floor": [{"floor": "upstairs"}, {"floor": "Basemnt"}],
    "ha_get_device": [{"device": "Bedroom Multisensor"}, {"device": "Kitchn Dimmer"}],
    "ha_get_routine": [{"routine": "script.wander"}, {"routine": "scene.welcome"}],
    "ha_search_entities": [{"limit": 100}, {"query": "ceiling"}, {"label": "Criticl"}],
    "ha_find_automations_for_entity": [{"entity_id": LIGHT}],
    "ha_get_automation": [{"automation": "spread"}],
    "ha_get_image": [{"entity_id": "camera.demo_camera"}],
    "ha_wait_for": [{"entity_id": LIGHT, "state": "off"}],
}


def turning_on(entity_id):
    return [{"action": "light.turn_on", "target": {"entity_id": entity_id}}]


@pytest.fixture
def home(hub):
    """The bedroom has routines and a group that reach further, and its light sets off an automation."""
    wander = [{"action": "light.turn_on", "target": {"area_id": ["bedroom", "kitchen"]}}]
    hub.save_script("wander", {"sequence": wander})
    hub.save_script("reading", {"sequence": turning_on(LIGHT)})
    trigger = {"trigger": "state", "entity_id": LIGHT, "to": "on"}
    hub.save_automation("spread", {"alias": "Spread", "triggers": [trigger], "actions": turning_on("light.hallway")})
    placed = "script.wander script.reading script.let_in scene.welcome scene.evening light.ceilings cover.all_covers"
    for entity_id in (*placed.split(), "automation.spread", "input_boolean.open_sesame", "lock.workshop"):
        hub.update_entity(entity_id, area_id="bedroom")
    hub.update_entity("input_boolean.open_sesame", name="Mood")
    return hub


async def admitted(served, choice, scope=Scope.CONTROL, name="visitor"):
    bridge = served.bridge
    clients = ClientAccess(bridge.database, bridge.pipeline.policy_editor, bridge.policy.current, by="test")
    made = await clients.create_token(name, Access(scope, choice, time.time() + 3600))
    return await served.assistant(token=made.secret)


async def test_a_guest_sees_one_room_and_nothing_else(home, serve):
    guest = await admitted(await serve(home), GUEST)
    offered = [tool.name for tool in (await guest.client.list_tools()).tools]
    told = {}
    for name in offered:
        for arguments in [] if all_tools()[name].writes else ARGUMENTS.get(name, [{}]):
            told[name, str(arguments)] = text = (await guest.raw(name, **arguments)).content[0].text
            assert "invalid_argument" not in text, name
    for resource in (await guest.client.list_resources()).resources:
        if resource.uri.startswith("home:"):
            told[resource.uri] = (await guest.client.read_resource(resource.uri)).contents[0].text
    template = {"type": "ref/resource", "uri": "home://areas/{area}"}

    assert [(word, source) for source, text in told.items() for word in ELSEWHERE if word in text.lower()] == []
    assert (await guest.client.complete(template, {"name": "area", "value": ""})).completion.values == ["bedroom"]
    assert [floor["areas"] for floor in (await guest.call("ha_list_floors"))["floors"]] == [["Bedroom"]]
    entities = json.loads(told["home://entities"])["entities"]
    assert {entity["area"] for entity in entities} == {"Bedroom"}
    counts = (await guest.call("ha_get_system_health"))["counts"]
    assert (counts["entities"], counts["areas"], counts["floors"], counts["automations"]) == (len(entities), 1, 1, 0)


async def test_a_guest_is_told_that_history_is_hidden(still_hub, serve):
    served = await serve(still_hub)
    guest, other = await admitted(served, GUEST), await served.assistant()
    every, own = [{tool.name for tool in (await each.client.list_tools()).tools} for each in (other, guest)]

    assert every - own == {
        *("ha_get_entity_history", "ha_get_logbook", "ha_get_recent_changes", "ha_get_statistics", "ha_get_energy"),
        *("ha_get_automation_traces", "ha_get_automation_trace", "ha_find_activity_cause", "ha_get_logs"),
    }
    for name in every - own:
        assert (await guest.error(name))["message"] == "The home's history is hidden from this client."
    for uri in ("home://changes", "home://changes/1", "home://logs", "home://logs/error"):
        with pytest.raises(MCPError, match="history is hidden"):
            await guest.client.read_resource(uri)
    with pytest.raises(MCPError, match="history is hidden"):
        await guest.client.get_prompt("energy_report")
    prompts = {prompt.name for prompt in (await guest.client.list_prompts()).prompts}
    assert ("house_summary" in prompts, "energy_report" in prompts) == (True, False)
    async with guest.client.listen(resource_subscriptions=["home://changes", "home://areas"]) as subscription:
        assert subscription.honored.resource_subscriptions == ["home://areas"]


async def test_the_history_of_one_room_can_be_hidden(still_hub, connect):
    assistant = await connect(still_hub, policy='[[hide]]\nareas = "Hallway"\nhistory = true')

    assert (await assistant.call("ha_get_entity", entity_id="light.hallway"))["state"] == "off"
    for name in ("ha_get_entity_history", "ha_get_logbook", "ha_find_activity_cause", "ha_get_recent_changes"):
        assert (await assistant.error(name, entity_id="light.hallway"))["error"] == "forbidden"
    assert "hallway" not in (await assistant.raw("ha_get_recent_changes", area="Hallway")).content[0].text
    assert (await assistant.call("ha_get_entity_history", entity_id="sensor.bedroom_temperature"))["changes"]


async def test_a_guest_works_its_room_at_once_and_reaches_nothing_else(home, serve):
    guest = await admitted(await serve(home), GUEST)
    home.forget_calls()

    for routine in ("script.wander", "script.let_in", "scene.welcome", "scene.evening"):
        assert (await guest.call("ha_run_routine", routine=routine))["status"] == "denied", routine
    for action, target in (("unlock", "lock.workshop"), ("open", "cover.main_garage")):
        assert (await guest.error("ha_control_access", action=action, targets=[target]))["error"] == "not_found"
    assert (await guest.call("ha_send_notification", message="Hello"))["status"] == "denied"
    assert (await guest.call("ha_control", action="turn_on", targets=["Mood"]))["status"] == "pending"
    assert sent(home) == []

    await guest.raw("ha_control", action="turn_off", targets=["light.ceilings"])
    await guest.raw("ha_control", action="open", targets=["cover.all_covers"])
    assert (home.state("light.kitchen_ceiling")["state"], home.state("cover.main_garage")["state"]) == ("on", "closed")
    assert (await guest.call("ha_run_routine", routine="script.reading", dry_run=True))["decision"] == "allow"
    report = await guest.call("ha_control", action="turn_on", area="Bedroom", targets=["Ceiling"])
    assert outcomes(report)[LIGHT] == "verified"
    assert "hallway" not in json.dumps(report).lower()
    home.wait_for_state("light.hallway", "on")


async def test_everyday_opens_nothing_guarded_and_still_locks(hub, serve):
    served = await serve(hub)
    everyday, full = await admitted(served, PresetChoice(Preset.EVERYDAY)), await admitted(served, None, name="full")
    openings = [
        ("ha_control_access", {"action": "unlock", "targets": ["lock.main_entrance"]}),
        ("ha_control_access", {"action": "open", "targets": ["cover.main_garage"]}),
        ("ha_control_access", {"action": "disarm", "targets": ["alarm_control_panel.security"]}),
        ("ha_run_routine", {"routine": "script.good_morning"}),
        ("ha_run_routine", {"routine": "scene.welcome"}),
    ]
    for tool, arguments in openings:
        decisions = [(await each.call(tool, dry_run=True, **arguments))["decision"] for each in (everyday, full)]
        assert decisions == ["deny", "confirm_required"], arguments
    for action, target in (("lock", "lock.main_entrance"), ("close", "cover.main_garage")):
        report = await everyday.call("ha_control_access", action=action, targets=[target], dry_run=True)
        assert report["decision"] == "allow"


async def test_manage_is_enough_for_the_managing_tools(hub, serve):
    served = await serve(hub)
    manager, earlier = await admitted(served, None, Scope.MANAGE), await served.assistant(scope=Scope.MANAGE)
    helper = {"action": "create", "type": "boolean", "name": "Away"}
    definition = {"alias": "Dusk", "triggers": [{"trigger": "sun", "event": "sunset"}], "actions": turning_on(LIGHT)}

    refused = await earlier.call("ha_edit_helper", **helper)
    assert "on this client's page in the console" in refused["effects"][0]["reason"]
    assert (await manager.call("ha_edit_helper", **helper))["status"] == "done"
    assert (await manager.call("ha_edit_entity", entity_id="light.desk", name="Lamp"))["status"] == "done"
    assert (await manager.call("ha_save_automation", definition=json.dumps(definition)))["status"] == "pending"


async def test_a_guest_sees_no_door_contact_and_no_rules_name(hub, serve):
    guest = await admitted(await serve(hub), PresetChoice(Preset.GUEST, ("hallway", "kitchen")))
    assert (await guest.error("ha_get_entity", entity_id="binary_sensor.entrance_door"))["error"] == "not_found"
    assert "Hallway Motion" in str(await guest.call("ha_get_entity", entity_id="binary_sensor.hallway_motion"))

    asked = await guest.call("ha_control", action="turn_on", targets=["switch.coffee_maker"], dry_run=True)
    assert (asked["decision"], "Ask before" in str(asked)) == ("confirm_required", False)
