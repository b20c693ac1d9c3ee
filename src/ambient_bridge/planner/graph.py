"""What follows what in one home: the entities that are made from others, and the triggers that hear a change."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from functools import cached_property, wraps
from typing import Concatenate, Generic, ParamSpec, TypeVar, cast

from cachetools import LRUCache

from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.routines.configuration import Configuration
from ambient_bridge.home.routines.index import Index, Listener
from ambient_bridge.home.routines.model import ANY, Name, Routine
from ambient_bridge.home.routines.naming import entity_id_of, names_of
from ambient_bridge.home.routines.targets import select
from ambient_bridge.home.subjects import Subject
from ambient_bridge.home.templates.evaluate import DESCRIBING_ATTRIBUTES, Environment, Reads
from ambient_bridge.home.templates.values import UNKNOWN, Abstract, one_of
from ambient_bridge.planner.interpreter import Interpreter
from ambient_bridge.planner.positions import assigned_in
from ambient_bridge.planner.runs import first_variables, from_any_caller
from ambient_bridge.planner.variables import NO_ARGUMENTS, RunArguments, Variables

_MOST_RESULTS = 50_000

P = ParamSpec("P")
T = TypeVar("T")


class Readers(Generic[T]):
    """Things that read states, looked up by an entity whose state they may read."""

    def __init__(self) -> None:
        self._by_key: dict[str, list[T]] = defaultdict(list)

    def add(self, reader: T, reads: Reads) -> None:
        """File a reader under each entity and domain that it reads."""
        keys = [ANY] if reads.everything else [*reads.entities, *reads.domains]
        for key in keys:
            self._by_key[key].append(reader)

    def of(self, subject: Subject) -> list[T]:
        """Return the readers of an entity: those that read it, its domain, or everything."""
        by_key = self._by_key
        return [*by_key.get(subject.id, ()), *by_key.get(subject.domain, ()), *by_key.get(ANY, ())]


class Graph:
    """What follows what in a home, with the caches of all that the planner has worked out about it.

    It is filled as it is needed, and holds for one configuration and one shape of the home. See `GraphCache`.
    """

    def __init__(self, home: Home, configuration: Configuration) -> None:
        self.home = home
        self.configuration = configuration
        self.answers: LRUCache[Hashable, dict[Hashable, object]] = LRUCache(8)
        """What side searches have found, by the key of their judge."""
        self.results: dict[object, object] = {}
        """The cache of `once_for_each_graph`."""
        self._assuming: LRUCache[tuple[str, frozenset[str]], Interpreter] = LRUCache(256)
        self._trigger_variables: dict[tuple[str, bool], Variables] = {}

    @cached_property
    def interpreter(self) -> Interpreter:
        """Return the interpreter that assumes no entity's state."""
        return Interpreter(Environment(self.home, self._selects_with_changing_options()), self.configuration)

    def assuming(self, entity_id: str, states: frozenset[str]) -> Interpreter:
        """Return the interpreter that takes an entity to be in one of these states."""
        if (entity_id, states) not in self._assuming:
            base = self.interpreter
            environment = Environment(self.home, {**base.environment.assumed, entity_id: one_of(states)})
            self._assuming[entity_id, states] = Interpreter(environment, self.configuration, base)
        return self._assuming[entity_id, states]

    def followers_of(self, subject: Subject) -> list[Entity]:
        """Return the helper entities that are known to be worked out from an entity. Its groups are not among them."""
        return [self.home.entities[id] for id in self._followers.of(subject) if id in self.home.entities]

    @cached_property
    def unread_followers(self) -> list[tuple[str, frozenset[str]]]:
        """Return the IDs of the helper entities whose sources are not known, each with the domains they may be of."""
        wiring = self.configuration.wiring
        followers = []
        for id in sorted(wiring.keys() & self.home.entities.keys()):
            if wiring[id].unread_sources:
                followers.append((id, wiring[id].unread_sources))
        return followers

    def watchers_of(self, subject: Subject) -> list[tuple[Listener, Name]]:
        """Return the triggers that name an entity, its device or a place or label of its, each with that name."""
        watchers = []
        for name in names_of(self.home, subject, loosely=False):
            for listener in self.listeners_for(name):
                watchers.append((listener, name))
        return watchers

    def listeners_for(self, key: Name | str) -> list[Listener]:
        """Return the triggers and waits that name this, or listen for this type of event."""
        return self._listeners.get(key, [])

    @cached_property
    def template_listeners(self) -> Readers[Listener]:
        """Return the template triggers, and the waits for a template, by what they may read."""
        readers = Readers[Listener]()
        for index in self._indexes:
            for listener in index.all_listeners():
                if listener.trigger.platform == "template":
                    template = listener.trigger.source.get("value_template")
                    result = self.interpreter.evaluator.evaluate(template, self.trigger_variables(listener))
                    readers.add(listener, result.sources.reads)
        return readers

    def unread_listener(self) -> str | None:
        """Return why some enabled automation or running script could not be read, if there is one."""
        for index in (self.configuration.automations, self.configuration.scripts):
            for id, why in index.unread.items():
                if id in self.home.entities and self.home.entities[id].state == "on":
                    return why
        return None

    def trigger_variables(self, listener: Listener) -> Variables:
        """Return the variables that the template of a trigger or a wait sees."""
        key = (listener.routine_id, listener.waiting)
        if key not in self._trigger_variables:
            self._trigger_variables[key] = self._variables_seen(*key)
        return self._trigger_variables[key]

    def prepare(self) -> None:
        """Work out now what the first plan would otherwise have to."""
        _ = self.configuration.automations.mentions, self.configuration.scripts.mentions
        _ = self._followers, self._listeners, self.template_listeners

    @cached_property
    def _indexes(self) -> tuple[Index, ...]:
        """Return all that has triggers. A template entity that has some counts as a routine with no steps."""
        template_entities = {}
        for id, wiring in self.configuration.wiring.items():
            if wiring.triggers:
                template_entities[id] = Routine("", triggers=wiring.triggers)
        return self.configuration.automations, self.configuration.scripts, Index(template_entities)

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
        evaluator = self.interpreter.evaluator
        for id, wiring in sorted(self.configuration.wiring.items()):
            sources = frozenset(entity_id_of(self.home, source) for source in wiring.sources)
            variables = first_variables(id, wiring.variables, RunArguments(others=UNKNOWN), evaluator, None)
            reads = Reads(sources)
            for template in wiring.templates:
                reads |= evaluator.evaluate(template, variables).sources.reads
            readers.add(id, reads)
        return readers

    def _variables_seen(self, routine_id: str, in_a_wait: bool) -> Variables:
        routine = self.configuration.routine(routine_id)
        evaluator = self.interpreter.evaluator
        if routine is None:
            return Variables(others=UNKNOWN)
        if not in_a_wait:
            written = routine.source.get("trigger_variables")
            if not isinstance(written, dict):
                written = {}
            return first_variables(routine_id, written, NO_ARGUMENTS, evaluator, None)
        needed = self.interpreter.relevance.variables_of(routine)
        variables = first_variables(routine_id, routine.defaults, from_any_caller(routine), evaluator, needed)
        return variables.forget(assigned_in(routine.instructions))

    def _selects_with_changing_options(self) -> dict[str, Abstract]:
        """Return an unknown state for each `input_select` whose options some routine replaces."""
        states: dict[str, Abstract] = {}
        for index in (self.configuration.automations, self.configuration.scripts):
            for call in index.calls:
                if call.service != "input_select.set_options":
                    continue
                for selected in select(self.home, call.target):
                    states[selected.entity.id] = UNKNOWN
                if call.target.templated:
                    states |= dict.fromkeys(self.home.ids("domain", "input_select"), UNKNOWN)
        return states


