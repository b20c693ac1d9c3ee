"""The kept runs of an automation or a script, and the steps of one: where it stopped, and why.

A trace holds no variables, service data or webhook IDs. A step's message is shown as the definition shows it, and never
as it was rendered. The error of a called script is in that script's own trace.
"""

from collections.abc import Iterator
from contextlib import suppress

from pydantic import Field

from ambient_bridge.contract.answers import Answer, Page, Paged
from ambient_bridge.contract.arguments import Arguments, EntityName, Name
from ambient_bridge.errors import NotFound, Unsupported
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.visible import SOMETHING_HIDDEN, VisibleHome
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.traces import RUNNING, Run, Trace, list_runs, read_trace
from ambient_bridge.views.automations import find_automation
from ambient_bridge.views.past.conditions import cause
from ambient_bridge.views.past.visible_run import Look, VisibleRun

MOST_STEPS, MOST_TARGETS, MOST_PATH_LEVELS = 100, 10, 24
NO_ID = "It has no `id` in its YAML, and Home Assistant keeps traces only for automations that have one."
NO_RUNS = "The hub has kept no run of it."

_MOST_CAUSES = 5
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
    message: str | None = None
    """As it is written in the definition, and not as it was rendered."""
    state: str | None = None
    """What a condition found: a state, a number or the time."""
    wanted: str | None = None
    result: str | None = None
    because: str | None = None
    """For a block of conditions that did not hold, the ones in it that decided."""
    error: str | None = None
    warnings: list[str] = Field(default_factory=list)
    run_id: str | None = None
    """Of the script that it called."""


class RunTrace(RunRow):
    entity_id: str
    name: str
    why: str
    error: str | None = None
    steps: list[StepRow]
    truncated: bool | None = None
    notes: list[str] = Field(default_factory=list)


async def automation_runs(hub: Hub, home: VisibleHome, arguments: TracesArguments) -> Runs:
    routine = find_routine(home, arguments.automation)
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


async def automation_trace(
    hub: Hub, home: VisibleHome, arguments: TraceArguments, look: Look | None = None
) -> RunTrace:
    """Return one run. With `look`, a step has its message where the caller may read that in the definition."""
    routine = find_routine(home, arguments.automation)
    trace = await _trace(hub, routine, arguments.run_id)
    story = _Story(VisibleRun(home, trace, look), trace)
    places = list(range(len(trace.steps)))
    left_out = max(len(places) - MOST_STEPS, 0)
    del places[MOST_STEPS // 2 : MOST_STEPS // 2 + left_out]  # how it began and how it ended tell the most
    rows = [story.row(place) for place in places]
    return RunTrace(
        entity_id=routine.id,
        name=home.conceal(routine.name),
        why=story.why(),
        error=story.error_of_run(),
        steps=rows,
        truncated=bool(left_out) or None,
        notes=[f"{left_out} steps in the middle are left out."] if left_out else [],
        **dict(_run(home, trace.run)),
    )


def find_routine(home: VisibleHome, reference: str) -> Entity:
    """Return the automation or the script that a caller names."""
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


class _Story:
    """The rows of one run, and the sentences that say why it went as it did."""

    def __init__(self, visible: VisibleRun, trace: Trace) -> None:
        self._visible, self._trace, self._steps = visible, trace, trace.steps

    def row(self, place: int) -> StepRow:
        """Return the step at this place in the run."""
        step, began = self._steps[place], self._trace.run.start
        path, after = _path(step.path), round(step.at - began, 1) if step.at - began >= 0.5 else None
        if self._visible.is_hidden(step):
            return StepRow(path=path, step=SOMETHING_HIDDEN, after_seconds=after, error=step.error and "failed")
        targets, check = self._visible.targets(step), self._visible.check(step)
        is_block = step.result == "false" and not step.condition
        return StepRow(
            path=path,
            step=step.kind[:100],
            after_seconds=after,
            targets=targets[:MOST_TARGETS] + [f"{len(targets) - MOST_TARGETS} more"] * (len(targets) > MOST_TARGETS),
            message=self._visible.message(step),
            state=check.found,
            wanted=check.wanted,
            result=step.result,
            because=self._because(place) if is_block else None,
            error=self._visible.error(step.error),
            warnings=[shown for warning in step.warnings if (shown := self._visible.error(warning))],
            run_id=step.child_run_id,
        )

    def error_of_run(self) -> str | None:
        """Return the error that ended the run, if one did."""
        return self._visible.error(self._trace.error)

    def why(self) -> str:
        """Return why the run ended, with the step or the conditions behind that."""
        trace, steps = self._trace, self._steps
        why = _WHY.get(trace.run.outcome, "The hub does not say why it ended.")
        failed = [place for place, step in enumerate(steps) if step.error]
        if trace.run.outcome in ("error", "aborted") and trace.gave_up and failed:
            row = self.row(failed[-1])
            return f"{row.step} failed at {row.path}: {row.error}"
        if trace.error:
            return f"It failed outside its steps: {self.error_of_run()}"
        if trace.run.outcome not in ("failed_conditions", "aborted"):
            return why
        unmet = [place for place, step in enumerate(steps) if step.result == "false" or step.error]
        around_last = [place for place in unmet if f"{steps[-1].path}/".startswith(f"{steps[place].path}/")]
        # In a loop, the same paths come round again.
        latest = {steps[place].path: place for place in around_last}
        return f"{why} {self._because(min(latest.values()))}" if latest else why

    def _because(self, place: int) -> str:
        causes = list(dict.fromkeys(self._causes(place)))
        more = [f"And {len(causes) - _MOST_CAUSES} more."] * (len(causes) > _MOST_CAUSES)
        return " ".join(causes[:_MOST_CAUSES] + more)

    def _causes(self, place: int) -> Iterator[str]:
        """Yield a sentence for each of the innermost conditions that decided this one."""
        step = self._steps[place]
        if self._visible.is_hidden(step):
            yield f"A condition is about {SOMETHING_HIDDEN}."
            return
        held = step.result == "true"
        decisive = "true" if held != (step.kind == "not condition") else "false"
        inner = [
            at for at in self._directly_inside(place) if self._steps[at].result == decisive or self._steps[at].error
        ]
        for at in inner:
            yield from self._causes(at)
        if inner:
            return
        if step.error:
            yield f"The {step.kind} at {_path(step.path)} failed: {self._visible.error(step.error)}"
        else:
            subject = " and ".join(self._visible.targets(step)[:MOST_TARGETS]) or None
            yield cause(step.kind, subject, self._visible.check(step), held=held)

    def _directly_inside(self, place: int) -> Iterator[int]:
        outer, last = self._steps[place].path, None
        for at in range(place + 1, len(self._steps)):
            path = self._steps[at].path
            if path == outer:
                return
            if path.startswith(f"{outer}/") and not (last and path.startswith(f"{last}/")):
                last = path
                yield at
