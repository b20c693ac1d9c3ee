"""Read from Home Assistant's traces what states do not show: which steps of a routine ran, and how the run ended."""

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
    """Return why the hub does not hand this step of a routine to its device, or None if it does.

    "Turn off every media player", for one, skips the players that are unavailable or cannot be turned off.
    """
    entity = effect.subject
    if not isinstance(entity, Entity):
        return None
    action = effect.change.action
    entity_now = home.entities.get(entity.id, entity)
    if not entity.available and not entity_now.available:
        return UNAVAILABLE
    needs_a_feature = entity.domain == "media_player" and action in _BY_FEATURE
    if needs_a_feature and action not in device_type(entity.domain).offers(entity, home.info).actions:
        return f"It does not take {action}."
    return None


def is_run(effect: Effect) -> bool:
    """Tell whether an effect is a run of a script or an automation, of which the hub keeps a trace."""
    return effect.change.action is Action.RUN and effect.subject.domain in ("script", "automation")


class RunTraces:
    """The traces of the runs that one step started. Only an administrator's token can read them."""

    def __init__(self, hub: Hub, receipts: Sequence[Receipt]) -> None:
        self._hub = hub
        self._context_ids: set[str] = set()
        """Those of the step's calls, and of the runs that were found to descend from them."""
        self._lacks_a_reply = False
        for receipt in receipts:
            if receipt.context_id:
                self._context_ids.add(receipt.context_id)
            elif receipt.delivery is Delivery.NO_REPLY:
                self._lacks_a_reply = True
        self._by_routine: dict[str, list[Trace]] = {}
        self._ended: dict[str, Trace] = {}
        """The traces that will not change any more, by the ID of their run."""

    def owns(self, context: Context) -> bool:
        """Tell whether a change in this context is the step's doing.

        If a call got no reply, its context is not known, and any change that the bridge's own user made counts.
        """
        if self._descends(context):
            return True
        return self._lacks_a_reply and context.user_id == self._hub.user_id and not context.parent_id

    def _descends(self, context: Context) -> bool:
        return context.id in self._context_ids or context.parent_id in self._context_ids

    async def read(self, routine: Entity) -> None:
        """Read a routine's runs afresh. Read a caller before what it calls, whose contexts descend from its own."""
        traces: list[Trace] = []
        if self._hub.is_admin:
            with suppress(BridgeError):
                for run in await list_runs(self._hub, routine):
                    trace = self._ended.get(run.id) or await read_trace(self._hub, routine, run.id)
                    if trace and trace.run.outcome != RUNNING:
                        self._ended[run.id] = trace
                    if trace and self._descends(trace.context):
                        traces.append(trace)
                    elif traces:
                        break
        self._context_ids.update(trace.context.id for trace in traces)
        self._by_routine[routine.id] = traces

    def of(self, routine_id: str) -> list[Trace]:
        """Return the step's runs of a routine as they were last read, the newest first."""
        return self._by_routine.get(routine_id, [])

    def leading_to(self, effect: Effect) -> list[Trace]:
        """Return the step's runs of all the routines through which an effect comes."""
        traces = []
        for routine_id in effect.via:
            traces += self.of(routine_id)
        return traces

    def step_behind(self, effect: Effect) -> TracedStep | None:
        """Return the last step that has run and makes this effect, or None if no trace has one."""
        target = effect.subject.id
        for entity_id in reversed(effect.via):
            entity = self._hub.home.entities.get(entity_id)
            if entity is None:
                return None
            traces = self.of(entity.id)
            if traces:
                return self._last_step_making(effect, target, traces)
            # These pass a call on whatever happens, so it is enough that a step names them.
            passes_calls_on = entity.domain == "scene" or entity.is_group or entity.wraps
            if not passes_calls_on:
                return None
            target = entity.id
        return None

    def _last_step_making(self, effect: Effect, target: str, traces: Sequence[Trace]) -> TracedStep | None:
        for trace in traces:
            for step in reversed(trace.steps):
                if not self._calls(step, effect.step_service, target):
                    continue
                if effect.lasting or may_make(step, effect, self._hub.home.info):
                    return step
        return None

    def _calls(self, step: TracedStep, service: str | None, target: str) -> bool:
        """Tell whether a step calls this service, or with None any service, on the target."""
        if step.service is None or service not in (None, step.service):
            return False
        if target == step.service or target in step.entity_ids or step.aims_at_all:
            return True
        return any(target in self._hub.home.ids(facet, place_id) for facet, place_id in step.places)


def why_it_gave_up(trace: Trace) -> str:
    """Return the cause of a run's early end. An error's own text may quote anything, and is left to the trace."""
    step = trace.failed_step
    last_action = trace.last_action
    if step is None or last_action is None:
        return _ENDINGS.get(trace.run.outcome, "It ended early, and Home Assistant does not say why.")
    place = place_of(last_action)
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
    routine = effect.subject
    if is_run(effect) and hub.is_admin and isinstance(routine, Entity):
        with suppress(BridgeError):
            runs = await list_runs(hub, routine)
            if runs:
                trace = await read_trace(hub, routine, runs[0].id)
                return bool(trace and trace.gave_up)
    return False
