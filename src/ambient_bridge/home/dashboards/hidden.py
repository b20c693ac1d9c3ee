"""Recognise, in a dashboard, what is hidden from one client."""

import re
from collections.abc import Callable, Set
from dataclasses import dataclass

from ambient_bridge.home.dashboards.parts import last_key, nodes
from ambient_bridge.home.mentions import hidden_detector
from ambient_bridge.home.names import words_of
from ambient_bridge.home.routines.naming import script_key
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.redaction import Json

_ANY_ID = re.compile(r"(?=\b([a-z_]+\.[a-z0-9_]+|[0-9a-f]{32}\b))")
_ENTITY_ID = re.compile(r"\b[a-z_]+\.[a-z0-9_]+")
_PLACE_KEY = re.compile(r"area|floor|label_id")
_NOT_PROSE = frozenset({"type", "icon", "action", "condition", "color", "state"})


@dataclass(frozen=True, slots=True)
class Hidden:
    """A copy of what a client may not see, which the worker can use while the home changes."""

    ids: Set[str] = frozenset()
    """The IDs of entities, of their entries in the registry, of the actions that run scripts, and of devices."""
    places: Set[str] = frozenset()
    """The IDs and names of areas, floors and labels, each as its words with a space on both sides."""
    has_a_name: Callable[[str], bool] | None = None
    """Tells whether a text has the name of a hidden entity in it."""

    @classmethod
    def in_home(cls, home: VisibleHome) -> "Hidden":
        """Return what is hidden in this view of the home."""
        whole = home.whole
        ids = set(home.hidden)
        for id in home.hidden:
            entity = whole.entities.get(id) or whole.disabled.get(id)
            if entity is None:
                continue
            ids.add(entity.registry_id or entity.id)
            if entity.domain == "script":
                ids.add(f"script.{script_key(entity)}")
            if entity.device_id and not home.ids("device", entity.device_id):
                ids.add(entity.device_id)
        places = _names_of_places(VisibleHome(whole)) - _names_of_places(home)
        return cls(ids, places, hidden_detector(home) if home.hidden else None)

    def is_used_by(self, value: Json) -> bool:
        """Tell whether a value refers to something hidden, in a key, a text or a template."""
        if not (self.ids or self.places):
            return False
        for path, item in nodes(value):
            if isinstance(item, dict) and any(self._has_an_id(key) or self.is_named_in("", key) for key in item):
                return True
            is_a_place = _PLACE_KEY.search(last_key(path))
            if isinstance(item, str) and (self._has_an_id(item) or (is_a_place and self._has_a_place(item))):
                return True
        return False

    def is_named_in(self, key: str, text: str) -> bool:
        """Tell whether the text under a key speaks of something hidden by its name."""
        if key in _NOT_PROSE:
            return False
        prose = text
        if _ENTITY_ID.fullmatch(text) or "{" in text:
            # The words within an ID are no name.
            prose = _ENTITY_ID.sub(" ", text)
        return self._has_a_place(prose) or bool(self.has_a_name and self.has_a_name(prose))

    def _has_an_id(self, text: str) -> bool:
        return not self.ids.isdisjoint(_ANY_ID.findall(text.lower()))

    def _has_a_place(self, text: str) -> bool:
        if not self.places:
            return False
        words = _spaced(text)
        return any(place in words for place in self.places)


def _names_of_places(home: VisibleHome) -> set[str]:
    names: set[str] = set()
    for registry in (home.areas, home.floors, home.labels):
        for id, place in registry.items():
            names.update(_spaced(name) for name in (id, *place.names) if words_of(name))
    return names


def _spaced(text: str) -> str:
    return f" {' '.join(words_of(text))} "
