import math

import pytest

from ambient_bridge.home.actions import UNKNOWN_VALUE
from ambient_bridge.home.effects import Decision, Verdict
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.registries import Area
from ambient_bridge.home.subjects import RecordedSubject
from tests.policy.house import decision, house, judge, thing

ASK = "confirm_required"
ALL = f'[[allow]]\nname = "All"\nkinds = {[kind.value for kind in Kind]}\n'
HEATING = ALL + '[[limit]]\nname = "Heating"\ntemperature = { min = 16, max = 24, unit = "C" }\n'


def test_only_an_allow_grants():
    assert judge("[[confirm]]", "turn_on", "light.kitchen") == Verdict(Decision.DENY, (), "no rule allows it")
    assert judge(ALL, "turn_on", "light.kitchen") == Verdict(Decision.ALLOW, ("All",))


def test_deny_beats_confirm_and_a_verdict_names_the_rules_that_decided():
    asking = ALL + '[[confirm]]\nname = "B"\n[[confirm]]\nname = "A"\n'
    assert judge(asking, "unlock", "lock.front") == Verdict(Decision.CONFIRM, ("A", "B"))
    assert judge(asking + "[[deny]]", "unlock", "lock.front") == Verdict(Decision.DENY, ("deny 1",))


def test_no_rule_overrides_read_only_mode_or_a_low_scope():
    assert judge(ALL, "turn_on", "light.kitchen", read_only=True).reason == "the bridge is in read-only mode"
    assert judge(ALL, "turn_on", "light.kitchen", scope="read") == Verdict(
        Decision.DENY, (), "it needs the control scope"
    )


@pytest.mark.parametrize(
    ("keys", "caught", "spared"),
    [
        ('kinds = ["lock", "light"]', "light.kitchen", "switch.freezer"),
        ('entities = ["light.kitchen"]', "light.kitchen", "light.nursery"),
        ('areas = ["kitchen"]', "light.kitchen", "light.nursery"),
        ('areas = " KUCHE "', "light.kitchen", "switch.relay"),
        ('areas = ["baby’s room"]', "light.nursery", "light.kitchen"),
        ('floors = ["Upstairs"]', "light.nursery", "light.kitchen"),
        ('labels = ["Critical"]', "switch.freezer", "light.kitchen"),
        ('kinds = ["light"]\nareas = ["Kitchen"]', "light.kitchen", "switch.freezer"),
        ('areas = ["Kitchen"]\nexcept = ["light.kitchen"]', "switch.freezer", "light.kitchen"),
        ('entities = ["group.all"]', "switch.freezer", "light.nursery"),
        ('labels = ["Kids"]', "switch.freezer", "light.kitchen"),
        ('except = ["group.plugs"]', "light.kitchen", "switch.freezer"),
        ('entities = ["light.night_light"]', "switch.night_plug", "light.nursery"),
        ('entities = ["switch.night_plug"]', "light.night_light", "light.nursery"),
        ('areas = ["nursery"]\nexcept = ["light.night_light"]', "light.nursery", "switch.night_plug"),
        ('entities = ["scene.dusk"]', "scene.dusk", "light.kitchen"),
    ],
)
@pytest.mark.parametrize(("type", "result"), [("deny", "deny"), ("confirm", ASK)])
def test_a_rule_catches_what_all_its_keys_hold_for(type, result, keys, caught, spared):
    policy = f"{ALL}[[{type}]]\n{keys}"
    assert (decision(policy, "turn_on", caught), decision(policy, "turn_on", spared)) == (result, "allow")


def test_a_rule_on_clients_goes_by_the_name_in_any_case():
    policy = '[[allow]]\nkinds = "light"\nclients = ["My-ChatGPT"]'
    assert decision(policy, "turn_on", "light.kitchen", client="my-chatgpt") == "allow"
    assert decision(policy, "turn_on", "light.kitchen", client="my-chatgpt-2") == "deny"


