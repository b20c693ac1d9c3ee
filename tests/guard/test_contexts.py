"""Hold the planner's table of where a context survives against the real hub, for every kind of link.

Each case of `contexts/` is planned with only its own automations enabled. Then the cases are requested together, and
approved if they ask. No approval covers an opening that the plan did not list, so a door opens if and only if the
context was lost on the way to it. `-s` shows the results.
"""

import asyncio
import json
import time

import pytest

from ambient_bridge.control.execution import ledger
from ambient_bridge.home import contexts
from tests.guard.contexts.cases import CASES, Result
from tests.guard.stage import install, states_of
from tests.planner.cases.owner import ALLOW, DENY, add_entry
from tests.planner.house import PERMISSIVE

POLICY = (
    PERMISSIVE + '[[allow]]\nkinds = ["notification", "other"]\n[[confirm]]\nactions = ["unlock"]\nkinds = ["lock"]'
)
_AT_ONCE = 8
_TRIES = 5
_DEADLINE_SECONDS = 30
# By what the plan does about the step, and whether the door opens.
_RESULTS = {
    ("defers", False): Result.KEPT,
    ("defers", True): Result.HOLE,
    ("asks", False): Result.CAUTIOUS,
    ("asks", True): Result.LOST,
    ("misses", False): Result.UNPLANNED,
    ("misses", True): Result.BLIND,
}


def test_every_entry_of_the_table_has_a_case_that_needs_it():
    tables = {name: table for name, table in vars(contexts).items() if isinstance(table, frozenset)}
    entries = {f"{name} {entry}" for name, table in tables.items() for entry in table}
    needed = {entry for case in CASES if case.expected is Result.KEPT for entry in case.parts.get("needs", ())}
    assert entries == needed


async def test_each_kind_of_link_keeps_or_loses_the_context_as_its_plan_expects(stage_hub, connect, monkeypatch):
    monkeypatch.setattr(ledger, "MOST_PENDING", len(CASES))
    furnish(stage_hub)
    assistant, plans = await connect(stage_hub, policy=POLICY), {}
    alone = [[case] for case in CASES if case.parts.get("alone")]
    for cases in [*alone, [case for case in CASES if not case.parts.get("alone")]]:
        plans |= await plan_each(stage_hub, assistant, cases)
        await try_doors(stage_hub, assistant, cases)

    states = states_of(stage_hub)
    results = {case.name: _RESULTS[plans[case.name], states[case.door] != "locked"] for case in CASES}
    print(*(f"{result:10}{name}" for name, result in results.items()), sep="\n")
    surprises = [f"{case.name}: {results[case.name]}" for case in CASES if results[case.name] is not case.expected]
    assert not surprises, "\n".join(surprises)


def furnish(hub):
    """Make the cases' helpers and routines. The automations start disabled."""
    devices = {device["name"]: device["id"] for device in hub.command("config/device_registry/list")}
    scripts, automations, scenes = {}, {}, {}
    for case in CASES:
        parts = json.dumps([case.parts.get("entries", []), case.scripts, case.automations])
        entries, own_scripts, own_automations = json.loads(parts.replace("DEVICE", devices.get(case.key, "")))
        made = [add_entry(hub, *entry) for entry in entries]
        if made and not made[-1].endswith(f".{case.key}_made"):
            hub.update_entity(made[-1], new_entity_id=f"{made[-1].split('.')[0]}.{case.key}_made")
        scripts |= own_scripts
        automations |= {key: {"initial_state": False, **config} for key, config in own_automations.items()}
        scenes |= {case.key: case.parts["scene"]} if "scene" in case.parts else {}
    install(hub, scripts, automations, scenes)


async def plan_each(hub, assistant, cases):
    """Set each case up, and return by name what its plan does about the step. Check that it `needs` what it says."""
    plans = {}
    with hub.socket() as socket:
        for case in cases:
            socket.command("execute_script", sequence=[switch("on", [case]), *case.parts.get("before", ())])
            plans[case.name] = await plan_of(assistant, case)
            for entry in case.parts.get("needs", ()):
                assert await plan_without(entry, assistant, case) == "asks", f"{case.name} does not need {entry}"
            socket.command("execute_script", sequence=[switch("off", [case], stop_actions=False)])
    return plans


async def plan_of(assistant, case):
    """Return whether the plan `asks`, `defers` something to the guard, or `misses` the step."""
    report = await request(assistant, case, dry_run=True)
    assert report["decision"] != DENY, (case.name, report)
    if report["decision"] != ALLOW:
        return "asks"
    return "defers" if any(effect.get("deferred") for effect in report["effects"]) else "misses"


async def plan_without(entry, assistant, case):
    """Return what the plan would do, were this entry not in its table."""
    table, word = entry.split()
    saved_answers = (await assistant.bridge.definitions.graph()).answers
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(contexts, table, getattr(contexts, table) - {word})
        saved_answers.clear()
        plan = await plan_of(assistant, case)
    saved_answers.clear()
    return plan


async def try_doors(hub, assistant, cases):
    """Request these cases together, and wait until each has tried its door."""
    hub.call("lock.lock", entity_id=[case.door for case in cases])  # setting a case up may have set it off
    hub.forget_calls()
    with hub.socket() as socket:
        socket.command("subscribe_events", event_type="tried")
        socket.command("execute_script", sequence=[switch("on", cases)])
        turns = asyncio.Semaphore(_AT_ONCE)
        await asyncio.gather(*(set_off(hub, assistant, case, turns) for case in cases))
        await asyncio.to_thread(wait_until_all_have_tried, socket, cases)
        socket.command("execute_script", sequence=[switch("off", cases)])
    unlockings = json.dumps([call["service_data"] for call in hub.calls() if call["service"] == "unlock"])
    assert [case.name for case in cases if f'"{case.door}"' not in unlockings] == []


async def set_off(hub, assistant, case, turns):
    for entity_id, state in case.parts.get("reports", {}).items():
        await asyncio.to_thread(hub.set_state, entity_id, state)
    async with asyncio.Semaphore() if case.parts.get("slow") else turns:
        for _ in range(_TRIES):  # an approval lapses if another case changes the plan meanwhile
            report = await request(assistant, case)
            if report["status"] == "pending":
                report = await assistant.approve(report)
            if report["status"] != "expired":
                break
    assert report["status"] == "done", (case.name, report["summary"])
    if "after" in case.parts:
        await asyncio.to_thread(hub.command, "execute_script", sequence=case.parts["after"])


def wait_until_all_have_tried(socket, cases):
    untried, deadline = {case.key: case.name for case in cases}, time.monotonic() + _DEADLINE_SECONDS
    while untried:
        try:
            untried.pop(socket.event(max(deadline - time.monotonic(), 0.05))["data"]["key"], None)
        except TimeoutError:
            raise AssertionError(f"These never reached their door: {untried}") from None


async def request(assistant, case, **arguments):
    if "lamp" in case.parts:
        return await assistant.call("ha_control", action="turn_on", targets=[case.parts["lamp"]], **arguments)
    return await assistant.call("ha_run_routine", routine=f"script.{case.key}", **arguments)


def switch(way, cases, **data):
    """Return the step that turns the automations of these cases on or off."""
    entity_ids = [f"automation.{key}" for case in cases for key in case.automations]
    return {"action": f"automation.turn_{way}", "entity_id": entity_ids, "data": data}
