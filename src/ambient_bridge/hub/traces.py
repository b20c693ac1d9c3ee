"""The runs of automations and scripts that the hub has kept. Reading them needs an administrator's token."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from ambient_bridge.home.entity import Context, Entity
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.errors import Refused
from ambient_bridge.hub.logbook import trigger_words
from ambient_bridge.hub.trace_errors import ErrorReader
from ambient_bridge.hub.trace_steps import TracedStep, traced_steps

RUNNING = "running"
_OUTERMOST = re.compile(r"(?:sequence|action)/\d+")


@dataclass(frozen=True, slots=True)
class Run:
    """One run of an automation or a script, as the hub lists it."""

    id: str
    start: float
    end: float | None
    outcome: str
    """The hub's word, such as `finished`, `failed_conditions` or `error`."""
    trigger: str | None
    last_step: str | None

    @property
    def acted(self) -> bool:
        """Whether the run got past its conditions and its mode."""
        return self.outcome not in ("failed_conditions", "failed_single", "failed_max_runs")


@dataclass(frozen=True, slots=True)
class Trace:
    """One run, with the steps that it went through."""

    run: Run
    context: Context
    steps: tuple[TracedStep, ...]
    """In the order in which they ran."""
    error: str | None = None
    """What ended the run. No step has it where the routine's own variables could not be worked out."""
    withheld_inputs: frozenset[str] = field(default=frozenset(), repr=False)
    sources: object = field(default=None, repr=False)
    """Its definition and its variables, secrets included. They tell which entities it may have read."""

    @property
    def last_action(self) -> TracedStep | None:
        """The last step of the routine's own sequence, leaving aside the steps inside it."""
        return next((step for step in reversed(self.steps) if _OUTERMOST.fullmatch(step.path)), None)

    @property
    def gave_up(self) -> bool:
        """Whether it ended before it had done its job. The hub says `aborted` of a false condition too."""
        if self.run.outcome == "aborted":
            return self.last_action is None or self.last_action.result != "false"
        return self.run.outcome not in ("finished", RUNNING)

    @property
    def failed_step(self) -> TracedStep | None:
        """The step whose error ended it. The hub gives each block around that step the same error."""
        last = self.last_action
        if last is None or not last.error or not self.gave_up:
            return None
        inside = [step for step in self.steps if step.path.startswith(f"{last.path}/") and step.error == last.error]
        return inside[-1] if inside else last


async def list_runs(hub: Hub, routine: Entity) -> list[Run]:
    """Return the kept runs of an automation or a script, newest first. An automation without an ID has none."""
    if not routine.unique_id:
        return []
    rows = await hub.query("trace/list", domain=routine.domain, item_id=routine.unique_id)
    return sorted((_run(row) for row in rows if not row.get("not_triggered")), key=lambda run: -run.start)


async def read_trace(hub: Hub, routine: Entity, run_id: str) -> Trace | None:
    """Return the trace of one run, or None if the hub does not have it."""
    try:
        raw = await hub.query("trace/get", domain=routine.domain, item_id=routine.unique_id, run_id=run_id)
    except Refused as error:
        if error.reason == "not_found":
            return None
        raise
    context = Context(*(raw["context"].get(name) for name in Context._fields))
    errors = ErrorReader(raw)
    variables = [element.get("changed_variables") for repeats in raw.get("trace", {}).values() for element in repeats]
    return Trace(
        _run(raw),
        context,
        traced_steps(hub.home, raw),
        error=errors.shown(raw["error"]) if raw.get("error") else None,
        withheld_inputs=errors.withheld_inputs,
        sources=[raw.get("config"), variables],
    )


async def run_in_context(hub: Hub, context_id: str) -> tuple[Entity, str] | None:
    """Return an automation or a script that ran in this context, and that run's ID. It may be a hidden one."""
    if found := (await hub.query("trace/contexts")).get(context_id):
        for entity_id in hub.home.ids("domain", found["domain"]):
            if (routine := hub.home.entities[entity_id]).unique_id == found["item_id"]:
                return routine, found["run_id"]
    return None


def _run(raw: dict[str, Any]) -> Run:
    start, end = raw["timestamp"]["start"], raw["timestamp"].get("finish")
    return Run(
        id=raw["run_id"],
        start=datetime.fromisoformat(start).timestamp(),
        end=datetime.fromisoformat(end).timestamp() if end else None,
        outcome=(raw.get("script_execution") or "error") if end else RUNNING,
        trigger=trigger_words(raw.get("trigger")),
        last_step=raw.get("last_step"),
    )
