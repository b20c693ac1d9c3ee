"""Large requests leave the event loop to others. How long they wait is for the benchmark to say."""

import asyncio
import itertools
import threading
from types import SimpleNamespace

import pytest

from ambient_bridge.contract.arguments import MOST_VALUES
from ambient_bridge.control.editing.revising import diffs
from ambient_bridge.control.editing.routines import submissions
from ambient_bridge.control.execution import reports
from ambient_bridge.control.planning import expand, pace
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.worker import in_worker

MAY_EDIT = 'allow = [{ kinds = "light" }, { kinds = "automation", actions = "create" }]'
DEFINITION = """
alias: Dusk
triggers: [{trigger: state, entity_id: light.desk}]
actions: [{action: light.turn_on, target: {entity_id: light.study}}]
"""


async def test_a_definition_is_parsed_once_and_never_on_the_event_loop(connect, hub, monkeypatch):
    calls = []

    def spy_on(module, name):
        real = getattr(module, name)

        def spy(*arguments, **options):
            calls.append((name, threading.current_thread() is threading.main_thread()))
            return real(*arguments, **options)

        monkeypatch.setattr(module, name, spy)

    for name in ("read_definition", "as_text", "Withheld"):
        spy_on(submissions, name)
    spy_on(diffs, "as_text")
    spy_on(expand, "expand_definition")
    assistant = await connect(hub, scope="manage", policy=MAY_EDIT)
    report = await assistant.call("ha_save_automation", definition=DEFINITION)
    assert "light.study" in [effect["entity_id"] for effect in report["effects"]]
    assert sorted(calls) == [
        (name, False) for name in ("Withheld", "as_text", "as_text", "expand_definition", "read_definition")
    ]


async def test_a_copy_is_the_home_as_it_was_when_it_was_asked_for():
    home = Home([Entity("light.a", "on", area_id="hall")])
    copier = home.copier()
    home.remove("light.a")
    home.put(Entity("light.b", area_id="hall"))
    copy = await in_worker(copier)
    assert (copy.ids("area", "hall"), copy.entities["light.a"].state) == ({"light.a"}, "on")


async def test_many_plans_at_once_share_one_slice_of_each_turn_of_the_loop(monkeypatch):
    clock, turns, done_in = SimpleNamespace(now=0.0), SimpleNamespace(count=0), []
    monkeypatch.setattr(pace, "time", SimpleNamespace(monotonic=lambda: clock.now))

    async def plan():
        await pace.give_way()
        clock.now += 0.002
        done_in.append(turns.count)

    plans = asyncio.gather(*(plan() for _ in range(20)))
    while not plans.done():
        turns.count += 1
        await asyncio.sleep(0)
    assert len(done_in) == 20
    assert max(len(list(group)) for _, group in itertools.groupby(done_in)) <= 2


@pytest.mark.parametrize("targets", [[[]] * MOST_VALUES, str([[1] * 500] * 50)], ids=["as a list", "as text"])
async def test_arguments_with_too_many_values_are_refused_unread(connect, still_hub, targets):
    error = await (await connect(still_hub)).error("ha_control", action="turn_on", targets=targets)
    assert error["message"] == "The arguments hold more than 25,000 values."


@pytest.mark.parametrize(("dry_run", "status"), [(True, "dry_run"), (False, "pending")])
async def test_a_long_plan_is_written_up_off_the_event_loop(connect, hub, monkeypatch, dry_run, status):
    threads, real = [], reports.owner_report

    def spy(*arguments, **options):
        threads.append(threading.current_thread())
        return real(*arguments, **options)

    monkeypatch.setattr(reports, "owner_report", spy)
    steps = [f"{{action: light.turn_on, entity_id: light.study, data: {{brightness_pct: {n}}}}}" for n in range(99)]
    steps += [step.replace("study", name) for step in steps for name in ("desk", "hallway")]
    definition = DEFINITION.partition("actions")[0] + f"actions: [{', '.join(steps)}]"
    assistant = await connect(hub, scope="manage", policy=MAY_EDIT)
    assert (await assistant.call("ha_save_automation", definition=definition, dry_run=dry_run))["status"] == status
    assert threads
    assert threading.main_thread() not in threads
