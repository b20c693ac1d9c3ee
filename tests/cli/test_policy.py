from pathlib import Path
from types import SimpleNamespace

import pytest

from ambient_bridge.policy.loader import load_policy, shipped
from tests.realhub.install import free_port

EVERYDAY = shipped("everyday").read_text(encoding="utf-8")
NIGHT = """
    [[allow]]
    name = "Mine"
    kinds = ["light", "climate"]
    clients = "me"
    [[deny]]
    name = "Night"
    between = "22:00-06:00"
    [[limit]]
    name = "Cool"
    temperature = { max = 22 }
"""


def draft(text):
    Path("draft.toml").write_text(text, encoding="utf-8")
    return "draft.toml"


def test_init_writes_a_policy_that_checks_clean_and_never_overwrites(cli, hub):
    cli.use(hub)
    assert "POLICY_FILE=" in cli("policy", "init").out
    text = Path("policy.toml").read_text(encoding="utf-8")
    assert '# "cover.kitchen_window" = "blind"' in text
    assert "#   switch.garage_relay (gate)" in text
    checked = cli("policy", "check", "policy.toml", "-o", "json").json
    assert (checked["ok"], checked["home_checked"], checked["warnings"]) == (True, True, [])

    Path("policy.toml").write_text("mine")
    again = cli("policy", "init")
    assert (again.code, Path("policy.toml").read_text()) == (2, "mine")
    assert "already exists" in again.err
    assert "cannot be written" in cli("policy", "init", "no/such/folder.toml").err


def test_check_needs_no_hub_and_says_what_it_left_out(cli):
    ran = cli("policy", "check", draft('[[confirm]]\nkinds = "lock"'))
    assert ran.code == 0
    assert ran.out.splitlines() == [
        'warning  [[confirm]] "confirm 1" has nothing to act on: no [[allow]] grants what it is about, '
        "so that is denied.",
        "The policy is valid: 1 rule and 0 tests in draft.toml.",
        "Its names and its tests on entities were not checked: no hub is set.",
    ]


def test_check_with_the_hub_down_still_checks_the_file(cli):
    cli.use(SimpleNamespace(url=f"http://127.0.0.1:{free_port()}", token="no-hub-listens-there"))
    checked = cli("policy", "check", "-o", "json").json
    assert (checked["ok"], checked["home_checked"], checked["digest"]) == (True, False, load_policy(None).digest)


def test_check_gives_a_mistake_in_two_lines(cli):
    ran = cli("policy", "check", draft('[[deny]]\nname = "Doors"\nkinds = ["lokc"]'))
    assert ran.code == 1
    assert ran.err.splitlines() == ['Error: draft.toml, [[deny]] "Doors": unknown kind "lokc".', 'Did you mean "lock"?']
    assert cli("policy", "check", "draft.toml", "-o", "json").json["ok"] is False


def test_check_fails_a_list_typed_as_one_name_unless_a_client_is_called_that(cli):
    file = draft('[[deny]]\nname = "No"\nclients = "kids, guest"')
    ran = cli("policy", "check", file)
    assert ran.code == 1
    assert 'write clients = ["kids", "guest"]' in ran.out
    cli("token", "create", "Kids, Guest")
    assert cli("policy", "check", file).code == 0


@pytest.mark.parametrize("number", ["1.000", "1,000", "1_000", "1e3", "2.5"])
@pytest.mark.parametrize("flag", ["audit list -n", "audit list --before", "ls -n", "history x -n", "watch -n"])
def test_a_flag_takes_a_whole_number_in_digits_alone(cli, flag, number):
    ran = cli(*flag.split(), number)
    assert ran.code == 2
    assert "whole number in digits alone" in ran.err


def test_a_length_of_time_that_may_be_in_thousands_is_refused(cli):
    assert "may mean thousands or decimals" in cli("policy", "replay", "draft.toml", "--last", "1.000d").err


def test_check_holds_a_draft_against_the_home_even_while_the_policy_in_force_is_broken(cli, hub):
    cli.use(hub, policy="broken")
    text = '[[deny]]\nareas = "Kitchn"\n[[test]]\nentity = "light.desk"\naction = "turn_on"\nexpect = "allow"'
    ran = cli("policy", "check", draft(text), "-o", "json")
    assert (ran.code, ran.json["ok"], ran.json["warnings"]) == (1, False, [])
    lacking, failing = ran.json["faults"]
    assert 'did you mean "Kitchen"' in lacking
    assert "expects allow for turn_on on light.desk, but the rules give deny" in failing


def test_explain_follows_a_routine_and_gives_the_rules_with_read_only_on(cli, hub):
    cli.use(hub, read_only=True)
    out = cli("policy", "explain", "run", "Good Morning").out
    assert out.startswith(
        "confirm_required  Would ask the owner for approval to run Good Morning, which would unlock Main Entrance."
    )
    assert "script.good_morning → script.let_in" in out
    assert "Asks the owner before unlock, open or disarm" in out
    assert "READ_ONLY is on" in out
    assert hub.calls() == []
    assert "good_morning" not in cli("audit", "list", "-o", "json").out