@pytest.mark.parametrize(
    ("between", "inside", "outside"),
    [
        ("19:00-07:00", ["19:00", "00:00", "06:59:59"], ["07:00", "18:59:59"]),
        ("9:00 – 17:30", ["09:00", "17:29"], ["08:59", "17:30"]),
        ("22:00 to 24:00", ["22:00", "23:59:59"], ["00:00", "21:59"]),
    ],
)
def test_hours_include_their_start_and_not_their_end(between, inside, outside):
    policy = f'{ALL}[[deny]]\nbetween = "{between}"'
    assert {decision(policy, "turn_on", "light.kitchen", at=at) for at in inside} == {"deny"}
    assert {decision(policy, "turn_on", "light.kitchen", at=at) for at in outside} == {"allow"}


def test_another_word_for_a_change_matches_any_rule():
    dim = {"action": "set", "entity": "light.kitchen", "same_as": ["turn_on"]}
    assert decision('[[allow]]\nkinds = "light"\nactions = "turn_on"', **dim) == "allow"
    assert decision(ALL + '[[deny]]\nactions = "turn_on"', **dim) == "deny"


def test_what_a_change_implies_restricts_and_never_grants():
    unlatch = {"action": "open", "entity": "lock.front", "implies": ["unlock"]}
    assert decision('[[allow]]\nkinds = "lock"\nactions = "unlock"', **unlatch) == "deny"
    assert decision(ALL + '[[confirm]]\nactions = "unlock"', **unlatch) == ASK


@pytest.mark.parametrize(
    ("head", "entity"),
    [
        ("", "switch.relay"),
        ('[treat_as]\n"light.kitchen" = "gate"\n', "light.kitchen"),
        ('[treat_as]\n"light.night_light" = "gate"\n', "switch.night_plug"),
        ('[treat_as]\n"group.plugs" = "gate"\n', "switch.freezer"),
    ],
)
def test_whatever_is_done_to_a_stand_in_is_judged_as_opening(head, entity):
    assert decision(head + ALL + '[[confirm]]\nkinds = "gate"\nactions = "open"', "turn_off", entity) == ASK
    assert decision(head + '[[allow]]\nkinds = "gate"\nactions = ["turn_off", "close"]', "turn_off", entity) == "deny"
    assert decision(head + '[[allow]]\nkinds = ["switch", "light"]', "turn_off", entity) == "deny"
    assert decision(head + '[[allow]]\nkinds = "gate"\nactions = "open"', "turn_off", entity) == "allow"
    assert decision(head + ALL + '[[deny]]\nactions = "turn_off"', "turn_off", entity) == "deny"


@pytest.mark.parametrize(
    ("knock_on", "reason"),
    [(False, "it may set the alarm off"), (True, "an automation that may be set off would set the alarm off")],
)
def test_setting_the_alarm_off_asks_as_disarming_does_but_is_called_what_it_is(knock_on, reason):
    policy = ALL + '[[confirm]]\nactions = "disarm"\n[[trust]]\nkinds = "alarm"'
    verdict = judge(policy, "trigger", thing("alarm_control_panel.house", "alarm"), knock_on=knock_on)
    assert (verdict.decision, verdict.reason) == (ASK, reason)


def test_a_note_on_a_stand_in_opens_nothing():
    assert decision(ALL + '[[confirm]]\nactions = "open"', "note", "switch.relay") == "allow"


def test_treating_a_group_as_harmless_does_not_unguard_its_members():
    assert decision('[treat_as]\n"group.all" = "light"\n[[allow]]\nkinds = "light"', "unlock", "lock.front") == "deny"


def test_an_allow_through_a_group_never_grants_a_guarded_member():
    policy = '[[allow]]\nentities = ["group.all"]'
    assert decision(policy, "turn_off", "switch.freezer") == "allow"
    assert decision(policy, "unlock", "lock.front") == "deny"
    assert decision('[treat_as]\n"switch.freezer" = "gate"\n' + policy, "turn_off", "switch.freezer") == "deny"
    assert decision('[[allow]]\nentities = ["group.all", "lock.front"]', "unlock", "lock.front") == "allow"


def test_a_label_on_a_group_grants_nothing_to_its_members():
    assert decision('[[allow]]\nkinds = "switch"\nlabels = "Kids"', "turn_off", "switch.freezer") == "deny"


