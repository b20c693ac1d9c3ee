"""The entities, areas, floors, labels and devices that a definition names, and that are not there for its writer.

What is hidden from a client is as unknown as what it has invented.
"""

from collections.abc import Iterator, Mapping, Set
from functools import partial

from rapidfuzz import fuzz, process

from ambient_bridge.control.editing.validation.faults import Fault, FaultType
from ambient_bridge.control.editing.withholding.parts import has_placeholder
from ambient_bridge.home.names import fold
from ambient_bridge.home.naming.misses import no_entity
from ambient_bridge.home.registries import Area, Device, Floor, Label
from ambient_bridge.home.routines.model import By, Name
from ambient_bridge.home.routines.naming import entity_id_of
from ambient_bridge.home.visible import VisibleHome

_MOST_CANDIDATES = 3
_MOST_OF_A_NAME = 120
_ITSELF = "An automation can name itself as {{ this.entity_id }}."
_FIND_AN_ENTITY = "Use a candidate if it is what was meant, or find the ID with ha_search_entities. Nothing was saved."


def entity_faults(home: VisibleHome, reference: str, made: Set[str] = frozenset()) -> Iterator[Fault]:
    """Yield a fault if an ID or a registry UUID means no entity. `made` are those that routines make as they run."""
    if reference in made or has_placeholder(reference) or home.get(entity_id_of(home.whole, reference)):
        return
    name = reference[:_MOST_OF_A_NAME]
    message = f"The definition names {name}, and there is no such entity."
    hint = _FIND_AN_ENTITY
    if reference.startswith("automation."):
        hint = f"{_ITSELF} {hint}"
    yield Fault(FaultType.ENTITY, reference, message, hint=hint, candidates=partial(_like, home, name))


def place_faults(home: VisibleHome, name: Name, *, enabled: bool = True) -> Iterator[Fault]:
    """Yield a fault if an area, a floor, a label or a device does not have this ID."""
    if has_placeholder(name.value) or _is_there(home, name):
        return
    known = _registry(home, name.by)
    text = name.value[:_MOST_OF_A_NAME]
    message = f"The definition names the {name.by} {text!r}, and no {name.by} has that ID."
    meant = [item.id for item in known.values() if fold(text) in item.names]
    if meant:
        message += f" Home Assistant takes no names here: write {' or '.join(meant[:3])}."
    candidates = partial(_like_place, text, known)
    # A note is concealed on its way out, so one that quoted an entity's ID would tell whether that is hidden.
    is_harmless = not enabled and "." not in text
    yield Fault(FaultType.PLACE, name.value, message, is_harmless, candidates=candidates)


def _is_there(home: VisibleHome, name: Name) -> bool:
    if name.by is By.DEVICE:
        device = home.whole.devices.get(name.value)
        return device is not None and _is_visible(home, device)
    return name.value in _registry(home, name.by)


def _is_visible(home: VisibleHome, device: Device) -> bool:
    """Tell whether the client can see a device. One with no entity, such as a remote, goes by its area."""
    if home.whole.ids("device", device.id):
        return bool(home.ids("device", device.id))
    return home.only_areas is None or device.area_id in home.only_areas


def _registry(home: VisibleHome, by: By) -> Mapping[str, Area | Floor | Label | Device]:
    """Return what may be named to the client, by ID. A device needs an entity that the client sees."""
    if by is By.DEVICE:
        return {id: device for id, device in home.whole.devices.items() if home.ids("device", id)}
    if by is By.AREA:
        return home.areas
    return home.floors if by is By.FLOOR else home.labels


def _like(home: VisibleHome, reference: str) -> list[str]:
    return no_entity(home, reference, is_narrowed=False, domains=(), fits=None).candidates


def _like_place(text: str, known: Mapping[str, Area | Floor | Label | Device]) -> list[str]:
    names = {id: known[id].name for id in sorted(known)}
    close = process.extract(text, names, scorer=fuzz.ratio, processor=fold, score_cutoff=60, limit=_MOST_CANDIDATES)
    return [f"{id} ({name})" for name, _, id in close]
