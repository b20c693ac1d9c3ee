"""Something that was neither allowed nor approved has followed from a request, or would have: it is recorded, its
route is remembered, and the owner is told."""

import asyncio
import sqlite3
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from ambient_bridge.approvals import alerts
from ambient_bridge.approvals.effect_words import deeds, name_in
from ambient_bridge.approvals.operation import Operation
from ambient_bridge.audit import journal
from ambient_bridge.audit.journal import AuditEvent
from ambient_bridge.contract.operations import EffectReport, Outcome
from ambient_bridge.control.execution import audit_entries
from ambient_bridge.control.execution.amending import RETRY_SECONDS
from ambient_bridge.control.planning.route_memory import RouteRecord, remember
from ambient_bridge.errors import StorageError
from ambient_bridge.home.actions import Action
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.home import Home
from ambient_bridge.home.remembered import RememberedRoute
from ambient_bridge.home.routines.model import DEFINED
from ambient_bridge.hub.client import Hub
from ambient_bridge.planner.graph import Graph
from ambient_bridge.planner.remembered import version_of
from ambient_bridge.store.database import Database


@dataclass(frozen=True, slots=True)
class Incident:
    operation: Operation
    step: EffectReport
    """What the bridge itself did."""
    effects: Sequence[EffectReport]
    routes: Sequence[RememberedRoute]
    stopped: bool

    def summary(self, home: Home) -> str:
        """Return what the owner is told, and the audit log."""
        steps = dict.fromkeys(id for effect in self.effects for id in effect.via if id != self.step.entity_id)
        through = f", through {' → '.join(name_in(home, id) for id in steps)}" if steps else ""
        request = f"The request of {self.operation.caller.name} to {deeds([self.step])}"
        if self.stopped:
            news = f"{request} was about to {deeds(self.effects)}{through}. The guard stopped that."
        else:
            news = (
                f"{request} went on to {deeds(self.effects)}{through}. That was not in the plan, and was not stopped."
            )
        return f"{news} From now on the same request asks you first."


def route_of(graph: Graph, step: EffectReport, effect: Effect) -> RememberedRoute:
    """Return the route from what the bridge did to an effect that followed."""
    change, option = effect.change, step.values.get("value")
    routines = (version_of(graph, id) for id in effect.via if id.partition(".")[0] in DEFINED)
    return RememberedRoute(
        entry=step.entity_id,
        entry_action=Action(step.action or Action.RUN),
        option=str(option) if option and step.entity_id.startswith(("select.", "input_select.")) else None,
        entity_id=effect.entity.id,
        action=change.action,
        routines=tuple(filter(None, routines)),
        via=effect.via,
        values=dict(change.values),
        same_as=change.same_as,
        implies=change.implies,
        knock_on=effect.knock_on,
        step_service=effect.step_service,
        unseen=effect.unseen,
        trustable=effect.trustable,
        supplied=effect.supplied,
    )


async def raise_incident(database: Database, hub: Hub, incident: Incident) -> None:
    """Record it and remember its routes, trying until the database takes that, and meanwhile tell the owner."""
    summary = incident.summary(hub.home)
    title = "Ambient Bridge stopped something" if incident.stopped else "A request did more than was planned"
    await asyncio.gather(_record(database, incident, summary), alerts.alert(hub, incident.routes[0].id, title, summary))


async def _record(database: Database, incident: Incident, summary: str) -> None:
    operation, outcome = incident.operation, {"outcome": Outcome.STOPPED} if incident.stopped else {}
    entry = replace(
        audit_entries.of_operation(AuditEvent.STOPPED if incident.stopped else AuditEvent.UNPLANNED, operation),
        summary=summary,
        request={"entity_id": incident.step.entity_id, "name": incident.step.name, "action": incident.step.action},
        effects=[effect | outcome for effect in audit_entries.as_recorded(incident.effects)],
    )

    def write(connection: sqlite3.Connection) -> None:
        journal.append(connection, entry)
        for route in incident.routes:
            remember(connection, RouteRecord(route, operation.caller.name, time.time(), incident.stopped))

    while True:
        with suppress(StorageError):
            return await database.write(write)
        await asyncio.sleep(RETRY_SECONDS)
