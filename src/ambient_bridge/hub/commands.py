"""All that a reader may ask of the hub. `Hub` and `FeedSocket` check each request here before they send it.

To read something new, add its command or path, once you have seen in Home Assistant's code that it changes nothing.
"""

import posixpath
import re
from urllib.parse import unquote

_FOR_ANYONE = frozenset(
    {
        "get_services",
        "validate_config",
        "extract_from_target",
        "entity/source",
        "config_entries/get",
        "repairs/list_issues",
        "energy/get_prefs",
        "energy/info",
        "person/list",
        "media_player/search_media",
        "config/entity_registry/get",
        "config/entity_registry/get_entries",
        "config/area_registry/list",
        "config/device_registry/list",
        "config/label_registry/list",
        "get_panels",
        "lovelace/config",
        "lovelace/dashboards/list",
        "history/history_during_period",
        "logbook/get_events",
        "recorder/get_statistics_metadata",
        "recorder/list_statistic_ids",
        "recorder/statistics_during_period",
    }
)
_FOR_ADMINS = frozenset(
    {
        "automation/config",
        "script/config",
        "blueprint/list",
        "blueprint/substitute",
        *(f"input_{type}/list" for type in ("boolean", "button", "datetime", "number", "select", "text")),
        "counter/list",
        "timer/list",
        "config/auth/list",
        "config_entries/get_single",
        "trace/list",
        "trace/get",
        "trace/contexts",
        "system_log/list",
        "ambient_bridge/info",
    }
)
_FOR_THE_FEED = frozenset(
    {
        "get_config",
        "frontend/get_translations",
        *(f"config/{registry}_registry/list" for registry in ("entity", "device", "area", "floor", "label")),
        "config/entity_registry/get_entries",
        "subscribe_entities",
        "subscribe_events",
    }
)
_ID = r"[^/\\?#]*"
_READING_PATHS = (
    "/api/(config|components|events|services|error_log)?",
    f"/api/(states|calendars|logbook|history/period)(/{_ID})?",
    f"/api/(camera|image)_proxy/{_ID}",
    f"/api/config/(automation|script|scene)/config/{_ID}",
)
"""Patterns for the paths at which a GET only reads. That is not so everywhere: a GET can fire a webhook."""
ADMIN_PATHS = ("/api/config/",)
READING_SERVICES = frozenset({"weather.get_forecasts", "calendar.get_events", "todo.get_items"})
EVENTS = ("automation_reloaded", "mobile_app_notification_action", "ambient_bridge_guard_changed")
BUSY_EVENTS = ("call_service", "automation_triggered", "script_started")
"""These come all day, so they are subscribed to only if they have a handler before the bridge connects."""


def needs_admin(command: str) -> bool:
    """Tell whether only an administrator may send this read command. Raises `ValueError` if it is not a known read."""
    if command not in _FOR_ANYONE | _FOR_ADMINS:
        raise _not_a_read(command)
    return command in _FOR_ADMINS


def require_feed_command(command: str) -> None:
    """Raise `ValueError` unless this is one of the reads and subscriptions that fill the mirror."""
    if command not in _FOR_THE_FEED:
        raise _not_a_read(command)


def require_reading_service(service: str) -> None:
    """Raise `ValueError` unless this `domain.service` only returns data."""
    if service not in READING_SERVICES:
        raise _not_a_read(service)


def is_reading_path(path: str) -> bool:
    """Tell whether a GET of this path, which may have a query string, only reads.

    Ask before putting a routine's ID into a path, since its author may have written anything there.
    """
    path = path.partition("?")[0]
    is_listed = any(re.fullmatch(pattern, path) for pattern in _READING_PATHS)
    # A proxy may decode a quoted ID, and then follow the `../` in it.
    behind_a_proxy = posixpath.normpath(unquote(path).partition("?")[0])
    return is_listed and not behind_a_proxy.startswith("/api/webhook/")


def require_reading_path(path: str) -> None:
    """Raise `ValueError` unless a GET of this path only reads."""
    if not is_reading_path(path):
        raise _not_a_read(path.partition("?")[0])


def _not_a_read(request: str) -> ValueError:
    return ValueError(f"{request} is not known to be a read")
