import math
from contextlib import suppress

import pytest
import tomli_w
from hypothesis import given, settings
from hypothesis import strategies as st

from ambient_bridge.errors import ConfigurationError
from ambient_bridge.home.actions import NUMERIC_VALUES, Action
from ambient_bridge.home.caller import Caller, Scope
from ambient_bridge.home.effects import Decision, strictest
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.policy.loader import parse_policy
from ambient_bridge.policy.review import faults, warnings
from ambient_bridge.policy.wording import describe_rule, permissions_for
from tests.policy.house import bound, decision, house, thing
from tests.policy.strategies import ACTIONS, HOME, KINDS, RULES, policies, questions

HOURS = st.integers(0, 24).map(lambda hours: hours * 3600)
ANY_QUESTION = questions(
    [*ACTIONS, "run_unseen"], knock_on=st.booleans(), asks=st.just("why"), delay=HOURS, lateness=HOURS
)
SEVERAL = st.lists(ANY_QUESTION, min_size=4, max_size=4)
quickly = settings(max_examples=60)


@quickly
@given(policies(), SEVERAL, st.randoms(use_true_random=False))
def test_shuffling_or_repeating_rules_changes_nothing(policy, asked, random):
    mixed = {type: random.sample(rules * 2, len(rules) * 2) for type, rules in reversed(policy.items())}
    assert [question.put_to(mixed) for question in asked] == [question.put_to(policy) for question in asked]


@quickly
@given(policies(["deny", "confirm", "limit", "hide", "trust"]), questions(list(Action)))
def test_a_policy_with_no_allow_denies_every_write(policy, question):
    assert question.put_to({}) is question.put_to(policy) is Decision.DENY


@quickly
@given(policies(), questions())
def test_read_only_mode_denies_every_write(policy, question):
    assert question.put_to(policy, read_only=True) is Decision.DENY


@pytest.mark.parametrize("type", ["deny", "confirm", "limit", "hide"])
@settings(max_examples=40)
@given(policy=policies(), asked=SEVERAL, data=st.data())
def test_adding_a_restriction_never_loosens(type, policy, asked, data):
    stricter = policy | {type: [*policy[type], data.draw(RULES[type])]}
    for question in asked:
        after = question.put_to(stricter)
        assert strictest([question.put_to(policy), after]) is after


@quickly
@given(policies(), SEVERAL)
def test_trust_only_ever_turns_an_ask_into_an_allow_and_only_where_that_was_foreseen(policy, asked):
    wary = {"allow": [*policy["allow"], {"kinds": KINDS}], "confirm": [{}], "trust": []}
    for question in asked:
        before, after = question.put_to(policy | wary), question.put_to(policy | wary | {"trust": policy["trust"]})
        if after is not before:
            assert (before, after) == (Decision.CONFIRM, Decision.ALLOW)
            assert question.put_to(policy | wary | {"trust": [{"entities": question.entity}]}) is Decision.ALLOW


@quickly
@given(policies(), questions(knock_on=st.booleans()), st.integers(0, 30), st.integers(1, 24))
def test_an_effect_that_may_come_late_is_judged_as_at_each_hour_that_it_may_come(policy, question, delay, lateness):
    each = {question.put_to(policy, delay=hour * 3600) for hour in range(delay, delay + lateness + 1)}
    expected = each.pop() if len(each) == 1 else Decision.CONFIRM
    assert question.put_to(policy, delay=delay * 3600, lateness=lateness * 3600) is expected


@quickly
@given(policies(), ANY_QUESTION)
def test_an_effect_has_one_verdict_by_whatever_path_it_is_reached(policy, question):
    group = HOME.entities["group.all"]
    assert question.put_to(policy, via=(group.id, "script.bedtime"), within=(group,)) is question.put_to(policy)


@quickly
@given(policies(), questions(knock_on=st.just(True)))
def test_a_knock_on_is_never_denied(policy, question):
    assert question.put_to(policy, knock_on=True) is not Decision.DENY


@quickly
@given(
    st.sampled_from(NUMERIC_VALUES),
    st.sampled_from(["min", "max"]),
    st.floats(-1e9, 1e9),
    st.sampled_from([math.nan, math.inf, -math.inf, "nan", "inf", "-Infinity", "1e999"]),
)
def test_nan_and_infinity_pass_no_limit(name, end, number, value):
    policy = tomli_w.dumps({"allow": [{"kinds": "climate"}], "limit": [{name: {end: number}}]})
    assert decision(policy, "set", "climate.hall", values={name: number}) == "allow"
    assert decision(policy, "set", "climate.hall", values={name: value}) == "deny"


@quickly
@given(policies(), st.sampled_from([None, *HOME.areas]), st.sampled_from([(), ["critical"], ["kids"]]))
def test_two_homes_that_differ_only_in_hidden_entities_look_the_same(policy, area, labels):
    text = tomli_w.dumps(policy | {"hide": [*policy["hide"], {"kinds": "tracker"}]})
    caller, larger = Caller("id", "kids", Scope.CONTROL), house()
    larger.put(thing("device_tracker.phone", "tracker", area, labels))

    def seen(home):
        rules = bound(text, home)
        view = VisibleHome(home, rules.hidden_from(caller), rules.treat_as)
        return list(view), rules.missing, permissions_for(rules, caller, view, read_only=False)

    assert seen(larger) == seen(house())


_WORDS = st.sampled_from(
    [
        *RULES,
        *Kind,
        "test",
        "treat_as",
        "name",
        "kinds",
        "kind",
        "entities",
        "between",
        "temperature",
        "min",
        "unit",
        "action",
        "expect",
        "at",
        "unlock",
        "lock.front",
        "19:00-07:00",
        "optional",
        "version",
        "mode",
        *("in", "until", "knock_ons", "definitions", "script.bedtime"),
        "",
    ]
)
_DATA = st.recursive(
    _WORDS | st.text(max_size=5) | st.integers() | st.floats() | st.booleans() | st.dates() | st.times(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_WORDS, inner, max_size=4),
    max_leaves=8,
)
_SECTIONS = _DATA | st.lists(st.dictionaries(_WORDS, _DATA, max_size=3), max_size=2)


@settings(max_examples=200)
@given(st.dictionaries(st.sampled_from([*RULES, "test", "treat_as", "version"]), _SECTIONS, max_size=2) | policies())
def test_any_file_is_a_policy_that_can_be_explained_or_a_clear_error(data):
    with suppress(ConfigurationError):
        policy = parse_policy(tomli_w.dumps(data), "policy.toml")
        sentences = [*faults(policy, HOME), *warnings(policy, HOME, []), *map(describe_rule, policy.rules)]
        assert all(sentences)
