import asyncio

from tests.fixtures.writes import COMFORT, HALLWAY_ON, audited, outcomes, sent

ANY_LOCK = 'version = 1\n[[allow]]\nname = "Locks"\nkinds = ["lock"]'


async def test_each_device_gets_its_true_outcome(hub, connect):
    assistant = await connect(hub)
    expected = {
        "light.hallway": "verified",
        "light.desk": "unchanged",
        "light.porch": "unverified",
        "light.shed": "verified",
        "light.pond": "failed",
        "light.cellar": "verified",
        "light.attic": "skipped",
    }

    report = await assistant.call("ha_control", action="turn_on", targets=list(expected))

    assert outcomes(report) == expected
    assert report["summary"].startswith("Failed: turn on Pond Light; sent but not confirmed: turn on Porch Light")
    assert {entity for _, entity in sent(hub)} == set(expected) - {"light.attic"}
    assert (await assistant.error("ha_control", action="turn_on", targets=["light.gone"]))["error"] == "not_found"


async def test_a_lock_that_is_still_moving_or_jammed_is_not_done(hub, connect):
    assistant = await connect(hub, policy=ANY_LOCK)

    report = await assistant.call("ha_control_access", action="unlock", targets=["lock.side_gate", "lock.workshop"])

    assert [(e["outcome"], e["state"]) for e in report["effects"]] == [
        ("in_progress", "unlocking"),
        ("failed", "jammed"),
    ]


async def test_a_prompt_device_is_verified_by_its_state_and_not_by_waiting(hub, connect, monkeypatch):
    monkeypatch.setattr("ambient_bridge.control.execution.executor.VERIFY_SECONDS", 3600)
    assistant = await connect(hub)

    assert outcomes(await assistant.call("ha_control", **HALLWAY_ON)) == {"light.hallway": "verified"}


async def test_a_link_cut_after_sending_is_unknown_and_never_sent_again(hub, relay, connect, monkeypatch):
    monkeypatch.setattr("ambient_bridge.control.execution.executor.VERIFY_SECONDS", 3600)
    link = await relay(hub)
    assistant = await connect(link, request_timeout_seconds=300)
    link.swallow_from = b'"c":{"light.hallway"'

    call = asyncio.create_task(assistant.call("ha_control", **HALLWAY_ON, op_id="once"))
    await link.swallowed.wait()
    link.cut()

    assert outcomes(await call) == {"light.hallway": "unknown"}
    again = await assistant.call("ha_control", **HALLWAY_ON, op_id="once")
    assert outcomes(again) == {"light.hallway": "unknown"}
    assert sent(hub) == [("light.turn_on", "light.hallway")]


async def test_progress_is_reported_as_effects_settle(hub, connect):
    assistant, told = await connect(hub), []

    async def progress(done, total, message):
        told.append((done, total))

    await assistant.client.call_tool("ha_run_routine", {"routine": "script.lights_out"}, progress_callback=progress)

    assert (told[0], told[-1]) == ((0, 3), (3, 3))


async def test_a_real_run_sends_exactly_the_calls_of_its_dry_run_each_after_its_audit_row(hub, connect, monkeypatch):
    from ambient_bridge.hub import writer

    assistant, on_record, send = await connect(hub, policy=COMFORT), [], writer.send

    async def checked(link, call):
        last = (await audited(assistant.bridge.database))[-1]
        on_record.append(last.event == "sending" and call.entity_id in [row["entity_id"] for row in last.calls])
        return await send(link, call)

    monkeypatch.setattr(writer, "send", checked)
    request = {"action": "turn_on", "floor": "upstairs", "kind": "light", "brightness_percent": 30}
    dry = await assistant.call("ha_control", **request, dry_run=True)
    await assistant.call("ha_control", **request)

    planned = [(call["service"], call["data"] | {"entity_id": [call["entity_id"]]}) for call in dry["calls"]]
    made = [(f"{call['domain']}.{call['service']}", call["service_data"]) for call in hub.calls()]
    assert len(made) == 3
    assert all(call in made for call in planned)
    assert on_record == [True] * 3


async def test_a_branch_that_was_not_taken_has_no_outcome_and_casts_no_doubt(hub, connect):
    on = {"action": "light.turn_on", "target": {"entity_id": "light.study"}}
    guests = {"condition": "state", "entity_id": "input_boolean.guest_mode", "state": "on"}
    script = hub.save_script("perhaps", {"alias": "Perhaps", "sequence": [{"if": guests, "then": [on]}]})

    report = await (await connect(hub)).call("ha_run_routine", routine=script)

    assert outcomes(report) == {script: "verified", "light.study": None}
    assert report["summary"] == "Done: run Perhaps."
