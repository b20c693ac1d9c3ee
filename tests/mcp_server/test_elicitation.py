import asyncio

import mcp_types as types
import pytest

from tests.fixtures.writes import UNLOCK, audited, outcomes, sent

UNLOCKED = [("lock.unlock", "lock.main_entrance")]
YES = types.ElicitResult(action="accept", content={"approve": True})
eras = pytest.mark.parametrize("era", ["modern", "legacy"])


class Person:
    def __init__(self, answer=YES):
        self.answer, self.asked = answer, []

    async def __call__(self, context, params):
        self.asked.append(params.message)
        return self.answer


@eras
async def test_the_owner_approves_in_a_trusted_client(hub, serve, era):
    served, person = await serve(hub), Person()
    assistant = await served.assistant(era, trusts_prompts=True, elicitation_callback=person)

    report = await assistant.call("ha_run_routine", routine="script.good_morning")

    assert outcomes(report)["lock.main_entrance"] == "verified"
    assert person.asked[0].startswith(
        "This will unlock Main Entrance. Run Good Morning?\n\n- Unlock Main Entrance, through Good Morning → Let In"
    )
    assert (await audited(served.database))[-1].approver == "prompt in tester"


@eras
@pytest.mark.parametrize(
    ("answer", "status"),
    [
        (types.ElicitResult(action="decline"), "declined"),
        (types.ElicitResult(action="accept", content={"approve": False}), "declined"),
        (types.ElicitResult(action="accept", content={"approve": "true"}), "declined"),
        (types.ElicitResult(action="cancel"), "pending"),
    ],
)
async def test_anything_but_a_plain_yes_sends_nothing(hub, serve, era, answer, status):
    assistant = await (await serve(hub)).assistant(era, trusts_prompts=True, elicitation_callback=Person(answer))

    assert ((await assistant.call("ha_control_access", **UNLOCK))["status"], hub.calls()) == (status, [])


async def test_a_prompt_in_a_client_never_remembers(hub, serve):
    always = types.ElicitResult(action="accept", content={"approve": True, "remember": "always"})
    served, person = await serve(hub), Person(always)
    assistant = await served.assistant(trusts_prompts=True, elicitation_callback=person)

    for _ in range(2):
        await assistant.call("ha_control", action="turn_on", targets=["switch.coffee_maker"])

    assert (len(person.asked), served.settings.default_policy_file.exists()) == (2, False)


@eras
async def test_no_prompt_goes_to_an_untrusted_client_or_one_without_forms_or_asks_for_a_code(hub, serve, era):
    served, person = await serve(hub), Person()
    untrusted = await served.assistant(era, client="untrusted", elicitation_callback=person)
    formless = await served.assistant(era, client="formless", trusts_prompts=True)
    trusted = await served.assistant(era, client="trusted", trusts_prompts=True, elicitation_callback=person)

    reports = [await assistant.call("ha_control_access", **UNLOCK) for assistant in (untrusted, formless)]
    reports.append(await trusted.call("ha_control_access", action="unlock", targets=["lock.safe"]))

    assert ([report["status"] for report in reports], person.asked, hub.calls()) == (["pending"] * 3, [], [])


@eras
async def test_a_batch_asks_about_each_part_that_waits(hub, serve, era):
    assistant = await (await serve(hub)).assistant(era, trusts_prompts=True, elicitation_callback=Person())
    parts = [{"action": "open", "targets": ["cover.main_garage"]}, UNLOCK]

    batch = await assistant.call(
        "ha_run_batch", operations=[{"tool": "ha_control_access", "arguments": p} for p in parts]
    )

    assert (batch["status"], len(hub.calls())) == ("done", 2)


async def test_a_modern_answer_works_once_for_its_own_client_and_never_unasked(hub, serve):
    served = await serve(hub)
    mine, other = [
        (await served.assistant(client=name, trusts_prompts=True, elicitation_callback=Person())).client.session
        for name in ("mine", "other")
    ]

    def call(session, **answer):
        return session.call_tool("ha_control_access", UNLOCK, allow_input_required=True, **answer)

    asked = await call(mine)
    answer = {"input_responses": dict.fromkeys(asked.input_requests, YES), "request_state": asked.request_state}
    assert (await call(other, **answer)).is_error
    assert (await call(mine, **answer | {"request_state": "invented"})).is_error
    assert isinstance(await call(mine, input_responses=answer["input_responses"]), types.InputRequiredResult)
    assert hub.calls() == []

    assert (await call(mine, **answer)).structured_content["status"] == "done"
    hub.call("lock.lock", entity_id="lock.main_entrance")
    assert (await call(mine, **answer)).is_error
    assert sent(hub) == UNLOCKED


@eras
async def test_an_answer_on_the_console_beats_a_later_one_in_the_client(hub, serve, era):
    served = await serve(hub)

    async def too_late(context, params):
        (pending,) = await served.bridge.pipeline.pending()
        await asyncio.shield(served.bridge.pipeline.answer(pending.approval_id, approve=False, approver="console"))
        return YES

    assistant = await served.assistant(era, trusts_prompts=True, elicitation_callback=too_late)

    assert ((await assistant.call("ha_control_access", **UNLOCK))["status"], hub.calls()) == ("declined", [])
