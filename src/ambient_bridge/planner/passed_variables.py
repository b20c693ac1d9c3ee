"""Where the variables go that a client passes to a script.

The owner wrote the script, and trusted or allowed it, with no such values in mind. So no yes that was given to the
script stands for a step that holds one of them.

A phone command that reaches a notification through a variable is seen only if a client passed that variable. Nor is it
seen what a script gives away of an entity that it names itself, as by comparing a person's zone with a client's
variable.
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
        for name in call.target.known.names:
            if name.by is By.SCRIPT_KEY:
                yield VariablesUsed(chain, frozenset([name]))
    yield from _uses(chain, call)
    if _may_pick_from_anything(call):
        yield VariablesUsed(chain, details=frozenset([Detail(ANY, WHOLE)]))
    if call.domain == "notify" and _may_carry_a_command(call):
        yield Unseen(chain, UnseenCause.SERVICE, "sends a notification that may be a command for the phone")
    yield from _without_the_scripts_trust(context, chain, call, chooses_service)


def of_reads(context: SearchContext, chain: Chain, routine: Routine, arguments: RunArguments) -> Iterator[Lead]:
    """Yield what a run reads only because of the client's variables: entities, domain by domain, and details."""
    interpreter = context.interpreter_for(arguments)
    blanked = []
    for name, value in arguments.given:
        is_supplied = name in arguments.supplied or ANY in arguments.supplied
        blanked.append((name, UNKNOWN if is_supplied else value))
    with_these = interpreter.run(chain.owner.id, routine, arguments, context.budget).sources.reads
    any_arguments = arguments._replace(given=tuple(blanked))
    with_any = interpreter.run(chain.owner.id, routine, any_arguments, context.budget).sources.reads
    by_domain = defaultdict(set)
    for entity_id in with_these.entities - with_any.entities:
        by_domain[entity_id.partition(".")[0]].add(Name(By.ID, entity_id))
    for names in by_domain.values():
        yield VariablesUsed(chain, frozenset(names))
    details = with_these.details - with_any.details
    if details:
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
    if effect.unseen and effect.supplied:
        return replace(effect, asks=effect.asks or _UNSEEN)
    return effect


def _without_the_scripts_trust(
    context: SearchContext, chain: Chain, call: ResolvedCall, chooses_service: bool
) -> Iterator[Lead]:
    """Yield what a call with the client's variables does, marked so that no trust in its script covers that."""
    target_keys = set(TARGET_KEYS)
    if call.info:
        target_keys.update(call.info.entity_keys)
    chooses_target = not call.supplied.isdisjoint(target_keys)
    # A choice among the home's entities, or among services, hands those entities no data of the client's.
    hands_on_data = not call.supplied <= target_keys or bool(call.target.stems)
    # The steps of a routine that the owner chose are told apart in their turn.
    keeps_trust = call.service in _RUNS_A_ROUTINE and not chooses_target and not chooses_service
    for lead in of_call(context.graph, context.judge, chain._replace(supplied=hands_on_data), call):
        if isinstance(lead, EntityChange) and chooses_service and chooses_target:
            # Of such a step nothing is the owner's, so whatever it works needs an `allow`.
            lead = lead._replace(incidental=False)
        if isinstance(lead, Unseen):
            yield lead._replace(chain=lead.chain._replace(supplied=True))
        elif isinstance(lead, EntityChange | UnknownTarget) and not keeps_trust:
            yield lead._replace(chain=lead.chain._replace(inside=(), has_variables=True))
        else:
            yield lead


def _uses(chain: Chain, call: ResolvedCall) -> Iterator[VariablesUsed]:
    """Yield the entities that the client's variables name in a call, and whether they are used as a code."""
    values = {**call.data, **call.target_data}
    for key in sorted((call.supplied & values.keys()) - {"variables"}):
        if is_code_key(key) and call.key_sources is not None:
            yield VariablesUsed(chain, as_code=True)
            continue
        for item in items(values[key]) or (values[key],):
            names = _names_in(key, item)
            if len(options(item) or ()) == 1:
                for name in names:
                    yield VariablesUsed(chain, frozenset([name]))
                continue
            possible = frozenset(name for name in names if name.value not in _NO_STATE)
            if possible:
                yield VariablesUsed(chain, possible)


def _may_pick_from_anything(call: ResolvedCall) -> bool:
    """Tell whether data that holds the client's variables may come from any person, or from any state at all."""
    if call.key_sources is None:
        all_reads = [call.sources.reads]
    else:
        all_reads = [call.key_sources[key].reads for key in call.supplied - TARGET_KEYS.keys()]
    return any(reads.everything or not reads.domains.isdisjoint(LOCATING_DOMAINS) for reads in all_reads)


def _names_in(key: str, value: Abstract) -> Sequence[Name]:
    if key in TARGET_KEYS:
        return resolve_target(MergedData({key: value}, False, NO_SOURCES)).known.names
    names = []
    for text in texts(value).exact:
        names += [Name(By.ID, entity_id) for entity_id in entity_ids_in(text)]
    return names


def _may_carry_a_command(call: ResolvedCall) -> bool:
    """Tell whether the client's variables may make a notification a command for the phone.

    Its `data` holds its buttons and links. A message that is known in full is judged as any other is.
    """
    if call.service == "notify.persistent_notification":
        return False
    if "data" in call.supplied:
        return True
    if "message" not in call.supplied:
        return False
    return any("command_".startswith(stem.lstrip()) for stem in texts(call.data["message"]).stems)
