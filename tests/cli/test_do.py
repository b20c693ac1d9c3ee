import json
import shlex
from dataclasses import fields
from inspect import signature

import pytest

from ambient_bridge.cli.shell.do import Values, do
from ambient_bridge.control.requests.table import request_types
from ambient_bridge.tools.catalogue import all_tools

OPEN = """version = 1
max_writes_per_minute = 1000
[[allow]]
name = "Things"
kinds = ["light", "blind", "climate", "helper", "gate", "lock", "scene", "script", "automation", "todo", "notification"]
[[allow]]
name = "Managing"
kinds = ["automation", "script", "scene", "helper", "light", "dashboard"]
actions = ["create", "change", "delete"]
[[allow]]
name = "One service"
services = ["input_select.select_next"]
"""
AUTOMATION = "alias: It's new\ntriggers: [{trigger: time, at: '03:00'}]\nactions: [{delay: 1}]\n"
REQUESTS = [
    ("ha_control", {"action": "turn_on", "targets": ["desk lamp", "台灯"], "brightness_percent": 12.5}),
    ("ha_control", {"action": "set", "targets": ["light.desk"], "brightness_percent": -10, "relative": True}),
    ("ha_control", {"action": "turn_off", "floor": "upstairs", "kind": "light", "exclude": ["desk lamp", "台灯"]}),
    ("ha_control", {"action": "turn_on", "targets": ["Ceiling"], "area": "Bedroom"}),
    ("ha_control", {"action": "close", "targets": ["cover.all_covers"]}),
    ("ha_control", {"action": "set", "targets": ["House Mode"], "value": "Night"}),
    ("ha_control_access", {"action": "unlock", "targets": ["Main Entrance"]}),
    ("ha_control_access", {"action": "open", "targets": ["cover.main_garage", "Driveway Gate"]}),
    ("ha_control_access", {"action": "open", "targets": ["cover.all_covers"]}),
    ("ha_control_access", {"action": "turn_on", "targets": ["switch.garage_relay"]}),
    ("ha_control_access", {"action": "close", "kind": "gate", "area": "Garage"}),
    ("ha_run_routine", {"routine": "Evening"}),
    ("ha_run_routine", {"routine": "script.lights_out", "action": "stop"}),
    ("ha_send_notification", {"message": "It's $HOME; `x`", "targets": ["notify.persistent_notification"]}),
    ("ha_add_note", {"message": "Too cold", "entity_id": "light.desk"}),
    ("ha_edit_todo", {"entity_id": "todo.shopping_list", "action": "add", "item": "Milk"}),
    ("ha_save_automation", {"definition": AUTOMATION}),
    ("ha_delete_automation", {"automation": "automation.hallway_motion_light"}),
    ("ha_save_script", {"definition": "alias: It's new\nsequence: [{delay: 1}]\n"}),
    ("ha_save_scene", {"name": "It's cosy", "snapshot": ["desk lamp"]}),
    ("ha_edit_dashboard", {"dashboard": "Family", "view": "1", "patch": [{"op": "remove", "path": "/cards/0"}]}),
    ("ha_delete_routine", {"routine": "scene.evening"}),
    ("ha_edit_helper", {"action": "create", "name": "Away", "type": "toggle"}),
    ("ha_edit_entity", {"entity_id": "light.desk", "name": "Lamp"}),
    ("ha_organize", {"changes": [{"entity_id": "light.desk", "name": "Ann's lamp", "clear": ["area"]}]}),
    ("ha_call_action", {"service": "input_select.select_next", "targets": ["input_select.house_mode"]}),
]
ON_THE_QUIRKY_HUB = [
    ("ha_announce", {"message": "It's tea time", "targets": ["Porch Puck"]}),
    ("ha_play_media", {"query": "Kind of Blue", "targets": ["Jukebox"]}),
    ("ha_edit_calendar", {"entity_id": "Family", "action": "add", "summary": "Vet", "start": "2031-03-01T10:00"}),
    ("ha_notify_when", {"entity_id": "sensor.mains", "below": 200, "message": "The power is low."}),
    ("ha_control", {"action": "turn_on", "targets": ["Den Dark"], "at": "friday 19:00", "duration": "1h"}),
]


def sent(hub):
    return [f"{call['domain']}.{call['service']}" for call in hub.calls()]


def words_of(report):
    program, *words = shlex.split(report["cli"])
    assert program == "ambient-bridge"
    return words


@pytest.mark.parametrize(("tool", "arguments"), REQUESTS)
def test_the_cli_line_of_a_write_makes_the_same_plan(cli, still_hub, tool, arguments):
    cli.use(still_hub, policy=OPEN)
    options = ("--dry-run", "-o", "json", "--scope", "manage")
    planned = cli("call", tool, json.dumps(arguments), *options).json
    assert planned.get("effects"), planned
    assert cli(*options, *words_of(planned)).json == planned


@pytest.mark.parametrize(("tool", "arguments"), ON_THE_QUIRKY_HUB)
async def test_so_does_that_of_a_write_which_needs_other_devices_or_a_server(cli, quirky_hub, serve, tool, arguments):
    cli.use(quirky_hub)
    await serve(quirky_hub)
    options = ("--dry-run", "-o", "json")
    planned = (await cli.beside("call", tool, json.dumps(arguments), *options)).json
    again = (await cli.beside(*options, *words_of(planned))).json
    assert planned["effects"] and (again["effects"], again["cli"]) == (planned["effects"], planned["cli"])


