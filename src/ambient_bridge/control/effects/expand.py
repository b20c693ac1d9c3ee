"""All that follows from one step."""

from ambient_bridge.control.steps import Expansion, Step
from ambient_bridge.control.survey import Survey
from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.kinds import ROUTINES


async def expand(survey: Survey, step: Step) -> Expansion:
    entity = step.effect.entity
    if entity.kind in ROUTINES or entity.wraps or entity.platform == "template":
        return Expansion((Effect(entity, Change(Action.RUN_UNSEEN), via=step.effect.via),))
    return Expansion()
