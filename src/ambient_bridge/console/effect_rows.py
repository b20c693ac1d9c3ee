"""Effects as the pages list them: with the names along their path, and the device's place and state now."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from ambient_bridge.approvals.effect_grouping import by_sound, with_rooms_joined
from ambient_bridge.approvals.effect_words import is_a_device, name_in, state_words, values_of, verb_of
from ambient_bridge.approvals.operation import Stage
from ambient_bridge.console.plain_words import plain_words
from ambient_bridge.contract.operations import EffectReport
from ambient_bridge.home.actions import Action
from ambient_bridge.home.effects import Decision
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.names import fold
from ambient_bridge.home.routines.model import DEFINED
from ambient_bridge.hub.client import Hub

_WITHOUT_A_TELLING_STATE = (Kind.SCENE, Kind.SCRIPT, Kind.BUTTON, Kind.NOTIFICATION, Kind.TODO, Kind.CALENDAR)
_MODES = {"mode", "preset", "fan_mode"}


@dataclass(frozen=True, slots=True)
class EffectRow:
    effect: EffectReport
    verb: str
    values: list[str]
    via: list[str]
    area: str | None
    state: str | None
    reason: str | None = None
    has_namesake: bool = False
    """Another entity in the same place has its name, so only its ID tells which is meant."""
    speakers: Sequence["EffectRow"] = ()
    """Where several say the same, a row for each. This one then stands for them all."""


@dataclass(frozen=True, slots=True)
class EffectGroups:
    """A request's effects, under the headings of a page."""

    main: list[EffectRow]
    """What is asked for or, once it has been sent, what has an outcome."""
    standing: list[EffectRow]
    """What a saved routine would do on every run."""
    besides: list[EffectRow]
    """While it is pending, what the policy allows anyway. Once it has been sent, what was not seen to happen."""
    deferred: list[EffectRow]
    """What the plan could not work out, and left to the guard."""
    put_back: list[EffectRow] = field(default_factory=list)
    """What will put it back after its duration."""
    saved: str | None = field(default=None, kw_only=True)
    """The domain of the routine that it saves, if it saves one."""


def effect_groups(effects: Sequence[EffectReport], hub: Hub, stage: str, *, with_states: bool = True) -> EffectGroups:
    """Sort the effects of a request that is at this stage."""
    saved = {effect.entity_id for effect in effects if _saves_a_routine(effect)}
    main, standing, besides, deferred, put_back = [], [], [], [], []
    is_asked_now = any(effect.decision is Decision.CONFIRM and not effect.put_back for effect in effects)
    for effect in with_rooms_joined(effects):
        if effect.decision is Decision.ALLOW and any(map(is_a_device, effect.via)):
            continue  # the device's own row says it all
        is_allowed_anyway = stage == Stage.PENDING and effect.decision is Decision.ALLOW and is_asked_now
        if effect.put_back:
            put_back.append(effect)
        elif saved.intersection(effect.via):
            standing.append(effect)
        elif effect.deferred and not effect.outcome:
            deferred.append(effect)
        elif not effect.outcome and (is_allowed_anyway or stage == Stage.DONE):
            besides.append(effect)
        else:
            main.append(effect)
    groups = (main, standing, besides, deferred, put_back)
    rows = [effect_rows(_once_each(group), hub, with_states=with_states) for group in groups]
    return EffectGroups(*rows, saved=min(saved).partition(".")[0] if saved else None)


def _saves_a_routine(effect: EffectReport) -> bool:
    """A change to a routine's entry in the registry has values, and one to its definition has none."""
    is_saved = effect.action in (Action.CREATE, Action.CHANGE) and not effect.values
    return is_saved and effect.entity_id.partition(".")[0] in DEFINED


def effect_rows(effects: Iterable[EffectReport], hub: Hub, *, with_states: bool = True) -> list[EffectRow]:
    """Names may be as last seen. A state is given only while the hub is connected."""
    rows = []
    for alike in by_sound(with_rooms_joined(effects)):
        each = [_row(effect, hub.home, with_states and not hub.problem) for effect in alike]
        rows.append(replace(each[0], speakers=each) if each[1:] else each[0])
    return rows


def _row(effect: EffectReport, home: Home, with_state: bool) -> EffectRow:
    entity = home.entities.get(effect.entity_id)
    area = home.areas.get(entity.area_id or "") if entity else None
    return EffectRow(
        effect,
        verb_of(effect),
        _value_words(effect),
        [name_in(home, step) for step in effect.via],
        area.name if area else None,
        entity.state if entity and with_state and entity.kind not in _WITHOUT_A_TELLING_STATE else None,
        plain_words(effect.reason, home) if effect.reason else None,
        _has_namesake(effect, home, area.id if area else None),
    )


def _value_words(effect: EffectReport) -> list[str]:
    """Free text, such as a message, is shown exactly as it will be sent."""
    values = dict(effect.values)
    for name in values.keys() & _MODES:
        values[name] = state_words(str(values[name]))
    return values_of(effect.model_copy(update={"values": values}))


def _has_namesake(effect: EffectReport, home: Home, area_id: str | None) -> bool:
    if is_a_device(effect.entity_id):
        return False
    others = home.ids("name", fold(effect.name or "")) - {effect.entity_id}
    return any(area_id is None or home.entities[other].area_id == area_id for other in others)


def _once_each(effects: Sequence[EffectReport]) -> list[EffectReport]:
    """List a change once, by its surest path. One that asks is listed for each path and each reason."""
    kept: dict[object, EffectReport] = {}
    for effect in effects:
        cause = (*effect.via, effect.reason, *effect.rules) if effect.decision is not Decision.ALLOW else None
        key = (effect.entity_id, effect.action, repr(effect.values), effect.outcome, cause)
        if key not in kept or _doubt(effect) < _doubt(kept[key]):
            kept[key] = effect
    return list(kept.values())


def _doubt(effect: EffectReport) -> tuple[bool, bool]:
    return bool(effect.knock_on), bool(effect.conditional)
