"""All that follows from one change, or from a definition that is not saved yet.

Everything is looked at on the whole home. The caller hides, judges and counts what comes back.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence, Set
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
from ambient_bridge.planner.calls import call_with, known_data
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
from ambient_bridge.planner.variables import RunArguments
from ambient_bridge.redaction import Json

MOST_NOTES = 10
_RUN_BY = {"script": "script.turn_on", "automation": "automation.trigger"}
_SECURED_BY = {
    "lock": (Action.LOCK,),
    "cover": (Action.CLOSE,),
    "valve": (Action.CLOSE,),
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
    """Return all that follows from a step, given its `own` effect and the calls that make it.

    The effect itself comes back first only when it has gained an `asks` or a `basis`. `enabled` are the automations
    that another step of the same request enables.
    """
    is_an_edit = own.change.action in MANAGING or any(isinstance(call, Edit) for call in calls)
    keeps_context = judge.has_guard and not is_an_edit and not _securing_may_let_in(graph, judge)
    arguments = _run_arguments(graph, own, calls)
    supplied = bool(arguments.supplied) or _carries_data(own, calls)
    text_keys = text_keys_of_request(graph, own, calls, arguments)
    chain = Chain(own.subject, own.via, supplied=supplied, keeps_context=keeps_context, text_keys=text_keys)
    lead = EntityChange(chain, own.subject, own.change, _service_of(own, calls), arguments)
    expansion = search_from(graph, judge, chain, [lead, *_events_of_calls(graph, chain, own, calls)], enabled)
    if arguments.supplied:
        expansion = replace(expansion, effects=tuple(map(asking_if_supplied, expansion.effects)))
    elif not arguments.given:
        note = _note_on_missing_fields(graph, own)
        if note:
            expansion = replace(expansion, notes=(note, *expansion.notes))
    return _without_repeating(own, expansion)


def expand_definition(graph: Graph, judge: Judge, owner: Subject, routine: Routine) -> Expansion:
    """Return what a run of this definition may do, however it is started, with its knock-ons.

    `owner` is the script, automation or scene that has the definition, or that will have it once it is saved.
    """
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
        return context.answer(("leads nowhere", entity.id), work_out, if_circular=False, enabled=frozenset())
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
    """Return all that these leads come to. If that is too much to follow, the owner of `chain` is listed as unseen."""
    search = EffectSearch(SearchContext(graph, judge), enabled, until_next_calls=until_next_calls)
    try:
        search.follow(leads)
    except (OutOfBudget, RecursionError):
        # No rule can vouch for this, as a denied effect may lie in the part that was not reached.
        cut_short = Unseen(chain, UnseenCause.STEP, "", trustable=False).effect()
        search.effects.append(replace(cut_short, asks="it leads to more than the bridge can follow"))
    notes = list(search.notes)[:MOST_NOTES]
    why_unread = graph.unread_listener()
    if why_unread:
        notes.insert(0, f"What this may set off was not checked in full: {why_unread}.")
    dormant = frozenset(search.knock_ons.dormant)
    return Expansion(_each_once(search.effects), tuple(notes), dormant, tuple(search.variables_used))


def _service_of(own: Effect, calls: Sequence[ServiceCall]) -> str | None:
    """Return the name of the one service by which a step reaches its subject, or None if there is not just one."""
    if own.subject.domain == "media_player" and own.change.action is Action.ANNOUNCE:
        return "play_media"  # which is how speech reaches a player
    services = {call.service.partition(".")[2] for call in calls}
    if len(services) == 1:
        return services.pop()
    return None


def _without_repeating(own: Effect, expansion: Expansion) -> Expansion:
    """Take the step's own effect off the front of an expansion, unless the search has learnt something about it."""
    first, *rest = expansion.effects
    if first.change.action is Action.RUN_UNSEEN and own.change.action is not Action.RUN_UNSEEN:
        # The search was cut short before it had listed the step itself.
        return expansion
    amended = replace(
        own, asks=own.asks or first.asks, basis=own.basis + first.basis, trustable=own.trustable and first.trustable
    )
    if amended == own:
        return replace(expansion, effects=tuple(rest))
    return replace(expansion, effects=(amended, *rest))


def _securing_may_let_in(graph: Graph, judge: Judge) -> bool:
    """Tell whether locking, closing or arming some device may set off an opening that the guard could not stop.

    The guard lets every such call pass, so in that home a plan can leave nothing to it.
    """
    context = SearchContext(graph, judge.without_trust)

    def work_out() -> bool:
        leads = []
        for domain, actions in _SECURED_BY.items():
            for entity in graph.home.in_domains(domain):
                if judge.kind_of(entity) in GUARDED:
                    chain = Chain(entity, certain=False, keeps_context=True)
                    leads += [EntityChange(chain, entity, Change(action)) for action in actions]
        search = EffectSearch(context, until=reacts_past_the_guard, thorough=False, until_next_calls=True)
        search.follow(leads)
        return search.found is not None

    try:
        return context.answer("securing may let in", work_out, if_circular=True, enabled=frozenset())
    except (OutOfBudget, RecursionError):
        return True


