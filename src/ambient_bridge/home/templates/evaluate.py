"""Evaluating the templates in a piece of configuration, abstractly.

What Home Assistant renders is always within the value, and the states that it reads are within the reads. A template
that is too much work, or that does something which is not modelled, is UNKNOWN and reads everything.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from ambient_bridge.home.templates.builtins.mappings import from_pairs
from ambient_bridge.home.templates.frames import Frame, TemplateScope
from ambient_bridge.home.templates.members import FAILED, NOTHING, UNDEFINED, UNKNOWN, Abstract, members
from ambient_bridge.home.templates.native import as_native
from ambient_bridge.home.templates.parsing import ParsedTemplate, is_template, parse
from ambient_bridge.home.templates.reads import NOTHING_READ, Reads
from ambient_bridge.home.templates.statements import run_block
from ambient_bridge.home.templates.states import DESCRIBING_ATTRIBUTES, state_of
from ambient_bridge.home.templates.tally import Environment, NotUnderstoodError, Tally
from ambient_bridge.home.templates.text import strip
from ambient_bridge.home.templates.values import constant, join, list_of
from ambient_bridge.redaction import Json

__all__ = ["DESCRIBING_ATTRIBUTES", "NOTHING_READ", "Environment", "Evaluation", "Reads", "evaluate", "state_of"]

_MOST_DEPTH = 64


@dataclass(frozen=True, slots=True)
class Evaluation:
    """What a piece of configuration may render to, and what that rests on."""

    value: Abstract
    reads: Reads = NOTHING_READ
    variables: frozenset[str] = frozenset()
    """The outer variables that it may have used, whether they were given or not."""


def evaluate(
    config: Json, variables: Mapping[str, Abstract], environment: Environment, *, others: Abstract = UNDEFINED
) -> Evaluation:
    """Return what any JSON may render to, with the templates in its values and keys.

    Plain text stays as it is. A template's output is stripped and parsed to a native type, as Home Assistant does.
    `others` is the value of a name that is neither in `variables` nor one of Home Assistant's own.
    """
    if not isinstance(config, (list, dict)) and not is_template(config):
        return Evaluation(constant(config))
    tally = Tally(environment)

    def value_of(part: Json, depth: int) -> Abstract:
        if isinstance(part, str) and is_template(part):
            return _rendered(TemplateScope(tally, parse(part), variables, others))
        if not isinstance(part, (list, dict)):
            return constant(part)
        if depth == _MOST_DEPTH:
            return _anything(tally, ParsedTemplate(None, frozenset(variables)))
        if isinstance(part, list):
            return list_of([value_of(item, depth + 1) for item in part])
        pairs = [(value_of(key, depth + 1), value_of(item, depth + 1)) for key, item in part.items()]
        tally.start_template()
        try:
            return from_pairs(tally, pairs)
        except NotUnderstoodError:
            return UNKNOWN

    value = value_of(config, 0)
    reads = NOTHING_READ
    if tally.entities or tally.domains or tally.everything or tally.details:
        reads = Reads(frozenset(tally.entities), frozenset(tally.domains), tally.everything, frozenset(tally.details))
    return Evaluation(
        join(value, FAILED) if tally.may_fail or value is NOTHING else value, reads, frozenset(tally.variables)
    )


def _rendered(scope: TemplateScope) -> Abstract:
    tally, tree = scope.tally, scope.parsed.tree
    if tree is None:
        return _anything(tally, scope.parsed)
    tally.start_template()
    try:
        end = run_block(tree.body, Frame(scope, {}, {}))
        output = tally.each(strip, end.output) if end else NOTHING
        return tally.merge(*map(as_native, members(output)))
    except (NotUnderstoodError, RecursionError, OverflowError):
        return _anything(tally, scope.parsed)


def _anything(tally: Tally, parsed: ParsedTemplate) -> Abstract:
    tally.everything = tally.may_fail = True
    tally.variables |= parsed.loaded
    return UNKNOWN
