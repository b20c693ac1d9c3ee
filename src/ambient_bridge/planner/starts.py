"""How an automation starts: the arguments that a trigger gives its run, and how long after the change it comes."""

from collections.abc import Mapping

from ambient_bridge.home.home import Home
from ambient_bridge.home.routines.model import By, Routine, Trigger
from ambient_bridge.home.routines.naming import entity_id_of
from ambient_bridge.home.templates.values import UNKNOWN, Abstract, constant, join, one_of, record, state_object
from ambient_bridge.planner.interpreter import Interpreter
from ambient_bridge.planner.runs import from_any_caller
from ambient_bridge.planner.timing import ANY_TIME, AT_ONCE, Delay, duration_of
from ambient_bridge.planner.variables import RunArguments, Variables
from ambient_bridge.redaction import Json

# These name an entity that says when they will fire, so a change to it fires them at any hour.
_SCHEDULED = ("time", "calendar", "sun", "timer", "timer_list")


def triggered_by(
    routine: Routine, trigger: Trigger, facts: Mapping[str, Abstract], interpreter: Interpreter
) -> RunArguments:
    """Return the arguments of the run that a trigger starts, where `facts` are known of `trigger`."""
    given = {"trigger": _trigger_variable(trigger, facts)}
    trigger_variables = trigger.source.get("variables")
    if isinstance(trigger_variables, dict):
        for name, config in trigger_variables.items():
            given.setdefault(name, interpreter.evaluator.evaluate(config, Variables(given, others=UNKNOWN)).value)
    needed = interpreter.relevance.variables_of(routine)
    if needed is not None and "trigger" not in needed:
        # Then every change that fires this trigger gives the same run.
        given["trigger"] = _trigger_variable(trigger, {})
    return RunArguments(tuple(given.items()), checks_conditions=True)


def period_of(trigger: Trigger) -> Json:
    """Return a trigger's `for` as it was written, beside its other keys or under `options`."""
    options = trigger.source.get("options")
    if isinstance(options, dict) and "for" in options:
        return options["for"]
    return trigger.source.get("for")


def delay_of(trigger: Trigger, facts: Mapping[str, Abstract], interpreter: Interpreter) -> Delay:
    """Return how long after the change a trigger fires, as its `for` says."""
    if trigger.platform.partition(".")[0] in _SCHEDULED:
        return ANY_TIME
    period = period_of(trigger)
    if period is None:
        return AT_ONCE
    variables = Variables({"trigger": _trigger_variable(trigger, facts)}, others=UNKNOWN)
    return duration_of(interpreter.evaluator.evaluate(period, variables).value)


def by_this_trigger(routine: Routine, trigger: Trigger, interpreter: Interpreter) -> RunArguments:
    """Return the arguments of a run that a trigger starts, whatever fired it."""
    facts: dict[str, Abstract] = {}
    ids = states_watched(interpreter.environment.home, trigger)
    if ids:
        reached = one_of(trigger.to) if trigger.to else None
        facts["entity_id"] = one_of(ids)
        facts["from_state"] = join(*map(state_object, ids))
        facts["to_state"] = join(*(state_object(id, reached) for id in ids))
    return triggered_by(routine, trigger, facts, interpreter)


def states_watched(home: Home, trigger: Trigger) -> list[str]:
    """Return the IDs of the entities of a state or numeric state trigger, and none for any other."""
    if trigger.platform not in ("state", "numeric_state"):
        return []
    return sorted(entity_id_of(home, name.value) for name in trigger.watches if name.by is By.ID)


def every_start(routine: Routine, interpreter: Interpreter) -> list[RunArguments]:
    """Return arguments for all the ways in which a routine may start, with an automation's conditions passed over."""
    if not routine.triggers:
        return [from_any_caller(routine)]
    starts = []
    for trigger in routine.triggers:
        starts.append(by_this_trigger(routine, trigger, interpreter)._replace(checks_conditions=False))
    return starts


def _trigger_variable(trigger: Trigger, facts: Mapping[str, Abstract]) -> Abstract:
    own = {"id": constant(trigger.id), "idx": constant(str(trigger.index))}
    if trigger.platform != "device":
        # A device trigger may report the platform that it is built on.
        own["platform"] = constant(trigger.platform)
    return record({**facts, **own}, complete=False)
