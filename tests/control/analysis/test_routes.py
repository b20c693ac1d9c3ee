"""`routes` on the real hub, and the everyday policy's promise that harmless requests never ask."""

import asyncio
import itertools
from types import SimpleNamespace

from ambient_bridge.control.analysis.clients import client_classes
from ambient_bridge.control.analysis.routes import UNSEEN, loosest_routes, routes
from ambient_bridge.control.planning import pace
from ambient_bridge.home.caller import Caller, Scope
from ambient_bridge.policy.loader import shipped

EVERYDAY = shipped("everyday").read_text(encoding="utf-8")
CRITICAL = EVERYDAY + '\n[[deny]]\nname = "Critical"\nlabels = ["Critical"]\n'
LOCK, GARAGE, FREEZER, ASKS = "lock.main_entrance", "cover.main_garage", "switch.freezer", "confirm_required"
PARTY = "automation.party_mode_opens_the_door"


async def found_on(bridge, client="tester"):
    await bridge.hub.barrier()
    found = await routes(await bridge.pipeline.plan_context(Caller("id", client, Scope.CONTROL)))
    return {(route.entry, route.action, route.device.id): route for route in found.routes}


def verdicts(found):
    return {way: "skipped" if route.skipped else route.decision for way, route in found.items()}


async def test_every_route_is_found_with_its_verdict_and_nothing_is_sent(hub, start_bridge):
    found = await found_on(await start_bridge(hub, policy=CRITICAL))
    expected = {
        (LOCK, "unlock", LOCK): ASKS,
        (LOCK, "lock", LOCK): "allow",
        ("scene.welcome", "run", LOCK): ASKS,
        ("script.let_in", "run", LOCK): ASKS,
        ("script.good_morning", "run", LOCK): ASKS,
        ("script.anything", "run", GARAGE): ASKS,
        ("group.everything", "turn_off", LOCK): "skipped",
        ("group.everything", "turn_off", FREEZER): "deny",
        ("cover.all_covers", "open", GARAGE): ASKS,
        (GARAGE, "set", GARAGE): ASKS,
        ("switch.kitchen_plugs", "turn_off", FREEZER): "deny",
        ("Kitchen", "turn_off", FREEZER): "skipped",
        ("Hallway", "turn_off", LOCK): "skipped",
        ("switch.garage_relay", "turn_on", "switch.garage_relay"): ASKS,
        ("input_boolean.open_sesame", "turn_on", LOCK): ASKS,
        ("light.welcome_light", "turn_on", UNSEEN.id): ASKS,
        (PARTY, "disable", LOCK): ASKS,
    }
    assert {way: verdicts(found).get(way) for way in expected} == expected
    assert found["script.good_morning", "run", LOCK].via == ("script.let_in",)
    assert found["Kitchen", "turn_off", FREEZER].rules == ("Critical",)
    assert {route.does for route in found.values() if route.decision == "allow"} <= {"lock", "close", "stop"}
    assert not {entry for entry, _, _ in found} & {"scene.evening", "script.lights_out", "light.ceilings"}
    assert hub.calls() == []


async def test_routes_are_those_of_one_client_and_name_what_is_hidden_from_it(hub, start_bridge):
    policy = """
        max_entities = 1
        allow = [{ kinds = ["lock", "script", "light"], clients = "parents" }, { kinds = "script" }]
        hide = [{ kinds = "lock", clients = "kids" }]
    """
    bridge = await start_bridge(hub, policy=policy)
    parents, kids = verdicts(await found_on(bridge, "parents")), verdicts(await found_on(bridge, "kids"))
    assert (parents[LOCK, "unlock", LOCK], parents["script.good_morning", "run", LOCK]) == ("allow", "allow")
    assert kids["script.let_in", "run", LOCK] == "deny"
    assert (LOCK, "unlock", LOCK) not in kids


async def test_a_value_that_sets_off_an_automation_is_a_route(hub, start_bridge):
    away = {"trigger": "state", "entity_id": "input_select.house_mode", "to": "Away"}
    hub.save_automation("away", {"triggers": [away], "actions": [{"action": "lock.unlock", "entity_id": LOCK}]})
    found = verdicts(await found_on(await start_bridge(hub)))
    assert found["input_select.house_mode", "set", LOCK] == ASKS


