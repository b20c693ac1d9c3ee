"""Evidence from context: the hub itself says that a change belongs to a call, a run or another change.

The logbook's state rows name the kind of their context and not its ID. Whether a row belongs to a given run or
operation is settled by asking the logbook for that context, and finding the row in the reply.
"""

from contextlib import suppress
from dataclasses import dataclass

from ambient_bridge.approvals.operation import Operation
from ambient_bridge.approvals.operations import Operations
from ambient_bridge.errors import BridgeError
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.periods import DAY, Period
from ambient_bridge.hub.history import SAME_MOMENT
from ambient_bridge.hub.logbook import ContextSource, LogbookReader, LogbookRow, read_logbook
from ambient_bridge.hub.people import find_user, person_of
from ambient_bridge.hub.traces import list_runs, read_trace, run_in_context
from ambient_bridge.views.past.inquiry import Evidence, Grade, Incident, Inquiry

_MOST_RUNS, _MOST_CONTEXTS = 10, 200
_CONTEXT_SECONDS = 5
_BY_AN_APP = "An app in Home Assistant called it. All apps share one user, so the hub does not say which."
_BY_THE_SYSTEM = "An app or a service called it, as a user that Home Assistant keeps for programs."
_INHERITED = "It asked for something else. The change came just after, and may only have inherited its context."


