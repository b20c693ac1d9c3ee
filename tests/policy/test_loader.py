from dataclasses import replace
from pathlib import Path

import pytest

from ambient_bridge.errors import ConfigurationError
from ambient_bridge.home.kinds import Kind
from ambient_bridge.policy.loader import MOST_BYTES, load_policy, parse_policy, shipped

TEST = '[[test]]\naction = "lock"\nexpect = "deny"\n'
MISTAKES = [
    ("", "it is empty", "version = 1"),
    (
        "[[allow]\n",
        "not valid TOML: Expected ']]' at the end of an array declaration (at line 1",
        "quotes and brackets",
    ),
    ("[[deny]]\nname = “No”", "not valid TOML", "straight quotes"),
    ("```toml\nversion = 1\n```", "not valid TOML", "Remove the ``` lines"),
    ("version =\u00a01", "line 1, column 10", "no-break spaces"),
    ('version = "1"', "version must be a whole number, 1 or more, without quotes", ""),
    ("a = " + "[" * 5000, "nested too deeply", ""),
    ("version = 2", "reads only version = 1", "Upgrade"),
    ("max_entities = 1.000", "max_entities must be a whole number, with no point", "1000"),
    ("max_entities = 1e3", "max_entities must be a whole number, with no point or exponent", "1000"),
    ("max_entities = 1,000", "line 1", "no comma"),
    ("[[limit]]\ntemperature = { max = 24,5 }\n", "line 2", "16.5"),
    ('[[deny]]\nclients = "kids", "guest"', "line 2", "go in brackets"),
    ('[[deny]]\nkinds = "lock, gate"', "kinds has several values in one text", 'kinds = ["lock", "gate"]'),
    ('[[deny]]\nactions = ["open/unlock"]', "actions has several values", '["open", "unlock"]'),
    ('[[hide]]\nentities = "lock.a lock.b"', "entities has several values", '["lock.a", "lock.b"]'),
    ('[[deny]]\nexcept = "lock.a;lock.b"', "except has several values", '["lock.a", "lock.b"]'),
    ('[[deny]]\nservices = "lock.open, lock.unlock"', "services has several values", ""),
    ("max_entities = 0", "max_entities must be a whole number", ""),
    ("max_writes_per_minute = true", "max_writes_per_minute must be a whole number", ""),
    ("[[alow]]", 'unknown key "alow"', 'Did you mean "allow"?'),
    ('[deny]\nkinds = "lock"', "deny must be a list of tables", "[[deny]], in double brackets"),
    ("[[treat_as]]", "treat_as must be one table", "single brackets"),
    ('[[deny]]\nname = "Doors"\nkind = "lock"', '[[deny]] "Doors": unknown key "kind"', 'Did you mean "kinds"?'),
    ('[[deny]]\n[[deny]]\nkinds = ["lokc"]', '[[deny]] number 2: unknown kind "lokc"', 'Did you mean "lock"?'),
    ('[[deny]]\nkinds = ["cover"]', 'unknown kind "cover"', '"blind" or a "gate"'),
    ('[[deny]]\nkinds = ["media_player"]', 'unknown kind "media_player"', '"media"'),
    ('[[deny]]\nkinds = ["zzz"]', 'unknown kind "zzz"', "Use one of: light, switch"),
    ('[[deny]]\nactions = ["unlok"]', 'unknown action "unlok"', 'Did you mean "unlock"?'),
    ('[[deny]]\nactions = ["toggle"]', 'unknown action "toggle"', "judged as what it does"),
    ('[[deny]]\nkinds = "lock"\nKinds = "gate"', "kinds is given twice", ""),
    ("[[deny]]\nentities = []", "entities is an empty list", "Name at least one"),
    ('[[allow]]\nkinds = "lock"\nclients = []', "clients is an empty list", ""),
    ('[[deny]]\nareas = ["Hall", " "]', "areas must be a list of words in quotes", ""),
    ("[[deny]]\nlabels = 3", "labels must be a list of words in quotes", ""),
    ("[[deny]]\nname = 3", "name must be some text", ""),
    ('[[deny]]\nentities = "Front Door"', '"Front Door" is not an entity ID', "lock.front_door"),
    ('[[deny]]\nentities = "lock.*"', '"lock.*" is not an entity ID', "no wildcards"),
    ('[[allow]]\nservices = "light/../x.y"', "is not a service", ""),
    ('[[deny]]\noptional = "yes"', "optional must be true or false", ""),
    ("[[deny]]\nmax_entities = 5", 'unknown key "max_entities"', "above the first [section]"),
    ('[[deny]]\nbetween = "night"', "between must be two times of day", "19:00-07:00"),
    ('[[deny]]\nbetween = "7pm-7am"', '"7pm" is not a time of day', "24-hour"),
    ('[[deny]]\nbetween = "19:00-25:00"', '"25:00" is not a time of day', ""),
    ('[[deny]]\nbetween = "07:00-07:00"', "starts and ends at the same time", "leave between out"),
    ('[[allow]]\nareas = "Hall"', "names no kinds, entities or services", "never allows its lock"),
    ('[[allow]]\nkinds = "fan"\nspeed_percent = { max = 5 }', 'unknown key "speed_percent"', "[[limit]]"),
    ('[[limit]]\nkinds = "fan"', "it limits no value", ""),
    ("[[limit]]\ntemperature = 24", "temperature must be a range", "min = 16"),
    ("[[limit]]\nposition = {}", "position: it needs a min or a max", ""),
    ("[[limit]]\nposition = { min = 9, max = 1 }", "min (9) is above max (1)", ""),
    ("[[limit]]\nposition = { max = nan }", "max must be a number", ""),
    ("[[limit]]\nposition = { min = -inf }", "min must be a number", ""),
    (f"[[limit]]\nposition = {{ min = -1{'0' * 400} }}", "min must be a number", ""),
    ('[[limit]]\nposition = { max = "5" }', "max must be a number, without quotes", ""),
    ('[[limit]]\nposition = { max = 5, unit = "C" }', 'unknown key "unit"', ""),
    ('[[limit]]\ntemperature = { max = 5, unit = "K" }', 'unknown unit "K"', "C, F"),
    ('[[hide]]\nkinds = "camera"\nbetween = "19:00-07:00"', 'unknown key "between"', "all day"),
    ('[[hide]]\nkinds = "camera"\nactions = "run"', 'unknown key "actions"', "every action"),
    ("[[hide]]\nunexposed = false", "does not say what to hide", ""),
    ('[treat_as]\n"light.x" = "gaet"', '[treat_as] "light.x": unknown kind "gaet"', '"gate"'),
    ('[treat_as]\n"light.x" = { optional = true }', "it needs a kind", ""),
    ('[treat_as]\n"light.x" = "gate"\n"LIGHT.X" = "fan"', "it is given twice", ""),
    ('[[test]]\nkind = "lock"', "needs an action and an expect", ""),
    (TEST, "needs either an entity or a kind", ""),
    (TEST + 'kind = "lock"\nentity = "lock.a"', "needs either an entity or a kind", ""),
    (TEST + 'kind = "lock"\nat = "noon"', '"noon" is not a time of day', ""),
    ('[[test]]\nkind = "lock"\naction = "lock"\nexpect = "confirm"', 'unknown verdict "confirm"', "confirm_required"),
    (
        TEST + 'kind = "lock"\n[[allow]]\nname = "Doors"\nkinds = "lock"',
        '[[test]] "test 1" expects deny for lock on lock, but the rules give allow ("Doors")',
        "Correct the rules or the test",
    ),
    ('[[deny]]\nname = "a\\u001b[2J\\nb"\nkinds = "x"', r'"a\x1b[2J\nb"', ""),
]


