"""Evaluate the pieces of definitions with a run's variables, each piece once for each set of values that it uses."""

from collections.abc import Hashable, Iterable, Iterator, Set
from functools import cached_property
from typing import TypeGuard

from jinja2 import nodes

from ambient_bridge.home.templates.builtins.vocabulary import GLOBALS
from ambient_bridge.home.templates.evaluate import NOTHING_READ, Environment, Evaluation, Reads, evaluate
from ambient_bridge.home.templates.members import known_text, members
from ambient_bridge.home.templates.parsing import is_template, parse
from ambient_bridge.home.templates.quoting import quoted_nodes
from ambient_bridge.home.templates.values import UNKNOWN
from ambient_bridge.planner.variables import NO_SOURCES, Binding, Sources, Variables
from ambient_bridge.redaction import Json

_MOST_PIECES = 50_000
_MOST_RESULTS = 50_000


class DefinitionPiece:
    """Any part of a definition, with what is known of it whatever the variables are."""

    def __init__(self, config: Json) -> None:
        self.config = config
        self.templates = [parse(text) for text in _texts_in(config) if is_template(text)]
        names: set[str] = set()
        for template in self.templates:
            names.update(template.loaded)
        self.names = tuple(sorted(names))
        """The variables that it may use."""

    @cached_property
    def imports(self) -> bool:
        """Tell whether it runs Jinja that the hub does not give out, or that could not be parsed."""
        sorts = (nodes.Import, nodes.FromImport, nodes.Include)
        for template in self.templates:
            if template.tree is None or any(isinstance(node, sorts) for node in template.all_nodes):
                return True
        return False

    @cached_property
    def words(self) -> frozenset[str]:
        """Return its texts that may be an entity ID or the start of one, with `states.a.b` as `a.b`."""
        all_nodes: list[nodes.Node] = []
        for template in self.templates:
            all_nodes += template.all_nodes
        return self._words_among(all_nodes)

    @cached_property
    def quoted_words(self) -> frozenset[str]:
        """Return those of its `words` that it uses for more than a test or a number."""
        return self._words_among(self._quoted_nodes)

    @cached_property
    def quoted_names(self) -> frozenset[str]:
        """Return those of its `names` that it uses for more than a test or a number."""
        return frozenset(node.name for node in self._quoted_nodes if isinstance(node, nodes.Name))

    @cached_property
    def _quoted_nodes(self) -> list[nodes.Node]:
        quoted: list[nodes.Node] = []
        for template in self.templates:
            if template.tree:
                quoted += quoted_nodes(template.tree)
        return quoted

    def _words_among(self, among: Iterable[nodes.Node]) -> frozenset[str]:
        found = {text for text in _texts_in(self.config) if not is_template(text)}
        for node in among:
            if isinstance(node, nodes.Const):
                found.add(str(node.value))
            elif isinstance(node, nodes.Getattr) and _is_a_domain(node.node):
                found.add(f"{node.node.attr}.{node.attr}")
        return frozenset(word for word in found if "." in word and " " not in word)


