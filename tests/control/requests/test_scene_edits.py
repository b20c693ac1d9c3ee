import json

from ambient_bridge.control.execution.executor import Executor
from tests.control.requests.test_automation_edits import audit_text, question


def stored(hub, id):
    response = hub.request("GET", f"/api/config/scene/config/{id}")
    return response.json() if response.is_success else None


async def test_a_room_is_saved_as_it_was_when_asked_and_the_scene_brings_that_back(hub, trusted):
    assistant = await trusted(hub, '[[deny]]\nname = "Critical"\nlabels = ["Critical"]')
    hub.call("light.turn_on", entity_id="light.kitchen_lights", hs_color=[200, 80], brightness=77)
    asked = await assistant.call("ha_save_scene", name="Cooking", snapshot=["the kitchen", "Kitchen Lights"], op_id="a")
    owners = await question(assistant, asked)
    assert (asked["status"], owners.owner_only, owners.title) == ("pending", True, "Create Cooking?")
    assert "brightness: 77" in owners.detail
    [left_out] = [note for note in asked["notes"] if "switch.freezer" in note]
    assert "name it in snapshot" in left_out and "switch.coffee_maker" not in str(asked["notes"])

    hub.call("light.turn_off", entity_id="light.kitchen_lights")
    done = await assistant.approve(asked)
    members = stored(hub, "ambient_bridge_cooking")["entities"]
    assert (done["effects"][0]["entity_id"], done["effects"][0]["outcome"]) == ("scene.cooking", "verified")
    assert "switch.coffee_maker" in members and "switch.freezer" not in members
    repeat = await assistant.call(
        "ha_save_scene", name="Cooking", snapshot=["the kitchen", "Kitchen Lights"], op_id="a"
    )
    assert repeat["status"] == "done"

    await assistant.call("ha_run_routine", routine="Cooking")
    shows = hub.state("light.kitchen_lights")["attributes"]
    assert (shows["brightness"], shows["hs_color"]) == (77, [200, 80])

    undone = await assistant.approve(await assistant.call("ha_undo", undo_op_id=done["op_id"]))
    assert (undone["effects"][0]["outcome"], hub.state("scene.cooking")) == ("verified", None)


async def test_an_edit_keeps_what_is_hidden_or_withheld_and_is_undone(hub, trusted):
    player = {"state": "playing", "media_content_type": "music", "media_content_id": "http://nas/a?token=CANARY-1"}
    before = {"light.hallway": "on", "light.desk": "off", "media_player.walkman": player}
    hub.save_scene("evening", {"name": "Evening", "icon": "mdi:sofa", "entities": before})
    assistant = await trusted(hub, '[[hide]]\nname = "Desk"\nentities = ["light.desk"]')
    definition = (await assistant.call("ha_get_routine", routine="Evening"))["definition"]
    definition["entities"]["light.hallway"] = {"state": True, "brightness": 20}
    definition["entities"]["media_player.walkman"]["volume_level"] = 0.1

    asked = await assistant.call("ha_save_scene", scene="Evening", name="Dusk", definition=definition)
    detail = (await question(assistant, asked)).detail
    done = await assistant.approve(asked)
    after = before | {"light.hallway": {"state": "on", "brightness": 20}}
    after["media_player.walkman"] = player | {"volume_level": 0.1}
    assert stored(hub, "evening") == {"id": "evening", "name": "Dusk", "icon": "mdi:sofa", "entities": after}
    assert done["effects"][0]["outcome"] == "verified"
    assert "CANARY" not in f"{definition} {asked} {detail} {done} {audit_text(assistant)}"
    assert "light.desk" not in f"{definition} {asked} {done}"

    await assistant.approve(await assistant.call("ha_undo", undo_op_id=done["op_id"]))
    assert stored(hub, "evening")["entities"] == before


async def test_a_scene_is_judged_by_what_it_sets_even_where_that_is_so_already(hub, trusted):
    assistant = await trusted(hub, '[[deny]]\nname = "Doors"\nactions = ["unlock"]')
    hub.call("lock.unlock", entity_id="lock.main_entrance")
    hub.wait_for_state("lock.main_entrance", "unlocked")
    for members in ({"snapshot": ["lock.main_entrance"]}, {"definition": "lock.main_entrance: unlocked"}):
        report = await assistant.call("ha_save_scene", name="Open", **members)
        assert (report["status"], report["effects"][0]["rules"]) == ("denied", ["Doors"])
    assert stored(hub, "ambient_bridge_open") is None


