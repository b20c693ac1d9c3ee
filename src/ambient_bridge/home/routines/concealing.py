"""The ways in which a text in a definition can name what is hidden from a client."""

import re
from collections.abc import Mapping

from ambient_bridge.home.mentions import hidden_detector
from ambient_bridge.home.routines.harmless import is_common
from ambient_bridge.home.routines.naming import entity_id_of, script_with_key
from ambient_bridge.home.visible import SOMETHING_HIDDEN, VisibleHome

UUID = re.compile(r"\b[0-9a-f]{32}\b")
RADIO_ADDRESS = re.compile(r"[0-9a-f]{2}(?::[0-9a-f]{2}){7}")


def names_hidden(text: str, home: VisibleHome | None) -> bool:
    """Tell whether a text has the name, a part of the ID or the radio address of a hidden entity in it."""
    if not home or not home.hidden or is_common(text):
        return False
    if RADIO_ADDRESS.fullmatch(text):
        entities = (home.whole.entities.get(id) for id in home.hidden)
        return any(entity and text in (entity.unique_id or "") for entity in entities)
    return hidden_detector(home)(text)


def is_hidden_place(key: str, text: str, home: VisibleHome) -> bool:
    """Tell whether a value is an area or a floor outside those to which the client is kept."""
    if home.only_areas is None:
        return False
    visible: Mapping[str, Mapping[str, object]] = {"area_id": home.areas, "floor_id": home.floors}
    return key in visible and text not in visible[key]


def concealed(text: str, home: VisibleHome) -> str:
    """Return a text without the IDs of hidden entities, of their devices, and of hidden scripts as actions."""

    def behind(uuid: re.Match[str]) -> str:
        on_device = home.whole.ids("device", uuid[0])
        hidden = entity_id_of(home.whole, uuid[0]) in home.hidden or (on_device and on_device <= home.hidden)
        return SOMETHING_HIDDEN if hidden else uuid[0]

    called = script_with_key(home.whole, text.removeprefix("script.")) if text.startswith("script.") else None
    return SOMETHING_HIDDEN if called and called.id in home.hidden else home.conceal(UUID.sub(behind, text))
