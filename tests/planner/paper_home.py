"""A home on paper, for planning with no hub: entities, definitions as YAML, and a policy."""

from datetime import UTC, datetime
from types import SimpleNamespace

import yaml

from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.expand import PolicyJudge
from ambient_bridge.home.actions import Action
from ambient_bridge.home.caller import Caller, Scope
from ambient_bridge.home.changes import Change
from ambient_bridge.home.devices.table import device_type
from ambient_bridge.home.effects import Effect, strictest
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.routines.configuration import Configuration
from ambient_bridge.home.routines.index import Index
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.syntax.routines import parse_automation, parse_script
from ambient_bridge.planner.expand import expand_change
from ambient_bridge.planner.graph import GraphCache
from ambient_bridge.policy.binding import bind
from ambient_bridge.policy.loader import parse_policy, shipped

NOON = datetime(2027, 1, 4, 12, tzinfo=UTC)
UNLOCK = "{action: lock.unlock, entity_id: lock.door}"
LOCK = "{action: lock.lock, entity_id: lock.door}"
OPEN_QUESTION = "\"{{ is_state('sensor.weather', 'rain') }}\""
"""A condition that may or may not hold."""

_SERVICES = frozenset(
    f"{domain}.turn_{way}" for domain in ("light", "switch", "input_boolean") for way in ("on", "off")
)


def entity(id, state="off", **fields):
    domain = id.partition(".")[0]
    kind = device_type(domain).kind_of(domain, fields.get("device_class"), None)
    return Entity(id, state, name=id, kind=kind, **fields)


def _usual_entities():
    yield from (entity(f"light.{name}") for name in ("a", "b", "c"))
    yield from (entity("input_boolean.flag"), entity("switch.plug"), entity("lock.door", "locked"))
    yield from (entity("sensor.weather", "sun"), entity("input_text.note", ""))
    yield entity("input_select.mode", "Day", attributes={"options": ["Day", "Night", "Away"]})
    yield entity("input_number.level", "20.0", attributes={"min": 16, "max": 24, "step": 1})
    yield entity("climate.hall", "heat", attributes={"supported_features": 1, "min_temp": 5, "max_temp": 35})
    yield entity("timer.wait", "idle", attributes={"duration": "6:00:00"})


class PaperHome:
    def __init__(self, automations="[]", scripts="{}", rules="", entities=(), wiring=None):
        """The automations are called automation.n0 and so on, and `rules` are added to the everyday policy."""
        parsed = {f"automation.n{n}": parse_automation(each) for n, each in enumerate(yaml.safe_load(automations))}
        parsed_scripts = {f"script.{key}": parse_script(each) for key, each in yaml.safe_load(scripts).items()}
        routines = [*(entity(id, "on") for id in parsed), *map(entity, parsed_scripts)]
        self.home = Home([*_usual_entities(), *routines, *entities])
        self.configuration = Configuration(Index(parsed), Index(parsed_scripts), Index(), wiring or {}, _SERVICES)
        self.graphs, self.rules = GraphCache(self.home), rules

    def context(self, policy_text):
        """Return a context in which a request is drafted and expanded under this policy."""

        async def graph(**_):
            return self.graphs.get(self.configuration)

        async def read(routine):
            return self.configuration.routine(routine.id)

        async def is_current(*_):
            return True

        policy = bind(parse_policy(policy_text, "the test"), self.home)
        caller = Caller("tester", "tester", Scope.CONTROL)
        definitions = SimpleNamespace(graph=graph, read=read, is_current=is_current)
        return PlanContext(caller, policy.view(self.home, caller), policy, NOON, False, None, definitions, None)

    def plan(self, action, entity_id, **values):
        """Return the effects of a request, its own first, their notes, and the decision on them all."""
        policy = bind(parse_policy(shipped("everyday").read_text() + self.rules, "the test"), self.home)
        caller = Caller("tester", "tester", Scope.CONTROL)
        context = PlanContext(caller, VisibleHome(self.home), policy, NOON, False, None, None, None)
        own = Effect(self.home.entities[entity_id], Change(Action(action), values))
        found = expand_change(self.graphs.get(self.configuration), PolicyJudge(context), own)
        is_amended = found.effects and found.effects[0].entity is own.entity and not found.effects[0].via
        effects = list(found.effects) if is_amended and found.effects[0].change == own.change else [own, *found.effects]
        decision = strictest(context.decide(effect).decision for effect in effects)
        moves = {(effect.subject.id, str(effect.change.action)) for effect in effects[1:]}
        return SimpleNamespace(effects=effects, notes=found.notes, decision=str(decision), moves=moves)


def run(steps, others="", rules=""):
    """Plan a run of a script with these steps."""
    return PaperHome(scripts=f"{{main: {{sequence: {steps}}}, {others}}}", rules=rules).plan("run", "script.main")


def lights_in(plan):
    """Return the letters of the lights that a plan may move."""
    return "".join(sorted({id.removeprefix("light.") for id, _ in plan.moves if id.startswith("light.")}))
