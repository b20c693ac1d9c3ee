import pytest

from tests.fixtures.writes import HALLWAY_ON, UNLOCK, audited, outcomes, sent


@pytest.mark.parametrize("era", ["modern", "legacy"])
async def test_find_a_light_turn_it_on_be_asked_about_the_door_and_read_both_in_the_audit_log(hub, serve, era):
    served = await serve(hub)
    assistant = await served.assistant(era, client="my-assistant")

    found = (await assistant.call("ha_search_entities", query="hallway light"))["entities"][0]["entity_id"]
    light = await assistant.call("ha_control", action="turn_on", targets=[found])
    door = await assistant.call("ha_control_access", action="unlock", targets=["Main Entrance"])

    assert outcomes(light) == {"light.hallway": "verified"}
    assert (door["decision"], door["status"]) == ("confirm_required", "pending")
    assert door["approval"]["url"] == f"{served.url}/approvals/{door['approval']['id']}"
    assert sent(hub) == [("light.turn_on", "light.hallway")]

    assert outcomes(await assistant.approve(door)) == {"lock.main_entrance": "verified"}
    assert sent(hub)[1:] == [("lock.unlock", "lock.main_entrance")]
    entries = await audited(served.database)
    assert [(entry.event, entry.op_id) for entry in entries] == [
        *[(event, light["op_id"]) for event in ("sending", "done")],
        *[(event, door["op_id"]) for event in ("pending", "sending", "done")],
    ]
    last = entries[-1]
    assert (last.client, last.approver, last.request) == (
        "my-assistant",
        "owner",
        UNLOCK | {"targets": ["Main Entrance"]},
    )
    assert last.policy_hash == served.bridge.policy.current().digest
    assert (last.effects[0]["rules"], last.effects[0]["outcome"]) == (["Ask before letting anyone in"], "verified")
    assert last.calls[0]["service"] == "lock.unlock"


async def test_nothing_is_sent_for_any_request_that_is_not_allowed_and_each_is_on_record(hub, serve):
    served = await serve(hub)
    assistant = await served.assistant()
    reader = await served.assistant(client="reader", scope="read")

    dry = await assistant.call("ha_control", **HALLWAY_ON, dry_run=True)
    denied = await assistant.call("ha_control", action="set", targets=["climate.hvac"], temperature=34)
    pending = await assistant.call("ha_control_access", **UNLOCK)
    misspelt = await assistant.error("ha_control", **HALLWAY_ON, dryrun=True)
    too_low = await reader.error("ha_control", **HALLWAY_ON)

    assert [report["status"] for report in (dry, denied, pending)] == ["dry_run", "denied", "pending"]
    assert dry["calls"] == [{"service": "light.turn_on", "entity_id": "light.hallway"}]
    assert (misspelt["error"], too_low["error"]) == ("invalid_argument", "forbidden")
    assert "dry_run" in misspelt["message"]
    assert all(tool.annotations.read_only_hint for tool in (await reader.client.list_tools()).tools)
    assert hub.calls() == []
    events = [entry.event for entry in await audited(served.database)]
    assert events == ["dry_run", "denied", "pending", "refused", "refused"]


async def test_read_only_mode_binds_every_scope_and_every_approval(hub, connect):
    waiting = await (await connect(hub)).call("ha_control_access", **UNLOCK)
    assistant = await connect(hub, scope="manage", read_only=True)

    assert all(tool.annotations.read_only_hint for tool in (await assistant.client.list_tools()).tools)
    assert (await assistant.error("ha_control", **HALLWAY_ON))["error"] == "forbidden"
    with pytest.raises(Exception, match="read-only"):
        await assistant.approve(waiting)
    assert hub.calls() == []
