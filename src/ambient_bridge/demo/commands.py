"""Answer the WebSocket commands that only read."""

from collections.abc import Callable
from typing import Any

from ambient_bridge.demo import dashboards, past
from ambient_bridge.demo.house import USER_ID, House, Refusal, beyond_the_demo
from ambient_bridge.demo.recording import Json

_USER = {"id": USER_ID, "name": "Ambient Bridge", "is_owner": False, "is_admin": True, "credentials": []}
_ONLY_IN_FULL_ENTRIES = {"aliases", "capabilities", "device_class", "original_device_class", "original_icon"}
_ONLY_IN_FULL_TRACES = {"trace", "config", "blueprint_inputs", "context"}


def answer(house: House, message: Json) -> Any:
    command = message["type"]
    if command in house.recording["replies"]:
        return house.recording["replies"][command]
    if command in _COMMANDS:
        return _COMMANDS[command](house, message)
    raise Refusal("unknown_command", str(beyond_the_demo(f"do {command}")))


def _without(row: Json, keys: set[str]) -> Json:
    return {key: value for key, value in row.items() if key not in keys}


def _found(value: Any, what: str) -> Any:
    if value is None:
        raise Refusal("not_found", f"{what} not found")
    return value


def _runs(house: House, message: Json) -> list[Json]:
    keys = [key for key in ("domain", "item_id", "run_id") if key in message]
    return [trace for trace in house.traces if all(trace[key] == message[key] for key in keys)]


def _definition(house: House, message: Json) -> Json:
    return {"config": _found(house.recording["routines"].get(message["entity_id"]), "Entity")}


def _statistic_metadata(house: House, message: Json) -> list[Json]:
    rows = [series["metadata"] for series in house.recording["statistics"].values()]
    rows = [row for row in rows if "statistic_type" not in message or row[f"has_{message['statistic_type']}"]]
    return [row for row in rows if "statistic_ids" not in message or row["statistic_id"] in message["statistic_ids"]]


_COMMANDS: dict[str, Callable[[House, Json], Any]] = {
    "supported_features": lambda house, message: None,
    "auth/current_user": lambda house, message: _USER,
    "get_states": lambda house, message: [state.whole() for state in house.states.values()],
    "get_services": lambda house, message: {
        domain: {name: {"fields": {}} for name in names} for domain, names in house.recording["services"].items()
    },
    "config/entity_registry/list": lambda house, message: [
        _without(entry, _ONLY_IN_FULL_ENTRIES) for entry in house.recording["entries"].values()
    ],
    "config/entity_registry/get": lambda house, message: _found(
        house.recording["entries"].get(message["entity_id"]), "Entity"
    ),
    "config/entity_registry/get_entries": lambda house, message: {
        entity_id: house.recording["entries"].get(entity_id) for entity_id in message["entity_ids"]
    },
    "entity/source": lambda house, message: {
        entity_id: {"domain": entry["platform"]} for entity_id, entry in house.recording["entries"].items()
    },
    "automation/config": _definition,
    "script/config": _definition,
    "trace/list": lambda house, message: [_without(run, _ONLY_IN_FULL_TRACES) for run in _runs(house, message)],
    "trace/get": lambda house, message: _found(next(iter(_runs(house, message)), None), "The trace"),
    "trace/contexts": lambda house, message: {
        run["context"]["id"]: {key: run[key] for key in ("run_id", "domain", "item_id")}
        for run in _runs(house, message)
    },
    "lovelace/dashboards/list": dashboards.listing,
    "lovelace/config": dashboards.config,
    "blueprint/list": lambda house, message: {},
    "history/history_during_period": past.history,
    "logbook/get_events": past.logbook,
    "recorder/statistics_during_period": past.statistics,
    "recorder/list_statistic_ids": _statistic_metadata,
    "recorder/get_statistics_metadata": _statistic_metadata,
}