@dataclass(frozen=True, slots=True)
class Links:
    inquiry: Inquiry
    incident: Incident
    operations: Operations

    async def evidence(self) -> list[Evidence]:
        """Empty when nothing is linked to the change, or only something hidden."""
        hub, context = self.inquiry.hub, self.incident.context
        row = await self._row()
        link = row.link if row else ContextSource(user_id=context.user_id if context else None)
        if context and (operation := await self.operations.by_context(context.id)):
            return [self._operation(operation)]
        if link.routine_id:
            return await self._logged_routine(link.routine_id, link)
        if row is None and context and (run := await self.inquiry.attempt(run_in_context(hub, context.id))):
            return await self._routine(*run, None)
        if link.user_id == hub.user_id and (ours := await self._earlier_operation()):
            return [ours]
        if link.entity_id:
            return self._other_entity(link.entity_id)
        return [await self._call(link)] if link.user_id or link.service else []

    def _other_entity(self, entity_id: str) -> list[Evidence]:
        home = self.inquiry.home
        if not (source := home.get(entity_id)):
            return []
        return [Evidence(grade=Grade.CONFIRMED, kind="entity", entity_id=source.id, name=home.conceal(source.name))]

    async def _row(self, context_id: str | None = None) -> LogbookRow | None:
        at, entity_id = self.incident.at, self.incident.entity.id
        ids = None if context_id else [entity_id]
        reading = read_logbook(self.inquiry.hub, Period(at - 1, at + 1), ids, context_id=context_id)
        rows = [row for row in await self.inquiry.attempt(reading) or () if row.entity_id == entity_id and row.state]
        near = (row for row in rows if abs(row.at - at) < SAME_MOMENT and row.state == self.incident.state)
        return next(near, None)

    async def _is_in(self, context_id: str) -> bool:
        known = self.incident.context
        return known.id == context_id if known else await self._row(context_id) is not None

    async def _logged_routine(self, routine_id: str, link: ContextSource) -> list[Evidence]:
        if not (routine := self.inquiry.home.get(routine_id)):
            return []
        before = Period(self.incident.at - DAY, self.incident.at + SAME_MOMENT)
        runs = 0
        async for start in LogbookReader(self.inquiry.hub, before, [routine.id]):
            if not start.context_id:
                continue
            if await self._is_in(start.context_id):
                return await self._routine(routine, start.run_id or await self._run_id(routine), link.trigger)
            runs += 1
            if runs == _MOST_RUNS:
                break
        return await self._routine(routine, await self._run_id(routine), link.trigger)

    async def _run_id(self, routine: Entity) -> str | None:
        """From the traces, where the logbook names no run: older releases do not, and a run may be days long."""
        hub, at = self.inquiry.hub, self.incident.at
        runs = await self.inquiry.attempt(list_runs(hub, routine)) or ()
        under_way = [run for run in runs if run.acted and run.start <= at <= (run.end or at) + _CONTEXT_SECONDS]
        return under_way[0].id if len(under_way) == 1 else None

    async def _routine(self, routine: Entity, run_id: str | None, trigger: str | None) -> list[Evidence]:
        hub, home = self.inquiry.hub, self.inquiry.home
        if not home.get(routine.id):
            return []
        trace = await self.inquiry.attempt(read_trace(hub, routine, run_id)) if run_id and routine.unique_id else None
        step = self.inquiry.last_step_on(self.incident, trace) if trace else None
        # After its own step on the entity, a run may have called a script or a scene that did the opposite.
        last_word = step and trace and not any(step.at < later.at <= self.incident.at for later in trace.steps)
        doubted = self.incident.contradicts(step.kind if step and last_word else "")
        found = Evidence(
            grade=Grade.POSSIBLE if doubted else Grade.CONFIRMED,
            kind="script" if routine.domain == "script" else "automation",
            entity_id=routine.id,
            name=home.conceal(routine.name),
            trigger=home.conceal(trigger or (trace and trace.run.trigger) or ""),
            run_id=run_id if routine.unique_id else None,
            step=step.path if step else None,
            note=_INHERITED if doubted else None,
        )
        context = trace.context if trace else self.incident.context
        if context and context.parent_id and (operation := await self.operations.by_context(context.parent_id)):
            return [found, _by_bridge(operation, found.grade, "It set off that automation.")]
        return [found]

    async def _earlier_operation(self) -> Evidence | None:
        """The bridge's token may be a person's own, so its user alone proves nothing."""
        at, asked = self.incident.at, 0
        # The bridge's clock and the hub's may differ a little, and a script may wait long before it acts.
        sent = await self.operations.sent_between(at - DAY, at + 60)
        for operation in sorted(sent, key=lambda op: (not self._actions(op), abs(at - (op.sent_at or 0)))):
            contexts = await self.operations.contexts_of(operation.caller.id, operation.op_id)
            if not contexts and self._actions(operation) and -5 < at - (operation.sent_at or 0) < 60:
                return _by_bridge(operation, Grade.STRONG, "It was sent just before, and its end is not on record.")
            for context_id in contexts[: max(_MOST_CONTEXTS - asked, 0)]:
                if await self._is_in(context_id):
                    return self._operation(operation)
            if (asked := asked + len(contexts)) >= _MOST_CONTEXTS:
                break
        return None

    def _actions(self, operation: Operation) -> list[str]:
        effects = operation.owner_report.effects
        return [effect.action or "" for effect in effects if effect.entity_id == self.incident.entity.id]

    def _operation(self, operation: Operation) -> Evidence:
        if all(map(self.incident.contradicts, self._actions(operation) or [""])):
            return _by_bridge(operation, Grade.POSSIBLE, _INHERITED)
        return _by_bridge(operation, Grade.CONFIRMED, None)

    async def _call(self, link: ContextSource) -> Evidence:
        hub, home, service = self.inquiry.hub, self.inquiry.home, link.service or ""
        program = await self._program(link.user_id)
        person_id = None
        if link.user_id and not program:
            person_id = await self.inquiry.attempt(person_of(hub, link.user_id))
        person = home.get(person_id or "")
        doubted = self.incident.contradicts(service if service.startswith(f"{self.incident.entity.domain}.") else "")
        who = "Someone signed in to Home Assistant, or a program that uses their account."
        return Evidence(
            grade=Grade.POSSIBLE if doubted else Grade.CONFIRMED,
            kind="service" if program else "person",
            entity_id=person.id if person else None,
            name=person.name if person else None,
            service=None if service in home.hidden else service,
            note=_INHERITED if doubted else program or who,
        )

    async def _program(self, user_id: str | None) -> str | None:
        """Say what kind of program made a call as this user, or return None when it may have been a person."""
        hub = self.inquiry.hub
        if not user_id:
            return "An integration called it, with no user."
        if hub.settings.is_app and user_id == hub.user_id:
            return _BY_AN_APP
        with suppress(BridgeError):  # only an administrator may list the users
            user = await find_user(hub, user_id)
            if user and user.is_system:
                return _BY_THE_SYSTEM
        return None


def _by_bridge(operation: Operation, grade: Grade, note: str | None) -> Evidence:
    return Evidence(grade=grade, kind="bridge", client=operation.caller.name, op_id=operation.op_id, note=note)