@pytest.mark.parametrize(
    ("words", "decision", "rules"),
    [
        ("turn_on light.desk --client me --at 12:00", "allow", ["Mine"]),
        ("turn_on light.desk --client me --at 23:00", "deny", ["Night"]),
        ("turn_on light.desk --at 12:00", "deny", []),
        ("turn_on light.desk --any-client --at 12:00", "allow", ["Mine"]),
        ("turn_on light.desk --client you --at 12:00", "deny", []),
        ("turn_off office --client me --at 12:00", "allow", ["Mine"]),
        ("set climate.hvac --set temperature=23 --client me --at 12:00", "deny", ["Cool"]),
        ("turn-off --area office --client me --at 12:00", "allow", ["Mine"]),
        ("change light.desk --client me --at 12:00", "deny", []),
    ],
)
def test_explain_takes_a_client_a_time_values_and_a_draft(cli, hub, words, decision, rules):
    cli.use(hub)
    explained = cli("policy", "explain", *words.split(), "--file", draft(NIGHT), "-o", "json").json
    assert (explained["decision"], [rule["name"] for rule in explained["rules"]]) == (decision, rules)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("turn_on", "nothing to act on"),
        ("turn_off kitchen", "area:kitchen (the area Kitchen); media_player.kitchen"),
        ("turn_on light.dsk", "light.desk"),
        ("turn_on sensor.door_battery", "cannot be controlled"),
        ("run scene.evening scene.welcome", "one routine"),
        ("set light.desk --set 50", "NAME=VALUE"),
        ("turn_on light.desk --at noon", "not a time of day"),
    ],
)
def test_explain_names_a_mistake(cli, hub, words, cause):
    cli.use(hub)
    ran = cli("policy", "explain", *words.split())
    assert ran.code == 2
    assert cause in ran.err


def test_routes_prints_a_row_for_each_way_and_the_same_as_json(cli, hub):
    cli.use(hub)
    rows = [" ".join(line.split()) for line in cli("policy", "routes").out.splitlines()]
    way = "run script.good_morning → script.let_in, which may unlock"
    assert f"confirm_required {way} (Ask before letting anyone in)" in rows
    assert any(row.startswith("skipped turn_off the area Hallway") for row in rows)
    [route] = [
        route for route in cli("policy", "routes", "-o", "json").json["routes"] if route["entry"] == "scene.welcome"
    ]
    assert (route["device"], route["does"], route["decision"]) == ("lock.main_entrance", "unlock", "confirm_required")


def test_for_any_client_the_answer_is_the_loosest_and_says_whose(cli, hub):
    cli.use(hub)
    file = draft('allow = [{ services = "cover.open_cover", clients = "me" }]')
    for_a_stranger = ("policy", "explain", "open", "cover.main_garage", "--file", file)
    assert cli(*for_a_stranger, "-o", "json").json["decision"] == "deny"
    explain = (*for_a_stranger, "--any-client")
    assert "This is for me." in cli(*explain).out
    assert cli(*explain, "-o", "json").json["clients"] == {"only": ["me"]}
    rows = [" ".join(line.split()) for line in cli("policy", "routes", "--any-client", "--file", file).out.splitlines()]
    assert "allow open cover.main_garage, by ha_call_action cover.open_cover, for me (allow 1)" in rows


async def test_replay_shows_only_what_a_draft_would_decide_otherwise(cli, hub, connect):
    assistant = await connect(hub, client="me")
    await assistant.call("ha_control", action="turn_on", targets=["light.hallway"])
    await assistant.call("ha_control", action="turn_off", area="Kitchen", dry_run=True)
    await assistant.call("ha_control", action="turn_on", targets=["light.attic"])
    await assistant.call("ha_control", action="set", targets=["climate.hvac"], temperature=29)
    await assistant.call("ha_control", action="turn_off", targets=["group.everything"], dry_run=True)
    await assistant.call("ha_run_routine", routine="script.anything")
    await assistant.approve(await assistant.call("ha_run_routine", routine="scene.welcome"))
    await assistant.error("ha_control", action="turn_on", targets=["light.invented"])
    cli.use(hub)
    hub.forget_calls()

    async def differing(text):
        found = (await cli.beside("policy", "replay", draft(text), "--last", "1h", "-o", "json")).json
        assert found["replayed"] == 6
        return [(d["was"], d["decision"], d["now_skipped"], d["now_sent"]) for d in found["differing"]]

    rules = EVERYDAY[: EVERYDAY.index("[[test]]")]
    assert await differing(EVERYDAY) == []
    assert await differing(rules + '[[deny]]\nkinds = "lock"\nclients = "you"') == []
    assert await differing(rules + '[[deny]]\nkinds = "lock"\nclients = "me"') == [("confirm_required", "deny", [], [])]
    assert await differing(rules.replace("max = 28", "max = 30")) == [("deny", "allow", [], [])]
    assert await differing(rules + '[[hide]]\nentities = "light.kitchen_ceiling"') == [("allow", "deny", [], [])]
    freed = rules.replace('switching appliances"', 'switching appliances"\nexcept = "switch.coffee_maker"')
    assert await differing(freed) == [("allow", "allow", [], ["switch.coffee_maker"])]

    out = (await cli.beside("policy", "replay", draft(freed))).out
    assert "turn_off Kitchen  allow  allow  would also reach switch.coffee_maker" in out
    assert out.endswith("The draft decides 1 of 6 past requests otherwise.\n")
    assert "Kitchn" in (await cli.beside("policy", "replay", draft('[[deny]]\nareas = "Kitchn"'))).err
    assert hub.calls() == []
