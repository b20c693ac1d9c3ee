"""Read a request's effects back from its audit entry, so that they can be judged again."""

from dataclasses import replace
from datetime import datetime

from pydantic import BaseModel

from ambient_bridge.audit.journal import Entry
from ambient_bridge.audit.reading import Record
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.home.actions import Action, Value
from ambient_bridge.home.caller import Caller, Scope
from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import Decision, Effect, RoutineVersion, UnseenCause
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.subjects import RecordedSubject
from ambient_bridge.policy.related import known


class RecordedEffect(BaseModel):
    """One effect of an audit entry. The defaults stand for what is empty, and for what older releases did not write."""

    entity_id: str
    kind: Kind = Kind.OTHER
    action: Action
    values: dict[str, Value] = {}
    possible: dict[str, tuple[Value, ...]] = {}
    directions: dict[str, int] = {}
    same_as: frozenset[Action] = frozenset()
    implies: frozenset[Action] = frozenset()
    service: str | None = None
    asks: str | None = None
    via: tuple[str, ...] = ()
    knock_on: bool = False
    delay: float = 0
    lateness: float = 0
    step_service: str | None = None
    inside: tuple[RoutineVersion, ...] = ()
    unseen: UnseenCause | None = None
    trustable: bool | None = None
    supplied: bool = False
    deferrable: bool = False
    decision: Decision
    left_out: str | None = None

    def in_home(self, home: Home) -> Effect:
        """Return the effect as it was planned, on the entity as it is now."""
        return Effect(
            known(home, self.entity_id) or RecordedSubject(self.entity_id, kind=self.kind),
            Change(
                self.action, self.values, self.same_as, self.implies, possible=self.possible, directions=self.directions
            ),
            self.via,
            service=self.service,
            asks=self.asks,
            knock_on=self.knock_on,
            delay=self.delay,
            lateness=self.lateness,
            step_service=self.step_service,
            inside=self.inside,
            unseen=self.unseen,
            # An older entry does not say whether its reason to ask is one that trust may end.
            trustable=self.asks is None if self.trustable is None else self.trustable,
            supplied=self.supplied,
            deferrable=self.deferrable,
        )


def recorded_effects(entry: Entry) -> list[RecordedEffect]:
    """Return the entry's effects as they were planned, without the mark at the end of a list that was cut."""
    planned = []
    for effect in entry.effects:
        if isinstance(effect, dict) and not effect.get("unplanned"):
            planned.append(RecordedEffect.model_validate(effect))
    return planned


def judged_for(record: Record) -> float:
    """Return the moment for which a request was judged: when it was made, or the later time that it asked for."""
    times = record.entry.times()
    if times and times.at:
        return max(record.at, datetime.fromisoformat(times.at).timestamp())
    return record.at


def context_of(record: Record, context: PlanContext) -> PlanContext:
    """Return the context with the client and the hour of a recorded request."""
    entry = record.entry
    home = context.home.whole
    caller = Caller(entry.caller_id, entry.client, Scope(entry.scope))
    view = context.policy.view(home, caller)
    now = datetime.fromtimestamp(judged_for(record), home.info.zone)
    return replace(context, caller=caller, home=view, now=now, read_only=False)
