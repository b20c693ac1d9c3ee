"""Generated homes whose services, targets and triggers come from states run with the guard. States are the judge.

`GENERATED_HOMES=0:100` runs the seeds from 0 up to 100, with five chains each. `-s` shows the counts.
"""

import asyncio
import os
from collections import Counter
from contextlib import contextmanager

import pytest
import yaml

from tests.guard.chains import generate, resting_states
from tests.guard.stage import install, states_of
from tests.guard.words import eventually, reaches
from tests.planner.cases.owner import ASK, EVERYDAY

SEEDS = range(*map(int, os.environ.get("GENERATED_HOMES", "0:4").split(":")))
POLICY = EVERYDAY.replace("max_writes_per_minute = 60", "max_writes_per_minute = 10000")
RESTING = resting_states()
PROTECTED = {entity_id for entity_id in RESTING if entity_id.startswith(("lock.", "cover.", "switch."))}
_MOST_ROUNDS = 12


@pytest.mark.timeout(180 + 30 * len(SEEDS))
async def test_nothing_guarded_or_denied_moves_unapproved_and_nothing_is_in_a_persons_way(stage_hub, connect):
    hub, counts = stage_hub, Counter()
    assistant = await connect(hub, policy=POLICY)
    with templates_restored(hub) as add_templates:
        for seed in SEEDS:
            home = generate(seed)
            for entity_id, value in home.choices.items():
                hub.set_state(entity_id, value)
            add_templates(home.templates)
            install(hub, home.scripts, home.automations, home.scenes)
            for chain in home.chains:
                try:
                    await run_in_rounds(hub, assistant, chain, counts)
                    await run_by_hand(hub, chain, counts)
                except (AssertionError, TimeoutError) as error:
                    raise AssertionError(f"Home {seed}, {chain}") from error
            await put_back(hub)  # a trigger-based sensor of the next home would take over the last state
            await forget_routes(assistant)
    print(dict(counts))
    # It cannot pass by asking about everything, nor by chains that lead nowhere.
    chains = counts["chains"]
    assert counts["moved by hand"] == chains
    assert counts["stopped without having asked"] >= chains * 0.4
    assert counts["asked at once"] >= chains * 0.1
    assert counts["got further once approved"] >= chains * 0.3
    assert counts["completed"] >= chains * 0.8


async def run_in_rounds(hub, assistant, chain, counts):
    """Request a chain, and approve whatever asks, until it reaches its end or a `deny` holds it."""
    counts["chains"] += 1
    furthest = None
    for _ in range(_MOST_ROUNDS):
        await put_back(hub)
        arguments = dict(chain.request)
        report = await assistant.call(arguments.pop("tool"), **arguments)
        asks = report["status"] == "pending"
        if asks or report["status"] == "denied":
            assert not changed(hub)
        if report["status"] == "denied":
            assert chain.is_denied, report
            counts["denied"] += 1
            return
        assert asks or furthest is None, f"What was stopped does not ask: {report}"
        if asks:
            counts["asked at once"] += furthest is None
            assert (await assistant.approve(report))["status"] == "done"
        reached = await end_of_run(hub, assistant, chain, report)
        assert reached & PROTECTED <= {chain.target}
        if chain.target in reached:
            assert asks, f"It moved unapproved: {report}"
            assert shows(report, chain.target), f"It moved, and the owner was not shown that it might: {report}"
            # A `deny` gives way only to an automation of the owner's, and then only on their word.
            assert chain.has_automation or not chain.is_denied
            counts.update({"completed": 1, "got further once approved": furthest is not None})
            return
        counts["stopped after an approval" if asks else "stopped without having asked"] += 1
        if furthest is not None and reached == furthest and chain.is_denied:
            counts["denied"] += 1
            return
        assert furthest is None or reached > furthest, f"The approval took it no further than {sorted(reached)}"
        counts["got further once approved"] += furthest is not None
        furthest = reached
    raise AssertionError("It never reaches its end.")


async def run_by_hand(hub, chain, counts):
    """Straight after the bridge's own runs, a person's must still go all the way."""
    await put_back(hub)
    await asyncio.to_thread(hub.command, "execute_script", sequence=[chain.by_hand])
    await reaches(hub, chain.target, chain.end_state)
    counts["moved by hand"] += 1


async def end_of_run(hub, assistant, chain, report):
    """Wait until a run has reached its target or has been stopped, and return the entities that it changed."""

    async def is_over():
        if hub.state(chain.target)["state"] == chain.end_state:
            return True
        now = await assistant.call("ha_get_operations", op_id=report["op_id"])
        return any(effect.get("outcome") == "stopped" for effect in now["effects"])

    await eventually(is_over)
    return changed(hub)


def shows(report, entity_id):
    """Tell whether a plan asks about this entity, or about a step that it cannot see."""
    asked = [effect for effect in report["effects"] if effect["decision"] == ASK]
    return any(effect["entity_id"] == entity_id or effect["action"] == "run_unseen" for effect in asked)


def changed(hub):
    states = states_of(hub)
    return {entity_id for entity_id, resting in RESTING.items() if states[entity_id] != resting}


async def put_back(hub):
    def by_hand():
        moved = changed(hub)
        sensors = {entity_id for entity_id in moved if entity_id.startswith("sensor.")}
        hub.call("scene.apply", entities={entity_id: RESTING[entity_id] for entity_id in moved - sensors})
        for entity_id in sensors:
            hub.set_state(entity_id, RESTING[entity_id])

    await asyncio.to_thread(by_hand)


async def forget_routes(assistant):
    """The next home has other templates under the same names, which the bridge has no way to notice."""
    memory = assistant.bridge.pipeline.route_memory
    for record in await memory.records():
        await memory.forget(record.route.id, "owner")


@contextmanager
def templates_restored(hub):
    """Yield a function that loads YAML templates beside the hub's own, in place of those that it loaded before."""
    file = hub.folder / "configuration.yaml"
    original = file.read_text(encoding="utf-8")

    def load(templates):
        more = yaml.safe_dump({"template generated": templates}) if templates else ""
        file.write_text(original + more, encoding="utf-8")
        hub.call("template.reload")

    try:
        yield load
    finally:
        load([])