def _note_on_missing_fields(graph: Graph, own: Effect) -> str | None:
    """Return a note for a script that is run without the variables that it asks for.

    It is no error. Home Assistant runs a script without its fields and their defaults, and many do well enough so.
    """
    if own.subject.domain != "script" or own.change.action is not Action.RUN or own.service:
        return None
    script = graph.configuration.routine(own.subject.id)
    if script is None:
        return None
    fields = [field for key, field in fields_of(script).items() if key not in script.defaults]
    missing = [field.key for field in fields if field.required or field.default is not None]
    if not missing:
        return None
    note = f"{own.subject.id} asks for variables that were not given: {', '.join(missing)}."
    if any(field.default is not None for field in fields):
        note += " The defaults that ha_get_routine shows are sent only when variables is given, even as {}."
    return note


def _carries_data(own: Effect, calls: Sequence[ServiceCall]) -> bool:
    """Tell whether a step holds data of the client's: a text or a number, but not one of the owner's options."""
    if own.service:
        return not calls or any(call.data for call in calls)
    if own.change.action in CARRIES_TEXT or own.subject.domain in (*FREE_TEXT_DOMAINS, "input_datetime", "datetime"):
        return True
    return any(isinstance(value, int | float) for value in own.change.values.values())


def _run_arguments(graph: Graph, own: Effect, calls: Sequence[ServiceCall]) -> RunArguments:
    """Return the arguments that a step gives to the script or the automation that it runs."""
    if own.subject.domain not in _RUN_BY:
        return RunArguments()
    service = calls[0].service if calls else ""
    if own.service and not service.startswith(("script.", "automation.")):
        return RunArguments(others=UNKNOWN, overrides_any=True)
    data: dict[str, Json] = {}
    for call in calls:
        data.update(call.data)
    arguments = call_with(service or _RUN_BY[own.subject.domain], known_data(data)).arguments
    # `ha_call_action` has a rule of its own for each service, and that covers the data.
    if own.service or not arguments.given:
        return arguments
    # A field's default is the owner's own value, whoever sends it.
    chosen_by_the_client = set(arguments.given)
    script = graph.configuration.routine(own.subject.id)
    if script:
        for key, field in fields_of(script).items():
            chosen_by_the_client.discard((key, constant(field.default)))
    return arguments._replace(supplied=frozenset(name for name, _ in chosen_by_the_client))


def _events_of_calls(graph: Graph, chain: Chain, own: Effect, calls: Sequence[ServiceCall]) -> list[Lead]:
    """Return the events of those calls that are not an entity's own service, such as a notification in the hub."""
    leads: list[Lead] = []
    if not calls and own.change.action is Action.NOTIFY:
        calls = [ServiceCall(own.subject.id)]
    for call in calls:
        if isinstance(call, Edit) or (call.entity_id and not own.service):
            continue
        leads += events_of_call(graph, chain, call_with(call.service, known_data(call.data)))
        for type in service_info(call.service, call.data.keys()).fires:
            leads += states.event(graph, chain, type, {})
    return leads


def _each_once(effects: Sequence[Effect]) -> tuple[Effect, ...]:
    """Return the effects without repeats. Where an entity is changed in several ways, none of them is `lasting`."""
    ways_by_id: dict[str, set[tuple[Action, str]]] = defaultdict(set)
    distinct: dict[Hashable, Effect] = {}
    for effect in effects:
        change = effect.change
        way = (change.action, str(change.values))
        if not effect.knock_on and effect.unseen is None:
            ways_by_id[effect.subject.id].add(way)
        what = (effect.subject.id, way, change.same_as, change.implies, str(change.possible), effect.unseen)
        judged_by = (effect.knock_on, effect.asks, effect.trustable, effect.delay, effect.lateness, effect.step_service)
        path = () if effect.knock_on or effect.unseen else effect.via
        key = (what, judged_by, effect.inside, path, effect.intercepted, effect.deferrable)
        if key not in distinct or (effect.certain and not distinct[key].certain):
            distinct[key] = effect
    listed = []
    for effect in distinct.values():
        if len(ways_by_id[effect.subject.id]) > 1:
            effect = replace(effect, lasting=False)
        listed.append(effect)
    return tuple(listed)
