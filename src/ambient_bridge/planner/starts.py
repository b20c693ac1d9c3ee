"""How an automation starts: the arguments that a trigger gives its run, and how long after the change it comes."""

from collections.abc import Mapping

from ambient_bridge.home.routines.model import By, Routine, Trigger
from ambient_bridge.home.routines.naming import entity_id_of
from ambient_bridge.home.templates.evaluate import Environment
from ambient_bridge.home.templates.values import Abstract, constant, join, one_of, record, state_object
from ambient_bridge.planner.runs import from_any_caller
from ambient_bridge.planner.timing import ANY_TIME, AT_ONCE, Delay, duration_of
from ambient_bridge.planner.variables import (
    NO_SOURCES,
    NOT_KNOWN,
    Binding,
    RunArguments,
    Sources,
    Variables,
    from_entities,
)

# These name an entity that says when they will fire, so a change to it fires them at any hour.
_SCHEDULED = ("time", "calendar", "sun", "timer", "timer_list")


def triggered_by(
    routine: Routine, trigger: Trigger, facts: Mapping[str, Abstract], sources: Sources, environment: Environment
) -> RunArguments:
    """Return the arguments of the run that a trigger starts, where `facts` are known of `trigger`."""
    if not routine.reads_trigger:
        # Then every change that fires this trigger gives the same run.
        facts, sources = {}, NO_SOURCES
    given = {"trigger": _trigger_variable(trigger, facts, sources)}
    own = trigger.source.get("variables")
    variables = Variables(others=NOT_KNOWN).assign("trigger", given["trigger"])
    for name, config in own.items() if isinstance(own, dict) else ():
        given.setdefault(name, variables.evaluate(config, environment))
        variables = variables.assign(name, given[name])
    return RunArguments(tuple(given.items()), checks_conditions=True)


def delay_of(trigger: Trigger, facts: Mapping[str, Abstract], environment: Environment) -> Delay:
    """Return how long after the change a trigger fires, as its `for` says."""
    if trigger.platform.partition(".")[0] in _SCHEDULED:
        return ANY_TIME
    options = trigger.source.get("options")
    period = (options if isinstance(options, dict) else trigger.source).get("for")
    if period is None:
        return AT_ONCE
    variables = Variables(others=NOT_KNOWN).assign("trigger", _trigger_variable(trigger, facts, NO_SOURCES))
    return duration_of(variables.evaluate(period, environment).value)


def by_this_trigger(routine: Routine, trigger: Trigger, environment: Environment) -> RunArguments:
    """Return the arguments of a run that a trigger starts, whatever fired it."""
    facts: dict[str, Abstract] = {}
    ids = sorted(entity_id_of(environment.home, name.value) for name in trigger.watches if name.by is By.ID)
    if ids and trigger.platform in ("state", "numeric_state"):
        reached = one_of(trigger.to) if trigger.to else None
        facts["entity_id"] = one_of(ids)
        facts["from_state"] = join(*map(state_object, ids))
        facts["to_state"] = join(*(state_object(id, reached) for id in ids))
    return triggered_by(routine, trigger, facts, from_entities(ids), environment)


def every_start(routine: Routine, environment: Environment) -> list[RunArguments]:
    """Return arguments for all the ways in which a routine may start, with an automation's conditions passed over."""
    starts = [by_this_trigger(routine, trigger, environment) for trigger in routine.triggers]
    return [start._replace(checks_conditions=False) for start in starts] or [from_any_caller(routine)]


def _trigger_variable(trigger: Trigger, facts: Mapping[str, Abstract], sources: Sources) -> Binding:
    own = {"id": constant(trigger.id), "idx": constant(str(trigger.index))}
    if trigger.platform != "device":
        # A device trigger may report the platform that it is built on.
        own["platform"] = constant(trigger.platform)
    return Binding(record({**facts, **own}, complete=False), sources)
