"""The kept runs of an automation or a script, and the steps of one: where it stopped, and why."""

from collections.abc import Sequence
from contextlib import suppress

from pydantic import Field

from ambient_bridge.contract.answers import Answer, Page, Paged
from ambient_bridge.contract.arguments import Arguments, EntityName, Name
from ambient_bridge.errors import NotFound, Unsupported
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.mentions import hidden_detector
from ambient_bridge.home.visible import SOMETHING_HIDDEN, VisibleHome
from ambient_bridge.home.whereabouts import permitted_state
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.trace_steps import TracedStep
from ambient_bridge.hub.traces import RUNNING, Run, Trace, list_runs, read_trace
from ambient_bridge.views.automations import find_automation

MOST_STEPS, MOST_TARGETS, MOST_PATH_LEVELS = 100, 10, 24
NO_ID = "It has no `id` in its YAML, and Home Assistant keeps traces only for automations that have one."
NO_RUNS = "The hub has kept no run of it."

_WHY = {
    "finished": "It ran to its end.",
    RUNNING: "It is still running.",
    "failed_conditions": "A condition did not hold, so no action ran.",
    "failed_single": "An earlier run was still going, and its mode is single.",
    "failed_max_runs": "Too many runs were already going.",
    "aborted": "A step ended it early.",
    "cancelled": "It was stopped, or restarted by a newer run.",
    "error": "A step failed.",
    "disallowed_recursion_detected": "It would have called itself.",
}


class TracesArguments(Paged):
    automation: EntityName


class TraceArguments(Arguments):
    automation: EntityName
    run_id: Name | None = None


class RunRow(Answer):
    run_id: str
    started: str
    duration_seconds: float | None = None
    trigger: str | None = None
    outcome: str
    last_step: str | None = None


class Runs(Page):
    entity_id: str
    name: str
    runs: list[RunRow]
    notes: list[str] = Field(default_factory=list)


class StepRow(Answer):
    path: str
    step: str
    after_seconds: float | None = None
    targets: list[str] = Field(default_factory=list)
    state: str | None = None
    result: str | None = None
    error: str | None = None
    run_id: str | None = None
    """Of the script that it called."""


class RunTrace(RunRow):
    entity_id: str
    name: str
    why: str
    steps: list[StepRow]
    truncated: bool | None = None
    notes: list[str] = Field(default_factory=list)


async def automation_runs(hub: Hub, home: VisibleHome, arguments: TracesArguments) -> Runs:
    routine = _routine(home, arguments.automation)
    runs = await list_runs(hub, routine)
    shown, page = arguments.page(runs, "raise limit")
    notes = [] if runs else [NO_RUNS if routine.unique_id else NO_ID]
    return Runs(
        entity_id=routine.id,
        name=home.conceal(routine.name),
        runs=[_run(home, run) for run in shown],
        notes=notes,
        **page,
    )


async def automation_trace(hub: Hub, home: VisibleHome, arguments: TraceArguments) -> RunTrace:
    routine = _routine(home, arguments.automation)
    trace = await _trace(hub, routine, arguments.run_id)
    steps = list(trace.steps)
    left_out = max(len(steps) - MOST_STEPS, 0)
    del steps[MOST_STEPS // 2 : MOST_STEPS // 2 + left_out]  # how it began and how it ended tell the most
    rows = [_step(home, step, trace.run.start) for step in steps]
    return RunTrace(
        entity_id=routine.id,
        name=home.conceal(routine.name),
        why=_why(trace, rows),
        steps=rows,
        truncated=bool(left_out) or None,
        notes=[f"{left_out} steps in the middle are left out."] if left_out else [],
        **dict(_run(home, trace.run)),
    )


def _routine(home: VisibleHome, reference: str) -> Entity:
    with suppress(NotFound):
        if (named := home.entity(reference, domains=("automation", "script"))).domain == "script":
            return named
    return find_automation(home, reference)


async def _trace(hub: Hub, routine: Entity, run_id: str | None) -> Trace:
    if not routine.unique_id:
        raise Unsupported(NO_ID, "Give it an `id` and reload the automations. ha_get_logbook shows when it ran.")
    if run_id is None:
        if not (runs := await list_runs(hub, routine)):
            raise NotFound(NO_RUNS, "ha_get_logbook shows whether it ran earlier.")
        run_id = runs[0].id
    if trace := await read_trace(hub, routine, run_id.lower()):
        return trace
    raise NotFound(
        f"The hub has no run {run_id!r} of {routine.id}. It keeps only the last few.",
        "ha_get_automation_traces lists them.",
    )


def _run(home: VisibleHome, run: Run) -> RunRow:
    return RunRow(
        run_id=run.id,
        started=home.whole.stamp(run.start),
        duration_seconds=None if run.end is None else round(run.end - run.start, 2),
        trigger=home.conceal(run.trigger or ""),
        outcome=run.outcome,
        last_step=_path(run.last_step or ""),
    )


def _path(path: str) -> str:
    levels, half = path.split("/"), MOST_PATH_LEVELS // 2
    return path if len(levels) <= MOST_PATH_LEVELS else "/".join([*levels[:half], "…", *levels[-half:]])


def _step(home: VisibleHome, step: TracedStep, began: float) -> StepRow:
    path, after = _path(step.path), round(step.at - began, 1) if step.at - began >= 0.5 else None
    named = [id for id in step.entity_ids if id not in home.hidden]
    devices = [id for facet, id in step.places if facet == "device"]
    if step.kind in home.hidden or ((step.entity_ids or devices) and not named and not _places(home, step)):
        return StepRow(path=path, step=SOMETHING_HIDDEN, after_seconds=after, error="failed" if step.error else None)
    targets = named + _places(home, step)
    return StepRow(
        path=path,
        step=step.kind[:100],
        after_seconds=after,
        targets=targets[:MOST_TARGETS] + [f"{len(targets) - MOST_TARGETS} more"] * (len(targets) > MOST_TARGETS),
        state=_state_seen(home, step),
        result=step.result,
        error=step.error and ("failed" if hidden_detector(home)(step.error) else step.error),
        run_id=step.child_run_id,
    )


def _state_seen(home: VisibleHome, step: TracedStep) -> str:
    tested = home.get(step.entity_ids[0]) if step.entity_ids else None
    return permitted_state(home, tested, step.seen, step.seen_zone) if tested and step.seen else ""


def _places(home: VisibleHome, step: TracedStep) -> list[str]:
    return [f"{facet} {id[:100]}" for facet, id in step.places if facet != "device" or home.ids("device", id)]


def _why(trace: Trace, steps: Sequence[StepRow]) -> str:
    run = trace.run
    why = _WHY.get(run.outcome, "The hub does not say why it ended.")
    if run.outcome in ("error", "aborted") and trace.gave_up and (failed := [step for step in steps if step.error]):
        return f"{failed[-1].step} failed at {failed[-1].path}: {failed[-1].error}"
    if run.outcome in ("failed_conditions", "aborted") and steps and steps[-1].result == "false" and steps[-1].state:
        return f"{why} {steps[-1].targets[0]} was {steps[-1].state}."
    return why
