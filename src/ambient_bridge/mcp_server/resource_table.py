"""The resources. Each is a read tool under a URI, so it is bounded, redacted and hidden from as the tool is."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from urllib.parse import parse_qs, unquote

from ambient_bridge.errors import NotFound
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import GUARDED, Kind
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.tools.catalogue import all_tools

SCHEME = "home://"
CHANGES = f"{SCHEME}changes"
LOGS = f"{SCHEME}logs"
_OPENINGS = ("door", "window", "garage_door", "opening", "lock")


@dataclass(frozen=True, slots=True)
class ResourceType:
    """`home://name` is a list, and with `item` set, `home://name/{item}` is one of what it lists."""

    name: str
    description: str
    tool: str
    arguments: Mapping[str, object] = field(default_factory=dict)
    holds: Callable[[VisibleHome, Entity], bool] = lambda home, entity: False
    """Whether a change to this entity changes the list."""
    item: str | None = None
    """The item tool's argument, and the template's."""
    item_tool: str = ""
    keeps: tuple[str, ...] = ()
    """The fields of the tool's answer that belong here, if not all."""


def _of(domain: str) -> Callable[[VisibleHome, Entity], bool]:
    return lambda home, entity: entity.domain == domain


def _secures(home: VisibleHome, entity: Entity) -> bool:
    return home.kind_of(entity) in GUARDED or (entity.domain == "binary_sensor" and entity.device_class in _OPENINGS)


def _listing(name: str, description: str, holds: Callable[[VisibleHome, Entity], bool], **filters: str) -> ResourceType:
    return ResourceType(
        name, description, "ha_search_entities", {"limit": 100, **filters}, holds, "entity_id", "ha_get_entity"
    )


RESOURCE_TYPES = {
    resource_type.name: resource_type
    for resource_type in (
        _listing("entities", "Entities and their states", lambda home, entity: True),
        ResourceType("areas", "Areas and what they hold", "ha_list_areas", item="area", item_tool="ha_get_area"),
        ResourceType(
            *("scenes", "Scenes and what they do", "ha_search_entities", {"limit": 100, "domain": "scene"}),
            *(_of("scene"), "routine", "ha_get_routine"),
        ),
        ResourceType(
            *("automations", "Automations and their definitions", "ha_list_automations", {"limit": 100}),
            *(_of("automation"), "automation", "ha_get_automation"),
        ),
        _listing("helpers", "Helpers and their values", lambda home, e: home.kind_of(e) is Kind.HELPER, kind="helper"),
        _listing("schedules", "Schedules and their next change", _of("schedule"), domain="schedule"),
        ResourceType(
            "security", "Doors, windows, locks and alarms", "ha_get_home_summary", holds=_secures, keeps=("security",)
        ),
        ResourceType("system", "Integrations, repairs and updates", "ha_get_system_health", holds=_of("update")),
        ResourceType(
            "logs", "The hub's recent warnings and errors", "ha_get_logs", item="level", item_tool="ha_get_logs"
        ),
    )
}


def tells_of_the_past(uri: str) -> bool:
    """Return whether a resource, or a template, is one that a `hide` with `history` takes away."""
    if uri == CHANGES or uri.startswith(f"{CHANGES}/"):
        return True
    return uri.startswith(SCHEME) and all_tools()[ResourceUri.of(uri).tool].looks_back


@dataclass(frozen=True, slots=True)
class ResourceUri:
    resource_type: ResourceType
    key: str | None
    cursor: str | None

    @classmethod
    def of(cls, uri: str) -> "ResourceUri":
        path, _, query = uri.removeprefix(SCHEME).partition("?")
        name, _, key = path.partition("/")
        resource_type = RESOURCE_TYPES.get(name) if uri.startswith(SCHEME) else None
        if not resource_type or (key and not resource_type.item):
            raise NotFound(f"There is no resource {uri[:200]!r}.", "List the resources and their templates.")
        return cls(resource_type, unquote(key) or None, parse_qs(query).get("cursor", [None])[0])

    @property
    def tool(self) -> str:
        return self.resource_type.item_tool if self.key else self.resource_type.tool

    @property
    def arguments(self) -> dict[str, object]:
        given = {str(self.resource_type.item): self.key} if self.key else self.resource_type.arguments
        return {**given, **({"cursor": self.cursor} if self.cursor else {})}

    def concerns(self, home: VisibleHome) -> Callable[[VisibleHome, Entity], bool]:
        """Which changes make it read differently. It raises for an item that this caller cannot see."""
        if not self.key or self.resource_type.name == "logs":
            return self.resource_type.holds
        if self.resource_type.name == "areas":
            area_id = home.area(self.key).id
            return lambda home, entity: entity.area_id == area_id
        entity_id = home.entity(self.key, fits=lambda entity: self.resource_type.holds(home, entity)).id
        return lambda home, entity: entity.id == entity_id
