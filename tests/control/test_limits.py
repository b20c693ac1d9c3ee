from tests.fixtures.writes import COMFORT, HALLWAY_ON, UNLOCK, outcomes, sent


def limited(entities=50, rate=1000):
    return COMFORT.replace("max_writes_per_minute = 1000", f"max_entities = {entities}\nmax_writes_per_minute = {rate}")


def light(action, *targets, **more):
    return {"tool": "ha_control", "arguments": {"action": action, "targets": list(targets), **more}}


async def test_the_size_of_a_request_is_counted_after_expansion(hub, connect):
    assistant = await connect(hub, policy=limited(entities=2))

    too_many = await assistant.call("ha_control", action="turn_on", targets=["light.ceilings", "light.hallway"])
    whole_home = await assistant.call("ha_control", action="turn_off", kind="light")
    routine = await assistant.call("ha_run_routine", routine="script.lights_out")

    assert [report["status"] for report in (too_many, whole_home, routine)] == ["denied"] * 3
    assert "max_entities" in too_many["summary"]
    assert hub.calls() == []
    assert (await assistant.call("ha_control", action="turn_on", targets=["light.ceilings"]))["status"] == "done"


async def test_the_rate_is_counted_after_expansion_for_each_client_and_survives_a_restart(hub, connect, held):
    assistant = await connect(hub, policy=limited(rate=3))
    await assistant.call("ha_control", action="turn_on", targets=["light.ceilings"])
    await assistant.call("ha_control", **HALLWAY_ON, op_id="a")
    await held.close()

    assistant = await connect(hub, policy=limited(rate=3))

    assert (await assistant.error("ha_control", **HALLWAY_ON))["error"] == "rate_limited"
    assert (await assistant.call("ha_control", **HALLWAY_ON, op_id="a"))["status"] == "done"
    assert len(hub.calls()) == 3
    assert (await (await connect(assistant.bridge, client="other")).call("ha_control", **HALLWAY_ON))[
        "status"
    ] == "done"


async def test_each_operation_of_a_batch_has_its_own_answer_and_a_repeat_sends_nothing(hub, connect):
    assistant = await connect(hub, policy=COMFORT)
    operations = [
        light("turn_on", "light.hallway", op_id="hall"),
        light("toggle", "light.hallway"),
        light("turn_off", "switch.freezer"),
        light("turn_on", "light.gone"),
        {"tool": "ha_control_access", "arguments": UNLOCK},
    ]

    batch = await assistant.call("ha_run_batch", operations=operations, op_id="b")
    again = await assistant.call("ha_run_batch", operations=operations, op_id="b")
    longer = await assistant.error("ha_run_batch", operations=[*operations, light("turn_on", "light.study")], op_id="b")

    standings = [(part["op_id"], part.get("status") or part["error"]) for part in batch["operations"]]
    assert standings == [("hall", "done"), ("b#2", "done"), ("b#3", "denied"), ("b#4", "not_found"), ("b#5", "pending")]
    assert (again, longer["error"]) == (batch, "invalid_argument")
    assert sent(hub) == [("light.turn_on", "light.hallway"), ("light.turn_off", "light.hallway")]
    await assistant.approve(batch["operations"][-1])
    later = await assistant.call("ha_get_operations", op_id="b")
    assert outcomes(later["operations"][-1]) == {"lock.main_entrance": "verified"}


async def test_limits_count_the_whole_batch(hub, connect):
    three = [light("turn_on", id) for id in ("light.hallway", "light.study", "light.desk")]

    too_many = await (await connect(hub, policy=limited(entities=2))).call("ha_run_batch", operations=three)
    too_fast = await (await connect(hub, policy=limited(rate=2))).error("ha_run_batch", operations=three)

    assert [part["status"] for part in too_many["operations"]] == ["denied"] * 3
    assert (too_fast["error"], hub.calls()) == ("rate_limited", [])


async def test_a_dry_misspelt_or_overlong_batch_sends_nothing(hub, connect):
    assistant = await connect(hub)
    first = light("turn_on", "light.hallway", dry_run=False)

    dry = await assistant.call("ha_run_batch", operations=[first], dry_run=True)
    misspelt = await assistant.error("ha_run_batch", operations=[first, light("turn_on", "light.study", dryrun=True)])
    overlong = await assistant.error("ha_run_batch", operations=[first] * 101)
    nested = await assistant.error(
        "ha_run_batch", operations=[{"tool": "ha_run_batch", "arguments": {"operations": []}}]
    )

    assert dry["status"] == dry["operations"][0]["status"] == "dry_run"
    assert misspelt["message"].startswith("Operation 2: Unknown argument")
    assert ("100" in overlong["message"], nested["error"], hub.calls()) == (True, "invalid_argument", [])
