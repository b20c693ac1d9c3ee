"""The guard through restarts, reloads and unloading, beside another wrapper, and given bad commands."""

import asyncio
import itertools

import pytest
import yaml

from ambient_bridge.control.execution import ledger
from tests.fixtures.hubs import CommandError, RealHub
from tests.fixtures.murky_homes import HOME
from tests.guard.wire import ANSWER, CALL, INFO, SUBSCRIBE, call_fields, fake_bridge, new_in_log
from tests.guard.words import CHOSEN, NOOK_LIT, by_hand, choose, eventually, once_told, outcomes_of, state
from tests.planner.cases.owner import ALLOW, add_template
from tests.planner.house import LOCK, UNLOCK, House, call

WAIT = {"wait_template": "{{ is_state('input_boolean.bins_out', 'on') }}"}
HANDLERS = {"in_callback": True, "in_coroutine": True, "in_executor": False}
"""The neighbour's services, and whether each runs on the event loop."""


def add_neighbour(hub):
    return hub.rest("POST", "/api/config/config_entries/flow", {"handler": "neighbour"})["result"]["entry_id"]


def switch(hub, entry, *, on):
    hub.command("config_entries/disable", entry_id=entry, disabled_by=None if on else "user")


def reload(hub, entry):
    hub.rest("POST", f"/api/config/config_entries/entry/{entry}/reload")


def error_of(hub, command, token=None, **fields):
    with hub.socket(token) as socket, pytest.raises(CommandError) as caught:
        socket.command(command, **fields)
    return caught.value.code, caught.value.message


@pytest.fixture
def hub(murky_hub):
    return murky_hub


@pytest.fixture(scope="module")
def spare_hub(_home_assistant, tmp_path_factory):
    """A hub with the guard, to restart and to fill up. It is not put back."""
    home = yaml.safe_load(HOME)
    home["config"]["ambient_bridge"] = {}  # at a start the rig loads only the entries of integrations that it names
    hub = RealHub(tmp_path_factory.mktemp("spare-hub"), home=home, without=["recorder"]).start()
    hub.add_guard()
    yield hub
    hub.kill()


async def test_a_full_table_refuses_writes_and_forgets_no_mark_until_a_restart_brings_guard_and_bridge_back(
    spare_hub, connect
):
    hub, house = spare_hub, House(spare_hub, await connect(spare_hub))
    add_neighbour(hub)
    house.automation(NOOK_LIT, WAIT, UNLOCK)
    waiting = await house.control("turn_on", "light.nook")
    hub.command(CALL, **call_fields("neighbour.branch", {"count": 21_000}))
    refused = await house.control("turn_on", "light.study")
    assert (outcomes_of(refused, "light.study"), state(hub, "light.study")) == (["failed"], "off")
    assert "follows too many calls" in str(refused)
    await by_hand(hub, "input_boolean.turn_on", "input_boolean.bins_out")
    await once_told(house.assistant, waiting, LOCK, "stopped")
    assert state(hub, LOCK) == "locked"

    script = house.script(CHOSEN)
    await asyncio.to_thread(hub.stop)
    await asyncio.to_thread(hub.start)
    choose(hub, "lock.unlock", LOCK)

    async def is_allowed():
        result = await house.assistant.raw("ha_run_routine", routine=script, dry_run=True)
        return not result.is_error and result.structured_content["decision"] == ALLOW

    await eventually(is_allowed)
    report = await house.run(script)
    assert (outcomes_of(report, LOCK), state(hub, LOCK)) == (["stopped"], "locked")
    assert "neither allowed nor approved" in str(report)


def test_what_is_reloaded_or_registered_later_is_still_guarded(hub):
    hub.add_guard()
    neighbour = add_neighbour(hub)
    inner = hub.save_script("inner", {"sequence": [call("light.turn_on", "light.study")]})
    hub.save_automation("probe", {"triggers": [NOOK_LIT], "actions": [UNLOCK]})
    button = add_template(hub, "button", "Opener", press=[UNLOCK])
    steps = [
        call(inner),
        call("neighbour.in_callback", data={"number": 1}),
        call("light.turn_on", "light.anything"),
        call("button.press", button),
        WAIT,
        call("light.turn_on", "light.nook"),
    ]
    script = hub.save_script("probe", {"sequence": [step | {"continue_on_error": True} for step in steps]})
    hub.save_script("inner", {"sequence": [call("light.turn_on", "light.bench")]})
    for domain in ("script", "automation", "template"):
        hub.call(f"{domain}.reload")
    reload(hub, neighbour)
    hub.call("input_boolean.turn_on", entity_id="input_boolean.bins_out")
    expected = [(inner, "stop"), ("neighbour.in_callback", "stop")]
    for outer, nested in [("light.turn_on", "light.turn_on"), ("button.press", "lock.unlock")]:
        expected += [(outer, "pass"), (nested, "stop")]
    with fake_bridge(hub) as bridge:
        bridge.start(script)
        for service, answer in [*expected, ("light.turn_on", "pass"), ("lock.unlock", "stop")]:
            question = bridge.question()
            assert (question["service"], bridge.answer(question, answer)) == (service, True)
    assert [state(hub, id) for id in ("light.nook", "light.bench", "light.study", LOCK)] == [
        "on",
        "off",
        "off",
        "locked",
    ]


