"""docs/policy.md, held against the engine and the real hub. `further_examples/` has what it says only in words."""

import re
from pathlib import Path

import pytest

from ambient_bridge.home.actions import NUMERIC_VALUES, Action
from ambient_bridge.home.devices.table import device_type
from ambient_bridge.home.kinds import Kind
from ambient_bridge.policy.binding import bind
from ambient_bridge.policy.examples import run_example
from ambient_bridge.policy.grammar import ACTIONS
from ambient_bridge.policy.loader import parse_policy
from ambient_bridge.policy.overlap import actions_of
from ambient_bridge.policy.review import faults, warnings

MANUAL = (Path(__file__).parents[2] / "docs/policy.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"```toml\n(.*?)```", MANUAL, re.DOTALL)
FURTHER_EXAMPLES = [
    file.read_text(encoding="utf-8") for file in sorted(Path(__file__).with_name("further_examples").glob("*.toml"))
]


@pytest.fixture
async def home(hub, start_bridge):
    return await (await start_bridge(hub)).hub.current()


async def test_every_example_is_valid_and_passes_its_tests_in_a_real_home(home):
    assert len(EXAMPLES) == MANUAL.count("```") / 2 > 0
    assert FURTHER_EXAMPLES
    for text in (*EXAMPLES, *FURTHER_EXAMPLES):
        policy = parse_policy(text, "policy.md")
        assert faults(policy, home) == [], text
        assert all(run_example(bind(policy, home), example, home) for example in policy.examples), text
        assert [warning for warning in warnings(policy, home) if "does not grant lock." not in warning] == [], text


def test_every_kind_action_and_value_is_in_the_manual():
    assert [word for word in (*Kind, *ACTIONS, *NUMERIC_VALUES) if f"`{word}`" not in MANUAL] == []


async def test_no_action_that_a_real_device_takes_is_warned_of_as_dead(home):
    devices = [entity for entity in home.entities.values() if not entity.is_group]
    taken = {(e.kind, action) for e in devices for action in device_type(e.domain).offers(e, home.info).actions}
    assert len(taken) > 50
    assert {(kind, action) for kind, action in taken if action not in {Action.TOGGLE, *actions_of(kind)}} == set()