@pytest.mark.parametrize(("text", "message", "hint"), MISTAKES, ids=[message for _, message, _ in MISTAKES])
def test_a_mistake_names_the_file_the_cause_and_the_fix(text, message, hint):
    with pytest.raises(ConfigurationError) as raised:
        parse_policy(text, "home.toml")
    assert raised.value.message.startswith("home.toml")
    assert message in raised.value.message
    assert hint in raised.value.hint
    assert "\n" not in raised.value.message + raised.value.hint


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "there is no such policy file"),
        ("version = 1".encode("utf-16"), "it is not UTF-8 text"),
        ("version = 1 # Küche".encode("cp1252"), "it is not UTF-8 text"),
        (b"version = 1\n".ljust(MOST_BYTES + 1, b"#"), "at most 256 KiB"),
    ],
    ids=["absent", "utf-16", "cp1252", "huge"],
)
def test_a_file_that_cannot_be_read_says_why(content, message):
    if content:
        Path("policy.toml").write_bytes(content)
    with pytest.raises(ConfigurationError, match=message):
        load_policy(Path("policy.toml"))


def test_a_file_saved_on_windows_is_the_same_policy():
    Path("policy.toml").write_bytes(
        b"\xef\xbb\xbf" + shipped("family").read_text("utf-8").replace("\n", "\r\n").encode()
    )
    assert replace(load_policy(Path("policy.toml")), source="") == replace(load_policy(shipped("family")), source="")


