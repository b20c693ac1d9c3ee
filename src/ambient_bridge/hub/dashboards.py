"""The hub's dashboards, and the configuration of each, secrets included.

Nothing is cached: the hub answers from memory, and an edit must start from what is there now.
"""

from dataclasses import dataclass
from enum import StrEnum

from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.errors import Refused
from ambient_bridge.redaction import Json

DEFAULT_PATH = "lovelace"
"""The address of the default dashboard."""


class Source(StrEnum):
    """Where a dashboard's cards come from."""

    STORAGE = "storage"
    YAML = "yaml"
    GENERATED = "generated"
    """Home Assistant or a strategy lays it out each time it is opened. A strategy's options may name entities."""
    UNREADABLE = "unreadable"
    """Its YAML file is missing or has a mistake, or what is stored is not a mapping."""


@dataclass(frozen=True, slots=True)
class Dashboard:
    """A dashboard as the hub lists it."""

    url_path: str
    title: str
    mode: str
    """Either `storage` or `yaml`."""
    is_listed: bool = True
    """The default dashboard is not listed by older hubs, nor by a new one on which nobody has saved it."""

    @property
    def key(self) -> str | None:
        """The `url_path` by which the hub's commands know it."""
        return self.url_path if self.is_listed else None


@dataclass(frozen=True, slots=True)
class DashboardConfig:
    """What a dashboard holds. `config` is empty if it is unreadable or was never saved."""

    source: Source
    config: dict[str, Json]


async def list_dashboards(hub: Hub) -> list[Dashboard]:
    """Return every dashboard, the default one first. Raises `Unsupported` on a hub that has no dashboards."""
    rows = await hub.query("lovelace/dashboards/list")
    found = [Dashboard(row["url_path"], row.get("title") or row["url_path"], row["mode"]) for row in rows]
    if all(dashboard.url_path != DEFAULT_PATH for dashboard in found):
        found.append(Dashboard(DEFAULT_PATH, "Overview", await _default_mode(hub), is_listed=False))
    return sorted(found, key=lambda dashboard: dashboard.url_path != DEFAULT_PATH)


async def read_dashboard(hub: Hub, dashboard: Dashboard) -> DashboardConfig:
    """Return a dashboard's configuration as it is now. In one from YAML, the hub has filled in every `!secret`."""
    is_yaml = dashboard.mode == "yaml"
    try:
        config = await hub.query("lovelace/config", url_path=dashboard.key)
    except Refused as refusal:
        was_never_saved = refusal.reason == "config_not_found" and not is_yaml
        return DashboardConfig(Source.GENERATED if was_never_saved else Source.UNREADABLE, {})
    if not isinstance(config, dict):
        return DashboardConfig(Source.UNREADABLE, {})
    if is_yaml:
        return DashboardConfig(Source.YAML, config)
    return DashboardConfig(Source.GENERATED if "strategy" in config else Source.STORAGE, config)


async def _default_mode(hub: Hub) -> str:
    """An older hub says only in its list of panels that the default dashboard comes from `ui-lovelace.yaml`."""
    panel = (await hub.query("get_panels")).get(DEFAULT_PATH) or {}
    return "yaml" if (panel.get("config") or {}).get("mode") == "yaml" else "storage"
