SERVICES = """
[[allow]]
name = "Extras"
services = [
    "fan.oscillate", "lock.unlock", "light.toggle", "climate.set_temperature", "vacuum.send_command", "script.let_in",
    "system_log.write", "homeassistant.turn_off", "media_player.join", "scene.apply", "input_boolean.turn_on",
    "notify.persistent_notification",
]
[[confirm]]
name = "Doors"
actions = ["unlock"]
[[deny]]
name = "Critical"
labels = ["Critical"]
[[deny]]
name = "Stays put"
actions = ["turn_off", "start", "play"]
entities = ["light.desk", "vacuum.demo_vacuum_1_first_floor", "media_player.kitchen"]
[[limit]]
name = "Mild"
kinds = ["climate"]
temperature = { max = 24 }
[[hide]]
name = "Lounge"
entities = ["media_player.lounge_room"]
"""


async def test_the_tool_is_listed_only_when_the_policy_names_a_service(hub, connect, trusted, tmp_path):
    assistants = await connect(hub, folder=tmp_path / "plain"), await trusted(hub, SERVICES, scope="control")
    listed = [[tool.name for tool in (await assistant.client.list_tools()).tools] for assistant in assistants]
    assert ["ha_call_action" in names for names in listed] == [False, True]


async def test_a_named_service_is_called_with_its_data(hub, trusted, new_calls):
    assistant, fan, vacuum = await trusted(hub, SERVICES), "fan.living_room_fan", "vacuum.demo_vacuum_0_ground_floor"
    for service, target, data in [
        ("fan.oscillate", {"entity_id": fan}, {"oscillating": True}),
        ("vacuum.send_command", {"entity_id": vacuum}, {"command": "beep"}),
        ("system_log.write", {}, {"message": "hello", "level": "debug"}),
    ]:
        report = await assistant.call("ha_call_action", service=service, targets=[*target.values()], data=data)
        assert (report["status"], new_calls(hub)) == ("done", [(service, target | data)])
    assert hub.state(fan)["attributes"]["oscillating"] is True


async def test_its_targets_are_judged_like_any_other(hub, trusted, new_calls):
    assistant = await trusted(hub, SERVICES)
    for service, targets, data, status in [
        ("light.turn_on", ["light.hallway"], {}, "denied"),
        ("homeassistant.restart", [], {}, "denied"),
        ("lock.unlock", ["lock.main_entrance"], {}, "pending"),
        ("script.let_in", [], {}, "pending"),
        ("input_boolean.turn_on", ["input_boolean.open_sesame"], {}, "pending"),
        ("notify.persistent_notification", [], {"message": "x", "data": {"actions": []}}, "pending"),
        ("homeassistant.turn_off", ["group.appliances"], {}, "denied"),
        ("light.toggle", ["light.desk"], {}, "denied"),
        ("climate.set_temperature", ["climate.hvac"], {"temperature": "30"}, "denied"),
        ("vacuum.send_command", ["vacuum.demo_vacuum_1_first_floor"], {"command": "go"}, "denied"),
        ("media_player.join", ["media_player.walkman"], {"group_members": ["media_player.kitchen"]}, "denied"),
    ]:
        report = await assistant.call("ha_call_action", service=service, targets=targets, data=data)
        assert report["status"] == status, report
    assert new_calls(hub) == []


async def test_the_owner_types_the_code(hub, trusted):
    assistant = await trusted(hub, SERVICES)
    asked = await assistant.call("ha_call_action", service="lock.unlock", targets=["lock.safe"])
    done = await assistant.approve(asked, codes={"lock.safe": "4711"})
    assert (done["effects"][0]["outcome"], hub.state("lock.safe")["state"]) == ("verified", "unlocked")


async def test_paths_templates_codes_and_targets_in_data_are_refused(hub, trusted, new_calls):
    assistant = await trusted(hub, SERVICES)
    for service, data in [
        ("fan.oscillate/../../lock/unlock", {}),
        ("{{ 'lock.unlock' }}", {}),
        ("homeassistant.turn_off", {"entity_id": "switch.freezer"}),
        ("homeassistant.turn_off", {"Area_ID": "kitchen"}),
        ("homeassistant.turn_off", {"target": {"label_id": ["critical"]}}),
        ("scene.apply", {"entities": {"lock.main_entrance": "unlocked"}}),
        ("media_player.join", {"group_members": "all"}),
        ("system_log.write", {"message": ["{{ states('lock.safe') }}"]}),
        ("system_log.write", {"{{ key }}": 1}),
        ("lock.unlock", {"code": "4711"}),
    ]:
        assert (await assistant.error("ha_call_action", service=service, data=data))["error"] == "invalid_argument"
    for player in ("media_player.lounge_room", "media_player.invented"):
        error = await assistant.error("ha_call_action", service="media_player.join", data={"group_members": [player]})
        assert error["error"] == "not_found"
    assert new_calls(hub) == []
