"""The denied effects of steps that the planner cannot see, because a template chooses their action or their target.

Such a step only asks, since what the template gives may well be allowed. That is no excuse where a field's default
leads to a denied effect, or where the action is denied for every entity that it could be aimed at.
"""

from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.expand import effects_of_each_unsaved
from ambient_bridge.home.effects import Decision, Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.routines.fields import fields_of
from ambient_bridge.home.routines.model import Routine
from ambient_bridge.home.routines.walk import walk
from ambient_bridge.hub.edits import Definition
from ambient_bridge.hub.syntax.routines import parse_script
from ambient_bridge.worker import in_worker


async def denied_effects(context: PlanContext, owner: Entity, routine: Routine) -> list[Effect]:
    """Return the denied effects that a routine's templated steps have by default, or whatever they are aimed at."""
    calls = [step.call for step, enabled in walk(routine) if enabled and step.call]
    if not any(call.service is None or call.target.templated for call in calls):
        return []
    found = await _with_defaults(context, owner, routine)
    for service in sorted({call.service for call in calls if call.service and call.target.templated}):
        found += await _on_every_target(context, owner, service)
    return found


async def _with_defaults(context: PlanContext, owner: Entity, script: Routine) -> list[Effect]:
    """Home Assistant's own form for running a script starts from the defaults."""
    defaults: Definition = {key: field.default for key, field in fields_of(script).items() if field.default is not None}
    if not defaults:
        return []
    variables = script.source.get("variables")
    # What a run is given comes first, and overrides a variable of the same name.
    own = variables if isinstance(variables, dict) else {}
    source = {**script.source, "fields": {}, "variables": defaults | own | defaults}
    [effects] = await effects_of_each_unsaved(context, owner, [await in_worker(lambda: parse_script(source))])
    return [effect for effect in effects if _is_denied(context, effect)]


async def _on_every_target(context: PlanContext, owner: Entity, service: str) -> list[Effect]:
    """Only what the client sees counts, or the answer would tell of the rest."""
    targets = context.home.ids("domain", service.partition(".")[0])
    if not targets:
        return []
    call = parse_script({"sequence": [{"action": service, "target": {"entity_id": sorted(targets)}}]})
    [effects] = await effects_of_each_unsaved(context, owner, [call])
    own = [effect for effect in effects if effect.subject.id in targets and not effect.knock_on]
    return own if all(_is_denied(context, effect) for effect in own) else []


def _is_denied(context: PlanContext, effect: Effect) -> bool:
    return not effect.knock_on and context.decide(effect).decision is Decision.DENY
