"""What scenes, groups, helpers and persons are made from."""

from collections.abc import Iterator

from ambient_bridge.home.devices.person import TRACKERS
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.routines.model import ANY, By, Name, Routine
from ambient_bridge.home.routines.walk import Mention, Role
from ambient_bridge.home.templates.evaluate import Environment
from ambient_bridge.home.templates.values import state_object
from ambient_bridge.home.wiring import Wiring
from ambient_bridge.hub.syntax.written_names import template_names
from ambient_bridge.hub.wiring.integrations import UNKNOWN_PLATFORM, WITH_OPTIONS
from ambient_bridge.references.computed_reads import computed_reads, is_computed
from ambient_bridge.references.model import ANY_ID, Gap, Reason, Referrer, ReferrerType
from ambient_bridge.references.routines import found_in

# A zone counts whoever is in it. A person's trackers and the energy dashboard's meters are read elsewhere.
_NAME_NOTHING_MORE = frozenset({"zone", "person", "energy"})
_TEMPLATED = frozenset({"template", "climate_template", "media_player_template", "bayesian", UNKNOWN_PLATFORM})
_DRIVEN = frozenset({"heater", "humidifier", "underlying_entities"})


def entity_referrer(entity: Entity, wiring: Wiring | None, environment: Environment, is_admin: bool) -> Referrer | None:
    """Return a scene, a group, a helper or a person as a referrer, and None for any other entity."""
    if entity.domain == "scene":
        return Referrer.of(ReferrerType.SCENE, entity, (_by_id(id, Role.ACTION) for id in entity.members))
    if entity.domain == "person":
        trackers = [_by_id(id, Role.SOURCE, TRACKERS) for id in entity.options(TRACKERS)]
        return Referrer.of(ReferrerType.PERSON, entity, trackers)
    if wiring and wiring.platform not in _NAME_NOTHING_MORE:
        sort = ReferrerType.GROUP if wiring.platform == "group" else ReferrerType.HELPER
        found = [*_sources(wiring, sort), *_in_templates(entity, wiring, environment)]
        if stems := _unread_stems(wiring):
            needs_admin = not is_admin and entity.config_entry_id and wiring.platform in WITH_OPTIONS
            found.append(Gap(Reason.NEEDS_ADMIN if needs_admin else Reason.NOT_GIVEN, stems))
        return Referrer.of(sort, entity, found)
    if entity.wraps:
        return Referrer.of(ReferrerType.HELPER, entity, [_by_id(entity.wraps, Role.SOURCE, "entity_id")])
    if entity.members:
        return Referrer.of(ReferrerType.GROUP, entity, (_by_id(id, Role.MEMBER) for id in entity.members))
    return None


def disabled_referrer(entity: Entity) -> Referrer | None:
    """Return a disabled routine or helper as a referrer. It keeps its configuration, but the hub does not give that."""
    if entity.wraps:
        source = _by_id(entity.wraps, Role.SOURCE, "entity_id")
        return Referrer.of(ReferrerType.HELPER, entity, [source._replace(enabled=False)])
    if entity.domain in ("automation", "script") or (entity.domain, entity.platform) == ("scene", "homeassistant"):
        return Referrer.of(ReferrerType(entity.domain), entity, [Gap(Reason.DISABLED)])
    if entity.platform in WITH_OPTIONS:
        return Referrer.of(ReferrerType.HELPER, entity, [Gap(Reason.DISABLED)])
    return None


def _by_id(entity_id: str, role: Role, path: str = "") -> Mention:
    return Mention(Name(By.ID, entity_id), role, path)


def _sources(wiring: Wiring, sort: ReferrerType) -> Iterator[Mention]:
    for option, references in wiring.references.items():
        if sort is ReferrerType.GROUP:
            yield from (_by_id(reference, Role.MEMBER) for reference in references)
        else:
            role = Role.ACTION if option in _DRIVEN else Role.SOURCE
            yield from (_by_id(reference, role, option) for reference in references)


def _in_templates(entity: Entity, wiring: Wiring, environment: Environment) -> Iterator[Mention | Gap]:
    variables = {"this": state_object(entity.id)}
    for template in wiring.templates:
        for name in template_names(template):
            mention = Mention(name, Role.SOURCE, "")
            yield from computed_reads(mention, variables, environment) if is_computed(name) else [mention]
    # Several services may run one action, which is named after the first of them.
    seen: list[Routine] = []
    for service, routines in wiring.actions.items():
        for routine in routines:
            if routine in seen:
                continue
            seen.append(routine)
            for item in found_in(routine, environment):
                if isinstance(item, Mention):
                    yield item._replace(path=service + item.path.removeprefix("sequence"))
                else:
                    yield item


def _unread_stems(wiring: Wiring) -> frozenset[str]:
    """The planner takes a template in YAML to read only helpers. Here it may read anything."""
    if wiring.unread_sources and (ANY in wiring.unread_sources or wiring.platform in _TEMPLATED):
        return ANY_ID
    has_only_plain_options = wiring.platform in WITH_OPTIONS and wiring.platform != "template"
    if wiring.unread_actions and not has_only_plain_options:
        return ANY_ID
    return frozenset(f"{domain}." for domain in wiring.unread_sources)
