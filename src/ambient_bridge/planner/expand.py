"""All that follows from one change, or from a definition that is not saved yet.

Everything is looked at on the whole home. The caller hides, judges and counts what comes back.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, replace

from ambient_bridge.home.actions import MANAGING, Action
from ambient_bridge.home.changes import Change, Edit, ServiceCall
from ambient_bridge.home.effects import Effect, UnseenCause
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import GUARDED
from ambient_bridge.home.routines.fields import fields_of
from ambient_bridge.home.routines.model import Routine
from ambient_bridge.home.services.table import service_info
from ambient_bridge.home.subjects import Subject
from ambient_bridge.home.templates.values import UNKNOWN, constant
from ambient_bridge.planner import states
from ambient_bridge.planner.budget import OutOfBudget
from ambient_bridge.planner.calls import MergedData, call_with
from ambient_bridge.planner.client_text import CARRIES_TEXT, text_keys_of_request
from ambient_bridge.planner.context import SearchContext
from ambient_bridge.planner.device_changes import FREE_TEXT_DOMAINS
from ambient_bridge.planner.graph import Graph
from ambient_bridge.planner.judge import Judge, reacts_past_the_guard
from ambient_bridge.planner.leads import Chain, EntityChange, Lead, RunStarted, Unseen, VariablesUsed
from ambient_bridge.planner.passed_variables import asking_if_supplied
from ambient_bridge.planner.search import EffectSearch
from ambient_bridge.planner.services import events_of_call
from ambient_bridge.planner.starts import every_start
from ambient_bridge.planner.variables import NO_SOURCES, RunArguments

MOST_NOTES = 10
_SECURED_BY = {
    "lock": (Action.LOCK,),
    **dict.fromkeys(("cover", "valve"), (Action.CLOSE,)),
    "alarm_control_panel": (Action.ARM_HOME, Action.ARM_AWAY, Action.ARM_NIGHT),
}


@dataclass(frozen=True, slots=True)
class Expansion:
    """All that follows from one step, beyond its own effect."""

    effects: tuple[Effect, ...] = ()
    notes: tuple[str, ...] = ()
    """What the plan could not look at. Shown to the caller."""
    dormant: frozenset[str] = frozenset()
    """The automations that it would set off, were they enabled."""
    variables_used: tuple[VariablesUsed, ...] = ()


def expand_change(
    graph: Graph, judge: Judge, own: Effect, calls: Sequence[ServiceCall] = (), enabled: Set[str] = frozenset()
) -> Expansion:
    """Return what follows from an effect that these calls make.

    The effect itself comes back first only when it has gained an `asks` or a `basis`. `enabled` are the automations
    that another step of the same request enables.
    """
    is_a_call = own.change.action not in MANAGING and not any(isinstance(call, Edit) for call in calls)
    keeps_context = judge.has_guard and is_a_call and not _securing_may_let_in(graph, judge)
    arguments = _arguments(graph, own, calls)
    supplied = bool(arguments.supplied) or _carries_data(own, calls)
    text_keys = text_keys_of_request(graph, own, calls, arguments)
    chain = Chain(own.subject, own.via, supplied=supplied, keeps_context=keeps_context, text_keys=text_keys)
    services = {call.service.partition(".")[2] for call in calls}
    service = services.pop() if len(services) == 1 else None
    if own.subject.domain == "media_player" and own.change.action is Action.ANNOUNCE:
        service = "play_media"  # which is how speech reaches a player
    lead = EntityChange(chain, own.subject, own.change, service, arguments)
    found = search_from(graph, judge, chain, [lead, *_events_of_calls(graph, chain, own, calls)], enabled)
    if arguments.supplied:
        found = replace(found, effects=tuple(map(asking_if_supplied, found.effects)))
    elif not arguments.given and (note := _lacking_fields(graph, own)):
        found = replace(found, notes=(note, *found.notes))
    first, *rest = found.effects
    if first.change.action is Action.RUN_UNSEEN and own.change.action is not Action.RUN_UNSEEN:
        return found
    asks, trustable = own.asks or first.asks, own.trustable and first.trustable
    amended = replace(own, asks=asks, basis=own.basis + first.basis, trustable=trustable)
    return replace(found, effects=tuple(rest) if amended == own else (amended, *rest))


def expand_definition(graph: Graph, judge: Judge, owner: Subject, routine: Routine) -> Expansion:
    """Return what a run of this definition may do, however it is started, with its knock-ons."""
    chain = Chain(owner)
    starts = every_start(routine, graph.interpreter)
    return search_from(graph, judge, chain, [RunStarted(chain, owner, arguments, routine) for arguments in starts])


def leads_nowhere(graph: Graph, judge: Judge, entity: Entity) -> bool:
    """Tell whether nothing follows from a command to this entity, whatever its service and the state that results."""
    context = SearchContext(graph, judge)

    def work_out() -> bool:
        # What is not certain is followed whatever the entity's present state, so the answer does not rest on that.
        lead = EntityChange(Chain(entity, certain=False), entity, Change(Action.SET))
        search = EffectSearch(context)
        search.follow([lead])
        return search.effects == [lead.effect()] and not search.notes

    if entity.id in judge.remembered:
        return False
    try:
        return context.answer(("leads nowhere", entity.id), work_out, False, frozenset())
    except (OutOfBudget, RecursionError):
        return False


def search_from(
    graph: Graph,
    judge: Judge,
    chain: Chain,
    leads: Iterable[Lead],
    enabled: Set[str] = frozenset(),
    *,
    until_next_calls: bool = False,
) -> Expansion:
    """Return all that these leads come to. `chain` answers for it if they are too many to follow."""
    search = EffectSearch(SearchContext(graph, judge), enabled, until_next_calls=until_next_calls)
    try:
        search.follow(leads)
    except (OutOfBudget, RecursionError):
        # No rule can vouch for this, as a denied effect may lie in the part that was not reached.
        cut_short = Unseen(chain, UnseenCause.STEP, "", trustable=False).effect()
        search.effects.append(replace(cut_short, asks="it leads to more than the bridge can follow"))
    notes = list(search.notes)[:MOST_NOTES]
    if why := graph.unread_listener():
        notes.insert(0, f"What this may set off was not checked in full: {why}.")
    dormant = frozenset(search.knock_ons.dormant)
    return Expansion(_each_once(search.effects), tuple(notes), dormant, tuple(search.variables_used))


def _securing_may_let_in(graph: Graph, judge: Judge) -> bool:
    """Tell whether locking, closing or arming some device may set off an opening that the guard could not stop.

    The guard lets every such call pass, so in that home a plan can leave nothing to it.
    """
    context = SearchContext(graph, judge.without_trust)

    def work_out() -> bool:
        leads = []
        for domain, actions in _SECURED_BY.items():
            for entity in (graph.home.entities[id] for id in sorted(graph.home.ids("domain", domain))):
                chain = Chain(entity, certain=False, keeps_context=True)
                if judge.kind_of(entity) in GUARDED:
                    leads += [EntityChange(chain, entity, Change(action)) for action in actions]
        search = EffectSearch(context, until=reacts_past_the_guard, thorough=False, until_next_calls=True)
        search.follow(leads)
        return search.found is not None

    try:
        return context.answer("securing may let in", work_out, True, frozenset())
    except (OutOfBudget, RecursionError):
        return True


def _lacking_fields(graph: Graph, own: Effect) -> str | None:
    """Home Assistant runs a script without its fields and their defaults, and many a script does well enough so."""
    is_a_plain_run = own.subject.domain == "script" and own.change.action is Action.RUN and not own.service
    script = graph.configuration.routine(own.subject.id) if is_a_plain_run else None
    if script is None:
        return None
    fields = [field for key, field in fields_of(script).items() if key not in script.defaults]
    lacking = [field.key for field in fields if field.required or field.default is not None]
    if not lacking:
        return None
    note = f"{own.subject.id} asks for variables that were not given: {', '.join(lacking)}."
    if any(field.default is not None for field in fields):
        note += " The defaults that ha_get_routine shows are sent only when variables is given, even as {}."
    return note


def _carries_data(own: Effect, calls: Sequence[ServiceCall]) -> bool:
    """A choice among the owner's options is not data of the client's. A text or a number is."""
    if own.service:
        return not calls or any(call.data for call in calls)
    if own.change.action in CARRIES_TEXT or own.subject.domain in (*FREE_TEXT_DOMAINS, "input_datetime", "datetime"):
        return True
    return any(isinstance(value, int | float) for value in own.change.values.values())


def _arguments(graph: Graph, own: Effect, calls: Sequence[ServiceCall]) -> RunArguments:
    """What a script or an automation that the step runs is given."""
    if own.subject.domain not in ("script", "automation"):
        return RunArguments()
    service = calls[0].service if calls else None
    if own.service and (service is None or not service.startswith(("script.", "automation."))):
        return RunArguments(others=UNKNOWN, overrides_any=True)
    data = {key: constant(value) for call in calls for key, value in call.data.items()}
    usual = "script.turn_on" if own.subject.domain == "script" else "automation.trigger"
    call = call_with(service or usual, MergedData(data, False, NO_SOURCES))
    # `ha_call_action` has a rule of its own for each service, and that covers the data.
    if own.service or not call.arguments.given:
        return call.arguments
    # A field's default is the owner's own value, whoever sends it.
    script = graph.configuration.routine(own.subject.id)
    defaults = {(key, constant(field.default)) for key, field in fields_of(script).items()} if script else set()
    return call.arguments._replace(supplied=frozenset(name for name, _ in set(call.arguments.given) - defaults))


def _events_of_calls(graph: Graph, chain: Chain, own: Effect, calls: Sequence[ServiceCall]) -> list[Lead]:
    """The events of the calls that are not an entity's own service, such as a notification in the hub."""
    leads: list[Lead] = []
    if not calls and own.change.action is Action.NOTIFY:
        calls = [ServiceCall(own.subject.id)]
    for call in calls:
        if isinstance(call, Edit) or (call.entity_id and not own.service):
            continue
        data = MergedData({key: constant(value) for key, value in call.data.items()}, False, NO_SOURCES)
        leads += events_of_call(graph, chain, call_with(call.service, data))
        for type in service_info(call.service, call.data.keys()).fires:
            leads += states.event(graph, chain, type, {})
    return leads


def _each_once(effects: Sequence[Effect]) -> tuple[Effect, ...]:
    """Where an entity is changed in several ways, none of them is sure to last."""
    ways: dict[str, set[tuple[Action, str]]] = defaultdict(set)
    distinct: dict[tuple[object, ...], Effect] = {}
    for effect in effects:
        change = effect.change
        way = (change.action, str(change.values))
        if not effect.knock_on and effect.unseen is None:
            ways[effect.subject.id].add(way)
        what = (effect.subject.id, way, change.same_as, change.implies, str(change.possible), effect.unseen)
        judged_by = (effect.knock_on, effect.asks, effect.trustable, effect.delay, effect.lateness, effect.step_service)
        path = () if effect.knock_on or effect.unseen else effect.via
        key = (what, judged_by, effect.inside, path, effect.intercepted, effect.deferrable)
        if key not in distinct or (effect.certain and not distinct[key].certain):
            distinct[key] = effect
    found = distinct.values()
    return tuple(replace(effect, lasting=False) if len(ways[effect.subject.id]) > 1 else effect for effect in found)