def test_words_are_read_as_people_type_them():
    typed = '[[Deny]]\nName = " No "\nKINDS = " Water Heater"\nactions = ["Turn-On", "turn on"]\nentities = " Light.A "'
    clean = '[[deny]]\nname = "No"\nkinds = ["water_heater"]\nactions = ["turn_on"]\nentities = ["light.a"]'
    assert parse_policy(typed, "").rules == parse_policy(clean, "").rules


def test_a_rule_with_a_blank_name_goes_by_its_number():
    assert [rule.name for rule in parse_policy('[[deny]]\n[[deny]]\nname = ""', "").rules] == ["deny 1", "deny 2"]


@pytest.mark.parametrize(
    ("kind", "asked", "caught_as"),
    [
        ("light", 'action = "set"\nbrightness_percent = 40', "turn_on"),
        ("light", 'action = "turn_on"\nbrightness_percent = 0', "turn_off"),
        ("gate", 'action = "set"\nposition = 40', "open"),
        ("lock", 'action = "open"', "unlock"),
        ("switch", 'action = "pulse"', "turn_off"),
    ],
)
def test_a_test_reads_an_action_as_a_request_would(kind, asked, caught_as):
    rules = f'[[allow]]\nkinds = "{kind}"\n[[deny]]\nactions = "{caught_as}"\n'
    with pytest.raises(ConfigurationError, match="the rules give deny"):
        parse_policy(f'{rules}[[test]]\nkind = "{kind}"\n{asked}\nexpect = "allow"', "")


def test_treat_as_takes_an_unquoted_id_and_an_optional_entry():
    policy = parse_policy('[treat_as]\nlight.a = "Gate"\n"light.b" = { kind = "lock", optional = true }', "")
    assert (policy.treat_as, policy.optional_treat_as) == ({"light.a": Kind.GATE, "light.b": Kind.LOCK}, {"light.b"})


def test_a_test_on_a_kind_takes_a_client_a_time_and_values():
    rules = """
        [[allow]]
        kinds = "climate"
        clients = "me"
        [[limit]]
        between = "22:00-06:00"
        temperature = { min = 60, max = 68, unit = "F" }
        [[test]]
        kind = "climate"
        action = "set"
        client = "me"
        at = 23:00:00
    """
    assert parse_policy(rules + 'temperature = 65\nexpect = "allow"', "").examples
    with pytest.raises(ConfigurationError, match="temperature must be from 60 to 68 °F"):
        parse_policy(rules + 'temperature = 72\nexpect = "allow"', "")


@pytest.mark.parametrize("name", ["read-only", "everyday", "family"])
def test_each_shipped_policy_passes_tests_of_its_own(name):
    assert len(load_policy(shipped(name)).examples) >= 3


def test_with_no_file_the_everyday_policy_is_in_force():
    policy = load_policy(None)
    assert (policy.digest, policy.source) == (load_policy(shipped("everyday")).digest, "the packaged everyday.toml")
    assert not policy.names_services
