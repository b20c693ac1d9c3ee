import asyncio
import time

import pytest
import time_machine

from ambient_bridge.errors import InvalidArgument, NotFound
from tests.fixtures.writes import COMFORT, UNLOCK, audited, outcomes, sent

UNLOCKED = [("lock.unlock", "lock.main_entrance")]


def answer(assistant, report, approve=True, **options):
    return assistant.bridge.pipeline.answer(report["approval"]["id"], approve=approve, approver="owner", **options)


async def test_only_the_first_of_many_answers_counts_whichever_process_gives_it(hub, connect):
    assistants = [await connect(hub), await connect(hub)]
    report = await assistants[0].call("ha_control_access", **UNLOCK)

    results = await asyncio.gather(*(answer(assistants[n % 2], report) for n in range(10)), return_exceptions=True)

    assert sum(isinstance(result, InvalidArgument) for result in results) == 9
    assert sent(hub) == UNLOCKED


async def test_a_waiting_caller_hears_of_an_answer_given_in_another_process(hub, connect):
    assistant, elsewhere = await connect(hub), await connect(hub)
    report = await assistant.call("ha_control_access", **UNLOCK)

    waiting = asyncio.create_task(assistant.call("ha_get_operations", op_id=report["op_id"], wait_seconds=45))
    await answer(elsewhere, report)

    assert outcomes(await waiting) == {"lock.main_entrance": "verified"}


async def test_a_decline_comes_back_as_declined_and_is_final(hub, connect):
    assistant = await connect(hub)
    report = await assistant.call("ha_control_access", **UNLOCK, op_id="a")

    await answer(assistant, report, approve=False)

    again = await assistant.call("ha_control_access", **UNLOCK, op_id="a")
    assert (again["status"], "approval" in again) == ("declined", False)
    with pytest.raises(InvalidArgument, match="already been answered"):
        await answer(assistant, report)
    with pytest.raises(NotFound):
        await answer(assistant, {"approval": {"id": "invented"}})
    assert hub.calls() == []


async def test_an_approval_expires_after_five_minutes(hub, connect):
    assistant = await connect(hub)
    report = await assistant.call("ha_control_access", **UNLOCK)

    with time_machine.travel(time.time() + 290):
        assert len(await assistant.bridge.pipeline.pending()) == 1
    with time_machine.travel(time.time() + 301), pytest.raises(InvalidArgument, match="expired"):
        await answer(assistant, report)

    assert (await assistant.call("ha_get_operations", op_id=report["op_id"]))["status"] == "expired"
    assert [entry.event for entry in await audited(assistant.bridge.database)] == ["pending", "expired"]
    assert hub.calls() == []


async def test_repeats_share_one_approval_and_one_sending_but_never_another_clients(hub, connect):
    assistant = await connect(hub)
    other = await connect(assistant.bridge, client="other")

    reports = [await assistant.call("ha_control_access", **UNLOCK, op_id=op_id) for op_id in (None, None, "mine")]
    foreign = await other.call("ha_control_access", **UNLOCK)
    await answer(assistant, reports[0])

    assert len({report["approval"]["id"] for report in reports}) == 1
    assert outcomes(await assistant.call("ha_get_operations", op_id="mine")) == {"lock.main_entrance": "verified"}
    assert (await other.call("ha_get_operations", op_id=foreign["op_id"]))["status"] == "pending"
    assert sent(hub) == UNLOCKED


async def test_a_client_may_have_ten_requests_waiting(hub, connect):
    assistant = await connect(hub, policy=COMFORT + '[[confirm]]\nname = "Ask"\nkinds = ["light"]')
    request = {"action": "turn_on", "targets": ["light.hallway"]}

    for percent in range(1, 11):
        await assistant.call("ha_control", **request, brightness_percent=percent)

    assert (await assistant.error("ha_control", **request))["error"] == "rate_limited"
    assert (await assistant.call("ha_control", **request, brightness_percent=1))["status"] == "pending"


async def test_an_approval_does_not_outlive_a_change_of_policy(hub, connect, tmp_path):
    assistant = await connect(hub, policy=COMFORT)
    report = await assistant.call("ha_control_access", **UNLOCK)
    (tmp_path / "policy.toml").write_text(COMFORT + '[[deny]]\nname = "No"\nkinds = ["lock"]')

    after = await (await connect(hub, policy=tmp_path / "policy.toml")).approve(report)

    assert (after["status"], hub.calls()) == ("expired", [])
    assert "changed" in after["summary"]


async def test_an_approval_does_not_follow_a_name_to_another_door(hub, connect):
    assistant = await connect(hub)
    report = await assistant.call("ha_control_access", action="unlock", targets=["Workshop"])
    hub.update_entity("lock.workshop", name="Shed Door")
    hub.update_entity("lock.main_entrance", name="Workshop")

    assert ((await assistant.approve(report))["status"], hub.calls()) == ("expired", [])


async def test_revoking_a_client_ends_its_pending_requests(hub, serve):
    served = await serve(hub)
    assistant = await served.assistant()
    report = await assistant.call("ha_control_access", **UNLOCK)

    await served.tokens.revoke(assistant.caller.id)

    with pytest.raises(InvalidArgument, match="expired"):
        await answer(assistant, report)
    assert (await served.bridge.pipeline.pending(), hub.calls()) == ([], [])


async def test_a_request_is_not_sent_once_its_client_may_only_read(hub, serve):
    served = await serve(hub)
    assistant = await served.assistant()
    report = await assistant.call("ha_control_access", **UNLOCK)

    await served.database.write(lambda db: db.execute("UPDATE callers SET scope = 'read'").close())

    assert ((await answer(assistant, report)).stage, hub.calls()) == ("expired", [])


async def test_a_code_comes_from_the_owner_or_the_settings_and_is_kept_nowhere(hub, connect, tmp_path):
    allowed = 'version = 1\n[[allow]]\nname = "Safe"\nentities = ["lock.safe"]'
    assistant = await connect(hub, policy=allowed)
    report = await assistant.call("ha_control_access", action="unlock", targets=["lock.safe"])
    with pytest.raises(InvalidArgument, match="Safe needs its code"):
        await answer(assistant, report)
    assert (report["status"], hub.calls()) == ("pending", [])

    typed = await assistant.approve(report, codes={"lock.safe": "4711"})
    knowing = await connect(hub, policy=allowed, device_codes={"lock.safe": "4711"})
    dry = await knowing.call("ha_control_access", action="lock", targets=["lock.safe"], dry_run=True)
    stored = await knowing.call("ha_control_access", action="lock", targets=["lock.safe"])

    assert outcomes(typed) == outcomes(stored) == {"lock.safe": "verified"}
    assert dry["calls"] == [{"service": "lock.lock", "entity_id": "lock.safe"}]
    dump = await assistant.bridge.database.read(lambda connection: "\n".join(connection.iterdump()))
    assert '"4711"' not in dump
    assert '"code"' not in dump
