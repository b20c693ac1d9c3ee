"""What one run may do: variables, branches, loops, arguments and hours. No hub is needed."""

import pytest

from ambient_bridge.home.effects import A_DAY
from ambient_bridge.planner import budget
from tests.planner.paper_home import OPEN_QUESTION, UNLOCK, lights_in, run

MAYBE = OPEN_QUESTION
ON_X = '{action: light.turn_on, entity_id: "light.{{ x }}"}'
X_IS_THE_ITEM = '{variables: {x: "{{ repeat.item }}"}}'
ON_A, ON_B = "{action: light.turn_on, entity_id: light.a}", "{action: light.turn_on, entity_id: light.b}"


def x_is(value):
    return f"{{variables: {{x: {value}}}}}"


LIGHTS = {
    "a variable": (f"[{x_is('a')}, {ON_X}]", "a"),
    "assigned again": (f"[{x_is('a')}, {x_is('b')}, {ON_X}]", "b"),
    "assigned in a branch": (f"[{x_is('a')}, {{if: {MAYBE}, then: [{x_is('b')}]}}, {ON_X}]", "ab"),
    "assigned in every branch": (
        f"[{x_is('a')}, {{if: {MAYBE}, then: [{x_is('b')}], else: [{x_is('c')}]}}, {ON_X}]",
        "bc",
    ),
    "assigned after a condition": (f"[{x_is('a')}, {{sequence: [{{condition: {MAYBE}}}, {x_is('b')}]}}, {ON_X}]", "ab"),
    "assigned by a step that is off": (f"[{x_is('a')}, {{variables: {{x: b}}, enabled: false}}, {ON_X}]", "a"),
    "assigned in the round before": (f"[{x_is('a')}, {{repeat: {{count: 2, sequence: [{ON_X}, {x_is('b')}]}}}}]", "ab"),
    "each item of a loop": (f"[{{repeat: {{for_each: [a, c], sequence: [{X_IS_THE_ITEM}, {ON_X}]}}}}]", "ac"),
    "a loop of no rounds": (f"[{{repeat: {{count: 0, sequence: [{ON_A}]}}}}, {ON_B}]", "b"),
    "a loop that never starts": (f'[{{repeat: {{while: "{{{{ false }}}}", sequence: [{ON_A}]}}}}]', ""),
    "a decided branch": (f'[{x_is(3)}, {{if: "{{{{ x > 2 }}}}", then: [{ON_A}], else: [{ON_B}]}}]', "a"),
    "an open branch": (f"[{{if: {MAYBE}, then: [{ON_A}], else: [{ON_B}]}}]", "ab"),
    "a present state decides nothing": (
        f"[{{if: {{condition: state, entity_id: lock.door, state: unlocked}}, then: [{ON_A}]}}]",
        "a",
    ),
    "an option after one that holds": (
        f'[{{choose: [{{conditions: "{{{{ true }}}}", sequence: [{ON_A}]}}], default: [{ON_B}]}}]',
        "a",
    ),
    "a stop": (f"[{{stop: done}}, {ON_A}]", ""),
    "a stop that may not come": (f"[{{if: {MAYBE}, then: [{{stop: done}}]}}, {ON_A}]", "a"),
    "a condition ends only its own sequence": (
        f'[{{sequence: [{{condition: "{{{{ false }}}}"}}, {ON_A}]}}, {ON_B}]',
        "b",
    ),
    "an error may come before the stop": (
        f"[{{sequence: [{ON_A}, {{stop: done}}], continue_on_error: true}}, {ON_B}]",
        "ab",
    ),
    "a not around a failing template": (f'[{{if: {{not: ["{{{{ 1 / 0 }}}}"]}}, then: [], else: [{ON_B}]}}]', "b"),
    "the text off enables a step": ("[{action: light.turn_on, entity_id: light.a, enabled: \"{{ 'off' }}\"}]", "a"),
}


@pytest.mark.parametrize("case", LIGHTS)
def test_a_run_moves_exactly_the_lights_that_it_may(case):
    steps, expected = LIGHTS[case]
    plan = run(steps)
    assert (lights_in(plan), plan.notes) == (expected, ())


UNLOCK_IF_B = f'{{if: "{{{{ x == 2 }}}}", then: [{UNLOCK}]}}'
MAY_HAVE_CHANGED = {
    "in a parallel branch": f"[{x_is(1)}, {{parallel: [[{{delay: 1}}, {UNLOCK_IF_B}], [{x_is(2)}]]}}]",
    "in an earlier round": f"[{x_is(1)}, {{repeat: {{while: {MAYBE}, sequence: [{UNLOCK_IF_B}, {x_is(2)}]}}}}]",
    "by a response": f"[{x_is(1)}, {{action: weather.get_forecasts, response_variable: x}}, {UNLOCK_IF_B}]",
}