class Evaluator:
    """Evaluates the templates in pieces of definitions, and caches the results.

    With a `base`, it works out afresh only what reads a state that it assumes and the base does not.
    """

    def __init__(self, environment: Environment, base: "Evaluator | None" = None) -> None:
        self.environment = environment
        self._base = base
        self._pieces: dict[object, DefinitionPiece] = {}
        self._results: dict[Hashable, Evaluation] = {}
        self.assumed = [id for id, state in environment.assumed.items() if state is not UNKNOWN]

    def piece(self, config: Json) -> DefinitionPiece:
        """Return what is known of a part of a definition."""
        if self._base:
            return self._base.piece(config)
        # A list or a mapping cannot be hashed, so its `id` is the key. That is safe: a parsed definition is never
        # changed, and the piece holds on to it, so no other object can get that `id` while the entry is there.
        # The type tells `1` from `True`.
        key: object = id(config) if isinstance(config, list | dict) else (type(config), config)
        piece = self._pieces.get(key)
        if piece is None:
            if len(self._pieces) >= _MOST_PIECES:
                self._pieces.clear()
            piece = self._pieces[key] = DefinitionPiece(config)
        return piece

    def evaluate(self, config: Json, variables: Variables) -> Binding:
        """Return what a piece may come to with these variables."""
        result = self._evaluation(config, variables)
        if result.reads is NOTHING_READ and not result.variables:
            return Binding(result.value)
        sources = self._sources(self.piece(config), result.reads, result.variables, variables)
        if result.reads.everything and self._hides_a_name(config, sources.reads):
            sources = sources._replace(unnamed=True)
        return Binding(result.value, sources)

    def pass_over(self, config: Json, variables: Variables) -> Binding:
        """Return an unknown value for a piece that decides nothing, as if it read every entity that it names."""
        piece = self.piece(config)
        reads = self._named_by(piece.words, piece.names, variables)
        return Binding(UNKNOWN, self._sources(piece, reads, piece.names, variables))

    def _sources(self, piece: DefinitionPiece, reads: Reads, names: Iterable[str], variables: Variables) -> Sources:
        """Return the sources of a piece that reads these states and uses these variables."""
        sources = NO_SOURCES
        if reads is not NOTHING_READ:
            sources = Sources(reads, quoted=self._quoted(piece, reads, variables))
        for name in names:
            if name in variables.values or name not in GLOBALS:
                of_variable = variables.sources_of(name)
                if name not in piece.quoted_names:
                    of_variable = of_variable.without_quotes()
                sources = sources.union(of_variable)
        return sources

    def _quoted(self, piece: DefinitionPiece, reads: Reads, variables: Variables) -> Reads:
        """Return those of the reads whose text a piece may repeat."""
        may_quote = self._named_by(piece.quoted_words, piece.quoted_names, variables)
        named = self._named_by(piece.words, piece.names, variables).entities
        quoted = set()
        for id in reads.entities:
            # The state of a to-do list is a count. Only a response holds its items.
            if not id.startswith("todo.") and (may_quote.includes(id) or id not in named):
                quoted.add(id)
        return Reads(frozenset(quoted), reads.domains - {"todo"}, reads.everything)

    def _named_by(self, words: Set[str], names: Iterable[str], variables: Variables) -> Reads:
        """Return the entities that these words or the values of these variables name, and the domains of any stems."""
        texts = set(words)
        for name in names:
            if name in variables.values:
                texts.update(filter(None, map(known_text, members(variables.values[name]))))
        entities = frozenset(text for text in texts if text in self.environment.home.entities)
        domains = frozenset(word.partition(".")[0] for word in words if word.endswith((".", "_")))
        return Reads(entities, domains) if entities or domains else NOTHING_READ

    def _hides_a_name(self, config: Json, reads: Reads) -> bool:
        """Tell whether a piece may take an entity's name from an imported macro or from a helper's text.

        In a list or a mapping, the template that reads a text need not be the one that was not resolved.
        """
        reads_a_text = any(entity_id.startswith(("input_text.", "text.")) for entity_id in reads.entities)
        return self.piece(config).imports or (reads_a_text and isinstance(config, str))

    def _evaluation(self, config: Json, variables: Variables) -> Evaluation:
        if self._base:
            usual = self._base._evaluation(config, variables)
            if not any(usual.reads.includes(id) for id in self.assumed):
                return usual
        piece = self.piece(config)
        key = (piece, *[variables.values.get(name, variables.others) for name in piece.names])
        result = self._results.get(key)
        if result is None:
            if len(self._results) >= _MOST_RESULTS:
                self._results.clear()
            result = self._results[key] = evaluate(config, variables.values, self.environment, others=variables.others)
        return result


def _is_a_domain(node: nodes.Node) -> TypeGuard[nodes.Getattr]:
    return isinstance(node, nodes.Getattr) and isinstance(node.node, nodes.Name) and node.node.name == "states"


def _texts_in(config: Json) -> Iterator[str]:
    waiting = [config]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict):
            waiting += [*value, *value.values()]
        elif isinstance(value, list):
            waiting += value
        elif isinstance(value, str):
            yield value
