"""What a `[[trust]]` lifts, and what it never does."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
import time_machine

from ambient_bridge.errors import ConfigurationError
from ambient_bridge.home.actions import UNKNOWN_VALUE, Action
from ambient_bridge.home.caller import Caller, Scope
from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import A_DAY, Decision, Effect, RoutineVersion, Verdict
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.policy.decide import decide
from ambient_bridge.policy.loader import parse_policy
from ambient_bridge.policy.review import warnings
from ambient_bridge.policy.trust import can_be_trusted, pin_key
from ambient_bridge.policy.wording import describe_rule, permissions_for
from tests.policy.house import bound, decision, house, judge, thing

ASK = "confirm_required"
KINDS = [kind.value for kind in Kind]
ASKING = f'[[allow]]\nkinds = {KINDS}\n[[confirm]]\nname = "Ask"\n'
WIDEST = f"[[trust]]\nkinds = {KINDS}\n[[trust]]\nentities = {sorted(house().entities)}\n"
ME, NOON = Caller("id", "me", Scope.MANAGE), datetime(2026, 6, 1, 12, tzinfo=UTC)
PINNED = """
[[trust]]
in = "script.outer"
definitions = { "script.outer" = "a", script.inner = "b" }
"""


def trusting(keys):
    return f'{ASKING}[[trust]]\nname = "Mine"\n{keys}\n'


def inside(*versions):
    return tuple(RoutineVersion(f"script.{name}", fingerprint) for name, fingerprint in map(str.split, versions))


def test_a_trust_lifts_the_asking_and_is_named_for_it():
    policy = trusting('kinds = "switch"')
    assert judge(policy, "turn_on", "switch.freezer") == Verdict(Decision.ALLOW, ("Mine",))
    assert judge(policy, "turn_on", "light.kitchen") == Verdict(Decision.CONFIRM, ("Ask",))


def test_a_trust_is_not_named_where_nothing_would_have_asked():
    policy = f'[[allow]]\nname = "Lights"\nkinds = "light"\n{WIDEST}'
    assert judge(policy, "turn_on", "light.kitchen").rules == ("Lights",)


@pytest.mark.parametrize(("knock_on", "result"), [(False, "deny"), (True, ASK)])
@pytest.mark.parametrize("rule", ["[[deny]]", "[[limit]]\nvalue = { max = 1 }"])
def test_no_trust_lifts_a_deny_or_a_limit_that_is_sure_to_be_broken(rule, knock_on, result):
    assert decision(ASKING + WIDEST + rule, "set", "light.kitchen", values={"value": 2}, knock_on=knock_on) == result


def test_a_trust_lifts_a_limit_that_only_may_be_broken():
    policy = ASKING + WIDEST + "[[limit]]\nvalue = { max = 1 }"
    assert decision(policy, "set", "light.kitchen", values={"value": UNKNOWN_VALUE}) == "allow"


def test_a_trust_grants_nothing():
    assert decision(WIDEST, "turn_on", "light.kitchen") == "deny"
    assert decision(ASKING + WIDEST, "turn_on", "light.kitchen", read_only=True) == "deny"


@pytest.mark.parametrize("knock_on", [False, True])
@pytest.mark.parametrize(
    ("action", "entity", "more"),
    [
        ("unlock", "lock.front", {}),
        ("open", "lock.front", {}),
        ("open", "cover.garage", {}),
        ("set", "cover.garage", {"same_as": ["open"]}),
        ("turn_off", "switch.relay", {}),
        ("run_unseen", "switch.relay", {}),
        ("arm_home", thing("alarm_control_panel.house", "alarm"), {"implies": ["disarm"]}),
        ("open", thing("valve.main", "valve"), {}),
        ("turn_on", thing("siren.hall", "siren"), {}),
        ("turn_on", "light.kitchen", {"trustable": False}),
    ],
)
def test_no_trust_lifts_an_opening_or_what_the_planner_bars(action, entity, more, knock_on):
    assert decision(ASKING + WIDEST, action, entity, knock_on=knock_on, **more) == ASK


def test_a_trust_lifts_the_closing_of_a_guarded_kind():
    assert decision(trusting('entities = "lock.front"'), "lock", "lock.front") == "allow"


@pytest.mark.parametrize("action", ["create", "change", "delete"])
def test_no_trust_lifts_a_managing_action(action):
    spelled = f'kinds = "automation"\nactions = "{action}"\n'
    policy = f"{ASKING}{WIDEST}[[allow]]\n{spelled}[[trust]]\n{spelled}"
    assert decision(policy, action, "automation.lock_up", scope="manage") == ASK


@pytest.mark.parametrize(
    ("action", "entity", "implies", "result"),
    [
        ("turn_on", "light.kitchen", [], "allow"),
        ("run", "script.bedtime", [], "allow"),
        ("run", "light.kitchen", ["turn_on", "run"], ASK),
        ("run", "script.bedtime", ["stop", "run"], ASK),
        ("run", thing("any.thing()", "other"), [], ASK),
        ("run_unseen", "light.kitchen", [], ASK),
    ],
)
def test_a_call_of_the_client_is_trusted_only_where_the_bridge_understands_it(action, entity, implies, result):
    policy = f'{ASKING}{WIDEST}[[allow]]\nservices = "any.thing"\n[[trust]]\nservices = "any.thing"'
    assert decision(policy, action, entity, implies=implies, service="any.thing") == result


def test_services_are_those_of_a_routines_steps():
    policy = trusting('services = "MQTT.publish"') + '[[allow]]\nservices = "mqtt.publish"'
    assert decision(policy, "run_unseen", "script.bedtime", step_service="mqtt.publish") == "allow"
    assert decision(policy, "run_unseen", "script.bedtime", step_service="rest_command.go") == ASK
    assert decision(policy, "turn_on", "light.kitchen", service="mqtt.publish") == ASK


def test_knock_ons_leaves_out_what_the_request_does_itself():
    policy = trusting("knock_ons = true")
    assert decision(policy, "turn_on", "switch.freezer", knock_on=True) == "allow"
    assert decision(policy, "turn_on", "switch.freezer") == ASK


@pytest.mark.parametrize(
    ("keys", "unseen", "asking"),
    [
        ('kinds = "switch"\nknock_ons = true', ASK, ASK),
        ('areas = "Kitchen"', ASK, ASK),
        ('entities = "group.plugs"', ASK, ASK),
        ('kinds = "switch"\nactions = ["run_unseen", "turn_on"]', "allow", ASK),
        ('entities = "switch.freezer"', "allow", "allow"),
        ('entities = "switch.freezer"\nactions = "turn_on"', ASK, "allow"),
        ('services = "switch.turn_on"', "allow", "allow"),
        ('in = "script.outer"\ndefinitions = { "script.outer" = "a" }', "allow", "allow"),
    ],
)
def test_only_a_trust_that_singles_it_out_lifts_what_is_unseen_or_asks_by_itself(keys, unseen, asking):
    step = {"knock_on": True, "step_service": "switch.turn_on", "inside": inside("outer a")}
    assert decision(trusting(keys), "run_unseen", "switch.freezer", **step) == unseen
    assert decision(trusting(keys), "turn_on", "switch.freezer", asks="why", **step) == asking


@pytest.mark.parametrize(
    ("versions", "result"),
    [
        (["outer a"], "allow"),
        (["outer a", "inner b"], "allow"),
        (["caller z", "outer a", "inner b"], "allow"),
        (["outer edited"], ASK),
        (["outer edited", "inner b"], ASK),
        (["outer a", "inner edited"], ASK),
        (["outer a", "other c"], ASK),
        (["outer a", "other c", "inner b"], ASK),
        (["inner b"], ASK),
        ([], ASK),
    ],
)
def test_in_holds_while_the_routine_and_all_that_it_calls_are_as_pinned(versions, result):
    assert decision(ASKING + PINNED, "turn_on", "light.kitchen", inside=inside(*versions)) == result


def test_an_in_that_is_not_pinned_matches_nothing():
    assert decision(trusting('in = "script.outer"'), "turn_on", "light.kitchen", inside=inside("outer a")) == ASK


@pytest.mark.parametrize(
    "until",
    [
        *("2026-06-02", "2026-06-02T00:00:00", "2026-06-01T22:00:00Z", "2026-06-01 18:00:00-04:00"),
        *('"2026-06-02"', '" 2026-6-2 0:00 "', '"2026/06/02"', '"2 june 2026"', '"June 2nd, 2026 at 12 am"'),
        *('"2026-06-01t22:00z"', '"2026-06-01 22:00 UTC"', '"1 Jun 2026 23:00 +01:00"'),
    ],
)
def test_until_is_read_as_people_type_it_and_in_the_homes_zone(until):
    policy = bound(trusting(f'kinds = "light"\nuntil = {until}'))
    effect = Effect(house().entities["light.kitchen"], Change(Action.TURN_ON))
    berlin = ZoneInfo("Europe/Berlin")
    moments = (datetime(2026, 6, 1, 23, 59, 59, tzinfo=berlin), datetime(2026, 6, 2, tzinfo=berlin))
    assert [decide(policy, effect, ME, now, read_only=False).decision for now in moments] == ["allow", ASK]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[[trust]]", "does not say what to trust"),
        ('[[trust]]\nname = "x"\nuntil = 2030-01-01\nknock_ons = false', "does not say what to trust"),
        ('[[trust]]\nin = "light.kitchen"', "is not a script, an automation or a scene"),
        ("[[trust]]\nin = []", "in is an empty list"),
        ('[[trust]]\nknock_ons = "yes"', "must be true or false"),
        ('[[trust]]\nkinds = "light"\ndefinitions = { "script.a" = "b" }', "definitions but no in"),
        ('[[trust]]\nin = "script.a"\ndefinitions = "b"', "a fingerprint for each routine"),
        ('[[trust]]\nin = "script.a"\ndefinitions = { "script.a" = "" }', "has no fingerprint"),
        *(
            (f"[[trust]]\nknock_ons = true\nuntil = {until}", "until must be a date")
            for until in ('"tomorrow"', '"01/02/2027"', '"18:00"', "18:00:00", "2027", '""', '"2027-02-30"')
        ),
        ('[[allow]]\nkinds = "light"\nuntil = 2030-01-01', 'unknown key "until"'),
    ],
)
def test_a_mistake_in_a_trust_names_its_cause(text, cause):
    with pytest.raises(ConfigurationError, match=cause):
        parse_policy(text, "policy.toml")


def test_the_names_of_a_trust_reach_no_further_than_those_of_an_allow():
    assert decision(trusting('entities = "group.all"'), "turn_on", "switch.freezer") == "allow"
    assert decision(trusting('entities = "group.all"'), "lock", "lock.front") == ASK
    assert decision(trusting('labels = "Kids"'), "turn_on", "switch.freezer") == ASK
    assert decision(trusting('kinds = "switch"\nexcept = "group.plugs"'), "turn_on", "switch.freezer") == ASK
    assert decision(trusting('actions = "set"'), "turn_on", "light.kitchen", implies=["set"]) == ASK


@pytest.mark.parametrize("key", ["entities", "areas", "floors", "labels", "in"])
def test_a_name_that_is_gone_makes_a_trust_lapse_and_blocks_no_write(key):
    text = trusting(f'{key} = "script.gone"')
    assert bound(text).missing == ()
    assert decision(text, "turn_on", "light.kitchen") == ASK
    [warning] = warnings(parse_policy(text, ""), house())
    assert '"script.gone", which Home Assistant does not have' in warning


def test_an_exception_that_is_gone_blocks_writes():
    [missing] = bound(trusting('kinds = "switch"\nexcept = "switch.gone"')).missing
    assert "switch.gone" in missing


@pytest.mark.parametrize(
    ("keys", "warning"),
    [
        ('kinds = "light"\nuntil = 2020-01-01', "has lapsed: it held until 2020-01-01 00:00"),
        ('entities = "lock.front"', 'never lifts "unlock"'),
        ('kinds = "gate"\nactions = "open"', "lists open, and no trust lifts"),
        ('actions = "delete"', "lists delete, and no trust lifts"),
        ('kinds = "fan"\n[[deny]]\nkinds = "fan"', "has no effect"),
    ],
)
def test_a_trust_that_cannot_do_what_it_seems_to_gets_one_warning(keys, warning):
    [found] = warnings(parse_policy(trusting(keys), ""), house())
    assert warning in found


def test_a_test_that_fails_only_because_a_trust_expired_does_not_stop_the_file_from_loading():
    test = '[[test]]\nkind = "light"\naction = "turn_on"\nexpect = "allow"'
    text = trusting('kinds = "light"\nuntil = 2026-06-01T09:00:00Z') + test
    with time_machine.travel(NOON.replace(hour=8)):
        assert warnings(parse_policy(text, ""), house()) == []
    with time_machine.travel(NOON):
        lapse, failure = warnings(parse_policy(text, ""), house())
    assert "has lapsed" in lapse
    assert "but the rules give confirm_required" in failure


@pytest.mark.parametrize(
    ("keys", "sentence"),
    [
        ('services = "mqtt.publish"', "Does not ask before a routine calls mqtt.publish on anything."),
        (
            'kinds = "switch"\nknock_ons = true',
            "Does not ask before any action on anything of kind switch, when an automation does it in reaction.",
        ),
        (
            'in = "script.a"\nuntil = "2027-03-01 18:00"',
            "Does not ask before any action on anything, inside script.a while that is not edited, "
            "until 2027-03-01 18:00.",
        ),
    ],
)
def test_a_trust_reads_as_a_sentence(keys, sentence):
    assert describe_rule(parse_policy(f"[[trust]]\n{keys}", "").rules[0]) == sentence


def test_a_client_is_told_of_no_trust_that_is_hidden_expired_or_anothers():
    home = house()
    policy = bound(
        """
        trust = [
            { in = ["script.bedtime", "automation.lock_up"], definitions = { "script.bedtime" = "abc" } },
            { in = "script.bedtime" },
            { entities = "script.bedtime" },
            { kinds = "fan", until = 2020-01-01 },
            { kinds = "fan", clients = "you" },
        ]
        hide = [{ kinds = "script" }]
        """,
        home,
    )
    assert permissions_for(policy, ME, VisibleHome(home, policy.hidden_from(ME)), read_only=False).trusted == (
        "Does not ask before any action on anything, inside automation.lock_up while that is not edited.",
    )


@pytest.mark.parametrize(
    ("rules", "action", "entity", "more", "result"),
    [
        ("", "turn_on", "light.kitchen", {}, True),
        ("", "run_unseen", "script.bedtime", {"asks": "why"}, True),
        ("", "unlock", "lock.front", {}, False),
        ("", "turn_on", "light.kitchen", {"trustable": False}, False),
        ('[[trust]]\nkinds = "light"', "turn_on", "light.kitchen", {}, False),
        ("[[deny]]", "turn_on", "light.kitchen", {}, False),
        ("[[deny]]", "turn_on", "light.kitchen", {"knock_on": True}, False),
        ('[[deny]]\nbetween = "22:00-07:00"', "turn_on", "light.kitchen", {"lateness": A_DAY}, False),
    ],
)
def test_an_effect_can_be_trusted_if_it_asks_and_a_rule_could_lift_that(rules, action, entity, more, result):
    effect = Effect(house().entities[entity], Change(Action(action)), **more)
    assert can_be_trusted(bound(ASKING + rules), effect, ME, NOON) is result


def test_a_policy_says_whether_time_matters_and_which_routines_it_trusts():
    assert (bound(ASKING).depends_on_time, bound(ASKING).trusted_routines) == (False, frozenset())
    policy = bound(PINNED + 'between = "22:00-07:00"')
    assert (policy.depends_on_time, policy.trusted_routines) == (True, {"script.outer"})


def test_a_rule_keeps_its_pins_through_a_new_name_or_order_and_no_other_edit():
    def key(keys):
        return pin_key(parse_policy(f"[[trust]]\n{keys}", "").rules[0])

    plain = key('in = ["script.a", "script.b"]')
    assert key('name = "Mine"\nIn = ["script.B", "script.a"]') == plain
    assert key('in = ["script.a", "script.b"]\nuntil = 2030-01-01') != plain != key('in = "script.a"')
