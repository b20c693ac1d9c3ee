"""Evidence from the automations that refer to an entity, for a change that the hub links to nothing.

A trace with a step that asked for this state within the 30 s before is `confirmed`, if nothing else changed the entity
in between. A run within the 2 minutes before is `strong`, and a mere reference is `possible`. A hidden automation is
never evidence.
"""

import asyncio
from collections.abc import Sequence

from ambient_bridge.home.entity import Entity
from ambient_bridge.home.periods import Period
from ambient_bridge.hub.logbook import read_logbook
from ambient_bridge.hub.trace_steps import TracedStep
from ambient_bridge.hub.traces import Run, list_runs, read_trace
from ambient_bridge.views.past.inquiry import Evidence, Grade, Incident, Inquiry

RAN_WITHIN_SECONDS = 120
STEP_WITHIN_SECONDS = 30
MOST_SUSPECTS = 50

_RAN = "It refers to the entity and ran just before. Nothing links the two."


async def suspects(inquiry: Inquiry, incident: Incident, automations: Sequence[Entity]) -> list[Evidence]:
    if len(automations) > MOST_SUSPECTS:
        inquiry.notes.append(
            f"Only {MOST_SUSPECTS} of the {len(automations)} automations that refer to it were checked."
        )
    automations = automations[:MOST_SUSPECTS]
    # The logbook remembers runs whose traces are gone, and those of automations with no ID.
    shortly_before = Period(incident.at - RAN_WITHIN_SECONDS, incident.at)
    rows = await inquiry.attempt(read_logbook(inquiry.hub, shortly_before, [each.id for each in automations]))
    triggers = {row.entity_id: row.trigger for row in rows or () if row.context_id}

    async def examine(automation: Entity) -> Evidence:
        found = Evidence(
            grade=Grade.POSSIBLE, kind="automation", entity_id=automation.id, name=inquiry.home.conceal(automation.name)
        )
        if traced := await _traced(inquiry, incident, automation):
            return found.model_copy(update=traced)
        if automation.id in triggers:
            trigger = inquiry.home.conceal(triggers[automation.id] or "")
            return found.model_copy(update={"grade": Grade.STRONG, "trigger": trigger, "note": _RAN})
        return found

    return await asyncio.gather(*map(examine, automations))


async def _traced(inquiry: Inquiry, incident: Incident, automation: Entity) -> dict[str, object]:
    runs = [run for run in await inquiry.attempt(list_runs(inquiry.hub, automation)) or () if _ran(run, incident.at)]
    for run in runs:
        trace = await inquiry.attempt(read_trace(inquiry.hub, automation, run.id))
        if trace and (step := inquiry.last_step_on(incident, trace)) and _brought_about(step, incident):
            return _named(inquiry, run) | {"grade": Grade.CONFIRMED, "step": step.path}
    return _named(inquiry, runs[0]) | {"grade": Grade.STRONG, "note": _RAN} if runs else {}


def _named(inquiry: Inquiry, run: Run) -> dict[str, object]:
    return {"run_id": run.id, "trigger": inquiry.home.conceal(run.trigger or "")}


def _ran(run: Run, at: float) -> bool:
    return run.acted and run.start <= at <= (run.end or at) + RAN_WITHIN_SECONDS


def _brought_about(step: TracedStep, incident: Incident) -> bool:
    """It asked for this very state, just before, and nothing else happened to the entity in between."""
    asked_for = incident.follows_from(step.kind) or step.sets == incident.state
    return asked_for and not step.error and step.at > max(incident.since, incident.at - STEP_WITHIN_SECONDS)
