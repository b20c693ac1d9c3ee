"""A property on the real hub: no summary or title says that something was done unless the hub's state shows it."""

import os
import random
import re

import pytest

from tests.console.test_titles import activity
from tests.fixtures.writes import sent
from tests.planner.house import House, call

POLICY = 'version = 1\nmax_writes_per_minute = 1000\n[[allow]]\nname = "All"\nkinds = ["light", "lock", "script"]'
LIGHT, LOCK = {"turn_on": "on", "turn_off": "off"}, {"lock": "locked", "unlock": "unlocked"}
DEVICES = {
    **dict.fromkeys(("light.hallway", "light.desk", "light.study", "light.porch", "light.pond", "light.attic"), LIGHT),
    **dict.fromkeys(("lock.main_entrance", "lock.workshop", "lock.side_gate"), LOCK),
}
GIVING_UP = [
    {"stop": "No", "error": True},
    {"wait_template": "{{ is_state('light.attic', 'on') }}", "timeout": 0.01, "continue_on_timeout": False},
    {"repeat": {"count": "{{ states('light.attic') | int }}", "sequence": [{"delay": 0}]}},
]
MARK = {"event": "went_on"}
FIRST, LAST = map(int, os.environ.get("GENERATED_RUNS", "0:4").split(":"))


def condition(holds):
    return {"condition": "state", "entity_id": "input_boolean.guest_mode", "state": "off" if holds else "on"}


def generate(rng):
    """A script, the state that each device is asked for, and whether the script gives up."""
    wanted, steps, gives_up, has_ended = {}, [], False, False
    for entity_id in rng.sample(sorted(DEVICES), 4):
        action, wanted[entity_id] = rng.choice(sorted(DEVICES[entity_id].items()))
        step = call(f"{entity_id.partition('.')[0]}.{action}", entity_id, continue_on_error=True)
        holds = rng.random() < 0.6
        steps.append(rng.choice([step, {"if": condition(holds), "then": [step]}, {"parallel": [step, MARK]}]))
        if (chance := rng.random()) < 0.25:
            steps.append({"if": condition(holds), "then": [rng.choice(GIVING_UP)]})
            gives_up = gives_up or (holds and not has_ended)
        elif chance < 0.35:
            steps.append(condition(holds))
            has_ended = has_ended or not holds
    return steps, wanted, gives_up


def claimed(sentence):
    return " ".join(re.findall(r"(?:^|; )(?:done|already so): ([^;]*)", sentence, re.IGNORECASE))


@pytest.mark.parametrize("seed", range(FIRST, LAST))
async def test_nothing_is_said_to_be_done_unless_the_hub_shows_it(hub, serve, connect, sign_in, impatient, seed):
    served = await serve(hub, policy=POLICY)
    house, owner, rng = House(hub, await connect(served.bridge)), await sign_in(served), random.Random(seed)
    for number in range(3):
        steps, wanted, gives_up = generate(rng)
        script = house.script(*steps, key=f"probe_{number}", alias=f"Probe {number}")
        before = house.states()
        hub.forget_calls()

        report = await house.run(script)

        after, called = house.states(), {target for _, target in sent(hub)}
        title, tag, _ = (await activity(owner, f"event=done&op_id={report['op_id']}"))[0]
        said = f"{claimed(report['summary'])} {title if tag in ('Done', 'Already so') else claimed(title)}"
        for effect in (effect for effect in report["effects"] if effect["entity_id"] in wanted):
            entity_id, outcome = effect["entity_id"], effect.get("outcome")
            is_there = after[entity_id] == wanted[entity_id]
            assert is_there or effect["name"] not in said, steps
            assert (outcome == "verified") == (is_there and before[entity_id] != wanted[entity_id]), steps
            assert (outcome == "unchanged") == (is_there and outcome != "verified" and entity_id in called), steps
            assert is_there or entity_id not in called or tag not in ("Done", "Already so"), steps
        assert (f"Probe {number}" in claimed(report["summary"])) != gives_up, steps
        assert not (gives_up and tag in ("Done", "Already so")), steps
