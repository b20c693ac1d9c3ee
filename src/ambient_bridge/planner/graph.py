"""What follows what in one home: the entities that are made from others, and the triggers that hear a change."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from functools import cached_property
from typing import Generic, TypeVar

from cachetools import LRUCache

from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.routines.configuration import Configuration
from ambient_bridge.home.routines.index import Index, Listener
from ambient_bridge.home.routines.model import ANY, By, Name, Routine
from ambient_bridge.home.routines.naming import entity_id_of, names_of
from ambient_bridge.home.routines.targets import select
from ambient_bridge.home.templates.evaluate import DESCRIBING_ATTRIBUTES, Environment, Reads
from ambient_bridge.home.templates.values import UNKNOWN, Abstract, state_object
from ambient_bridge.planner.interpreter import Interpreter
from ambient_bridge.planner.positions import assigned_in
from ambient_bridge.planner.runs import first_variables, from_any_caller
from ambient_bridge.planner.variables import NOT_KNOWN, RunArguments, Variables

T = TypeVar("T")


class Readers(Generic[T]):
    """Things that read states, looked up by an entity whose state they may read."""

    def __init__(self) -> None:
        self._by_key: dict[str, list[T]] = defaultdict(list)

    def add(self, reader: T, reads: Reads) -> None:
        for key in [ANY] if reads.everything else (*reads.entities, *reads.domains):
            self._by_key[key].append(reader)

    def of(self, entity: Entity) -> list[T]:
        found = self._by_key
        return [*found.get(entity.id, ()), *found.get(entity.domain, ()), *found.get(ANY, ())]


class Graph:
    """It is worked out as it is needed, and holds for one configuration and one shape of the home."""

    def __init__(self, home: Home, configuration: Configuration) -> None:
        self.home, self.configuration = home, configuration
        self.answers: LRUCache[Hashable, dict[Hashable, object]] = LRUCache(8)
        """What side searches have found, by all that this depends on besides the graph."""
        self._watchers: dict[str, list[tuple[Listener, Name]]] = {}

    @cached_property
    def interpreter(self) -> Interpreter:
        return Interpreter(Environment(self.home, self._open_lists()), self.configuration)

    def assuming(self, states: Mapping[str, Abstract]) -> Environment:
        """Return the environment in which these entities have these states."""
        return Environment(self.home, {**self.interpreter.environment.assumed, **states})

    def followers_of(self, entity: Entity) -> list[Entity]:
        """Return the helper entities that are known to be worked out from it. Its groups are not among them."""
        ids = self._followers.of(entity)
        return [self.home.entities[id] for id in ids if id in self.home.entities]

    @cached_property
    def unread_followers(self) -> list[tuple[str, frozenset[str]]]:
        """The helper entities whose sources are not known, each with the domains that those may be of."""
        wiring = self.configuration.wiring
        return [(id, wiring[id].unread_sources) for id in sorted(wiring) if wiring[id].unread_sources]

    def watchers_of(self, entity: Entity) -> list[tuple[Listener, Name]]:
        """Return the triggers that name it, its device or a place or label of its, each with that name."""
        if entity.id not in self._watchers:
            names = [name for name in names_of(self.home, entity) if name.by is not By.TEXT or name.value == entity.id]
            self._watchers[entity.id] = [(listener, name) for name in names for listener in self.listeners_for(name)]
        return self._watchers[entity.id]

    def listeners_for(self, key: Name | str) -> list[Listener]:
        """Return the triggers and waits that name this, or listen for this type of event."""
        return self._listeners.get(key, [])

    @cached_property
    def template_listeners(self) -> Readers[Listener]:
        """The template triggers, and the waits for a template, by what they may read."""
        readers = Readers[Listener]()
        for index in self._indexes:
            for listener in index.all_listeners():
                if listener.trigger.platform == "template":
                    template = listener.trigger.source.get("value_template")
                    result = self.trigger_variables(listener).evaluate(template, self.interpreter.environment)
                    readers.add(listener, result.sources.reads)
        return readers

    @cached_property
    def waiting_routines(self) -> frozenset[str]:
        """The routines that have a step which waits for something."""
        listeners = (listener for index in self._indexes for listener in index.all_listeners())
        return frozenset(listener.routine_id for listener in listeners if listener.waiting)

    def unread_listener(self) -> str | None:
        """Return why some enabled automation or running script could not be read, if there is one."""
        for index in (self.configuration.automations, self.configuration.scripts):
            for id, why in index.unread.items():
                if id in self.home.entities and self.home.entities[id].state == "on":
                    return why
        return None

    def trigger_variables(self, listener: Listener) -> Variables:
        """Return the variables that the templates of a trigger or a wait see."""
        routine, environment = self.configuration.routine(listener.routine_id), self.interpreter.environment
        if routine is None:
            return Variables(others=NOT_KNOWN)
        if listener.waiting:
            variables = first_variables(listener.routine_id, routine, from_any_caller(routine), environment)
            return variables.forget(assigned_in(routine.instructions))
        written = routine.source.get("trigger_variables")
        own = Routine(routine.fingerprint, defaults=written if isinstance(written, dict) else {})
        return first_variables(listener.routine_id, own, RunArguments(), environment)

    def prepare(self) -> None:
        """Work out now what the first plan would otherwise have to."""
        _ = self.configuration.automations.mentions, self.configuration.scripts.mentions
        _ = self._followers, self._listeners, self.template_listeners, self.waiting_routines

    @cached_property
    def _indexes(self) -> tuple[Index, ...]:
        """A template entity that has triggers counts as a routine with those triggers and no steps."""
        wiring = self.configuration.wiring
        triggered = {id: Routine("", triggers=each.triggers) for id, each in wiring.items() if each.triggers}
        return self.configuration.automations, self.configuration.scripts, Index(triggered)

    @cached_property
    def _listeners(self) -> Mapping[Name | str, list[Listener]]:
        merged: dict[Name | str, list[Listener]] = defaultdict(list)
        for index in self._indexes:
            for key, listeners in index.listeners.items():
                merged[key] += listeners
        return dict(merged)

    @cached_property
    def _followers(self) -> Readers[str]:
        readers = Readers[str]()
        for id, wiring in sorted(self.configuration.wiring.items()):
            sources = frozenset(entity_id_of(self.home, source) for source in wiring.sources)
            variables = Variables(others=NOT_KNOWN).assign("this", NOT_KNOWN._replace(value=state_object(id)))
            for name, config in wiring.variables.items():
                variables = variables.assign(name, variables.evaluate(config, self.interpreter.environment))
            reads = variables.evaluate(list(wiring.templates), self.interpreter.environment).sources.reads
            readers.add(id, reads | Reads(entities=sources, domains=frozenset(), everything=False))
        return readers

    def _open_lists(self) -> dict[str, Abstract]:
        """A list whose options some routine replaces may be in any state."""
        found: dict[str, Abstract] = {}
        for index in (self.configuration.automations, self.configuration.scripts):
            for call in index.calls:
                if call.service == "input_select.set_options":
                    ids = [one.entity.id for one in select(self.home, call.target)]
                    everything = self.home.ids("domain", "input_select") if call.target.templated else ()
                    found |= dict.fromkeys([*ids, *everything], UNKNOWN)
        return found


class GraphCache:
    """Keeps one graph up to date: a new one is made when anything that it rests on has changed."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._graph: Graph | None = None
        self._shape = home.shape
        home.watch(self._notice)

    def get(self, configuration: Configuration) -> Graph:
        if self._graph is None or self._graph.configuration is not configuration or self._shape != self._home.shape:
            self._graph, self._shape = Graph(self._home, configuration), self._home.shape
        return self._graph

    def _notice(self, before: Entity | None, after: Entity | None) -> None:
        if self._graph is None or before is None or after is None or before.attributes is after.attributes:
            return
        if any(before.attributes.get(name) != after.attributes.get(name) for name in DESCRIBING_ATTRIBUTES):
            self._graph = None
