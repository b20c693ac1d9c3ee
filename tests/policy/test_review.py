import re

import pytest

from ambient_bridge.home.caller import Caller, Scope
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.policy.loader import load_policy, parse_policy, shipped
from ambient_bridge.policy.review import faults, warnings
from ambient_bridge.policy.starter import starter_policy
from ambient_bridge.policy.wording import RuleSentences, describe_rule, permissions_for
from tests.policy.house import bound, house, thing

LIGHTS = '[[allow]]\nname = "Lights"\nkinds = "light"\n'


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ('[[deny]]\nkinds = ["lock", "gate"]\nactions = "unlock"', 'does nothing for the kind "gate"'),
        ('[[allow]]\nkinds = "script"\nactions = "run_unseen"', "still asks unless the rule names the routine"),
        (LIGHTS + '[[confirm]]\nkinds = "lock"', "no [[allow]] grants what it is about"),
        (LIGHTS + '[[limit]]\nkinds = "fan"\nspeed_percent = { max = 5 }', "has nothing to act on"),
        (LIGHTS + '[[deny]]\nservices = "lock.unlock"', "services are those of ha_call_action"),
        (
            LIGHTS + '[[deny]]\nname = "No"\nkinds = ["light", "fan"]',
            '"Lights" has no effect: [[deny]] "No" denies all',
        ),
        ('[[allow]]\nentities = "light.kitchn"', 'does not have (did you mean "light.kitchen"?)'),
        ('[[deny]]\nkinds = "lock"\nareas = "Kitchen"', "matches nothing in this home"),
        ('[[allow]]\nentities = "group.all"', "does not grant lock.front: a guarded entity must be named itself"),
        ('[treat_as]\n"lock.front" = "switch"', "no rule on locks or alarms guards it"),
        ('[[test]]\nentity = "lock.gone"\naction = "lock"\nexpect = "deny"', "was not run"),
        ('[[test]]\nentity = "script.bedtime"\naction = "run"\nexpect = "allow"', "judges a routine itself"),
        (LIGHTS + 'except = "switch.freezer"', "a line belongs to the rule whose heading is above it"),
        ('[[deny]]\nclients = ["Kids", "kidz"]', 'the client "kidz", and no token or connection is called that'),
    ],
)
def test_a_rule_that_cannot_do_what_it_seems_to_gets_one_warning(text, warning):
    [found] = warnings(parse_policy(text, ""), house(), ["kids"])
    assert warning in found


@pytest.mark.parametrize("narrower", ['between = "22:00-06:00"', 'except = "light.kitchen"', 'actions = "turn_on"'])
def test_a_deny_that_leaves_something_over_does_not_make_an_allow_dead(narrower):
    assert warnings(parse_policy(f"{LIGHTS}[[deny]]\n{narrower}", ""), house()) == []


@pytest.mark.parametrize("name", ["read-only", "everyday", "family"])
@pytest.mark.parametrize("home", [house, Home])
def test_the_shipped_policies_are_clean_in_any_home(name, home):
    policy = load_policy(shipped(name))
    assert faults(policy, home()) + warnings(policy, home()) == []


def test_only_the_owner_is_told_the_nearest_name():
    text = '[[hide]]\nentities = "camera.cott"'
    assert 'did you mean "camera.cot"' in faults(parse_policy(text, ""), house())[0]
    assert '"camera.cot"' not in bound(text).missing[0]


def test_a_test_on_a_group_takes_its_strictest_member():
    text = '[[allow]]\nentities = "group.all"\n[[test]]\nentity = "group.all"\naction = "turn_off"\nexpect = "allow"'
    assert "the rules give deny (no rule allows it)" in faults(parse_policy(text, ""), house())[0]


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        ('[[allow]]\nkinds = ["light", "fan"]', "Allows any action on anything of kind light or fan."),
        ('[[allow]]\nservices = "vacuum.locate"', "Allows calling vacuum.locate on anything."),
        (
            '[[deny]]\nareas = "Nursery"\nbetween = "19:00-7:00"\nexcept = "light.a"\nclients = "Kids"',
            "Denies any action on anything in Nursery, except light.a, from 19:00 to 07:00, for the client Kids.",
        ),
        ('[[confirm]]\nactions = "unlock"\nentities = "lock.a"', "Asks the owner before unlock on lock.a."),
        (
            '[[limit]]\nlabels = "Cold"\ntemperature = { max = 5, unit = "C" }\nmode = ["cool", "off"]',
            "Keeps temperature at most 5 °C and mode cool or off on anything labelled Cold.",
        ),
        ("[[hide]]\nunexposed = true", "Hides anything that is not exposed to Assist."),
    ],
)
def test_a_rule_reads_as_a_sentence(text, sentence):
    assert describe_rule(parse_policy(text, "").rules[0]) == sentence


def test_permissions_tell_nothing_of_hidden_things_other_clients_or_a_scope_not_held():
    home, me = house(), Caller("id", "me", Scope.CONTROL)
    policy = bound(
        """
        allow = [
            { entities = ["light.kitchen", "lock.front"], clients = ["me", "you"] },
            { kinds = "gate", clients = "you" },
            { kinds = "automation", actions = "delete" },
            { kinds = "switch", except = "switch.freezer" },
        ]
        deny = [{ entities = "lock.front" }, { labels = "Critical" }]
        hide = [{ kinds = "lock" }, { labels = "Critical" }]
        """,
        home,
    )
    visible = VisibleHome(home, policy.hidden_from(me))
    assert permissions_for(policy, me, visible, read_only=False) == RuleSentences(
        allowed=("Allows any action on light.kitchen.", "Allows any action on anything of kind switch.")
    )
    assert permissions_for(policy, me, visible, read_only=True) == RuleSentences()


def test_a_starter_changes_nothing_until_its_suggestions_are_uncommented():
    home = house()
    home.put(thing("switch.one", "switch", name='Relay\n[[allow]]\nkinds = "gate"\x00', device_id="a"))
    home.put(thing("binary_sensor.one", "sensor", name="Door\n[[deny]]", device_class="garage_door", device_id="a"))
    home.put(thing("light.garage", "light"))
    home.put(thing("button.door_buzzer", "button"))
    home.put(thing("cover.mystery", "gate"))
    home.put(thing("switch.lock_beeper", "lock"))
    text = starter_policy(home)
    assert "#   switch.relay (gate)" in text
    assert "It is on the same device as the contact “Door" in text
    assert (parse_policy(text, "").rules, parse_policy(text, "").treat_as) == (load_policy(None).rules, {})

    uncommented = parse_policy(re.sub(r'(?m)^# (?=".*" = |\[\[deny|name = |labels = |    "|]$)', "", text), "")
    assert uncommented.treat_as == {
        "switch.one": Kind.GATE,
        "cover.mystery": Kind.BLIND,
        "switch.lock_beeper": Kind.SWITCH,
    }
    assert ("Critical",) in [rule.labels for rule in uncommented.rules]