async def test_the_everyday_policy_never_asks_about_a_harmless_request(hub, connect):
    assistant = await connect(hub, policy=CRITICAL)
    upstairs = {"action": "turn_off", "floor": "upstairs", "kind": "light", "exclude": ["desk lamp"]}
    harmless = [
        ("ha_run_routine", {"routine": "scene.evening"}),
        ("ha_run_routine", {"routine": "script.lights_out"}),
        ("ha_run_routine", {"routine": "automation.hallway_motion_light", "action": "disable"}),
        ("ha_control", upstairs),
        ("ha_control", {"action": "turn_on", "targets": ["input_boolean.guest_mode"]}),
        ("ha_control", {"action": "set", "targets": ["climate.hvac"], "temperature": 21}),
        ("ha_control_access", {"action": "lock", "targets": [LOCK]}),
        ("ha_control_access", {"action": "close", "targets": [GARAGE]}),
        ("ha_add_note", {"message": "Too cold", "area": "Bedroom"}),
        ("ha_add_note", {"message": "Descaled", "entity_id": "switch.coffee_maker"}),
        ("ha_add_note", {"message": "Stiff", "entity_id": "switch.garage_relay"}),
        ("ha_edit_todo", {"entity_id": "todo.shopping_list", "action": "add", "item": "Milk"}),
        ("ha_send_notification", {"message": "Dinner is ready", "targets": ["notify.notifier"]}),
    ]
    answers = [await assistant.call(tool, **arguments, dry_run=True) for tool, arguments in harmless]
    assert [answer["summary"] for answer in answers if answer["decision"] != "allow"] == []


async def test_a_granted_service_is_a_route_with_the_answer_that_the_tool_gives(hub, connect):
    policy = """
        allow = [
            { services = ["cover.open_cover", "cover.set_cover_position", "homeassistant.toggle", "lock.lock"] },
            { services = ["script.let_in", "logbook.log", "homeassistant.restart", "no.such_service"] },
        ]
        confirm = [{ services = "cover.set_cover_position", actions = "open" }]
    """
    assistant = await connect(hub, policy=policy)
    await assistant.bridge.hub.barrier()
    found = (await routes(await assistant.bridge.pipeline.plan_context(assistant.caller))).routes
    called = {(route.service, route.entry, route.device.id, route.does): route for route in found if route.service}
    expected = {
        ("cover.open_cover", GARAGE, GARAGE, "open"): "allow",
        ("cover.open_cover", "cover.all_covers", GARAGE, "open"): "allow",
        ("cover.set_cover_position", GARAGE, GARAGE, "open"): ASKS,
        ("cover.set_cover_position", GARAGE, GARAGE, "close"): "allow",
        ("homeassistant.toggle", GARAGE, GARAGE, "open"): "allow",
        ("lock.lock", LOCK, LOCK, "lock"): "allow",
        ("script.let_in", "script.let_in", LOCK, "unlock"): "deny",
        ("homeassistant.restart", "homeassistant.restart", UNSEEN.id, "run_unseen"): "allow",
    }
    assert {way: verdicts(called).get(way) for way in expected} == expected
    assert not {"logbook.log", "no.such_service"} & {route.service for route in found}
    assert not any(service == "homeassistant.toggle" and entry == LOCK for service, entry, _, _ in called)
    for (service, entry, _, _), route in called.items():
        if service != "cover.set_cover_position":
            targets = {} if entry == service else {"targets": [entry]}
            answer = await assistant.raw("ha_call_action", service=service, dry_run=True, **targets)
            assert route.skipped or answer.structured_content["decision"] == route.decision, (service, entry)
    assert hub.calls() == []


async def test_a_list_that_an_automation_hears_is_a_route(hub, start_bridge):
    changed = {"trigger": "state", "entity_id": "todo.shopping_list"}
    hub.save_automation("list", {"triggers": [changed], "actions": [{"action": "lock.unlock", "entity_id": LOCK}]})
    assert verdicts(await found_on(await start_bridge(hub)))["todo.shopping_list", "edit_todo", LOCK] == ASKS


async def test_the_routes_of_any_client_are_the_loosest_of_each_ones(hub, start_bridge):
    bridge = await start_bridge(hub, policy=shipped("family"))
    each = {name: await found_on(bridge, name) for name in ("", "kids", "parents")}
    context = await bridge.pipeline.plan_context(Caller("", "", Scope.CONTROL))
    found = (await loosest_routes(client_classes(context))).routes
    whose = {(route.entry, route.action, route.device.id): (route.decision, str(route.clients)) for route in found}
    assert whose[LOCK, "unlock", LOCK] == (ASKS, "parents")
    assert whose[LOCK, "lock", LOCK] == ("allow", "kids and parents")
    for ways in each.values():
        for way, route in ways.items():
            assert whose[way][0] in ("allow", route.decision) or route.decision == "deny", way


async def test_other_work_runs_while_routes_are_worked_out(hub, start_bridge, monkeypatch):
    bridge, rests = await start_bridge(hub), []

    async def rest(seconds):
        rests.append(seconds)
        await asyncio.sleep(0)

    monkeypatch.setattr(pace, "time", SimpleNamespace(monotonic=itertools.count().__next__))
    monkeypatch.setattr(pace, "asyncio", SimpleNamespace(sleep=rest, get_running_loop=asyncio.get_running_loop))
    await found_on(bridge)
    assert len(rests) > len(bridge.hub.home.entities) / 2
    assert all(rests)