def test_a_name_that_fits_two_areas_restricts_both_and_grants_one():
    home = house()
    home.areas["nursery"] = Area("nursery", "Study", ("nursery", "study"))
    home.areas["nursery_2"] = Area("nursery_2", "Nursery", ("nursery 2", "nursery"))
    home.put(thing("light.cot", "light", "nursery_2"))
    lights = ("light.nursery", "light.cot")
    denying, allowing = ALL + '[[deny]]\nareas = "Nursery"', '[[allow]]\nkinds = "light"\nareas = "Nursery"'
    assert [decision(denying, "turn_on", id, home=home) for id in lights] == ["deny", "deny"]
    assert [decision(allowing, "turn_on", id, home=home) for id in lights] == ["deny", "allow"]


def test_an_allow_whose_place_is_gone_grants_nothing():
    assert decision('[[allow]]\nkinds = "light"\nareas = "Loft"', "turn_on", "light.kitchen") == "deny"


def test_an_effect_that_asks_gives_its_reason_and_is_still_denied_without_an_allow():
    assert judge(ALL, "lock", "lock.front", asks="needs a code") == Verdict(Decision.CONFIRM, (), "needs a code")
    assert decision("", "lock", "lock.front", asks="needs a code") == "deny"


def test_a_hidden_effect_is_never_plainly_allowed():
    policy = ALL + '[[hide]]\nname = "Secret"\nkinds = "lock"\nclients = "kids"'
    assert judge(policy, "lock", "lock.front", client="kids") == Verdict(
        Decision.CONFIRM, (), "it touches something hidden"
    )
    assert decision(policy, "lock", "lock.front", client="parents") == "allow"


@pytest.mark.parametrize(
    ("policy", "result"),
    [
        ("", "deny"),
        ('[[allow]]\nkinds = "script"', ASK),
        ('[[allow]]\nkinds = "script"\nactions = "run"', ASK),
        ('[[allow]]\nkinds = "script"\nactions = "run_unseen"', ASK),
        ('[[allow]]\nentities = "script.bedtime"', "allow"),
        ('[[allow]]\nentities = "script.bedtime"\nactions = "run"', "allow"),
        (ALL + '[[allow]]\nentities = "script.bedtime"\nactions = "stop"', ASK),
        (ALL + '[[allow]]\nentities = "script.bedtime"\nclients = "other"', ASK),
        ('[[allow]]\nentities = "script.bedtime"\n[[confirm]]\nactions = "run_unseen"', ASK),
        ('[[allow]]\nentities = "script.bedtime"\n[[deny]]\nactions = "run_unseen"', "deny"),
    ],
)
def test_what_cannot_be_seen_asks_unless_an_allow_names_it(policy, result):
    assert decision(policy, "run_unseen", "script.bedtime") == result


def test_naming_a_group_does_not_vouch_for_what_its_members_do_unseen():
    assert decision('[[allow]]\nentities = "group.all"', "run_unseen", "light.kitchen") == ASK


@pytest.mark.parametrize(
    ("policy", "action", "entity", "result"),
    [
        ("", "turn_on", "light.kitchen", "allow"),
        ("", "lock", "lock.front", "allow"),
        ("", "close", "cover.garage", "allow"),
        ("", "open", "cover.blind", "allow"),
        (ALL, "unlock", "lock.front", ASK),
        (ALL, "open", "lock.front", ASK),
        (ALL, "open", "cover.garage", ASK),
        (ALL, "turn_off", "switch.relay", ASK),
        ('[[deny]]\nlabels = "Critical"', "turn_off", "switch.freezer", ASK),
        ('[[confirm]]\nkinds = "light"', "turn_on", "light.kitchen", ASK),
        ("[[limit]]\nposition = { max = 50 }", "open", "cover.blind", ASK),
        (ALL, "run_unseen", "automation.lock_up", ASK),
        ('[[allow]]\nentities = "automation.lock_up"', "run_unseen", "automation.lock_up", "allow"),
    ],
)
def test_a_knock_on_asks_or_is_only_reported(policy, action, entity, result):
    assert decision(policy, action, entity, knock_on=True) == result


@pytest.mark.parametrize("action", ["create", "change", "delete"])
def test_managing_needs_its_scope_and_an_allow_that_spells_it_out(action):
    spelled = f'[[allow]]\nkinds = "automation"\nactions = "{action}"'
    new = thing("automation.new", "automation")
    assert decision(ALL, action, new, scope="manage") == "deny"
    assert judge(spelled, action, new) == Verdict(Decision.DENY, (), "it needs the manage scope")
    assert decision(spelled, action, new, scope="manage") == "allow"