async def test_a_scene_that_could_not_work_is_refused_before_the_owner_is_asked(hub, trusted):
    assistant = await trusted(hub, '[[hide]]\nname = "Desk"\nentities = ["light.desk"]')
    for arguments, words in [
        ({}, "needs its members"),
        ({"name": None, "snapshot": ["light.hallway"]}, "needs a name"),
        ({"name": "evening", "snapshot": ["light.hallway"]}, "already has that name"),
        ({"snapshot": ["light.attic"]}, "no state"),
        ({"snapshot": ["sensor.house_energy"]}, "cannot set"),
        ({"definition": "light.typo: on"}, "names light.typo, and there is no such entity"),
        ({"definition": "light.desk: on"}, "names light.desk, and there is no such entity"),
        ({"definition": "light.hallway: dim"}, "Its states are: off, on"),
        ({"definition": "cover.main_garage: Closed"}, 'Write "closed"'),
        ({"definition": "light.hallway: {brightness: 3}"}, "no state"),
        ({"definition": "light.hallway: {state: on, brightness_pct: 3}"}, "from 0 to 255"),
        ({"definition": "light.hallway: {state: on, brightness: high}"}, "a number from 0 to 255"),
        ({"definition": "light.hallway: '{{ 1 }}'"}, "template"),
        ({"definition": "light.hallway: {state: on, effect: '[redacted]'}"}, "placeholder"),
        ({"definition": "entities: [light.hallway]"}, "mapping"),
        ({"definition": "{id: evening, entities: {light.hallway: on}}"}, "could overwrite another"),
        ({"definition": "{icon: sofa, entities: {light.hallway: on}}"}, "icon is not valid"),
        ({"scene": "script.let_in", "snapshot": ["light.hallway"]}, "not a scene"),
    ]:
        error = await assistant.error("ha_save_scene", **{"name": "New"} | arguments)
        assert words in error["message"], error
    assert await assistant.bridge.pipeline.pending() == []


async def test_deleting_a_scene_or_a_script_asks_and_is_undone(hub, trusted):
    assistant = await trusted(hub)
    for routine, path in (("scene.evening", "scene/config/evening"), ("script.lights_out", "script/config/lights_out")):
        before = hub.rest("GET", f"/api/config/{path}")
        hub.update_entity(routine, area_id="kitchen")
        asked = await assistant.call("ha_delete_routine", routine=routine)
        assert (await question(assistant, asked)).owner_only
        done = await assistant.approve(asked)
        assert (done["effects"][0]["outcome"], hub.state(routine)) == ("verified", None)
        back = await assistant.approve(await assistant.call("ha_undo", undo_op_id=done["op_id"]))
        assert (back["effects"][0]["entity_id"], back["effects"][0]["outcome"]) == (routine, "verified")
        assert hub.rest("GET", f"/api/config/{path}") == before
        assert hub.command("config/entity_registry/get", entity_id=routine)["area_id"] == "kitchen"
        hub.update_entity(routine, area_id=None)


async def test_the_owners_own_edit_is_never_overwritten(hub, trusted, monkeypatch):
    assistant = await trusted(hub)
    mine = json.dumps({"light.hallway": "off"})

    def owner_saves(brightness):
        hub.save_scene(
            "evening", {"name": "Evening", "entities": {"light.desk": {"state": "on", "brightness": brightness}}}
        )
        return stored(hub, "evening")

    await assistant.call("ha_get_routine", routine="Evening")
    owner_saves(1)
    assert "after you read it" in (await assistant.error("ha_save_scene", scene="Evening", definition=mine))["message"]

    await assistant.call("ha_get_routine", routine="Evening")
    asked = await assistant.call("ha_save_scene", scene="Evening", definition=mine)
    theirs = owner_saves(2)
    assert ((await assistant.approve(asked))["status"], stored(hub, "evening")) == ("expired", theirs)

    await assistant.call("ha_get_routine", routine="Evening")
    asked = await assistant.call("ha_save_scene", scene="Evening", definition=mine)
    run = Executor.run

    async def after_the_owner(executor, earlier):
        owner_saves(3)
        return await run(executor, earlier)

    monkeypatch.setattr(Executor, "run", after_the_owner)
    effect = (await assistant.approve(asked))["effects"][0]
    assert (effect["outcome"], "meanwhile" in effect["reason"]) == ("failed", True)
    assert stored(hub, "evening")["entities"]["light.desk"]["brightness"] == 3


async def test_members_may_be_a_list_of_states_and_a_group_is_taken_member_by_member(hub, trusted):
    assistant = await trusted(hub)
    hub.call("light.turn_off", entity_id="light.bedroom_ceiling")
    desk = {"entity_id": "light.desk", "state": "on", "attributes": {"brightness": 9, "friendly_name": "Desk"}}
    listed = [desk, {"entity_id": "light.study", "state": "off", "effect": None}]
    await assistant.approve(
        await assistant.call("ha_save_scene", name="A", definition=listed, snapshot="light.ceilings")
    )
    members = stored(hub, "ambient_bridge_a")["entities"]
    assert members.pop("light.kitchen_ceiling")["state"] == "on"
    off = {"state": "off"}
    assert members == {"light.bedroom_ceiling": off, "light.desk": {"state": "on", "brightness": 9}, "light.study": off}

    for text in (
        "scene: [{entities: {light.desk: on}}]",
        "- {entity_id: light.desk, state: on}\n" + "- {entity_id: light.study, state: on}",
    ):
        await assistant.call("ha_save_scene", name="B", definition=text, dry_run=True)
    typed = {"text.text": "CANARY-typed"}
    asked = await assistant.call("ha_save_scene", name="C", definition=typed)
    assert "CANARY" not in f"{asked} {audit_text(assistant)}"


async def test_a_scene_too_large_for_a_client_to_turn_on_says_so(hub, connect):
    policy = 'max_entities = 1\n[[allow]]\nactions = ["create", "turn_on"]\nkinds = ["scene", "light"]'
    assistant = await connect(hub, scope="manage", policy=policy)
    asked = await assistant.call("ha_save_scene", name="Two", definition={"light.desk": "on", "light.study": "on"})
    assert "max_entities" in asked["notes"][0] and asked["notes"][0] in (await question(assistant, asked)).detail
