"""The denied effects of steps that the planner cannot see, because a template chooses their action or their target.

Such a step only asks, since what the template gives may well be allowed. That is no excuse where a field's default
leads to a denied effect, or where the action is denied for every entity that it could be aimed at.
"""

from functools import partial

from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.expand import effects_of_each_unsaved
from ambient_bridge.home.effects import Decision, Effect
from ambient_bridge.home.routines.fields import fields_of
from ambient_bridge.home.routines.model import Routine
from ambient_bridge.home.routines.walk import walk
from ambient_bridge.home.subjects import Subject
from ambient_bridge.hub.edits import Definition
from ambient_bridge.hub.syntax.routines import parse_script
from ambient_bridge.worker import in_worker


async def denied_effects(context: PlanContext, owner: Subject, routine: Routine) -> list[Effect]:
    """Return the denied effects that a routine's templated steps have by default, or whatever they are aimed at."""
    has_templated_step = False
    services_with_templated_target = set()
    for step, enabled in walk(routine):
        if not enabled or not step.call:
            continue
        if step.call.service is None or step.call.target.templated:
            has_templated_step = True
        if step.call.service and step.call.target.templated:
            services_with_templated_target.add(step.call.service)
    if not has_templated_step:
        return []
    denied = await _with_defaults(context, owner, routine)
    for service in sorted(services_with_templated_target):
        denied += await _on_every_target(context, owner, service)
    return denied


async def _with_defaults(context: PlanContext, owner: Subject, script: Routine) -> list[Effect]:
    """Return the denied effects of a run with the defaults, from which Home Assistant's form for a script starts."""
    defaults: Definition = {key: field.default for key, field in fields_of(script).items() if field.default is not None}
    if not defaults:
        return []
    variables = script.source.get("variables")
    if not isinstance(variables, dict):
        variables = {}
    # What a run is given comes first, and overrides a variable of the same name.
    source = {**script.source, "fields": {}, "variables": defaults | variables | defaults}
    with_defaults = await in_worker(partial(parse_script, source))
    [effects] = await effects_of_each_unsaved(context, owner, [with_defaults])
    return [effect for effect in effects if _is_denied(context, effect)]


async def _on_every_target(context: PlanContext, owner: Subject, service: str) -> list[Effect]:
    """Return a service's effects on all the entities of its domain, if every one is denied.

    Only what the client sees counts, or the answer would tell of the rest.
    """
    targets = context.home.ids("domain", service.partition(".")[0])
    if not targets:
        return []
    call = parse_script({"sequence": [{"action": service, "target": {"entity_id": sorted(targets)}}]})
    [effects] = await effects_of_each_unsaved(context, owner, [call])
    direct = [effect for effect in effects if effect.subject.id in targets and not effect.knock_on]
    if all(_is_denied(context, effect) for effect in direct):
        return direct
    return []


def _is_denied(context: PlanContext, effect: Effect) -> bool:
    return not effect.knock_on and context.decide(effect).decision is Decision.DENY
