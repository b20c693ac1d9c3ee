"""Each key of a rule is handled by hand in several places. These tests name the place that a new key has missed."""

from datetime import time
from functools import cache

import pytest

from ambient_bridge.console.rule_words import rule_words
from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import Effect
from ambient_bridge.policy.document import as_section
from ambient_bridge.policy.grammar import KEYS_BY_TYPE
from ambient_bridge.policy.matching import Case
from ambient_bridge.policy.overlap import includes
from ambient_bridge.policy.rules import RuleType
from ambient_bridge.policy.trust import pin_key
from ambient_bridge.policy.wording import describe_rule
from tests.policy.house import bound, house

HOME = house()
LIMITED_VALUES = {
    "brightness_percent": {"max": 50},
    "color_temperature_kelvin": {"max": 3000},
    "position": {"max": 50},
    "tilt": {"max": 50},
    "speed_percent": {"max": 50},
    "temperature": {"max": 24},
    "temperature_low": {"min": 16},
    "temperature_high": {"max": 24},
    "humidity": {"max": 60},
    "volume_percent": {"max": 50},
    "value": {"max": 5},
    "mode": ["heat"],
}
# A key that narrows a rule needs a sample that leaves out `tester` turning on `light.kitchen` at noon.
SAMPLES = {
    "name": "Sample",
    "optional": True,
    "kinds": ["fan"],
    "entities": ["light.nursery"],
    "areas": ["hall"],
    "floors": ["first"],
    "labels": ["kids"],
    "classes": ["door"],
    "unexposed": True,
    "except": ["light.kitchen"],
    "except_areas": ["kitchen"],
    "clients": ["guest"],
    "actions": ["turn_off"],
    "services": ["light.turn_off"],
    "between": "22:00-07:00",
    "until": "2020-01-01 12:00",
    "in": ["script.bedtime"],
    "definitions": {"script.bedtime": "3fa9c1"},
    "knock_ons": False,
    "despite_trust": True,
    "history": True,
    **LIMITED_VALUES,
}
SAMPLES_IN_A_TRUST = {**SAMPLES, "knock_ons": True}

# These say nothing of what a rule is about. `definitions` only tells which version of its `in` is meant.
BOOKKEEPING = {"name", "optional", "definitions"}
# These say what a rule does where it matches.
OUTCOMES = {"despite_trust", "history", *LIMITED_VALUES}


def rule(type, table):
    [parsed] = bound(as_section(type, table), HOME).rules
    return parsed


@cache
def variants(type):
    """Return a row for each key of this type: the key, a small rule without it, and that rule with its sample."""
    samples = SAMPLES_IN_A_TRUST if type is RuleType.TRUST else SAMPLES
    found = []
    for key in KEYS_BY_TYPE[type]:
        table = {"kinds": ["light"], "entities": ["light.kitchen"]}
        if type is RuleType.LIMIT:
            table |= {"value": {"max": 1}, "mode": ["cool"]}
        if key == "definitions":
            table["in"] = samples["in"]
        table.pop(key, None)
        found.append((key, rule(type, table), rule(type, {**table, key: samples[key]})))
    return found


def test_every_key_has_a_sample():
    assert set().union(*KEYS_BY_TYPE.values()) == SAMPLES.keys()


@pytest.mark.parametrize("type", RuleType)
def test_each_key_is_read_into_the_rule(type):
    for key, plain, keyed in variants(type):
        assert keyed != plain, key


@pytest.mark.parametrize("type", RuleType)
def test_each_key_narrows_what_the_rule_matches(type):
    light = HOME.entities["light.kitchen"]
    # `knock_ons` keeps a trust to knock-ons, and keeps any other rule from them.
    effect = Effect(light, Change(Action.TURN_ON), knock_on=type is not RuleType.TRUST)
    case = Case(effect, light.kind, "tester", time(12))
    for key, plain, keyed in variants(type):
        still_holds = case.meets(keyed) and not keyed.has_expired(HOME.now())
        assert (case.meets(plain) and not still_holds) == (key not in BOOKKEEPING | OUTCOMES), key


@pytest.mark.parametrize("type", RuleType)
def test_each_key_shows_in_the_rules_sentence(type):
    for key, plain, keyed in variants(type):
        assert (describe_rule(keyed) != describe_rule(plain)) == (key not in BOOKKEEPING), key


@pytest.mark.parametrize("type", RuleType)
def test_each_key_shows_in_the_console(type):
    for key, plain, keyed in variants(type):
        shows = str(rule_words(keyed, HOME)) != str(rule_words(plain, HOME))
        assert shows == (key not in BOOKKEEPING - {"name"}), key


# No other type is ever the outer rule of `includes`.
@pytest.mark.parametrize("type", [RuleType.ALLOW, RuleType.CONFIRM, RuleType.DENY])
def test_a_rule_that_a_key_narrows_no_longer_includes_the_wider_one(type):
    for key, plain, keyed in variants(type):
        assert includes(plain, keyed), key
        assert includes(keyed, plain) == (key in BOOKKEEPING | OUTCOMES), key


def test_each_key_of_a_trust_is_part_of_its_pin_key():
    for key, plain, keyed in variants(RuleType.TRUST):
        assert (pin_key(keyed) != pin_key(plain)) == (key not in BOOKKEEPING), key


def test_each_key_that_selects_things_counts_in_picks_things():
    others = {"clients", "except", "except_areas", "knock_ons", *BOOKKEEPING, *OUTCOMES}
    for key in KEYS_BY_TYPE[RuleType.HIDE]:  # a `hide` takes every key that selects things
        keyed = rule(RuleType.HIDE, {"history": True, key: SAMPLES[key]})
        assert keyed.picks_things == (key not in others), key
