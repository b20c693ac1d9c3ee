"""Listing blueprints, and saving automations and scripts that are made from one, on the real hub."""

import pytest

from tests.control.requests import test_script_edits as scripts
from tests.control.requests.test_automation_edits import LIGHT_ON, audit_text, new, stored
from tests.control.requests.test_script_edits import done, told

MOTION_LIGHT = "homeassistant/motion_light.yaml"
MOTION = {"motion_entity": "binary_sensor.hallway_motion", "light_target": {"entity_id": "light.study"}}
KEEPER = """
blueprint:
  name: Door keeper
  description: "Opens a door. Its code is CANARY-words. DESCRIPTION"
  domain: automation
  input:
    when: {name: When, selector: {trigger: {}}}
    door:
      name: The door
      input:
        lock: {selector: {entity: {filter: {domain: lock}}}}
        code: {description: CANARY-hint, default: CANARY-default, selector: {text: {type: password}}}
    extras:
      collapsed: true
      input:
        wait: {default: 5, selector: {number: {min: 0, max: 60, unit_of_measurement: s}}}
        tone: {default: soft, selector: {select: {options: [soft, loud]}}}
        speaks: {default: false, selector: {boolean: {}}}
        watched: {default: [], selector: {entity: {multiple: true}}}
        teller: {default: persistent_notification.create, selector: {text: {}}}
        message: {default: Open, selector: {text: {}}}
        afterwards: {default: [], selector: {action: {}}}
variables: {pin: !input code, tone: !input tone, speaks: !input speaks, watched: !input watched}
trigger: !input when
action:
  - {service: lock.unlock, target: {entity_id: !input lock}, data: {code: !input code}}
  - delay: !input wait
  - {service: !input teller, data: {message: !input message}}
  - if: "{{ speaks }}"
    then: [{service: notify.alexa_media, data: {message: Open}}]
  - choose: []
    default: !input afterwards
""".replace("DESCRIPTION", "And more. " * 200)
KEPT = {"when": [{"platform": "time", "at": "03:33:33"}], "lock": "lock.safe"}


def made_from(path, inputs, **keys):
    return {"alias": "New", "use_blueprint": {"path": path, "input": inputs}} | keys


def install(hub, text=KEEPER):
    hub.command("blueprint/save", domain="automation", path="keeper.yaml", yaml=text, allow_override=True)


@pytest.fixture
def broken(hub):
    file = hub.folder / "blueprints/automation/broken.yaml"
    file.write_text("blueprint: {name: Broken, domain: automation, colour: CANARY-colour}")
    yield file.name
    file.unlink()


async def test_blueprints_are_listed_with_their_inputs(hub, trusted, broken):
    assistant = await trusted(hub)
    install(hub)
    everything = await assistant.call("ha_list_blueprints")
    rows = {row["path"]: row for row in everything["blueprints"]}
    assert rows["homeassistant/confirmable_notification.yaml"]["domain"] == "script"
    motion, target, wait = rows[MOTION_LIGHT]["inputs"]
    assert (motion["required"], motion["domains"]) == (True, ["binary_sensor"])
    assert motion["device_classes"] == ["motion", "occupancy"]
    assert (target["selector"], target["domains"]) == ("target", ["light"])
    assert (wait["default"], wait["min"], wait["max"], "required" in wait) == ("120", 0, 3600, False)
    assert "colour" in rows[broken]["broken"] and "CANARY" not in str(everything)

    [keeper] = (await assistant.call("ha_list_blueprints", query="KEEPER door"))["blueprints"]
    inputs = {one["name"]: one for one in keeper["inputs"]}
    assert [*inputs][:4] == ["when", "lock", "code", "wait"] and len(keeper["description"]) < 500
    assert (inputs["tone"]["options"], inputs["tone"]["default"]) == (["soft", "loud"], "soft")
    first = await assistant.call("ha_list_blueprints", limit=1)
    second = await assistant.call("ha_list_blueprints", limit=1, cursor=first["next_cursor"])
    assert first["blueprints"] + second["blueprints"] == everything["blueprints"][:2]

    assert "ha_list_blueprints" not in str(await (await trusted(hub, scope="control")).client.list_tools())
    plain_user = await trusted(hub, token=hub.user_token)
    assert (await plain_user.error("ha_list_blueprints"))["error"] == "hub_admin_required"


