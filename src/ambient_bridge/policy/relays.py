"""Find the everyday entities that probably work something guarded. The result is a suggestion and decides nothing.

The evidence, strongest first: a guarded entity drives it, it shares a device with a door's contact, a routine that
looks at such a contact pulses it, or it is in the area of a garage door that nothing else opens. A name is no evidence.
A template in YAML cannot be read, so its relay is found only by the other three sorts of evidence.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass

from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import GUARDED, Kind
from ambient_bridge.home.routines.configuration import Configuration
from ambient_bridge.home.routines.model import By, Name
from ambient_bridge.home.routines.naming import entity_id_of
from ambient_bridge.home.routines.walk import Role
from ambient_bridge.home.wiring import Wiring
from ambient_bridge.policy.relay_candidates import is_a_control, is_bare, is_called_a_lamp, may_be_a_relay
from ambient_bridge.policy.relay_steps import operated_by, pulsed_in, steps_of

_GARAGE_DOOR = "garage_door"
_KIND_BY_CONTACT = {_GARAGE_DOOR: Kind.GATE, "opening": Kind.GATE, "door": Kind.LOCK}
_OPENING_SERVICES = ("unlock", "open", "open_cover", "open_valve", "alarm_disarm", "turn_on", "toggle")


@dataclass(frozen=True, slots=True)
class LikelyRelay:
    """An entity that seems to work something guarded."""

    entity_id: str
    kind: Kind
    evidence: str
    """Why, as a sentence for the owner."""
    contact_id: str | None = None
    """The door contact that points to it, if one does."""


def find_relays(home: Home, configuration: Configuration, treat_as: Mapping[str, Kind]) -> list[LikelyRelay]:
    """Return the likely relays that are not guarded yet, each with its strongest evidence, the surest first."""
    contacts = []
    for sensor in _sorted(home, home.ids("domain", "binary_sensor")):
        if sensor.device_class in _KIND_BY_CONTACT and not sensor.is_group:
            contacts.append(sensor)
    relays = [
        *_driven(home, configuration, treat_as),
        *_beside_a_contact(home, contacts),
        *_pulsed(home, configuration, contacts),
    ]
    explained = {relay.contact_id for relay in relays}
    garage_doors = [door for door in contacts if door.device_class == _GARAGE_DOOR and door.id not in explained]
    relays += _near_a_garage_door(home, configuration.wiring, garage_doors)

    strongest: dict[str, LikelyRelay] = {}
    for relay in relays:
        if treat_as.get(relay.entity_id, home.entities[relay.entity_id].kind) not in GUARDED:
            strongest.setdefault(relay.entity_id, relay)
    return list(strongest.values())


def likely_relays(home: Home, wiring: Mapping[str, Wiring] | None = None) -> dict[str, Kind]:
    """Return the kind that each likely relay seems to have, going by the home and its wiring alone."""
    return {relay.entity_id: relay.kind for relay in find_relays(home, Configuration(wiring=wiring or {}), {})}


def _driven(home: Home, configuration: Configuration, treat_as: Mapping[str, Kind]) -> Iterator[LikelyRelay]:
    """Yield what each guarded helper entity, such as a template cover, acts on when it opens."""
    guarded_ids: set[str] = set()
    for kind in GUARDED:
        guarded_ids.update(home.ids("kind", kind))
    for guarded in _sorted(home, guarded_ids):
        kind = treat_as.get(guarded.id, guarded.kind)
        if kind not in GUARDED:
            continue
        if guarded.wraps:
            switch_id = entity_id_of(home, guarded.wraps)
            if switch_id in home.entities:
                yield LikelyRelay(switch_id, kind, f"Home Assistant also shows it as “{guarded.name}”.")
        for entity in _operated_on_opening(home, configuration, configuration.wiring.get(guarded.id, Wiring())):
            yield LikelyRelay(entity.id, kind, f"“{guarded.name}” works by operating it.")


def _operated_on_opening(home: Home, configuration: Configuration, wired: Wiring) -> list[Entity]:
    """Return the switches, buttons and lights that a helper entity with this wiring operates to open."""
    operated = set(wired.switches & home.entities.keys())
    called_domains: set[str] = set()
    for service in _OPENING_SERVICES:
        for routine in wired.actions.get(service, ()):
            for step in steps_of(home, configuration, routine):
                operated.update(entity.id for entity in operated_by(home, step))
                if step.call:
                    called_domains.add(step.call.domain)
    controls = [entity for entity in _sorted(home, operated) if is_a_control(entity) and not is_called_a_lamp(entity)]
    # A relay is often shown as a light, but so is the lamp that comes on with the door.
    if len(controls) == 1 and called_domains <= {"light", "homeassistant", "script"}:
        return controls
    return [entity for entity in controls if entity.domain != "light"]


def _beside_a_contact(home: Home, contacts: list[Entity]) -> Iterator[LikelyRelay]:
    """Yield the switches and buttons that are on the same device as a door's contact."""
    for contact in contacts:
        for entity in _sorted(home, home.ids("device", contact.device_id or "")):
            # A fridge and a washing machine have a door too.
            if may_be_a_relay(home, entity) and (contact.device_class == _GARAGE_DOOR or is_bare(home, entity)):
                yield _pointed_to_by(contact, entity, f"It is on the same device as the contact “{contact.name}”.")


