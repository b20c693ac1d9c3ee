"""What becomes of a chain whose bridge is killed, frozen or has ended, and of what is no part of it."""

import asyncio
import json
import signal
import time

import pytest

from ambient_bridge.audit.journal import AuditEvent
from tests.fixtures.writes import audited
from tests.guard.wire import fake_bridge, new_in_log
from tests.guard.words import NOOK_LIT, by_hand, eventually, notices, once_told, outcomes_of, reaches, state
from tests.planner.cases.owner import ASK, EVERYDAY
from tests.planner.house import GARAGE, LOCK, UNLOCK, House, call, on_state

ALARM, GATE = "alarm_control_panel.security", "cover.driveway_gate"
BOILER, KETTLE = "switch.boiler", "switch.kettle"
KETTLE_ON, LAST = call("switch.turn_on", KETTLE), call("light.turn_on", "light.study")
UNLOCK_THE_BACK = call("lock.unlock", "lock.back")
TOO_HOT = call("climate.set_temperature", "climate.heatpump", data={"temperature": 30})
"""A bridge that answers stops this, and the guard by itself does not."""
POLICY = f"""{EVERYDAY}
[[deny]]
entities = ["script.renamed"]
[treat_as]
"switch.yard_motor" = "gate"
"""
REFUSED = [
    UNLOCK,
    {"action": "lock.unlock", "target": {"area_id": "hallway"}},
    call("lock.open", "all"),
    call("lock.unlock", "group.everything"),
    call("scene.turn_on", "scene.welcome"),
    call("cover.open_cover", "cover.all_covers"),
    call("cover.set_cover_position", GARAGE, data={"position": 40}),
    call("homeassistant.turn_on", "switch.yard_motor"),
    call("switch.turn_on", BOILER),
    call("script.turn_on", "script.renamed"),
    call("script.forbidden"),
]
RESTING = {LOCK: "locked", GARAGE: "closed", BOILER: "off", "switch.yard_motor": "off", "light.bench": "off"}


def wait_for(helper):
    return {"wait_template": f"{{{{ is_state('input_boolean.{helper}', 'on') }}}}"}


def add_denied_script(hub):
    script = hub.save_script("forbidden", {"sequence": [call("light.turn_on", "light.bench")]})
    hub.update_entity(script, new_entity_id="script.renamed")


async def release(hub, helper="bins_out"):
    await by_hand(hub, "input_boolean.turn_on", f"input_boolean.{helper}")


async def told(hub, words):
    async def look():
        return any(words in notice for notice in notices(hub))

    await eventually(look)


@pytest.fixture
def hub(murky_hub):
    murky_hub.add_guard()
    return murky_hub


async def test_a_chain_whose_bridge_is_killed_opens_only_what_was_approved_and_is_judged_again_after_a_start(
    hub, spawn, cli
):
    add_denied_script(hub)
    hub.call("cover.open_cover", entity_id=["cover.yard", "cover.hall_window"])
    hub.update_entity("cover.hall_window", device_class="gate")
    passing = [
        KETTLE_ON,
        call("lock.lock", "lock.back"),
        call("cover.close_cover", "cover.yard"),
        call("cover.set_cover_position", "cover.hall_window", data={"position": 0}),
        call("alarm_control_panel.alarm_arm_away", ALARM, data={"code": "1234"}),
    ]
    child = await spawn(hub, policy=POLICY)
    house = House(hub, await child.assistant())
    later = [wait_for("guest_mode"), call("switch.turn_on", "switch.coffee_maker"), TOO_HOT]
    approved = [wait_for("bins_out"), call("cover.open_cover", GATE), wait_for("guest_mode"), UNLOCK_THE_BACK]
    house.automation(NOOK_LIT, wait_for("bins_out"), *passing, *REFUSED, LAST, *later)
    house.automation(on_state("light.nook", to="on"), *approved, key="seen")
    report = await house.control("turn_on", "light.nook")
    cli.use(hub, policy=POLICY)
    assert (await cli.beside("approvals", "approve", report["approval"]["id"])).code == 0
    await child.stop(signal.SIGKILL)

    await release(hub)
    await reaches(hub, "light.study", "on")
    await reaches(hub, GATE, "open")
    assert {entity_id: state(hub, entity_id) for entity_id in RESTING} == RESTING
    assert [state(hub, id) for id in (KETTLE, "lock.back", "cover.yard")] == ["on", "locked", "closed"]
    assert state(hub, ALARM) in ("arming", "armed_away")
    assert state(hub, "cover.hall_window") in ("closing", "closed")
    assert not notices(hub)

    house = House(hub, await (await spawn(hub, policy=POLICY)).assistant(token=await child.token()))
    for entity_id in (LOCK, GARAGE, BOILER):
        await once_told(house.assistant, report, entity_id, "stopped")
    await told(hub, "was about to unlock Main Entrance")
    await release(hub, "guest_mode")
    await once_told(house.assistant, report, "climate.heatpump", "stopped")
    await reaches(hub, "lock.back", "unlocked")
    assert state(hub, "switch.coffee_maker") == "on"
    assert hub.state("climate.heatpump")["attributes"]["temperature"] != 30
    await by_hand(hub, "light.turn_off", "light.nook")
    assert LOCK in str(await house.control("turn_on", "light.nook", dry_run=True))