async def test_an_automation_is_made_from_a_blueprint_has_one_input_changed_and_is_undone(hub, trusted):
    assistant, id = await trusted(hub), "ambient_bridge_new"
    asked = await assistant.call("ha_save_automation", definition=made_from(MOTION_LIGHT, MOTION))
    effects = {(effect["entity_id"], effect["action"]) for effect in asked["effects"][1:]}
    assert effects == {("light.study", "turn_on"), ("light.study", "turn_off")}
    made = await assistant.approve(asked)
    first = stored(hub, id)
    assert (made["effects"][0]["outcome"], first["use_blueprint"]["input"]) == ("verified", MOTION)

    shown = (await assistant.call("ha_get_automation", automation="New"))["definition"]
    shown["use_blueprint"]["input"]["no_motion_wait"] = 30
    changed = await done(assistant, "ha_save_automation", automation="New", definition=shown)
    assert stored(hub, id)["use_blueprint"] == {"path": MOTION_LIGHT, "input": MOTION | {"no_motion_wait": 30}}

    error = await assistant.error("ha_save_automation", automation="New", definition=new(LIGHT_ON))
    assert "would detach it" in error["message"] and "use_blueprint: null" in error["hint"]
    meant = new(LIGHT_ON, use_blueprint=None)
    detail, asked = await told(assistant, "ha_save_automation", automation="New", definition=meant)
    assert f"This detaches it from the blueprint {MOTION_LIGHT}" in detail
    detached = await assistant.approve(asked)
    assert (detached["effects"][0]["outcome"], "use_blueprint" in stored(hub, id)) == ("verified", False)

    undoing = await assistant.call("ha_undo", undo_op_id=detached["op_id"])
    assert {(effect["entity_id"], effect["action"]) for effect in undoing["effects"][1:]} == effects
    await assistant.approve(undoing)
    await done(assistant, "ha_undo", undo_op_id=changed["op_id"])
    assert stored(hub, id) == first
    assert (await assistant.call("ha_undo", undo_op_id=made["op_id"]))["effects"][0]["outcome"] == "verified"


async def test_changing_one_input_keeps_those_that_are_withheld_and_lets_no_template_read_them(hub, trusted):
    install(hub)
    inputs = KEPT | {"code": "CANARY-code", "watched": ["input_boolean.guest_mode"], "dropped": 1}
    hub.save_automation("kept", made_from("keeper.yaml", inputs))
    assistant = await trusted(hub, '[[hide]]\nname = "Guests"\nentities = ["input_boolean.guest_mode"]')
    before = stored(hub, "kept")["use_blueprint"]["input"]
    read = await assistant.call("ha_get_automation", automation="New")
    shown = read["definition"]["use_blueprint"]["input"]

    async def refusal(changes, path="keeper.yaml"):
        return await assistant.error(
            "ha_save_automation", automation="New", definition=made_from(path, shown | changes)
        )

    errors = [await refusal({"message": "{{ pin }}"}), await refusal({"afterwards": [{"delay": "soon"}]})]
    assert "`pin`" in errors[0]["message"] and "Home Assistant does not accept" in errors[1]["message"]
    errors.append(await refusal({}, MOTION_LIGHT))

    old_spelling = [{"service": "light.turn_on", "entity_id": "light.study"}]
    definition = made_from("keeper.yaml", shown | {"tone": "loud", "afterwards": old_spelling})
    detail, asked = await told(assistant, "ha_save_automation", automation="New", definition=definition)
    assert "no input 'dropped'" in str(asked["notes"]) and "blueprint calls notify.alexa_media" in str(asked["notes"])
    report = await assistant.approve(asked)
    after = stored(hub, "kept")["use_blueprint"]["input"]
    assert report["effects"][0]["outcome"] == "verified"
    assert after == before | {"tone": "loud", "afterwards": after["afterwards"]}
    said = f"{read} {errors} {asked} {report}"
    assert "CANARY" not in f"{said} {detail} {audit_text(assistant)}" and "guest_mode" not in said


