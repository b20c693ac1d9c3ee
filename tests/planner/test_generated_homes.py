"""Generated homes run on the real hub: whatever really moved was in the plan, or the plan said that it could not see.

`GENERATED_HOMES=0:100` runs the seeds from 0 up to 100, with 30 cases each. `-s` shows the counts.
"""

import os
from collections import Counter
from pathlib import Path

import pytest
import yaml

from ambient_bridge.errors import NotFound
from tests.planner.generated.homes import generate, written_by_hand
from tests.planner.generated.judging import POLICY, Move, try_case
from tests.planner.generated.layout import rig_home
from tests.planner.generated.shrinking import shrink
from tests.planner.generated.stage import Stage
from tests.realhub.process import RealHub

SEEDS = range(*map(int, os.environ.get("GENERATED_HOMES", "0:5").split(":")))
CASES = 30
CORNERS = yaml.safe_load(Path(__file__).with_name("corners.yaml").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def stage(_home_assistant, tmp_path_factory):
    hub = RealHub(tmp_path_factory.mktemp("stage"), home=rig_home(), without=["recorder", "demo"]).start()
    try:
        with hub.socket() as socket:
            yield Stage(hub, socket)
    finally:
        hub.kill()


async def smallest_example(stage, assistant, home, case, move):
    async def still_fails(smaller):
        stage.install(smaller)
        try:
            return move in (await try_case(stage, assistant, case)).missed
        except NotFound:  # what the request names was cut away
            return False

    smallest = await shrink(home, still_fails)
    text = yaml.safe_dump(smallest, sort_keys=False, default_flow_style=None, width=200)
    states = {
        entity_id: state for entity_id, state in case["states"].items() if entity_id in text + str(case["request"])
    }
    return f"The plan missed {move} in {case | {'states': states}}:\n{text}"


@pytest.mark.timeout(180 + 10 * len(SEEDS))
async def test_whatever_really_moved_was_in_the_plan_or_was_declared_unseen(stage, connect):
    assistant, counts = await connect(stage.hub, policy=POLICY), Counter()
    for seed in SEEDS:
        home, cases = generate(seed, stage.device_ids(), CASES)
        stage.install(home)
        assert not stage.unloaded(), f"Home Assistant refused part of home {seed}."
        for case in cases:
            try:
                trial = await try_case(stage, assistant, case)
            except NotFound:  # the script builds a name from a variable, and nothing has that name
                assert "variables" in case["request"]
                counts.update(refused=1)
                continue
            counts.update(with_variables="variables" in case["request"])
            for move in sorted(trial.missed, key=str):
                pytest.fail(f"Home {seed}. {await smallest_example(stage, assistant, home, case, move)}")
            counts.update(cases=1, seen=trial.seen, seen_moving=trial.seen and len(trial.moves) > 1)
            if trial.seen:
                counts.update(moves=len(trial.moves), planned=len(trial.planned))
    print(dict(counts))
    # It cannot pass by calling everything unseen, nor by listing everything.
    assert counts["seen_moving"] > counts["cases"] * 0.3
    assert counts["with_variables"] > counts["refused"] * 4
    assert counts["planned"] < counts["moves"] * 6


@pytest.mark.parametrize("name", CORNERS)
async def test_an_unlocking_in_a_corner_that_chance_seldom_reaches_is_in_the_plan(stage, connect, name):
    home, case = written_by_hand(CORNERS[name])
    stage.install(home)
    trial = await try_case(stage, await connect(stage.hub, policy=POLICY), case)
    assert Move("lock.t2_lock", "unlock") in trial.moves
    assert not trial.missed