@pytest.mark.parametrize("case", MAY_HAVE_CHANGED)
def test_a_variable_that_may_have_changed_rules_nothing_out(case):
    assert ("lock.door", "unlock") in run(MAY_HAVE_CHANGED[case]).moves


INNER = f"inner: {{variables: {{x: c}}, sequence: [{ON_X}]}}"
CALLS = {
    "by name": ("[{action: script.inner, data: {x: a}}]", "a"),
    "twice": ("[{action: script.inner, data: {x: a}}, {action: script.inner, data: {x: b}}]", "ab"),
    "with its own default": ("[{action: script.inner}]", "c"),
    "by turn_on": ("[{action: script.turn_on, entity_id: script.inner, data: {variables: {x: b}}}]", "b"),
    "without the caller's variables": (f"[{x_is('a')}, {{action: script.inner}}]", "c"),
    "by a name that is worked out": ("[{action: \"script.{{ 'inn' ~ 'er' }}\", data: {x: a}}]", "a"),
}


@pytest.mark.parametrize("case", CALLS)
def test_each_call_of_a_script_has_its_own_arguments(case):
    steps, expected = CALLS[case]
    assert lights_in(run(steps, INNER)) == expected


def test_a_script_that_calls_itself_with_ever_new_arguments_ends_and_misses_nothing():
    again = '{action: script.turn_on, entity_id: script.count, data: {variables: {n: "{{ n + 1 }}"}}}'
    count = f'count: {{sequence: [{{if: "{{{{ n == 500 }}}}", then: [{UNLOCK}], else: [{again}]}}]}}'
    plan = run("[{action: script.count, data: {n: 1}}]", count)
    assert ("lock.door", "unlock") in plan.moves
    assert not any(effect.asks for effect in plan.effects)


SLOW = "slow: {sequence: [{delay: 100}]}"
HOURS = {
    "a delay": (f"[{{delay: '01:30'}}, {ON_A}]", {(5400, 0)}),
    "one of two delays": (f"[{{if: {MAYBE}, then: [{{delay: 10}}], else: [{{delay: 30}}]}}, {ON_A}]", {(10, 20)}),
    "a bounded helper": (f"[{{delay: {{minutes: \"{{{{ states('input_number.level') }}}}\"}}}}, {ON_A}]", {(960, 480)}),
    "a wait with a timeout": (f"[{{wait_template: {MAYBE}, timeout: 60}}, {ON_A}]", {(0, 60)}),
    "a wait without one": (f"[{{wait_template: {MAYBE}}}, {ON_A}]", {(0, A_DAY)}),
    "each round": (f"[{{repeat: {{count: 3, sequence: [{ON_A}, {{delay: 10}}]}}}}]", {(0, 0), (10, 0), (20, 0)}),
    "many rounds": (f"[{{repeat: {{count: 101, sequence: [{ON_A}, {{delay: 10}}]}}}}]", {(0, 1000)}),
    "the longer parallel branch": (f"[{{parallel: [{{delay: 10}}, {{delay: 30}}]}}, {ON_A}]", {(30, 0)}),
    "a script that it waits for": (f"[{{action: script.slow}}, {ON_A}]", {(100, 0)}),
    "a script that it only starts": (f"[{{action: script.turn_on, entity_id: script.slow}}, {ON_A}]", {(0, 0)}),
}


@pytest.mark.parametrize("case", HOURS)
def test_a_step_comes_when_the_steps_before_it_have_taken_their_time(case):
    steps, expected = HOURS[case]
    effects = [effect for effect in run(steps, SLOW).effects if effect.subject.id == "light.a"]
    assert {(effect.delay, effect.lateness) for effect in effects} == expected


@pytest.mark.parametrize(
    ("temperature", "decision"),
    [
        ("states('input_number.level')", "allow"),
        ("states('input_number.level') | float + 10", "confirm_required"),
        ("18 if now().hour < 7 else 21", "allow"),
        ("30 if now().hour < 7 else 33", "deny"),
        ("states('sensor.weather')", "confirm_required"),
    ],
)
def test_a_limit_is_held_against_all_that_a_value_may_be(temperature, decision):
    data = f'{{entity_id: climate.hall, temperature: "{{{{ {temperature} }}}}"}}'
    assert run(f"[{{action: climate.set_temperature, data: {data}}}]").decision == decision


def test_running_out_of_budget_asks_whatever_is_trusted(monkeypatch):
    steps, rules = f"[{', '.join([ON_A] * 50)}]", '[[trust]]\nentities = ["script.main"]'
    assert run(steps, rules=rules).decision == "allow"
    monkeypatch.setattr(budget, "MOST_WORK", 20)
    assert run(steps, rules=rules).decision == "confirm_required"