async def test_inputs_that_could_not_work_are_refused_before_the_owner_is_asked(hub, trusted, broken):
    install(hub)
    assistant = await trusted(hub, '[[deny]]\nname = "Critical"\nlabels = ["Critical"]')

    def keeper(**changes):
        return made_from("keeper.yaml", KEPT | changes)

    for definition, words in [
        (made_from("motion_light.yaml", MOTION), f"['{MOTION_LIGHT}'"),
        (made_from(broken, {}), "cannot load the blueprint"),
        (made_from(MOTION_LIGHT, {}), "Missing input light_target, motion_entity"),
        (made_from(MOTION_LIGHT, [MOTION]), "use_blueprint must be"),
        (made_from(MOTION_LIGHT, MOTION, actions=[LIGHT_ON]), "would replace the blueprint's"),
        (made_from(MOTION_LIGHT, MOTION | {"light_target": "light.study"}), "takes a mapping"),
        (made_from(MOTION_LIGHT, MOTION | {"light_target": {"area_id": "Kitchen"}}), "write kitchen"),
        (keeper(wiat=3), "no input 'wiat'"),
        (keeper(wait=61), "at most 60"),
        (keeper(wait="soon"), "takes a number"),
        (keeper(tone="shrill"), "one of: soft, loud"),
        (keeper(speaks="off"), "true or false"),
        (keeper(lock="light.study"), "only lock entities"),
        (keeper(lock=["lock.safe"]), "one entity"),
        (keeper(watched=["light.studdy"]), "light.studdy, and there is no such entity"),
        (keeper(message="{{ states.sensor['invented'] }}"), "no such entity"),
        (keeper(teller="notify.mobile_app_old_phone"), "no such action"),
        (keeper(afterwards=[{"action": "notify.mobile_app_old_phone"}]), "no such action"),
        (keeper(when=[{"trigger": "state", "entity_id": "lock.safe", "to": "on"}]), "never has the state"),
        (keeper(when=[{"trigger": "state"}]), "Home Assistant does not accept"),
    ]:
        error = str(await assistant.error("ha_save_automation", definition=definition))
        assert words in error and "CANARY" not in error, error
    off = [{"action": "switch.turn_off", "entity_id": "switch.freezer"}]
    assert (await assistant.call("ha_save_automation", definition=keeper(afterwards=off)))["status"] == "denied"
    assert await assistant.bridge.pipeline.pending() == []

    asked = await assistant.call("ha_save_automation", definition=keeper())
    install(hub, KEEPER.replace("{{ speaks }}", "{{ speaks and tone }}"))
    assert ((await assistant.approve(asked))["status"], stored(hub, "ambient_bridge_new")) == ("expired", None)
    install(hub, KEEPER.replace("service: lock.unlock", "service: lock.pick"))
    assert "blueprint calls lock.pick" in (await assistant.error("ha_save_automation", definition=keeper()))["message"]


async def test_the_hubs_own_blueprints_for_a_phone_can_be_used(hub, trusted, register_phone):
    register_phone(hub.owner_token)
    [phone] = (device["id"] for device in hub.command("config/device_registry/list") if device["name"] == "Pixel")
    assistant = await trusted(hub, '[[hide]]\nname = "Places"\nentities = ["zone.home"]')
    person = next(state["entity_id"] for state in hub.command("get_states") if state["entity_id"].startswith("person."))
    leaving = {"person_entity": person, "zone_entity": "zone.home", "notify_device": phone}
    definition = made_from("homeassistant/notify_leaving_zone.yaml", leaving)
    prying = definition | {"trigger_variables": {"at": "{{ state_attr(zone_entity, 'latitude') }}"}}
    assert "only as a zone" in (await assistant.error("ha_save_automation", definition=prying))["message"]
    await done(assistant, "ha_save_automation", definition=definition)

    asking = {"notify_device": phone, "message": "Light?", "confirm_action": [LIGHT_ON]}
    definition = made_from("homeassistant/confirmable_notification.yaml", asking)
    report = await done(assistant, "ha_save_script", definition=definition)
    assert "light.study" in [effect["entity_id"] for effect in report["effects"]]
    assert scripts.stored(hub, "new") == definition


CODED = """
blueprint:
  name: Coded
  domain: automation
  input: {pin: {default: "907153", selector: {select: {options: ["907153", "815926"]}}}}
triggers: [{trigger: event, event_type: never}]
actions:
  - {action: lock.unlock, entity_id: lock.main_entrance}
  - {action: input_number.set_value, entity_id: input_number.target_humidity, data: {value: !input pin}}
  - {action: logbook.log, data: {name: Door, message: First}}
"""


async def test_an_instance_warns_of_an_opening_shows_no_code_and_is_bound_to_its_blueprint(hub, trusted):
    install(hub, CODED)
    hub.save_scene("coded", {"name": "Coded", "entities": {"input_number.target_humidity": "907153"}})
    field = {"default": "907153", "selector": {"select": {"options": ["907153", "815926"]}}}
    hub.save_script("coded", {"fields": {"pin": field}, "sequence": [LIGHT_ON]})
    assistant = await trusted(hub)
    detail, asked = await told(assistant, "ha_save_automation", definition=made_from("keeper.yaml", {}))
    assert "It can unlock Main Entrance by itself, without asking you." in detail
    assert "Its steps come from the blueprint keeper.yaml." in detail
    answers = [
        asked,
        await assistant.call("ha_save_automation", definition=made_from("keeper.yaml", {"pin": "1"}), dry_run=True),
        await assistant.call("ha_get_routine", routine="script.coded"),
        await assistant.error("ha_run_routine", routine="script.coded", variables={"pin": "1"}),
        (await assistant.call("ha_get_routine", routine="scene.coded"))["definition"],
    ]
    assert [code for code in ("907153", "815926") if code in f"{answers} {audit_text(assistant)}"] == []

    install(hub, CODED.replace("First", "Second"))
    assert ((await assistant.approve(asked))["status"] != "done", stored(hub, "ambient_bridge_new")) == (True, None)
