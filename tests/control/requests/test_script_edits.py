"""Saving scripts on the real hub, and what is checked and told before the owner is asked."""

from tests.control.requests.test_automation_edits import LIGHT_ON, audit_text, new, question

DIM = """
alias: Dim the study
icon: mdi:lightbulb
fields:
  level: {name: Level, required: true, selector: {number: {min: 1, max: 255}}}
sequence:
  - action: light.turn_on
    target: {entity_id: light.study}
    data: {brightness: "{{ level }}"}
"""


def stored(hub, key):
    response = hub.request("GET", f"/api/config/script/config/{key}")
    return response.json() if response.is_success else None


def script(*sequence, **keys):
    return {"alias": "New", "sequence": [*sequence]} | keys


async def done(assistant, tool, **arguments):
    """Ask, approve, and return the operation, which must be verified."""
    report = await assistant.approve(await assistant.call(tool, **arguments))
    assert report["effects"][0]["outcome"] == "verified", report
    return report


async def told(assistant, tool="ha_save_script", **arguments):
    """Return what the owner reads, and what the client is told."""
    asked = await assistant.call(tool, **arguments)
    return "\n".join((await question(assistant, asked)).to_read), asked


async def test_a_script_with_a_field_is_written_run_changed_and_undone(hub, trusted):
    assistant, key = await trusted(hub), "dim_the_study"
    asked = await assistant.call("ha_save_script", definition=DIM)
    assert (asked["status"], stored(hub, key), (await question(assistant, asked)).owner_only) == ("pending", None, True)
    made = await assistant.approve(asked)
    assert (made["effects"][0]["entity_id"], made["effects"][0]["outcome"]) == (f"script.{key}", "verified")
    first = stored(hub, key)

    slip = await assistant.call(
        "ha_save_script", script=key, definition=DIM.replace("brightness", "brightnes"), dry_run=True
    )
    assert "Did you mean 'brightness'?" in slip["notes"][0] and not asked.get("notes")
    assert (
        "found no automation, script or card that runs it"
        in (await told(assistant, "ha_delete_routine", routine=key))[0]
    )

    running = await assistant.call("ha_run_routine", routine="Dim the study", variables={"level": 77})
    if running["status"] == "pending":
        await assistant.approve(running)
    hub.wait_for_state("light.study", "on")
    assert hub.state("light.study")["attributes"]["brightness"] == 77

    changed = await done(assistant, "ha_save_script", script="Dim the study", definition=DIM.replace("255", "99"))
    assert stored(hub, key)["fields"]["level"]["selector"]["number"]["max"] == 99
    await done(assistant, "ha_undo", undo_op_id=changed["op_id"])
    assert stored(hub, key) == first
    await done(assistant, "ha_undo", undo_op_id=made["op_id"])
    assert (stored(hub, key), hub.state(f"script.{key}")) == (None, None)


async def test_a_renamed_script_keeps_its_key_and_its_secrets_and_the_owner_learns_what_runs_it(hub, trusted):
    unlock = {"action": "lock.unlock", "target": {"entity_id": "lock.safe"}, "data": {"code": "CANARY-safe"}}
    hub.update_entity(hub.save_script("old_key", script(unlock, alias="Safe")), new_entity_id="script.renamed")
    hub.save_script("outer", script({"action": "script.old_key"}, alias="Outer"))
    hub.save_automation("nightly", {"alias": "Nightly", "triggers": [], "actions": [{"action": "script.outer"}]})
    assistant = await trusted(hub)

    error = await assistant.error("ha_save_script", definition=script({"action": "script.renamed"}))
    assert "called as script.old_key" in error["message"]

    shown = (await assistant.call("ha_get_routine", routine="script.renamed"))["definition"]
    shown["sequence"].insert(0, LIGHT_ON)
    detail, asked = await told(assistant, script="script.renamed", definition=shown)
    report = await assistant.approve(asked)
    assert (report["effects"][0]["entity_id"], report["effects"][0]["outcome"]) == ("script.renamed", "verified")
    assert (stored(hub, "old_key")["sequence"], stored(hub, "renamed")) == ([LIGHT_ON, unlock], None)
    assert "It is run by: Outer, Nightly." in detail
    assert "It can unlock Safe. When an assistant runs it, your policy still decides." in detail
    deleting, asked = await told(assistant, "ha_delete_routine", routine="script.renamed")
    assert "It is run by: Outer, Nightly. That will stop working." in deleting
    card = {"type": "tile", "entity": "script.let_in"}
    hub.save_dashboard("family-home", {"views": [{"cards": [card]}]})
    on_a_card, _ = await told(assistant, "ha_delete_routine", routine="script.let_in")
    assert "It has a card on the dashboard “Family”." in on_a_card
    assert asked["effects"][0]["reason"] == "deleting a script always needs approval"
    assert "CANARY" not in f"{asked} {detail} {report} {audit_text(assistant)}"


