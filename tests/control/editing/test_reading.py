import json

LIGHT_ON = {"action": "light.turn_on", "target": {"entity_id": "light.study"}}
NEVER = [{"trigger": "event", "event_type": "never"}]
BLUEPRINT = """
blueprint:
  name: Teller
  domain: automation
  input: {lamp: {}, words: {}, heard: {}, style: {selector: {select: {options: [quietly, loudly]}}}}
variables: {style: !input style}
triggers: [{trigger: event, event_type: !input heard}]
actions:
  - {action: light.turn_on, target: {entity_id: !input lamp}}
  - {action: persistent_notification.create, data: {message: !input words}}
"""


def tell(message):
    return {"action": "persistent_notification.create", "data": {"message": message}}


def stored(hub, id, domain="automation"):
    return hub.rest("GET", f"/api/config/{domain}/config/{id}")


async def read(assistant, automation, **arguments):
    return (await assistant.call("ha_get_automation", automation=automation, **arguments))["definition"]


async def save(assistant, automation, definition):
    asked = await assistant.call("ha_save_automation", automation=automation, definition=definition)
    return await assistant.approve(asked)


async def test_a_long_definition_is_edited_in_one_part_and_keeps_the_others(hub, trusted):
    steps = [tell(f"CANARY-{number}") | {"alias": "word " * 200} for number in range(32)]
    hub.save_automation("long", {"alias": "Long", "triggers": NEVER, "actions": steps})
    assistant = await trusted(hub)
    first = await assistant.call("ha_get_automation", automation="long")
    assert "shortened" not in first and "-31" in first["notes"][0]
    page = await read(assistant, "long", part="actions/30")
    page["actions"][1] = LIGHT_ON
    assert len(json.dumps(page)) < 500
    await save(assistant, "long", page)
    assert stored(hub, "long")["actions"] == [*steps[:30], LIGHT_ON, *steps[31:]]


async def test_a_save_after_the_owners_own_edit_is_refused_until_it_is_read_again(hub, trusted):
    assistant = await trusted(hub)
    routines = {
        "automation": {"alias": "Mine", "triggers": NEVER, "actions": [LIGHT_ON]},
        "script": {"alias": "Mine", "sequence": [LIGHT_ON]},
        "scene": {"name": "Mine", "entities": {"light.desk": {"state": "on", "brightness": 120}}},
    }
    for domain, written in routines.items():
        by_the_owner = getattr(hub, f"save_{domain}")
        entity_id = by_the_owner("mine", written)
        tool, argument = ("ha_get_automation", domain) if domain == "automation" else ("ha_get_routine", "routine")
        answer = await assistant.call(tool, **{argument: entity_id})
        definition = answer["definition"]
        assert definition.items() >= written.items() and not answer.get("notes")
        by_the_owner("mine", written | ({"icon": "mdi:sofa"} if domain == "scene" else {"mode": "restart"}))
        saving = {domain: entity_id, "definition": definition, "dry_run": True}
        assert "after you read it" in (await assistant.error(f"ha_save_{domain}", **saving))["message"]
        await assistant.call(tool, **{argument: entity_id})
        await assistant.call(f"ha_save_{domain}", **saving)


async def test_an_instance_shows_its_harmless_inputs_and_its_steps_show_no_others(hub, trusted):
    hub.command("blueprint/save", domain="automation", path="teller.yaml", yaml=BLUEPRINT, allow_override=True)
    inputs = {"lamp": "light.desk", "words": "CANARY-words", "heard": "CANARY-event", "style": "quietly"}
    hub.save_automation("told", {"alias": "Told", "use_blueprint": {"path": "teller.yaml", "input": inputs}})
    assistant = await trusted(hub)
    definition, steps = await read(assistant, "told"), await read(assistant, "told", expanded=True)
    assert definition["use_blueprint"]["input"] == inputs | {"words": "[redacted]", "heard": "[redacted]"}
    assert steps["actions"][0]["target"] == {"entity_id": "light.desk"} and "CANARY" not in str(steps)
    definition["use_blueprint"]["input"]["lamp"] = "light.study"
    await save(assistant, "told", definition)
    assert stored(hub, "told")["use_blueprint"]["input"] == inputs | {"lamp": "light.study"}


async def test_a_client_reads_back_its_own_words_and_never_the_owners(hub, trusted, connect):
    hub.save_automation("both", {"alias": "Both", "triggers": NEVER, "actions": [tell("CANARY-owner")]})
    assistant = await trusted(hub)
    definition = await read(assistant, "both")
    definition["actions"].append(tell("The washing is done"))
    await save(assistant, "both", definition)
    deleted = await assistant.call("ha_delete_automation", automation="both")
    await assistant.approve(await assistant.call("ha_undo", undo_op_id=deleted["op_id"]))

    restarted = await trusted(hub)
    assert restarted.bridge is not assistant.bridge
    assert (await read(restarted, "both"))["actions"] == [tell("[redacted]"), tell("The washing is done")]
    other = await connect(assistant.bridge, client="other", scope="manage")
    assert (await read(other, "both"))["actions"] == [tell("[redacted]")] * 2

    mine = await read(assistant, "both")
    mine["actions"] = [LIGHT_ON, tell("The drying is done"), mine["actions"][0]]
    await save(assistant, "both", mine)
    assert stored(hub, "both")["actions"] == [LIGHT_ON, tell("The drying is done"), tell("CANARY-owner")]


async def test_empty_values_and_folded_members_survive_a_round_trip(hub, trusted):
    fields = {"words": {"default": "CANARY-default", "selector": {"text": {}}}, "flag": {"selector": {"boolean": None}}}
    wait = {"wait_for_trigger": [{"trigger": "state", "entity_id": "light.desk", "to": None}]}
    script = {"alias": "Blank", "variables": {"x": "", "y": []}, "fields": fields, "sequence": [wait]}
    hub.save_script("blank", script)
    members = {"light.desk": "on", "light.study": "off", "light.hallway": "on"}
    hub.save_scene("some", {"name": "Some", "entities": members})
    assistant = await trusted(hub)

    shown = (await assistant.call("ha_get_routine", routine="script.blank"))["definition"]
    await assistant.approve(
        await assistant.call("ha_save_script", script="blank", definition=shown | {"mode": "queued"})
    )
    assert stored(hub, "blank", "script") == script | {"mode": "queued"}

    page = (await assistant.call("ha_get_routine", routine="scene.some", part="entities/1-2"))["definition"]
    assert "light.desk" not in page["entities"]
    page["entities"]["light.study"] = "on"
    await assistant.approve(await assistant.call("ha_save_scene", scene="scene.some", definition=page))
    assert stored(hub, "some", "scene")["entities"] == members | {"light.study": "on"}