async def test_a_chain_stays_marked_when_the_guard_is_reloaded(hub, connect):
    entry = hub.add_guard()
    house = House(hub, await connect(hub))
    house.automation(NOOK_LIT, WAIT, UNLOCK)
    report = await house.control("turn_on", "light.nook")
    reload(hub, entry)
    await by_hand(hub, "input_boolean.turn_on", "input_boolean.bins_out")
    assert "neither allowed nor approved" in str(await once_told(house.assistant, report, LOCK, "stopped"))
    assert state(hub, LOCK) == "locked"


def test_unloading_puts_every_service_back(hub):
    def services():
        return hub.call("neighbour.describe", return_response=True)["response"]

    add_neighbour(hub)
    before = services()
    entry = hub.add_guard()
    for name, wrapped in services().items():
        assert wrapped["handler"] != before[name]["handler"]
        assert all(wrapped[key] == before[name][key] for key in ("schema", "response", "placeholders"))
    reload(hub, entry)
    switch(hub, entry, on=False)
    assert services() == before


@pytest.mark.parametrize(("name", "on_the_loop"), HANDLERS.items())
def test_a_wrapped_handler_runs_where_it_did_and_gives_its_response(hub, name, on_the_loop):
    hub.add_guard()
    add_neighbour(hub)
    response = hub.call(f"neighbour.{name}", number="7", return_response=True)["response"]
    assert response == {"number": 7, "on_the_loop": on_the_loop}
    asking = call(f"neighbour.{name}", data={"number": "7"}, response_variable="got")
    script = hub.save_script(
        "probe", {"sequence": [asking, call("light.turn_on", "light.study", data={"brightness": "{{ got.number }}"})]}
    )
    with fake_bridge(hub) as bridge:
        bridge.start(script)
        bridge.answer(bridge.question(), "pass")
        assert bridge.question()["data"]["brightness"] == 7


async def test_a_plan_that_relied_on_the_guard_is_not_sent_once_that_has_gone(hub, connect, monkeypatch):
    entry = hub.add_guard()
    house = House(hub, await connect(hub))
    choose(hub, "lock.unlock", LOCK)
    begin = ledger.begin

    def begin_without_the_guard(*arguments):
        switch(hub, entry, on=False)
        return begin(*arguments)

    monkeypatch.setattr(ledger, "begin", begin_without_the_guard)
    report = await house.run(script := house.script(CHOSEN))
    assert (report["decision"], set(outcomes_of(report, script)), state(hub, LOCK)) == (ALLOW, {"failed"}, "locked")
    assert "switched off" in str(report)


async def test_an_approval_that_relied_on_the_guard_lapses_once_that_has_gone(hub, connect):
    entry = hub.add_guard()
    house = House(hub, await connect(hub))
    choose(hub, "lock.unlock", LOCK)
    report = await house.run(house.script(call("switch.turn_on", "switch.kettle"), CHOSEN))
    switch(hub, entry, on=False)
    assert (await house.assistant.approve(report))["status"] == "expired"
    assert (state(hub, "switch.kettle"), state(hub, LOCK)) == ("off", "locked")


@pytest.mark.parametrize(("loading", "unloading"), list(itertools.product(["guard first", "guard last"], repeat=2)))
def test_a_second_wrapper_and_the_guard_both_work_in_any_order(hub, loading, unloading):
    script = hub.save_script("probe", {"sequence": [call("light.turn_on", "light.study")]})

    def questions_and_brightness(answer="pass"):
        hub.call("light.turn_on", entity_id="light.bench")
        hub.set_state("light.study", "off")
        with fake_bridge(hub) as bridge:
            bridge.start(script)
            bridge.answer(question := bridge.question(), answer)
            hub.wait_for_state(script, "off")
            return [question["data"], *bridge.unread()], hub.state("light.study")["attributes"].get("brightness")

    def brightness_by_hand():
        hub.call("light.turn_on", entity_id="light.study", brightness=200)
        return hub.state("light.study")["attributes"]["brightness"]

    if loading == "guard first":
        guard, neighbour = hub.add_guard(), add_neighbour(hub)
    else:
        neighbour, guard = add_neighbour(hub), hub.add_guard()
    asked_once, depths = [{"entity_id": ["light.study"]}], []
    assert questions_and_brightness("stop") == (asked_once, None)
    for _ in range(3):
        assert questions_and_brightness() == (asked_once, 77)
        depths.append(state(hub, "neighbour.depth"))
        reload(hub, neighbour)
        reload(hub, guard)
    assert depths[1] == depths[2]

    if unloading == "guard first":
        switch(hub, guard, on=False)
        assert brightness_by_hand() == 77
        switch(hub, neighbour, on=False)
    else:
        switch(hub, neighbour, on=False)
        assert brightness_by_hand() == 200
        assert questions_and_brightness() == (asked_once, 200)
        switch(hub, guard, on=False)
    assert brightness_by_hand() == 200