async def test_a_new_script_takes_no_name_of_an_action_and_may_call_itself(hub, trusted):
    assistant = await trusted(hub)
    again = {"action": "script.reload_2", "enabled": "{{ false }}"}
    report = await done(assistant, "ha_save_script", definition=script(LIGHT_ON, again, alias="Reload"))
    assert (report["effects"][0]["entity_id"], stored(hub, "reload")) == ("script.reload_2", None)


async def test_the_owner_is_told_of_the_powers_and_the_reach_that_a_new_script_would_have(hub, trusted):
    hub.save_automation("waits", {"alias": "Waiting\n+ x", "triggers": [], "actions": [{"action": "script.new"}]})
    rules = """
    [[allow]]
    name = "Guests may"
    entities = ["script.new"]
    [[hide]]
    name = "Private"
    entities = ["input_boolean.guest_mode", "automation.waiting_x"]
    [[deny]]
    name = "Critical"
    labels = ["Critical"]
    """
    assistant = await trusted(hub, rules)
    report = await assistant.call(
        "ha_save_script", definition=script({"action": "switch.turn_off", "entity_id": "all"})
    )
    assert (report["status"], stored(hub, "new")) == ("denied", None)

    def logging(template):
        return {"action": "logbook.log", "data": {"name": "Seen", "message": template}}

    regroup = {"action": "group.set", "data": {"object_id": "mine", "entities": ["light.study"]}}
    detail, asked = await told(assistant, definition=script(logging("{{ states.input_boolean | list }}"), regroup))
    assert '[[allow]] "Guests may" already names script.new' in detail
    assert "will start to run it: Waiting" in detail and "\n+ x" not in detail
    assert "It can read what is hidden from tester: Guest Mode." in detail
    assert "It calls group.set, which can change groups" in detail
    assert not any(word in str(asked) for word in ("Waiting", "waiting_x", "Guest Mode", "guest_mode"))

    detail, _ = await told(assistant, definition=script(logging("{{ states('edom_tseug.naeloob_tupni' | reverse) }}")))
    assert "can read any entity, including those that are hidden from tester" in detail
    detail, _ = await told(assistant, definition=script(logging("{{ states('light.study') }}"), alias="Plain"))
    assert detail.splitlines()[-1].startswith("+")


