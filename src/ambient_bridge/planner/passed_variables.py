"""Where the variables go that a client passes to a script.

The owner wrote the script, and trusted or allowed it, with no such values in mind. So no yes that was given to the
script stands for a step that holds one of them.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from ambient_bridge.home.effects import Effect, UnseenCause
from ambient_bridge.home.routines.fields import is_code_key
from ambient_bridge.home.routines.model import ANY, TARGET_KEYS, By, Name, Routine
from ambient_bridge.home.routines.spelling import entity_ids_in
from ambient_bridge.home.templates.inspection import items, options, texts
from ambient_bridge.home.templates.reads import WHOLE, Detail
from ambient_bridge.home.templates.values import UNKNOWN, Abstract
from ambient_bridge.home.whereabouts import LOCATING_DOMAINS
from ambient_bridge.planner.calls import MergedData, ResolvedCall, resolve_target
from ambient_bridge.planner.context import SearchContext
from ambient_bridge.planner.leads import Chain, EntityChange, Lead, UnknownTarget, Unseen, VariablesUsed
from ambient_bridge.planner.services import of_call
from ambient_bridge.planner.triggers import Firing
from ambient_bridge.planner.variables import NO_SOURCES, RunArguments, Sources

_UNSEEN = "the bridge cannot see all that it does, and no trust covers that, as the assistant supplies the data"
_NO_STATE = ("unknown", "unavailable")
_RUNS_A_ROUTINE = ("script.turn_on", "automation.trigger")


def of_supplied_call(
    context: SearchContext, chain: Chain, call: ResolvedCall, comes_from_the_client: Callable[[Sources], bool]
) -> Iterator[Lead]:
    """Yield the leads of a call that holds some of the client's variables."""
    if call.key_sources is None:
        keys = frozenset({*call.data, *TARGET_KEYS, "variables"})
    else:
        keys = frozenset(key for key, sources in call.key_sources.items() if comes_from_the_client(sources))
    call = replace(call, supplied=keys)
    chooses_service = comes_from_the_client(call.service_sources)
    if chooses_service and call.is_only_service:
        scripts = (name for name in call.target.known.names if name.by is By.SCRIPT_KEY)
        yield from (VariablesUsed(chain, frozenset([name])) for name in scripts)
    yield from _uses(chain, call)
    if _may_pick_from_anything(call):
        yield VariablesUsed(chain, details=frozenset([Detail(ANY, WHOLE)]))
    if call.domain == "notify" and _may_carry_a_command(call):
        yield Unseen(chain, UnseenCause.SERVICE, "sends a notification that may be a command for the phone")

    aims = {*TARGET_KEYS, *(call.info.entity_keys if call.info else ())}
    # A choice among the home's entities, or among services, hands those entities no data of the client's.
    only_aims = keys <= aims and not call.target.stems
    # The steps of a routine that the owner chose are told apart in their turn.
    keeps_trust = call.service in _RUNS_A_ROUTINE and keys.isdisjoint(aims) and not chooses_service
    # Of such a step nothing is the owner's, so whatever it works needs an `allow`.
    chooses_all = chooses_service and not keys.isdisjoint(aims)
    for lead in of_call(context.graph, context.judge, chain._replace(supplied=not only_aims), call):
        if isinstance(lead, EntityChange) and chooses_all:
            lead = lead._replace(incidental=False)
        if isinstance(lead, Unseen):
            yield lead._replace(chain=lead.chain._replace(supplied=True))
        elif isinstance(lead, EntityChange | UnknownTarget) and not keeps_trust:
            yield lead._replace(chain=lead.chain._replace(inside=(), has_variables=True))
        else:
            yield lead


def of_reads(context: SearchContext, chain: Chain, routine: Routine, arguments: RunArguments) -> Iterator[Lead]:
    """Yield what a run reads only because of the client's variables: entities, domain by domain, and details."""
    interpreter, supplied = context.interpreter_for(arguments), arguments.supplied
    unknown = tuple((name, UNKNOWN if {name, ANY} & supplied else value) for name, value in arguments.given)
    with_these = interpreter.run(chain.owner.id, routine, arguments, context.budget)
    with_any = interpreter.run(chain.owner.id, routine, arguments._replace(given=unknown), context.budget)
    by_domain = defaultdict(set)
    for entity_id in with_these.sources.reads.entities - with_any.sources.reads.entities:
        by_domain[entity_id.partition(".")[0]].add(Name(By.ID, entity_id))
    for names in by_domain.values():
        yield VariablesUsed(chain, frozenset(names))
    if details := with_these.sources.reads.details - with_any.sources.reads.details:
        yield VariablesUsed(chain, details=details)


def passed_on_by_event(firings: Iterable[Firing]) -> list[Firing]:
    """Return the firings of an event that carries the client's variables, each marked as having them."""
    marked = []
    for firing in firings:
        names = frozenset(name for name, _ in firing.arguments.given)
        marked.append(firing._replace(arguments=firing.arguments._replace(supplied=names)))
    return marked


def asking_if_supplied(effect: Effect) -> Effect:
    """Return an effect that asks if it is an unseen call with the client's data, even where an `allow` vouches."""
    return replace(effect, asks=effect.asks or _UNSEEN) if effect.unseen and effect.supplied else effect


def _uses(chain: Chain, call: ResolvedCall) -> Iterator[VariablesUsed]:
    values = {**call.data, **call.target_data}
    for key in sorted(call.supplied & values.keys() - {"variables"}):
        if is_code_key(key) and call.key_sources is not None:
            yield VariablesUsed(chain, as_code=True)
            continue
        for item in items(values[key]) or (values[key],):
            names = _names_in(key, item)
            if len(options(item) or ()) == 1:
                yield from (VariablesUsed(chain, frozenset([name])) for name in names)
            elif possible := frozenset(name for name in names if name.value not in _NO_STATE):
                yield VariablesUsed(chain, possible)


def _may_pick_from_anything(call: ResolvedCall) -> bool:
    """Tell whether data that holds the client's variables may come from any person, or from any state at all."""
    by_key = {ANY: call.sources}
    if call.key_sources is not None:
        by_key = {key: call.key_sources[key] for key in call.supplied - TARGET_KEYS.keys()}
    reads = (sources.reads for sources in by_key.values())
    return any(each.everything or not each.domains.isdisjoint(LOCATING_DOMAINS) for each in reads)


def _names_in(key: str, value: Abstract) -> Sequence[Name]:
    if key in TARGET_KEYS:
        return resolve_target(MergedData({key: value}, False, NO_SOURCES)).known.names
    return [Name(By.ID, entity_id) for text in texts(value).exact for entity_id in entity_ids_in(text)]


def _may_carry_a_command(call: ResolvedCall) -> bool:
    """The `data` of a notification holds its buttons and links. A message that is known is judged as any other is."""
    if call.service == "notify.persistent_notification":
        return False
    if "data" in call.supplied:
        return True
    stems = texts(call.data["message"]).stems if "message" in call.supplied else ()
    return any("command_".startswith(stem.lstrip()) for stem in stems)