def _pulsed(home: Home, configuration: Configuration, contacts: list[Entity]) -> Iterator[LikelyRelay]:
    """Yield what is pressed, or turned on for a moment, by a routine that looks at a door's contact."""
    pulsed_by: dict[str, list[Entity]] = {}
    # Of the doors that one routine looks at, a garage door is the likeliest to have a relay.
    for contact in sorted(contacts, key=lambda contact: contact.device_class != _GARAGE_DOOR):
        for routine_id, roles in _routines_that_look_at(configuration, contact).items():
            routine = configuration.routine(routine_id)
            routine_entity = home.entities.get(routine_id)
            if routine is None or routine_entity is None:
                continue
            if routine_id not in pulsed_by:
                pulsed_by[routine_id] = list(pulsed_in(home, steps_of(home, configuration, routine)))
            # Any button may be pressed because somebody has opened a door by hand.
            only_reacts = roles == {Role.TRIGGER} and contact.device_class != _GARAGE_DOOR
            for entity in pulsed_by[routine_id]:
                if entity.domain == "button" and (only_reacts or not is_bare(home, entity)):
                    continue
                if may_be_a_relay(home, entity):
                    does = "presses it" if entity.domain == "button" else "turns it on for a moment"
                    evidence = f"“{routine_entity.name}” looks at the contact “{contact.name}” and {does}."
                    yield _pointed_to_by(contact, entity, evidence)


def _routines_that_look_at(configuration: Configuration, contact: Entity) -> dict[str, set[Role]]:
    """Return, by the ID of each routine that mentions the contact, where it does so, such as in a trigger."""
    names = [Name(by, contact.id) for by in (By.ID, By.TEMPLATE, By.TEXT)]
    names.append(Name(By.ID, contact.registry_id or contact.id))
    roles: dict[str, set[Role]] = defaultdict(set)
    for index in (configuration.automations, configuration.scripts):
        for name in names:
            for routine_id, mention in index.mentions.get(name, ()):
                if mention.enabled:
                    roles[routine_id].add(mention.role)
    return roles


def _near_a_garage_door(home: Home, wiring: Mapping[str, Wiring], doors: list[Entity]) -> Iterator[LikelyRelay]:
    """Yield the plain switches and buttons in the area of a garage door that no cover opens."""
    for door in _without_a_cover(home, wiring, doors):
        area = home.areas.get(door.area_id or "")
        if area is None:
            continue
        for entity in _sorted(home, home.ids("area", area.id)):
            if entity.id not in wiring and may_be_a_relay(home, entity) and is_bare(home, entity):
                evidence = f"It is in {area.name} with the garage door contact “{door.name}”, whose opener is unknown."
                yield _pointed_to_by(door, entity, evidence)


def _without_a_cover(home: Home, wiring: Mapping[str, Wiring], doors: list[Entity]) -> list[Entity]:
    """Return the doors that no cover opens. A template cover that cannot be read has its relay still to be found."""
    paired_door_ids: set[str] = set()
    spare_covers_by_area: Counter[str | None] = Counter()
    for cover in _sorted(home, home.ids("kind", Kind.GATE)):
        if cover.domain != "cover" or cover.is_group or wiring.get(cover.id, Wiring()).unread_actions:
            continue
        its_door_ids = [door.id for door in doors if _belongs_to(door, cover, wiring)]
        paired_door_ids.update(its_door_ids)
        if not its_door_ids:
            spare_covers_by_area[cover.area_id] += 1

    # A cover with no contact of its own may open any door in its area, so the doors there must outnumber such covers.
    lone_doors = [door for door in doors if door.id not in paired_door_ids]
    doors_by_area = Counter(door.area_id for door in lone_doors)
    return [door for door in lone_doors if doors_by_area[door.area_id] > spare_covers_by_area[door.area_id]]


def _belongs_to(contact: Entity, cover: Entity, wiring: Mapping[str, Wiring]) -> bool:
    """Return whether the cover follows the contact, or is on the same device."""
    wired = wiring.get(cover.id, Wiring())
    is_followed = contact.id in wired.sources or any(contact.id in template for template in wired.templates)
    return is_followed or (contact.device_id is not None and contact.device_id == cover.device_id)


def _pointed_to_by(contact: Entity, entity: Entity, evidence: str) -> LikelyRelay:
    return LikelyRelay(entity.id, _KIND_BY_CONTACT[contact.device_class or ""], evidence, contact.id)


def _sorted(home: Home, entity_ids: Set[str]) -> list[Entity]:
    return [home.entities[entity_id] for entity_id in sorted(entity_ids)]
