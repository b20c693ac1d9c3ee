"""Record an incident, remember the route by which it came, and tell the owner."""

import asyncio
import sqlite3
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ambient_bridge.approvals import alerts
from ambient_bridge.approvals.effect_words import deeds, name_in, with_rooms
from ambient_bridge.approvals.operation import Operation
from ambient_bridge.audit import journal
from ambient_bridge.audit.journal import AuditEvent
from ambient_bridge.contract.operations import EffectReport, Outcome
from ambient_bridge.control.execution import audit_entries
from ambient_bridge.control.execution.amending import write_with_retry
from ambient_bridge.control.planning.route_memory import RouteRecord, remember
from ambient_bridge.home.effects import Decision
from ambient_bridge.home.home import Home
from ambient_bridge.home.phrases import some_of
from ambient_bridge.home.remembered import RememberedRoute
from ambient_bridge.home.routines.model import DEFINED
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.client import Hub
from ambient_bridge.store.database import Database

_ASKS_FIRST = "From now on the same request asks you first."
_GATHER_SECONDS = 0.1
_MOST_NAMED = 3


@dataclass(frozen=True, slots=True)
class PolicyIncident:
    """Effects that were neither allowed nor approved, and that followed from one step of a request or would have."""

    operation: Operation
    step: EffectReport
    """What the bridge itself did."""
    effects: Sequence[EffectReport]
    routes: Sequence[RememberedRoute]
    """How the step led to the effects. Later plans take these into account."""
    stopped: bool
    """The guard stopped the effects. Otherwise they have happened."""

    def summary(self, home: Home) -> str:
        """Return the incident in a few sentences, for the owner and for the audit log."""
        step, *effects = with_rooms([self.step, *self.effects], VisibleHome(home))
        doing = deeds(effects)
        routines = self._routines_on_the_way(home)
        if routines:
            doing += f", through {some_of(routines, _MOST_NAMED)}"
        request = f"The request of {self.operation.caller.name} to {deeds([step])}"
        if not self.stopped:
            return f"{request} went on to {doing}. That was not in the plan, and was not stopped. {_ASKS_FIRST}"
        summary = f"{request} was about to {doing}. The guard stopped that. {_ASKS_FIRST}"
        denied = deeds(effect for effect in effects if effect.decision is Decision.DENY)
        if denied:
            summary += f" Your policy does not let it {denied}, even if you approve."
        return summary

    def _routines_on_the_way(self, home: Home) -> list[str]:
        """Return the names of the scenes, scripts and automations between the step and the effects."""
        names = {}
        for effect in self.effects:
            for entity_id in effect.via:
                if entity_id.partition(".")[0] in DEFINED and entity_id != self.step.entity_id:
                    names[entity_id] = name_in(home, entity_id)
        return list(names.values())


async def raise_incident(
    database: Database, hub: Hub, incident: PolicyIncident, so_far: Sequence[PolicyIncident]
) -> None:
    """Record an incident and its routes, trying until the database takes that, and meanwhile tell the owner.

    `so_far` is the growing list of its operation's incidents.
    """
    await asyncio.gather(_record(database, incident, incident.summary(hub.home)), _alert_owner(hub, incident, so_far))


async def _alert_owner(hub: Hub, incident: PolicyIncident, so_far: Sequence[PolicyIncident]) -> None:
    """Send the owner one notification for all that a step has led to. Each later incident replaces it."""
    await asyncio.sleep(_GATHER_SECONDS)
    alike = [other for other in so_far if other.step == incident.step and other.stopped == incident.stopped]
    if alike[-1] is not incident:
        return  # the later one's alert covers this one
    effects: list[EffectReport] = []
    for other in alike:
        effects += other.effects
    together = replace(incident, effects=effects)
    title = "Ambient Bridge stopped something" if incident.stopped else "A request did more than was planned"
    await alerts.alert(hub, alike[0].routes[0].id, title, together.summary(hub.home))


async def _record(database: Database, incident: PolicyIncident, summary: str) -> None:
    operation = incident.operation
    event = AuditEvent.UNPLANNED
    effects = audit_entries.effect_rows(incident.effects)
    if incident.stopped:
        event = AuditEvent.STOPPED
        for effect in effects:
            effect["outcome"] = Outcome.STOPPED
    entry = replace(
        audit_entries.of_operation(event, operation),
        summary=summary,
        request={"entity_id": incident.step.entity_id, "name": incident.step.name, "action": incident.step.action},
        effects=effects,
    )

    def write(connection: sqlite3.Connection) -> None:
        journal.append(connection, entry)
        for route in incident.routes:
            remember(connection, RouteRecord(route, operation.caller.name, time.time(), incident.stopped))

    await write_with_retry(database, write)
