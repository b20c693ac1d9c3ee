"""What has stopped reporting, by device: a printer that is switched off is one outage and not seventy."""

from collections.abc import Iterable
from dataclasses import dataclass

from ambient_bridge.contract.answers import Answer, Page, Paged
from ambient_bridge.home.entity import UNAVAILABLE, UNKNOWN, Entity
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.views.rows import first_few
from ambient_bridge.views.selection import each, narrowed, singly
from ambient_bridge.views.tolerance import Tolerance

# The state of these comes from their last use, so `unknown` means no more than "not used yet".
_STATELESS = frozenset(
    {"ai_task", "button", "conversation", "event", "image", "input_button", "notify", "scene", "stt", "tts"}
    | {"wake_word", "infrared", "image_processing"}
)
_MOST_OF_A_DEVICE = 5
_MOST_UNKNOWN = 10


class OutageRow(Answer):
    device: str | None = None
    name: str | None = None
    area: str | None = None
    since: str
    minutes: int
    count: int
    entity_ids: list[str]


class Unavailable(Page):
    unavailable_count: int
    unavailable: list[OutageRow]
    unknown_count: int
    unknown: list[str]


@dataclass(frozen=True, slots=True)
class Outage:
    entities: list[Entity]
    device: str | None
    """Its name, or None for an entity that has no device."""

    @property
    def since(self) -> float:
        return min(entity.changed_at for entity in self.entities)


def silent(home: VisibleHome, tolerance: Tolerance, state: str, within: set[str] | None = None) -> list[Entity]:
    """The entities that are `unavailable`, or those that are `unknown` and should not be."""
    ids = narrowed(home.whole.unavailable.difference(home.hidden), within)
    found = (e for e in each(home, ids) if e.state == state and (state == UNAVAILABLE or e.domain not in _STATELESS))
    return singly(filter(tolerance.minds, found) if tolerance.ignored else found)


def by_device(home: VisibleHome, entities: Iterable[Entity]) -> list[Outage]:
    """The most recent first, since what has been gone for months is seldom news."""
    grouped: dict[str, list[Entity]] = {}
    for entity in entities:
        grouped.setdefault(entity.device_id or entity.id, []).append(entity)
    devices = home.whole.devices
    outages = [Outage(members, devices[key].name if key in devices else None) for key, members in grouped.items()]
    return sorted(outages, key=lambda outage: -outage.since)


def unavailable(
    home: VisibleHome, tolerance: Tolerance, within: set[str] | None, minimum_minutes: float, asked: Paged
) -> Unavailable:
    now = home.whole.now().timestamp()

    def lasting(state: str) -> list[Entity]:
        found = silent(home, tolerance, state, within)
        return [entity for entity in found if max(now - entity.changed_at, 0) >= minimum_minutes * 60]

    gone, unknown = lasting(UNAVAILABLE), lasting(UNKNOWN)
    outages, page = asked.page(by_device(home, gone), "name a domain or an area")
    rows = [
        OutageRow(
            device=outage.device,
            name=home.conceal(outage.entities[0].name) if len(outage.entities) == 1 else None,
            area=home.area_name(outage.entities[0]),
            since=home.whole.stamp(outage.since),
            minutes=int(max(now - outage.since, 0) // 60),
            count=len(outage.entities),
            entity_ids=first_few(outage.entities, _MOST_OF_A_DEVICE, lambda entity: entity.id),
        )
        for outage in outages
    ]
    return Unavailable(
        unavailable_count=len(gone),
        unavailable=rows,
        unknown_count=len(unknown),
        unknown=first_few(unknown, _MOST_UNKNOWN, lambda entity: entity.id),
        **page,
    )