def test_every_command_is_for_administrators_only(hub):
    hub.add_guard()
    commands = {
        INFO: {},
        SUBSCRIBE: {"bridge": "b", "sender": "s"},
        CALL: call_fields("light.turn_on", {"entity_id": "light.study"}),
        ANSWER: {"question": 1, "answer": "pass"},
    }
    assert {error_of(hub, name, hub.user_token, **fields)[0] for name, fields in commands.items()} == {"unauthorized"}
    assert state(hub, "light.study") == "off"


def test_bad_fields_give_an_error_and_no_traceback(hub):
    hub.add_guard()
    good = call_fields("lock.unlock", {"entity_id": "lock.safe", "code": "4711"})
    wrong = [{"denied": "all"}, {"openings": [[]]}, {"tag": None}, {"service_data": []}, {"target": []}]
    commands = [
        (INFO, {"more": 1}),
        (SUBSCRIBE, {"bridge": "b"}),
        (SUBSCRIBE, {"bridge": [], "sender": "s"}),
        (ANSWER, {"question": "1", "answer": "pass"}),
        (ANSWER, {"question": 1, "answer": "yes"}),
        (ANSWER, {"question": 1, "answer": []}),
        (CALL, {key: value for key, value in good.items() if key != "tag"}),
        *((CALL, good | fields) for fields in wrong),
    ]
    with new_in_log(hub) as logged:
        assert {error_of(hub, name, **fields)[0] for name, fields in commands} == {"invalid_format"}
        assert hub.command(ANSWER, question=-1, answer="pass") is False
        log = logged()
    assert ("Traceback" in log, "'4711'" in log, state(hub, "lock.safe")) == (False, False, "locked")


def test_a_failing_call_gives_the_error_that_a_plain_one_does_and_logs_nothing(hub):
    hub.add_guard()
    add_neighbour(hub)
    failing = [
        ("lock.unlock", {"entity_id": "lock.safe", "code": "9753"}),
        ("lock.unlock", {"entity_id": "lock.safe", "code": "97531"}),
        ("lock.unlock", {"entity_id": "lock.safe", "code": ["9753"]}),
        ("lock.pick", {"entity_id": "lock.safe", "code": "9753"}),
        ("light.turn_on", {"entity_id": "light.pond"}),
        ("neighbour.crash", {"code": "9753"}),
        ("neighbour.crash", {"code": "9753", "slowly": True}),
        ("neighbour.describe", {}),
        ("neighbour.call_nothing", {}),
    ]
    for service, data in failing:
        fields = call_fields(service, data)
        with new_in_log(hub) as logged:
            code, message = error_of(hub, CALL, **fields)
            assert logged() == ""
        plain = error_of(hub, "call_service", **{key: fields[key] for key in ("domain", "service", "service_data")})
        assert code == plain[0]
        assert message == plain[1] or service == "neighbour.call_nothing"  # Home Assistant names the wrong service


async def test_a_write_has_the_same_outcome_with_the_guard_as_without(unguarded):
    async def results():
        reports = [await unguarded.control("turn_on", light) for light in ("light.study", "light.cellar")]
        for light in ("light.study", "light.cellar"):
            unguarded.hub.set_state(light, "off")
        return [(report["status"], report["summary"], report["effects"]) for report in reports]

    without = await results()
    unguarded.hub.add_guard()
    assert await results() == without


def test_a_question_does_not_grow_while_scripts_start_each_other(hub):
    hub.add_guard()
    for key, other in (("ping", "pong"), ("pong", "ping")):
        steps = [{"delay": 0.001}, call("script.turn_on", f"script.{other}")]
        hub.save_script(key, {"mode": "parallel", "sequence": steps})
    with fake_bridge(hub) as bridge:
        bridge.start("script.ping")
        for _ in range(10):
            bridge.answer(bridge.question(), "pass")
        bridge.answer(last := bridge.question(), "stop")
    assert last["enclosing"] == [["script.pong"], ["script.ping"]]
