"""One entity in full: what it reports, where it is, and what can be done to it."""

from collections.abc import Mapping

from ambient_bridge.contract.answers import Answer
from ambient_bridge.home.actions import Action
from ambient_bridge.home.devices.base import Accepts, Offer
from ambient_bridge.home.devices.media_player import PLAY_MEDIA, SEARCH_MEDIA
from ambient_bridge.home.devices.person import PRIVATE_ATTRIBUTES
from ambient_bridge.home.devices.table import device_type
from ambient_bridge.home.devices.vacuum import CLEAN_AREA
from ambient_bridge.home.effects import Decision
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.home.whereabouts import is_count_withheld
from ambient_bridge.redaction import Json
from ambient_bridge.views.rows import EntityRow, entity_row, first_few

_MOST_MEMBERS = 100
_SOUND_TOOLS = {"ha_announce", "ha_play_media"}
_SAID_ELSEWHERE = frozenset({"unit_of_measurement", "supported_features"})


class ActionRow(Answer):
    action: str
    decision: Decision
    tool: str | None = None


class ValueRow(Answer):
    name: str
    min: float | None = None
    max: float | None = None
    unit: str | None = None
    choices: list[str]


class EntityDetail(EntityRow):
    available: bool
    device_class: str | None = None
    floor: str | None = None
    device: str | None = None
    aliases: list[str]
    labels: list[str]
    category: str | None = None
    last_changed: str | None = None
    attributes: dict[str, object]
    members: list[str]
    tool: str | None = None
    actions: list[ActionRow]
    values: list[ValueRow]


def entity_detail(home: VisibleHome, entity: Entity, verdicts: Mapping[tuple[str, Action], Decision]) -> EntityDetail:
    """An action names its tool only where that is not the entity's, as in a group of lights and locks."""
    whole = home.whole
    offer = device_type(entity.domain).offers(entity, whole.info)
    floor, device = home.floors.get(entity.floor_id or ""), whole.devices.get(entity.device_id or "")
    tools = {tool for tool, _ in verdicts}
    tool = min(tools - _SOUND_TOOLS or tools, default=None)
    return EntityDetail(
        **vars(entity_row(home, entity)),
        available=entity.available,
        device_class=entity.device_class,
        floor=floor.name if floor else None,
        device=device.name if device else None,
        aliases=list(entity.aliases),
        labels=sorted(whole.labels[id].name for id in entity.labels if id in whole.labels),
        category=entity.category,
        last_changed=None if is_count_withheld(home, entity) else whole.stamp(entity.changed_at),
        attributes=_attributes(home, entity, offer),
        members=first_few(home.members(entity), _MOST_MEMBERS, lambda member: member.id),
        tool=tool,
        actions=[
            ActionRow(action=action, decision=decision, tool=None if its == tool else its)
            for (its, action), decision in verdicts.items()
        ],
        values=[_value_row(home, name, accepts) for name, accepts in offer.values.items()] + _arguments(entity),
    )


def brightness_percent(light: Entity) -> int | None:
    """At least 1 for a light that glows at all."""
    level = light.number("brightness")
    return None if level is None else max(round(level * 100 / 255), int(level > 0))


def _arguments(entity: Entity) -> list[ValueRow]:
    """Return what else a request may give for this entity, although it sets no value of the entity's own."""
    names = []
    if entity.domain == "media_player" and entity.supports(PLAY_MEDIA):
        names = ["query", "media_id"] if entity.supports(SEARCH_MEDIA) else ["media_id"]
    elif entity.domain == "vacuum" and entity.supports(CLEAN_AREA):
        names = ["rooms"]
    return [ValueRow(name=name, choices=[]) for name in names]


def _value_row(home: VisibleHome, name: str, accepts: Accepts) -> ValueRow:
    choices = [choice for choice in accepts.choices if home.conceal(choice) == choice]
    return ValueRow(name=name, min=accepts.minimum, max=accepts.maximum, unit=accepts.unit, choices=choices)


def _attributes(home: VisibleHome, entity: Entity, offer: Offer) -> dict[str, object]:
    listed = [list(accepts.choices) for accepts in offer.values.values()]
    left_out = {*_SAID_ELSEWHERE, *PRIVATE_ATTRIBUTES, *device_type(entity.domain).left_over(entity)}
    shown: dict[str, object] = {
        name: _concealed(home, value)
        for name, value in entity.attributes.items()
        if name not in left_out and value not in listed
    }
    return shown | {"brightness_percent": brightness_percent(entity)} if "brightness" in shown else shown


def _concealed(home: VisibleHome, value: Json) -> Json:
    if isinstance(value, list):
        return [_concealed(home, item) for item in value if not (isinstance(item, str) and item in home.hidden)]
    if isinstance(value, dict):
        return {home.conceal(key): _concealed(home, item) for key, item in value.items()}
    return home.conceal(value) if isinstance(value, str) else value
