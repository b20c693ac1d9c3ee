"""All that the bridge may ask of the hub without going through the writer."""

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
ADMIN_PATHS = ("/api/config/",)
READING_SERVICES = frozenset({"weather.get_forecasts", "calendar.get_events", "todo.get_items"})
EVENTS = ("automation_reloaded", "mobile_app_notification_action", "ambient_bridge_guard_changed")
BUSY_EVENTS = ("call_service", "automation_triggered", "script_started")
"""These come all day, so they are subscribed to only if they have a handler before the bridge connects."""


def needs_admin(command: str) -> bool:
    if command not in _FOR_ANYONE | _FOR_ADMINS:
        raise ValueError(f"{command} is not known to be a read")
    return command in _FOR_ADMINS
