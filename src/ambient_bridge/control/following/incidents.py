"""Something that was neither allowed nor approved has followed from a request, or would have: it is recorded, its
route is remembered, and the owner is told."""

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
from ambient_bridge.control.execution.amending import write_until_taken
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
class Incident:
    operation: Operation
    step: EffectReport
    """What the bridge itself did."""
    effects: Sequence[EffectReport]
    routes: Sequence[RememberedRoute]
    stopped: bool

    def summary(self, home: Home) -> str:
        """Return what the owner is told, and the audit log."""
        on_the_way = (id for effect in self.effects for id in effect.via if id.partition(".")[0] in DEFINED)
        names = [name_in(home, id) for id in dict.fromkeys(on_the_way) if id != self.step.entity_id]
        step, *effects = with_rooms([self.step, *self.effects], VisibleHome(home))
        doing = deeds(effects) + (f", through {some_of(names, _MOST_NAMED)}" if names else "")
        request = f"The request of {self.operation.caller.name} to {deeds([step])}"
        if not self.stopped:
            return f"{request} went on to {doing}. That was not in the plan, and was not stopped. {_ASKS_FIRST}"
        denied = deeds(effect for effect in effects if effect.decision is Decision.DENY)
        forbidden = f" Your policy does not let it {denied}, even if you approve." if denied else ""
        return f"{request} was about to {doing}. The guard stopped that. {_ASKS_FIRST}{forbidden}"


async def raise_incident(database: Database, hub: Hub, incident: Incident, so_far: Sequence[Incident]) -> None:
    """Record it and remember its routes, trying until the database takes that, and meanwhile tell the owner.

    `so_far` is the growing list of its operation's incidents.
    """
    await asyncio.gather(_record(database, incident, incident.summary(hub.home)), _tell(hub, incident, so_far))


async def _tell(hub: Hub, incident: Incident, so_far: Sequence[Incident]) -> None:
    """The owner gets one notification for all that a step led to, and each later incident replaces it."""
    await asyncio.sleep(_GATHER_SECONDS)
    alike = [each for each in so_far if (each.step, each.stopped) == (incident.step, incident.stopped)]
    if alike[-1] is incident:
        together = replace(incident, effects=[effect for each in alike for effect in each.effects])
        title = "Ambient Bridge stopped something" if incident.stopped else "A request did more than was planned"
        await alerts.alert(hub, alike[0].routes[0].id, title, together.summary(hub.home))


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

    await write_until_taken(database, write)