def test_every_write_tool_has_its_cli_line_tried():
    writes = {name for name, tool in all_tools().items() if tool.writes}
    others = {"ha_run_batch", "ha_undo", "ha_cancel"}
    assert writes == {tool for tool, _ in REQUESTS + ON_THE_QUIRKY_HUB} | others


def test_the_cli_lines_of_a_batch_and_an_undo_really_run(cli, hub):
    cli.use(hub)
    batch = {"operations": [{"tool": "ha_control", "arguments": {"action": "turn_on", "targets": ["light.hallway"]}}]}
    (part,) = cli("call", "ha_run_batch", json.dumps(batch), "--dry-run", "-o", "json").json["operations"]
    assert sent(hub) == []
    assert cli(*words_of(part), "--op-id", "first").code == 0
    assert hub.state("light.hallway")["state"] == "on"
    undo = cli("call", "ha_undo", '{"undo_op_id": "first"}', "--dry-run", "-o", "json").json
    assert cli(*words_of(undo)).code == 0
    assert hub.state("light.hallway")["state"] == "off"


def test_do_takes_every_argument_of_its_three_tools():
    taken = {*signature(do).parameters, *(field.name for field in fields(Values)), "routine"}
    for tool in ("ha_control", "ha_control_access", "ha_run_routine"):
        assert request_types()[tool].model_fields.keys() <= taken


@pytest.mark.parametrize(
    ("line", "code", "calls"),
    [
        ("Turn-On light.hallway", 0, ["light.turn_on"]),
        ("turn_on light.hallway --dry-run", 0, []),
        ("set climate.hvac --temperature 34", 3, []),
        ("unlock lock.main_entrance", 4, []),
        ("unlock lock.main_entrance --dry-run", 4, []),
        ("run scene.welcome", 4, []),
        ("turn_on light.pond", 5, ["light.turn_on"]),
        ("turn_on light.attic", 5, []),
        ("turn_on light.attic light.hallway", 0, ["light.turn_on"]),
        ("turn_on light.porch", 6, ["light.turn_on"]),
        ("turn_on light.hallway --scope read", 2, []),
        ("turn_on Ceiling", 2, []),
        ("turn_on light.hallway switch.garage_relay", 2, []),
        ("run scene.evening script.lights_out", 2, []),
        ("turn_off --kind light --area ''", 2, []),
        ("turn_off '' --kind light", 2, []),
        ("turn_off", 2, []),
    ],
)
def test_the_exit_code_tells_what_became_of_it(cli, hub, line, code, calls):
    cli.use(hub)
    assert (cli("do", *shlex.split(line)).code, sent(hub)) == (code, calls)


def test_a_door_that_cannot_be_reached_fails_the_locking_of_two(cli, hub):
    cli.use(hub)
    hub.call("lock.unlock", entity_id="lock.main_entrance")
    hub.set_state("lock.workshop", "unavailable")

    assert cli("do", "lock", "lock.main_entrance", "lock.workshop").code == 5
    assert hub.state("lock.main_entrance")["state"] == "locked"


def test_a_harmless_scene_exits_as_done(cli, hub):
    cli.use(hub)
    assert cli("do", "run", "Evening").code == 0
    assert hub.state("light.hallway")["state"] == "on"


def test_a_batch_exits_as_its_worst_part(cli, hub):
    cli.use(hub)
    parts = [
        {"tool": "ha_control", "arguments": {"action": "turn_on", "targets": [id]}} for id in ("台灯", "light.pond")
    ]
    ran = cli("call", "ha_run_batch", json.dumps({"operations": parts}))
    assert (ran.code, "verified" in ran.out, "failed" in ran.out) == (5, True, True)


def test_an_unquoted_name_gets_a_hint(cli, still_hub):
    cli.use(still_hub)
    assert "Quote a name" in cli("do", "turn_on", "Main", "Lamp", "--dry-run", "-o", "json").json["hint"]


def test_read_only_binds_the_shell_too(cli, hub):
    cli.use(hub, read_only=True)
    ran = cli("do", "turn_on", "light.hallway", "-o", "json")
    assert (ran.code, ran.json["error"], sent(hub)) == (2, "forbidden", [])


def test_a_target_may_look_like_an_option(cli, hub):
    cli.use(hub)
    hub.update_entity("light.hallway", name="--help")
    planned = cli("call", "ha_control", '{"action": "turn_on", "targets": ["--help"]}', "--dry-run", "-o", "json").json
    assert (cli(*words_of(planned)).code, sent(hub)) == (0, ["light.turn_on"])


def test_the_trace_id_reaches_the_log_and_the_audit(cli, hub):
    cli.use(hub, log_level="DEBUG")
    ran = cli("--trace-id", "job-7", "do", "turn_on", "light.hallway", "-o", "json")
    assert (ran.json["status"], "trace_id=job-7" in ran.err) == ("done", True)
    rows = cli("audit", "list", "--trace", "job-7", "-o", "json").json["entries"]
    assert [(row["event"], row["client"]) for row in rows] == [("done", "cli"), ("sending", "cli")]