async def test_an_action_that_is_gone_is_named_and_a_hidden_one_is_as_unknown(hub, trusted, register_phone):
    assistant = await trusted(
        hub, '[[hide]]\nname = "Private"\nentities = ["script.good_morning", "notify.mobile_app_spy"]'
    )

    def telling(action):
        return new({"if": [], "then": [{"service": action, "data": {"message": "Hello"}}]})

    await assistant.error("ha_save_automation", definition=telling("notify.mobile_app_pixel"))
    for name in ("Pixel", "Spy"):
        register_phone(hub.owner_token, name, person=False)
    assert (await assistant.call("ha_save_automation", definition=telling("notify.mobile_app_pixel")))["approval"]

    for hidden, invented in [
        ("notify.mobile_app_spy", "notify.mobile_app_old"),
        ("script.good_morning", "script.nope"),
    ]:
        errors = [await assistant.error("ha_save_automation", definition=telling(name)) for name in (hidden, invented)]
        assert errors[0]["message"] == errors[1]["message"].replace(invented, hidden)
        assert hidden not in errors[0]["candidates"] + errors[1]["candidates"]
    error = await assistant.error("ha_save_automation", definition=telling("notify.mobile_app_old_phone"))
    assert "notify.mobile_app_old_phone, and there is no such action" in error["message"]
    assert error["candidates"][0] == "notify.mobile_app_pixel"
    error = await assistant.error(
        "ha_save_automation", definition=new(LIGHT_ON | {"target": {"entity_id": "lock.safe"}})
    )
    assert "light.turn_on does nothing to lock.safe" in error["message"]

    gone = {"action": "notify.mobile_app_old_phone"}
    hub.save_script("broken", script(gone, alias="Broken"))
    detail, asked = await told(assistant, script="Broken", definition=script(gone, LIGHT_ON, alias="Broken"))
    assert "mobile_app_old_phone, and there is no such action. It was so before" in asked["notes"][0]
    assert asked["notes"][0] in detail

    hub.save_script("broken", script(gone | {"data": {"message": "CANARY-washing"}}, alias="Broken"))
    shown = (await assistant.call("ha_get_routine", routine="Broken"))["definition"]
    shown["sequence"][0]["action"] = "notify.mobile_app_spy"
    assert "no such action" in (await assistant.error("ha_save_script", script="Broken", definition=shown))["message"]
    shown["sequence"][0]["action"] = "notify.mobile_app_pixel"
    asked = await assistant.call("ha_save_script", script="Broken", definition=shown)
    owners = await question(assistant, asked)
    assert "tester has not seen in full will now go to the phone notify.mobile_app_pixel" in owners.warnings[0]
    report, again = await assistant.approve(asked), await assistant.call("ha_get_routine", routine="Broken")
    repaired = {"action": "notify.mobile_app_pixel", "data": {"message": "CANARY-washing"}}
    assert stored(hub, "broken")["sequence"] == [repaired]
    assert "CANARY" not in f"{asked} {owners} {report} {again} {audit_text(assistant)}"


async def test_the_settings_that_are_refused_before_asking_are_those_that_the_hub_refuses(hub, trusted):
    assistant = await trusted(hub)
    selectors = [
        *("text", {}, {"text": {}, "number": {}}, {"string": {}}, {"text": "short"}, {"text": {"max": 3}}),
        *({"select": {}}, {"select": {"options": [1, 2]}}, {"select": {"options": [{"value": "a"}]}}),
        *({"number": {"mode": "slider"}}, {"number": {"min": "low"}}, {"number": {"step": 0}}),
        *({"entity": {"multiple": "many"}}, {"target": {"entity": "light"}}, {"text": {"type": "phone"}}),
    ]
    wrong = [{"fields": {"x": {"selector": selector}}} for selector in selectors]
    wrong += [{"fields": fields} for fields in (["x"], {"x": None}, {"x": {"type": "text"}}, {"x": {"example": [1]}})]
    wrong += [{"icon": "lamp"}, {"max": 1}, {"max_exceeded": "quiet"}, {"trace": {"kept": 3}}, {"mode": "often"}]
    wrong += [{"variables": ["x"]}, {"variables": {"x": "{{ 1 + }}"}}, {"description": [1]}, {"note": "Hello"}]
    for keys in wrong:
        assert hub.request("POST", "/api/config/script/config/new", script(LIGHT_ON, **keys)).status_code == 400, keys
        assert (await assistant.error("ha_save_script", definition=script(LIGHT_ON, **keys)))[
            "error"
        ] == "invalid_argument"

    selectors = [{"text": None}, {"number": {"step": "any"}}, {"entity": {"domain": "light", "multiple": "yes"}}]
    selectors += [{"select": {"options": [{"value": "a", "label": "A"}]}}, {"target": {"entity": [{"domain": "fan"}]}}]
    fields = {f"x{number}": {"selector": selector, "example": 3} for number, selector in enumerate(selectors)}
    right = script(LIGHT_ON, fields=fields, mode="queued", max="3", max_exceeded="Silent", trace={"stored_traces": 0})
    await done(assistant, "ha_save_script", definition=right)


