"""A wrong code for a lock or an alarm, as the real hub refuses it."""

import asyncio
import time
from types import SimpleNamespace

import pytest
import time_machine

from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.changes import ServiceCall
from ambient_bridge.hub import writer
from ambient_bridge.hub.errors import Refused
from ambient_bridge.hub.receipts import CODE_REFUSED
from tests.fixtures.writes import audited, outcomes, sent

SAFE, DOOR, ALARM = "lock.safe", "lock.main_entrance", "alarm_control_panel.security"


def unlock(assistant, *targets, **more):
    return assistant.call("ha_control_access", action="unlock", targets=list(targets), **more)


def answer(assistant, report, code=None, *, approve=True):
    pipeline = assistant.bridge.pipeline
    return pipeline.answer(report["approval"]["id"], approve=approve, approver="owner", codes={SAFE: code})


@pytest.mark.parametrize(
    ("entity_id", "action", "wrong", "right"),
    [(SAFE, "unlock", ("1111", "no digits"), "4711"), (ALARM, "arm_home", ("1111", "2222"), "1234")],
)
async def test_the_third_try_can_still_be_right_and_the_client_waits_meanwhile(
    hub, connect, entity_id, action, wrong, right
):
    assistant = await connect(hub)
    report = await assistant.call("ha_control_access", action=action, targets=[entity_id])

    for code in wrong:
        waiting = await assistant.approve(report, codes={entity_id: code})
        assert (waiting["status"], waiting["approval"]) == ("pending", report["approval"])
        assert waiting["summary"].startswith("The code was refused, so the request to")
    done = await assistant.approve(report, codes={entity_id: right})

    assert outcomes(done)[entity_id] in ("verified", "in_progress")
    entries = await audited(assistant.bridge.database)
    assert [entry.event for entry in entries][:7] == ["pending", *["sending", "done"] * 3]
    assert (entries[2].approver, "The code was refused" in entries[2].summary) == ("owner", True)
    assert len(sent(hub)) == 3


async def test_the_third_refusal_ends_it_and_a_repeat_earns_no_more_tries(hub, connect):
    assistant = await connect(hub)
    report = await unlock(assistant, SAFE)

    for _ in range(2):
        await answer(assistant, report, "1111")
        assert (await unlock(assistant, SAFE))["approval"]["id"] == report["approval"]["id"]
    last = await assistant.approve(report, codes={SAFE: "1111"})

    assert (last["status"], outcomes(last), last["effects"][0]["reason"]) == ("done", {SAFE: "failed"}, CODE_REFUSED)
    with pytest.raises(InvalidArgument, match="already been answered"):
        await answer(assistant, report, "4711")
    assert (len(sent(hub)), hub.state(SAFE)["state"]) == (3, "locked")


async def test_only_the_refused_step_is_sent_again(hub, connect):
    assistant = await connect(hub)
    report = await unlock(assistant, SAFE, DOOR)

    waiting = await assistant.approve(report, codes={SAFE: "1111"})
    assert (waiting["status"], waiting["summary"].startswith("Done: unlock Main Entrance. ")) == ("pending", True)
    hub.call("lock.lock", entity_id=DOOR)
    hub.forget_calls()
    done = await assistant.approve(report, codes={SAFE: "4711"})

    assert outcomes(done) == {SAFE: "verified", DOOR: "verified"}
    assert (sent(hub), hub.state(DOOR)["state"]) == ([("lock.unlock", SAFE)], "locked")
    *_, sending, _ = await audited(assistant.bridge.database)
    assert (sending.summary, [call["entity_id"] for call in sending.calls]) == ("Sending: unlock Safe.", [SAFE])


async def test_answers_that_race_a_refused_one_send_nothing_twice(hub, connect):
    assistants = [await connect(hub), await connect(hub)]
    report = await unlock(assistants[0], SAFE, DOOR)

    await asyncio.gather(*(answer(assistants[n % 2], report, "1111") for n in range(6)), return_exceptions=True)

    assert sent(hub).count(("lock.unlock", DOOR)) == 1
    assert 1 <= sent(hub).count(("lock.unlock", SAFE)) <= 3


async def test_giving_up_after_a_refusal_tells_what_was_really_sent(hub, connect):
    assistant = await connect(hub)
    alone = await unlock(assistant, SAFE)
    await answer(assistant, alone, "1111")
    declined = await answer(assistant, alone, approve=False)
    several = await unlock(assistant, SAFE, DOOR)
    await answer(assistant, several, "1111")

    with time_machine.travel(time.time() + 301):
        lapsed = await assistant.call("ha_get_operations", op_id=several["op_id"])

    assert declined.report.summary == "The code was refused, and the owner then declined the request to unlock Safe."
    assert (lapsed["status"], lapsed["summary"]) == ("done", "Failed: unlock Safe; done: unlock Main Entrance.")


async def test_a_wrong_code_in_the_settings_is_said_to_be_refused_and_is_not_tried_again(hub, connect):
    assistant = await connect(hub, device_codes={SAFE: "1111"})

    done = await assistant.approve(await unlock(assistant, SAFE))

    assert (done["status"], done["effects"][0]["reason"], len(sent(hub))) == ("done", CODE_REFUSED, 1)


@pytest.mark.parametrize(
    ("reason", "message", "is_refused"),
    [
        ("home_assistant_error", "Invalid alarm code provided", True),
        ("home_assistant_error", "Invalid disarm code provided.", True),
        ("home_assistant_error", "Incorrect code entered", True),
        ("home_assistant_error", "Failed to disarm: usercode is invalid", True),
        ("service_validation_error", "Validation error: Falscher Code", True),
        ("home_assistant_error", "invalid_disarm_code", True),
        ("service_validation_error", "Validation error: lock.code_pad has a window open", False),
        ("home_assistant_error", "Bad status code 502", False),
        ("unknown_error", "Timed out while sending the code", False),
    ],
)
async def test_only_an_error_that_blames_the_code_is_called_a_refusal(reason, message, is_refused):
    async def refusing():
        raise Refused(reason, message)

    call = ServiceCall("alarm_control_panel.alarm_disarm", ALARM, private={"code": "1111"})

    receipt = await writer.send(SimpleNamespace(_transport=SimpleNamespace(socket=refusing)), call)

    assert (receipt.reason == CODE_REFUSED) is is_refused


async def test_a_door_that_the_first_try_opened_stays_on_record_and_out_of_other_requests(hub, connect):
    assistant = await connect(hub)
    report = await unlock(assistant, SAFE, DOOR)
    await answer(assistant, report, "1111")
    assert (await unlock(assistant, SAFE, op_id="own"))["approval"]["id"] != report["approval"]["id"]

    hub.set_state(DOOR, "unavailable")
    assert outcomes(await assistant.approve(report, codes={SAFE: "4711"})) == {SAFE: "verified", DOOR: "verified"}