async def test_a_frozen_bridge_is_waited_for_once_and_its_late_answer_does_not_count(hub, spawn):
    add_denied_script(hub)
    child = await spawn(hub, policy=POLICY)
    house = House(hub, await child.assistant())
    house.automation(NOOK_LIT, wait_for("bins_out"), TOO_HOT, *REFUSED, LAST, wait_for("guest_mode"), TOO_HOT)
    report = await house.control("turn_on", "light.nook")
    child.process.send_signal(signal.SIGSTOP)

    started = time.monotonic()
    await release(hub)
    await reaches(hub, "light.study", "on", timeout=15)  # less than all these calls would wait for
    assert time.monotonic() - started >= 2
    assert {entity_id: state(hub, entity_id) for entity_id in RESTING} == RESTING
    assert hub.state("climate.heatpump")["attributes"]["temperature"] == 30

    child.process.send_signal(signal.SIGCONT)
    for entity_id in (LOCK, BOILER):
        now = await once_told(house.assistant, report, entity_id, "stopped")
    assert "did not answer in time" in str(now)
    assert "stopped" not in outcomes_of(now, "climate.heatpump")
    await told(hub, "was about to unlock Main Entrance")
    await release(hub, "guest_mode")
    await once_told(house.assistant, report, "climate.heatpump", "stopped")


def test_a_silent_bridge_is_asked_once_and_again_as_soon_as_it_is_heard_from(hub):
    script = hub.save_script("probe", {"sequence": [KETTLE_ON, UNLOCK, LAST]})
    with fake_bridge(hub) as bridge:
        bridge.start(script, openings=[f"lock.unlock {LOCK}"])
        hub.wait_for_state("light.study", "on", timeout=10)
        unanswered = bridge.question()
        assert (unanswered["service"], bridge.unread(), state(hub, LOCK)) == ("switch.turn_on", [], "locked")
        bridge.start(script)
        refusal, question = bridge.question(), bridge.question()
        assert (refusal["service"], "question" in refusal) == ("lock.unlock", False)
        assert [bridge.answer(unanswered, "stop"), bridge.answer(question, "stop")] == [False, True]


def test_a_refusal_without_the_bridge_does_not_keep_its_run_from_locking_another_door(hub):
    script = hub.save_script("probe", {"sequence": [UNLOCK, call("lock.lock", "lock.back")]})
    with fake_bridge(hub) as bridge:
        bridge.start(script, openings=[f"lock.unlock {LOCK}"])
        bridge.answer(bridge.question(), "unsure")
        assert "question" not in bridge.question()  # it is told of the refusal
        bridge.answer(bridge.question(), "unsure")
        hub.wait_for_state("lock.back", "locked")
    assert state(hub, LOCK) == "locked"


