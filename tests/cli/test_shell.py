import json
import signal
from datetime import UTC

import pytest

from ambient_bridge.cli.shell.plot import Canvas

HIDING = """version = 1
[[hide]]
name = "Private"
entities = ["light.bedroom_ceiling"]
"""


def test_ls_filters_and_pages_through_everything(cli, still_hub):
    cli.use(still_hub)
    kitchen = cli("ls", "--area", "Küche", "--kind", "light").out.splitlines()
    assert kitchen[1].split()[0] == "light.kitchen_ceiling"
    everything = cli("ls", "--all", "-o", "json").json
    assert len({row["entity_id"] for row in everything["entities"]}) == everything["total"] > 100
    assert "That is 3 of" in cli("ls", "-n", "3").err
    assert cli("ls", "desk", "lamp", "-o", "json").json["entities"][0]["entity_id"] == "light.desk"


def test_a_name_cannot_steer_the_terminal(cli, hub):
    cli.use(hub)
    hub.update_entity("light.hallway", name="[bold]x[/] :smile: \x1b[2J\u202e")
    for words in (
        ["ls", "--area", "Hallway"],
        ["get", "light.hallway"],
        ["do", "turn_on", "light.hallway"],
        ["audit", "list"],
    ):
        out = cli(*words).out
        assert "[bold]x[/] :smile:" in out
        assert not {"\x1b", "\u202e"} & {*out}


def test_json_escapes_what_would_steer_the_terminal(cli, hub):
    cli.use(hub)
    name = "客厅\x9b2J\u202e\u2028\u200f"
    hub.update_entity("light.hallway", name=name)
    for words in (["get", "light.hallway", "-o", "json"], ["call", "ha_get_entity", '{"entity_id": "light.hallway"}']):
        assert r'"客厅\u009b2J\u202e\u2028\u200f"' in cli(*words).out


def test_get_shows_the_verdict_on_each_action(cli, still_hub):
    cli.use(still_hub)
    lines = [" ".join(line.split()) for line in cli("get", "main entrance").out.splitlines()]
    assert {"State locked", "Allowed lock"} <= {*lines}
    assert any(line.startswith("Asks first unlock") for line in lines)


def test_history_plots_and_sums_up(cli, still_hub):
    cli.use(still_hub)
    out = cli("history", "sensor.bedroom_temperature", "--last", "12h").out
    assert "17.2 │" in out
    assert "Lowest 17.2 °C at" in " ".join(out.split())
    assert "10 minutes" in cli("history", "Entrance Door").out


def test_a_plot_keeps_a_brief_spike_and_leaves_a_gap_blank():
    canvas = Canvas(0, 1000, UTC, width=13)
    rows = canvas.numbers([(0, 1), (250, 9), (251, 1), (500, None), (700, 1)])
    assert (rows[0], rows[7]) == ("9 │  █", "1 │▁▁█▁▁  ▁▁▁")
    assert canvas.numbers([(0, 5)])[0] == "5 │▁▁▁▁▁▁▁▁▁▁"
    assert canvas.numbers([(0, None)]) == []
    assert canvas.states([(0, "a"), (500, "b"), (501, "a")])[1] == "b │     █"


@pytest.mark.parametrize(
    ("words", "code"),
    [
        ("lock.main_entrance eq LOCKED", 0),
        ("lock.main_entrance ne locked", 1),
        ("sensor.bedroom_temperature eq 19.50", 0),
        ("sensor.bedroom_temperature gt -5", 0),
        ("sensor.door_battery ge 10", 1),
        ("sensor.door_battery lt nan", 2),
        ("lock.main_entrance gt 1", 2),
        ("binary_sensor.bedroom_window eq open", 0),
        ("binary_sensor.bedroom_window ne open", 1),
        ("binary_sensor.entrance_door eq open", 1),
        ("binary_sensor.hallway_motion eq clear", 0),
        ("lock.main_entrance ne ajar", 2),
        ("light.attic ne on", 2),
        ("light.attic eq unavailable", 0),
        ("light.invented eq on", 2),
        ("climate.hvac le 30 --attribute current_temperature", 0),
        ("climate.hvac le 30 --attribute invented", 2),
    ],
)
def test_if_tells_true_from_false_from_cannot_say(cli, still_hub, words, code):
    cli.use(still_hub)
    ran = cli("if", *words.split())
    assert (ran.code, ran.out, bool(ran.err)) == (code, "", code == 2)


def test_call_takes_json_from_an_argument_or_a_pipe(cli, still_hub):
    cli.use(still_hub)
    arguments = '{"entity_id": "台灯"}'
    assert cli("call", "ha_get_entity", arguments).json["entity_id"] == "light.study"
    assert cli("call", "ha_get_entity", "--stdin", "-o", "json", stdin=arguments).json["name"] == "台灯"
    assert "not JSON" in cli("call", "ha_get_entity", "{entity_id: x}").err
    assert cli("call", "ha_get_entty", "-o", "json").json["candidates"][0] == "ha_get_entity"


def test_call_saves_a_picture(cli, still_hub, tmp_path):
    cli.use(still_hub, policy="version = 1")
    assert cli("call", "ha_get_image", '{"entity_id": "camera.demo_camera"}', "--save", "still.jpg").code == 0
    assert (tmp_path / "still.jpg").read_bytes().startswith(b"\xff\xd8")


def test_schema_lists_what_the_scope_permits(cli, still_hub):
    cli.use(still_hub)
    assert "ha_control " in cli("schema").out
    assert "ha_control " not in cli("--scope", "read", "schema").out
    assert "action" in cli("schema", "ha_control", "-o", "json").json["inputSchema"]["required"]
    assert "action (required)" in cli("schema", "ha_control_access").out


def test_watch_prints_only_what_is_asked_for_and_not_hidden(cli, hub, launch):
    cli.use(hub, policy=HIDING)
    watching = launch("watch", "--kind", "light", "--room", "bedroom", "--area", "Küche")
    assert watching.stderr.readline().startswith("Watching")
    hub.call("light.turn_on", entity_id=["light.bedroom_ceiling", "light.hallway"])
    hub.call("switch.turn_on", entity_id="switch.coffee_maker")
    hub.call("light.turn_off", entity_id="light.kitchen_ceiling")
    change = json.loads(watching.stdout.readline())
    assert (change["entity_id"], change["previous"], change["state"]) == ("light.kitchen_ceiling", "on", "off")
    watching.send_signal(signal.SIGINT)
    assert (watching.communicate(), watching.returncode) == (("", ""), 130)