async def test_a_script_that_the_hub_turns_down_while_saving_has_failed(hub, trusted):
    assistant = await trusted(hub)
    definition = script(LIGHT_ON, fields={"x": {"selector": {"country": {"countries": "all"}}}})
    report = await assistant.approve(await assistant.call("ha_save_script", definition=definition))
    assert (report["effects"][0]["outcome"], stored(hub, "new")) == ("failed", None)


async def test_a_definition_may_come_as_its_file_has_it(hub, trusted):
    assistant = await trusted(hub)
    text = "```yaml\nscript:\n  my_key: {alias: Mine, icon: , sequence: [{delay: 1}]}\n```"
    await done(assistant, "ha_save_script", definition=text)
    assert stored(hub, "my_key") == {"alias": "Mine", "sequence": [{"delay": 1}]}
    again = {"my_key": script(LIGHT_ON)}
    assert "name it in `script`" in (await assistant.error("ha_save_script", definition=again))["hint"]
    await assistant.call("ha_save_script", script="Mine", definition=again, dry_run=True)
    await assistant.call("ha_save_automation", definition=f"automation: [{new(LIGHT_ON)}]", dry_run=True)


async def test_a_new_routine_may_name_itself_and_learns_nothing_of_a_hidden_namesake(hub, trusted):
    assistant = await trusted(
        hub, '[[hide]]\nname = "Private"\nentities = ["script.good_morning", "automation.doorbell_notice"]'
    )

    def once(name):
        return new(
            {"action": "automation.turn_off", "entity_id": f"automation.doorbell_{name}"}, alias=f"doorbell {name}"
        )

    def again(name):
        return script({"action": f"script.good_{name}"}, alias=f"good {name}")

    for tool, named, hidden in (("ha_save_automation", once, "notice"), ("ha_save_script", again, "morning")):
        taken, free = [
            str(await assistant.call(tool, definition=named(name), dry_run=True)) for name in (hidden, "zzz")
        ]
        assert taken == free.replace("zzz", hidden)
    made = await done(assistant, "ha_save_automation", definition=once("notice"))
    saved = hub.rest("GET", "/api/config/automation/config/ambient_bridge_doorbell_notice")
    assert made["effects"][0]["entity_id"] == saved["actions"][0]["entity_id"] == "automation.doorbell_notice_2"


async def test_a_template_does_not_excuse_a_step_that_is_denied_by_default_or_for_any_target(hub, trusted):
    rules = '[[deny]]\nname = "Doors"\nactions = ["unlock"]\n[[deny]]\nname = "Desk"\nentities = ["light.desk"]'
    assistant = await trusted(hub, rules)
    for action, default, decision in [
        ("lock.unlock", None, "deny"),
        ("light.turn_on", "light.desk", "deny"),
        ("light.turn_on", "light.study", "confirm_required"),
        ("lock.lock", None, "confirm_required"),
    ]:
        definition = script(
            {"action": action, "target": {"entity_id": "{{ it }}"}}, fields={"it": {"default": default}}
        )
        assert (await assistant.call("ha_save_script", definition=definition, dry_run=True))["decision"] == decision


async def test_a_script_for_the_lights_of_a_room_does_not_depend_on_a_helper_there(hub, trusted):
    assistant = await trusted(hub, '[[deny]]\nname = "Doors"\nactions = ["unlock"]')
    unlock = {"action": "lock.unlock", "entity_id": "lock.safe"}
    await assistant.call("ha_edit_helper", action="create", type="boolean", name="Spare")
    hub.update_entity("input_boolean.spare", area_id="kitchen")
    for action, decision in (("light.turn_on", "allow"), ("homeassistant.turn_on", "confirm_required")):
        hub.save_script("room", script({"action": action, "target": {"area_id": "kitchen"}}, unlock))
        report = await assistant.call("ha_edit_helper", action="delete", name="Spare", dry_run=True)
        assert report["decision"] == decision, report
    await assistant.approve(await assistant.call("ha_edit_helper", action="delete", name="Spare"))
