"""What a patch must not bring into a dashboard. What was there already may stay.

Both versions are as the client is shown them, so no refusal tells of a secret or of anything hidden.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.errors import InvalidArgument, NotFound, Unsupported
from ambient_bridge.home.dashboards.active_content import active_content
from ambient_bridge.home.dashboards.addresses import may_send_a_state
from ambient_bridge.home.dashboards.parts import (
    Config,
    DashboardPart,
    Path,
    canonical,
    last_key,
    layout_of,
    nodes,
    pointer,
    texts,
    views_of,
)
from ambient_bridge.home.dashboards.showing import WithheldValue
from ambient_bridge.home.dashboards.taps import ENTITY_ID, services_of
from ambient_bridge.home.names import is_external_statistic
from ambient_bridge.home.routines.model import By, is_template
from ambient_bridge.home.routines.naming import script_with_key
from ambient_bridge.hub.syntax.template_names import names_in_template
from ambient_bridge.redaction import Json

_ENTITY_KEYS = frozenset({"entity", "entities", "entity_id", "entity_ids", "camera_image", "badges"})
_LISTS_OF_OBJECTS = ("views", "sections", "cards")
_TYPES = {"views": ("masonry", "sections", "panel", "sidebar"), "sections": ("grid",)}
_BY_THE_OWNER = "Only the owner can add that, in Home Assistant. Nothing was saved."


@dataclass(frozen=True, slots=True)
class CardReference:
    """An entity, an action or an area that a dashboard names."""

    noun: Literal["entity", "action", "area"]
    name: str
    path: Path = field(compare=False)


@dataclass(frozen=True, slots=True)
class _Flaw:
    """Something that Home Assistant would fail to show. Two are equal when they are the same, wherever they stand."""

    what: str
    """The rest of a sentence that starts with its path."""
    value: bytes
    path: Path = field(compare=False)


def require_harmless(before: Config, after: Config) -> None:
    """Refuse a new script or embedded page, and a new template that could send a state out of the home."""
    allowed = Counter(active_content(before))
    for found in active_content(after):
        allowed[found] -= 1
        if allowed[found] < 0:
            raise Unsupported(
                f"The patch would add or change {found.what} at {pointer(found.path) or 'the root'}. That could "
                "act in Home Assistant as whoever opens the dashboard.",
                _BY_THE_OWNER,
            )
    known = {(last_key(path), text) for path, text in texts(before)}
    for path, text in texts(after):
        if (last_key(path), text) not in known and may_send_a_state(last_key(path), text):
            raise Unsupported(
                f"The template at {pointer(path)} makes up an address, which could send the home's states elsewhere.",
                "Use a fixed address, or one that starts with a folder in Home Assistant, such as /local/.",
            )


def require_sound(before: Config, after: Config) -> None:
    """Refuse what Home Assistant would save and then fail to show."""
    if "strategy" in after or ("views" in before and not isinstance(after.get("views"), list)):
        raise InvalidArgument("A dashboard needs its list of `views`, and cannot be handed to a `strategy` here.")
    allowed = Counter(_flaws(before))
    for flaw in _flaws(after):
        allowed[flaw] -= 1
        if allowed[flaw] < 0:
            raise InvalidArgument(
                f"{pointer(flaw.path)} {flaw.what}.", 'A card is such as {"type": "tile", "entity": ID}.'
            )


def _flaws(config: Config) -> Iterator[_Flaw]:
    for part in DashboardPart(config).walk():
        # A custom card may fill in what the cards within it lack.
        if isinstance(part.value, WithheldValue) or _is_in_a_custom_card(part):
            continue
        if part.slot in _LISTS_OF_OBJECTS and not isinstance(part.value, dict):
            yield _Flaw("is not an object", canonical(part.value), part.path)
        elif _is_a_card(part) and not part.type:
            yield _Flaw("is a card without a `type`", canonical(part.own), part.path)
        elif reason := _why_it_would_not_show(part):
            yield _Flaw(f"would not show: {reason}", canonical(None), part.path)
        if part.is_custom:
            continue
        for key in _LISTS_OF_OBJECTS:
            if part.own.get(key) is not None:
                yield _Flaw("is not a list", canonical(part.own[key]), (*part.path, key))


def _is_a_card(part: DashboardPart) -> bool:
    if part.slot == "card":
        return part.parent is not None and part.parent.type == "conditional"
    return part.slot == "cards"


def _is_in_a_custom_card(part: DashboardPart) -> bool:
    return any(card.is_custom for card in part.cards_around())


def _why_it_would_not_show(part: DashboardPart) -> str | None:
    holder = part.parent
    if holder is None or not holder.is_layout:
        return None
    if holder.parent is None and part.slot in ("cards", "sections", "badges"):
        return "it is outside every view"
    if part.slot in _TYPES and part.type not in ("", *_TYPES[part.slot]) and not part.is_custom:
        return f"the types of {part.slot} are {', '.join(_TYPES[part.slot])}, and a card goes into their `cards`"
    layout = layout_of(holder) if holder.slot == "views" else None
    if part.slot == "cards" and layout == "sections":
        return "a view with sections has its cards in /sections/N/cards"
    if part.slot == "sections" and layout in ("masonry", "panel", "sidebar"):
        return "only a view of the type `sections` has sections"
    path = part.own.get("path")
    if part.slot == "views" and path and not isinstance(path, WithheldValue):
        earlier = views_of(holder.value)[: int(part.path[-1])]
        if any(DashboardPart(view).own.get("path") == path for view in earlier):
            return "an earlier view has the same `path`"
    return None


def new_references(before: Config, after: Config) -> list[CardReference]:
    """Return the entities, actions and areas that the new version names and the old one did not."""
    known = set(_references(before))
    return [reference for reference in dict.fromkeys(_references(after)) if reference not in known]


def _references(config: Config) -> Iterator[CardReference]:
    for part in DashboardPart(config).walk():
        # A custom card has words of its own for these keys, such as patterns and variables.
        is_strict = part.parent is not None and not part.is_custom and not _is_in_a_custom_card(part)
        for inner_path, value in nodes(part.own):
            # `own` gives a bare entity ID the key `entity`, which the dashboard does not have.
            steps = inner_path if isinstance(part.value, dict) else inner_path[1:]
            yield from _references_in(value, last_key(inner_path), (*part.path, *steps), is_strict)


def _references_in(value: Json, key: str, path: Path, is_strict: bool) -> Iterator[CardReference]:
    """Yield what one value names itself, leaving aside the values within it."""
    if isinstance(value, dict):
        for service in services_of(value):
            if ENTITY_ID.fullmatch(service):
                yield CardReference("action", service, path)
    elif not isinstance(value, str) or isinstance(value, WithheldValue):
        return
    elif is_template(value):
        for by, name in names_in_template(value):
            if by is By.TEMPLATE:
                yield CardReference("entity", name, path)
    elif key in _ENTITY_KEYS or key.endswith("_entity"):
        for name in _entities_in(value, is_strict):
            yield CardReference("entity", name, path)
    elif is_strict and key in ("area", "area_id"):
        yield CardReference("area", value, path)


def _entities_in(text: str, is_strict: bool) -> Iterator[str]:
    """Yield the names in a list with commas. Unless it `is_strict`, only those that are spelled as entity IDs."""
    for name in map(str.strip, text.split(",")):
        if name in ("", "all", "none", "this.entity_id") or is_external_statistic(name):
            continue
        if is_strict or ENTITY_ID.fullmatch(name.lower()):
            yield name


async def require_existing(context: PlanContext, references: list[CardReference]) -> None:
    """Refuse a name that means nothing to this client."""
    for reference in references:
        if not await _exists(context, reference):
            raise NotFound(
                f"{pointer(reference.path)} names {reference.name[:100]}, and there is no such {reference.noun}.",
                "A card takes IDs. ha_search_entities finds them.",
            )


async def _exists(context: PlanContext, reference: CardReference) -> bool:
    home, name = context.home, reference.name
    if reference.noun == "area":
        return name in home.areas
    if reference.noun == "entity":
        return home.get(name) is not None
    if name.startswith("script.") and (script := script_with_key(home.whole, name.removeprefix("script."))):
        return home.get(script.id) is not None
    return name not in home.hidden and await context.definitions.has_service(name)
