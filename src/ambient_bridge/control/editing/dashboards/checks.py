"""What a patch must not bring into a dashboard. What was there already may stay.

Both versions are as the client is shown them, so no refusal tells of a secret or of anything hidden.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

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

_ENTITY_KEYS = frozenset({"entity", "entities", "entity_id", "entity_ids", "camera_image", "badges"})
_LISTS_OF_OBJECTS = ("views", "sections", "cards")
_TYPES = {"views": ("masonry", "sections", "panel", "sidebar"), "sections": ("grid",)}
_BY_THE_OWNER = "Only the owner can add that, in Home Assistant. Nothing was saved."


@dataclass(frozen=True, slots=True)
class CardReference:
    """An entity, an action or an area that a dashboard names."""

    noun: str
    name: str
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
    known = Counter((fault, canonical(value)) for fault, _, value in _faults(before))
    for fault, path, value in _faults(after):
        known[fault, canonical(value)] -= 1
        if known[fault, canonical(value)] < 0:
            raise InvalidArgument(f"{pointer(path)} {fault}.", 'A card is such as {"type": "tile", "entity": ID}.')


def _faults(config: Config) -> Iterator[tuple[str, Path, object]]:
    """A custom card may fill in what the cards within it lack."""
    for part in DashboardPart(config).walk():
        holder = part.parent
        if isinstance(part.value, WithheldValue) or any(one.type.startswith("custom:") for one in _cards_around(part)):
            continue
        is_a_card = part.slot == "cards" or (part.slot == "card" and holder and holder.type == "conditional")
        if part.slot in _LISTS_OF_OBJECTS and not isinstance(part.value, dict):
            yield "is not an object", part.path, part.value
        elif is_a_card and not part.type:
            yield "is a card without a `type`", part.path, part.own
        elif reason := _why_it_would_not_show(part):
            yield f"would not show: {reason}", part.path, None
        for key in _LISTS_OF_OBJECTS if not part.type.startswith("custom:") else ():
            if part.own.get(key) is not None:
                yield "is not a list", (*part.path, key), part.own[key]


def _cards_around(part: DashboardPart) -> list[DashboardPart]:
    return [holder for holder in part.lineage()[1:] if not holder.is_layout]


def _why_it_would_not_show(part: DashboardPart) -> str | None:
    holder = part.parent
    if holder is None or not holder.is_layout:
        return None
    if holder.parent is None and part.slot in ("cards", "sections", "badges"):
        return "it is outside every view"
    if part.slot in _TYPES and part.type not in ("", *_TYPES[part.slot]) and not part.type.startswith("custom:"):
        return f"the types of {part.slot} are {', '.join(_TYPES[part.slot])}, and a card goes into their `cards`"
    layout = layout_of(holder) if holder.slot == "views" else None
    if part.slot == "cards" and layout == "sections":
        return "a view with sections has its cards in /sections/N/cards"
    if part.slot == "sections" and layout in ("masonry", "panel", "sidebar"):
        return "only a view of the type `sections` has sections"
    if part.slot == "views" and (path := part.own.get("path")) and not isinstance(path, WithheldValue):
        earlier = views_of(holder.value)[: int(part.path[-1])]
        if any(DashboardPart(view).own.get("path") == path for view in earlier):
            return "an earlier view has the same `path`"
    return None


def new_references(before: Config, after: Config) -> list[CardReference]:
    """Return what the dashboard comes to name."""
    known = set(_references(before))
    return [reference for reference in dict.fromkeys(_references(after)) if reference not in known]


def _references(config: Config) -> Iterator[CardReference]:
    for part in DashboardPart(config).walk():
        # A custom card has words of its own for these keys, such as patterns and variables.
        is_strict = part.parent and not any(one.type.startswith("custom:") for one in (part, *_cards_around(part)))
        for inner, item in nodes(part.own):
            path, key = (*part.path, *inner[not isinstance(part.value, dict) :]), last_key(inner)
            if isinstance(item, dict):
                yield from (
                    CardReference("action", name, path) for name in services_of(item) if ENTITY_ID.fullmatch(name)
                )
            elif not isinstance(item, str) or isinstance(item, WithheldValue):
                continue
            elif is_template(item):
                yield from (
                    CardReference("entity", value, path) for by, value in names_in_template(item) if by is By.TEMPLATE
                )
            elif key in _ENTITY_KEYS or key.endswith("_entity"):
                yield from (CardReference("entity", name, path) for name in _entities_in(item, bool(is_strict)))
            elif is_strict and key in ("area", "area_id"):
                yield CardReference("area", item, path)


def _entities_in(text: str, is_strict: bool) -> Iterator[str]:
    for name in (item.strip() for item in text.split(",")):
        is_no_entity = name in ("", "all", "none", "this.entity_id") or is_external_statistic(name)
        if not is_no_entity and (is_strict or ENTITY_ID.fullmatch(name.lower())):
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