def once_for_each_graph(work_out: Callable[Concatenate[Graph, P], T]) -> Callable[Concatenate[Graph, P], T]:
    """Cache a function's results in the graph. It must take hashable arguments by place, and read no present state."""

    @wraps(work_out)
    def cached(graph: Graph, /, *arguments: P.args, **by_name: P.kwargs) -> T:
        key = (work_out, *arguments)
        result = graph.results.get(key)
        if result is None:
            if len(graph.results) >= _MOST_RESULTS:
                graph.results.clear()
            result = graph.results[key] = work_out(graph, *arguments, **by_name)
        return cast("T", result)

    return cached


class GraphCache:
    """Keeps one graph up to date: a new one is made when anything that it rests on has changed."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._graph: Graph | None = None
        self._shape, self._layout = home.shape, home.layout
        home.watch(self._notice)

    def get(self, configuration: Configuration, *, shows_names: bool = True) -> Graph:
        """Return the graph. One that has outlived a rename decides the same, but its effects may bear the old name."""
        home = self._home
        has_changed = self._shape != home.shape if shows_names else self._layout != home.layout
        if self._graph is None or self._graph.configuration is not configuration or has_changed:
            self._graph = Graph(home, configuration)
            self._shape, self._layout = home.shape, home.layout
        return self._graph

    def _notice(self, before: Entity | None, after: Entity | None) -> None:
        """Drop the graph when an attribute that templates were evaluated with changes, such as a list of options."""
        if self._graph is None or before is None or after is None or before.attributes is after.attributes:
            return
        if any(before.attributes.get(name) != after.attributes.get(name) for name in DESCRIBING_ATTRIBUTES):
            self._graph = None