@pytest.mark.parametrize("condition", ["listening", "silent", "gone"])
def test_a_call_of_a_person_is_not_asked_about_logged_or_refused(hub, condition):
    script = hub.save_script("probe", {"sequence": [KETTLE_ON, LAST, wait_for("bins_out")]})
    hub.save_automation("probe", {"triggers": [NOOK_LIT], "actions": [call("switch.turn_on", BOILER)]})
    lists = {"openings": [f"lock.unlock {LOCK}"], "denied": [f"switch.turn_on {BOILER}"]}
    with fake_bridge(hub) as bridge, new_in_log(hub) as logged:
        bridge.start(script, **lists)
        question = bridge.question()
        if condition == "listening":
            bridge.answer(question, "pass")
            bridge.answer(bridge.question(), "pass")
        elif condition == "gone":
            bridge.socket.connection.close()
        hub.wait_for_state("light.study", "on", timeout=10)
        with hub.socket(hub.admin_token) as same_user_as_a_bridge:
            same_user_as_a_bridge.command("call_service", domain="lock", service="unlock", target={"entity_id": LOCK})
        hub.call("light.turn_on", entity_id="light.nook")
        hub.wait_for_state(BOILER, "on")
        assert (state(hub, LOCK), logged()) == ("unlocked", "")
        assert condition == "gone" or not bridge.unread()


async def test_the_server_judges_a_chain_that_outlives_the_command_which_started_it(guarded, cli):
    hub = guarded.hub
    guarded.automation(NOOK_LIT, wait_for("bins_out"), TOO_HOT | {"continue_on_error": True}, LAST)
    await guarded.decision("turn_on", "light.nook")
    cli.use(hub)
    ran = await asyncio.to_thread(cli.child, "do", "turn_on", "light.nook", "-o", "json")
    assert json.loads(ran.out)["status"] == "done"
    await release(hub)
    await reaches(hub, "light.study", "on")
    assert hub.state("climate.heatpump")["attributes"]["temperature"] != 30
    await told(hub, "The request of cli")


def test_the_open_question_of_a_process_that_ends_goes_to_the_next_one(hub):
    script = hub.save_script("probe", {"sequence": [KETTLE_ON]})
    with fake_bridge(hub, sender="server") as server:
        with fake_bridge(hub, server.name) as command:
            command.start(script)
            assert not server.answer(command.question(), "pass")
        assert server.answer(server.question(), "stop")
    hub.wait_for_state(script, "off")
    assert state(hub, KETTLE) == "off"


def test_a_number_too_long_for_a_message_does_not_get_a_call_past_the_bridge(hub):
    note = call("persistent_notification.create", data={"message": "{{ 10 ** 30 }}"})
    with fake_bridge(hub) as bridge:
        bridge.start(hub.save_script("probe", {"sequence": [note]}))
        assert bridge.answer(bridge.question(), "stop")
    assert not notices(hub)


async def test_each_of_two_bridges_judges_its_own_chains_and_outlives_the_other(hub, spawn, connect, tmp_path):
    child = await spawn(hub, folder=tmp_path / "strict", policy=f'{EVERYDAY}\n[[deny]]\nentities = ["{KETTLE}"]')
    strict = House(hub, await child.assistant())
    lenient = House(hub, await connect(hub, client="lenient"))
    lenient.automation(NOOK_LIT, KETTLE_ON, UNLOCK)
    await once_told(strict.assistant, await strict.control("turn_on", "light.nook"), KETTLE, "stopped")
    await by_hand(hub, "light.turn_off", "light.nook")
    assert state(hub, KETTLE) == "off"
    assert await audited(lenient.assistant.bridge.database) == []

    await child.stop(signal.SIGKILL)
    report = await once_told(lenient.assistant, await lenient.control("turn_on", "light.nook"), LOCK, "stopped")
    assert "neither allowed nor approved" in str(report)
    assert (state(hub, KETTLE), state(hub, LOCK)) == ("on", "locked")
    assert [entry.event for entry in await audited(child.database)].count(AuditEvent.STOPPED) == 1
    await by_hand(hub, "light.turn_off", "light.nook")
    assert await lenient.decision("turn_on", "light.nook") == ASK
