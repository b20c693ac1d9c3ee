"""What a routine's run came to, beyond what states show: which of its steps ran, and how it ended."""

from collections.abc import Sequence
from contextlib import suppress

from ambient_bridge.contract.operations import UNAVAILABLE
from ambient_bridge.control.execution.traced_calls import may_make
from ambient_bridge.errors import BridgeError
from ambient_bridge.home.actions import Action
from ambient_bridge.home.devices.table import device_type
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Context, Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.subjects import as_entity
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.receipts import Delivery, Receipt
from ambient_bridge.hub.trace_steps import TracedStep
from ambient_bridge.hub.traces import RUNNING, Trace, list_runs, read_trace

# The hub sends these only to a player that says it supports them.
_BY_FEATURE = frozenset({Action.TURN_ON, Action.TURN_OFF, Action.PAUSE, Action.STOP})
_ENDINGS = {
    "cancelled": "It was stopped before its end, or restarted by a newer run.",
    "failed_single": "It was already running, and takes no further run.",
    "failed_max_runs": "It was already running, and takes no further run.",
    "disallowed_recursion_detected": "It would have called itself.",
}


def passed_over(home: Home, effect: Effect) -> str | None:
    """Why the hub does not hand this step of a routine to the device, as with "turn off every media player"."""
    entity, change = as_entity(effect.subject), effect.change
    if not entity.available and not home.entities.get(entity.id, entity).available:
        return UNAVAILABLE
    by_feature = entity.domain == "media_player" and change.action in _BY_FEATURE
    if by_feature and change.action not in device_type(entity.domain).offers(as_entity(entity), home.info).actions:
        return f"It does not take {change.action}."
    return None


def is_run(effect: Effect) -> bool:
    """Tell whether an effect is a run of a script or an automation, of which the hub keeps a trace."""
    return effect.change.action is Action.RUN and effect.subject.domain in ("script", "automation")


class RunTraces:
    """The traces of the runs that one step started. Only an administrator's token can read them."""

    def __init__(self, hub: Hub, receipts: Sequence[Receipt]) -> None:
        self._hub = hub
        self._contexts = {receipt.context_id for receipt in receipts if receipt.context_id}
        self._is_unanswered = any(one.delivery is Delivery.NO_REPLY and not one.context_id for one in receipts)
        self._by_routine: dict[str, list[Trace]] = {}
        self._ended: dict[str, Trace] = {}

    def owns(self, context: Context) -> bool:
        """Tell whether the step made a change in this context. With no reply to name its own, its user has to do."""
        is_own_user = context.user_id == self._hub.user_id and not context.parent_id
        return self._descends(context) or (self._is_unanswered and is_own_user)

    def _descends(self, context: Context) -> bool:
        return context.id in self._contexts or context.parent_id in self._contexts

    async def read(self, routine: Entity) -> None:
        """Read a routine's runs afresh. Read a caller before what it calls, whose contexts descend from its own."""
        found: list[Trace] = []
        with suppress(BridgeError):
            for run in await list_runs(self._hub, routine) if self._hub.is_admin else ():
                trace = self._ended.get(run.id) or await read_trace(self._hub, routine, run.id)
                if trace and trace.run.outcome != RUNNING:
                    self._ended[run.id] = trace
                if trace and self._descends(trace.context):
                    found.append(trace)
                elif found:
                    break
        self._contexts.update(trace.context.id for trace in found)
        self._by_routine[routine.id] = found

    def of(self, routine_id: str) -> list[Trace]:
        """Return the runs of a routine that were found when it was last read."""
        return self._by_routine.get(routine_id, [])

    def step_behind(self, effect: Effect) -> TracedStep | None:
        """Return the last step that has run and makes this effect."""
        target = effect.subject.id
        service = effect.step_service
        for entity in reversed([self._hub.home.entities.get(entity_id) for entity_id in effect.via]):
            if entity is None:
                break
            if traces := self.of(entity.id):
                steps = (step for trace in traces for step in reversed(trace.steps))
                calling = (step for step in steps if self._calls(step, service, target))
                info = self._hub.home.info
                return next((step for step in calling if effect.lasting or may_make(step, effect, info)), None)
            # These pass a call on whatever happens, so it is enough that a step names them.
            if not (entity.domain == "scene" or entity.is_group or entity.wraps):
                break
            target = entity.id
        return None

    def _calls(self, step: TracedStep, service: str | None, target: str) -> bool:
        if step.service is None or service not in (None, step.service):
            return False
        if target == step.service or target in step.entity_ids or step.aims_at_all:
            return True
        return any(target in self._hub.home.ids(facet, id) for facet, id in step.places)


def why_it_gave_up(trace: Trace) -> str:
    """Return the cause of a run's early end. An error's own text may quote anything, and is left to the trace."""
    step, last = trace.failed_step, trace.last_action
    if step is None or last is None:
        return _ENDINGS.get(trace.run.outcome, "It ended early, and Home Assistant does not say why.")
    place = place_of(last)
    if step.result == "timed out":
        return f"A wait in {place} timed out, and the steps after it did not run."
    if step.kind == "stop":
        return f"It stopped with an error in {place}: “{step.error}”."
    return f"A step gave an error, and the run ended there, in {place}."


def place_of(step: TracedStep) -> str:
    """Return where a step is in its routine's own sequence, such as `step 2`."""
    return f"step {int(step.path.split('/')[1]) + 1}"


async def broke_off(hub: Hub, effect: Effect) -> bool:
    """Tell whether the newest run of an effect's routine gave up. Only an administrator's token can tell."""
    if is_run(effect) and hub.is_admin:
        with suppress(BridgeError):
            for run in (await list_runs(hub, as_entity(effect.subject)))[:1]:
                trace = await read_trace(hub, as_entity(effect.subject), run.id)
                return bool(trace and trace.gave_up)
    return False
