"""Effects as the pages list them: with the names along their path, and the device's place and state now."""

from collections.abc import Iterable
from dataclasses import dataclass

from ambient_bridge.approvals.effect_words import name_in, value_words, verb, with_names
from ambient_bridge.contract.operations import EffectReport
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import Kind
from ambient_bridge.hub.client import Hub

_WITHOUT_A_TELLING_STATE = (Kind.SCENE, Kind.SCRIPT, Kind.BUTTON, Kind.NOTIFICATION, Kind.TODO)


@dataclass(frozen=True, slots=True)
class EffectRow:
    effect: EffectReport
    verb: str
    values: list[str]
    via: list[str]
    area: str | None
    state: str | None
    reason: str | None = None


def effect_rows(effects: Iterable[EffectReport], hub: Hub, *, with_states: bool = True) -> list[EffectRow]:
    """Names may be as last seen. A state is given only while the hub is connected."""
    return [_row(effect, hub.home, with_states and not hub.problem) for effect in effects]


def _row(effect: EffectReport, home: Home, with_state: bool) -> EffectRow:
    entity = home.entities.get(effect.entity_id)
    area = home.areas.get(entity.area_id or "") if entity else None
    return EffectRow(
        effect,
        verb(effect.action),
        value_words(effect.values),
        [name_in(home, step) for step in effect.via],
        area.name if area else None,
        entity.state if entity and with_state and entity.kind not in _WITHOUT_A_TELLING_STATE else None,
        with_names(effect.reason, home) if effect.reason else None,
    )