def test_a_service_is_granted_only_by_an_allow_that_names_it_which_grants_nothing_else():
    policy, call = '[[allow]]\nservices = "Light.Flash"\n', {"action": "run", "entity": "light.kitchen"}
    assert decision(policy, **call, service="light.flash") == "allow"
    assert decision(policy, **call) == "deny"
    assert decision(policy + ALL, **call, service="light.other") == "deny"
    assert decision(policy + 'areas = "Hall"', **call, service="light.flash") == "deny"
    assert decision(policy + '[[deny]]\nareas = "Kitchen"', **call, service="light.flash") == "deny"
    assert decision(policy + '[[confirm]]\nservices = "light.flash"', **call, service="light.flash") == ASK
    assert decision(ALL + '[[deny]]\nservices = "light.flash"', **call) == "allow"


@pytest.mark.parametrize("name", ["temperature", "temperature_low", "temperature_high"])
@pytest.mark.parametrize(
    ("value", "unit", "result"),
    [
        *[(16, "C", "allow"), (24, "C", "allow"), (24.1, "C", "deny"), (15.9, "C", "deny"), (0, "C", "deny")],
        *[(75.2, "F", "allow"), (60.8, "F", "allow"), (75.3, "F", "deny"), (20, "F", "deny")],
        *[("20", "C", "allow"), ("warm", "C", "deny"), (math.nan, "C", "deny"), (UNKNOWN_VALUE, "C", ASK)],
    ],
)
def test_a_limit_holds_at_its_ends_and_across_units(name, value, unit, result):
    assert decision(HEATING, "set", "climate.hall", values={name: value, "temperature_unit": unit}) == result


def test_a_limit_in_fahrenheit_binds_a_home_in_celsius():
    policy = ALL + '[[limit]]\ntemperature = { min = 72, max = 77, unit = "°f" }'
    values = [{"temperature": value, "temperature_unit": "C"} for value in (22.22, 25, 22.2, 25.1)]
    assert [decision(policy, "set", "climate.hall", values=value) for value in values] == ["allow"] * 2 + ["deny"] * 2


def test_a_broken_limit_gives_its_range_and_leaves_other_values_alone():
    verdict = judge(HEATING, "set", "climate.hall", values={"temperature": 30, "temperature_unit": "C"})
    assert verdict == Verdict(Decision.DENY, ("Heating",), "temperature must be from 16 to 24 °C")
    assert decision(HEATING, "set", "climate.hall", values={"humidity": 99}) == "allow"


@pytest.mark.parametrize(("mode", "result"), [("heat_cool", "allow"), ("cool", "deny"), (UNKNOWN_VALUE, ASK)])
def test_a_limit_lists_the_modes(mode, result):
    assert (
        decision(ALL + '[[limit]]\nmode = ["off", "Heat Cool"]', "set", "climate.hall", values={"mode": mode}) == result
    )


def test_a_limit_on_speed_holds_as_written_for_a_fan_that_is_gone():
    policy = ALL + "[[limit]]\nspeed_percent = { max = 70.5 }"
    fan = RecordedSubject("fan.gone", kind=Kind.FAN)
    assert decision(policy, "set", fan, values={"speed_percent": 70.5}) == "allow"
    assert judge(policy, "set", fan, values={"speed_percent": 70.6}).reason == "speed_percent must be at most 70.5"


def test_a_plain_open_or_close_cannot_pass_a_limit_on_position():
    policy = ALL + "[[limit]]\nposition = { min = 10, max = 50 }"
    assert [decision(policy, action, "cover.blind") for action in ("open", "close", "stop")] == [
        "deny",
        "deny",
        "allow",
    ]
    assert decision(policy, "open", "cover.blind", values={"position": 40}) == "allow"


@pytest.mark.parametrize(("action", "values"), [("toggle", {}), ("set", {"temperature": None})])
def test_an_error_while_deciding_denies(action, values):
    assert judge(HEATING, action, "climate.hall", values=values) == Verdict(Decision.DENY, (), "it could not be judged")
