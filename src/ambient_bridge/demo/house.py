"""What the demo hub knows: states, registries and their past. Every change is announced and recorded."""

import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from zoneinfo import ZoneInfo

from ambient_bridge.demo.recording import Json, iso

USER_ID = "demo-user"
MADE_UNDER = "made_under"
"""The key for a logbook state row's context, by which the hub filters although it never shows it."""


class Refusal(Exception):
    """An error reply, with Home Assistant's code for it."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def beyond_the_demo(what: str) -> Refusal:
    return Refusal("not_supported", f"The demo home cannot {what}. Point the bridge at a real Home Assistant for that.")


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


@dataclass(frozen=True)
class LogbookCause:
    """A context, and the fields by which the logbook explains whatever carries it."""

    logbook: Json
    user_id: str | None = None
    parent_id: str | None = None
    id: str = field(default_factory=lambda: secrets.token_hex(13).upper())

    @property
    def context(self) -> Json:
        return {"id": self.id, "parent_id": self.parent_id, "user_id": self.user_id}


@dataclass(frozen=True)
class State:
    entity_id: str
    state: str
    attributes: Json
    context: Json
    changed: float
    updated: float

    def whole(self) -> Json:
        times = {"last_changed": self.changed, "last_reported": self.updated, "last_updated": self.updated}
        fields = {"entity_id": self.entity_id, "state": self.state, "attributes": self.attributes}
        return fields | {key: iso(moment) for key, moment in times.items()} | {"context": self.context}

    def compressed(self) -> Json:
        fields = {"s": self.state, "a": self.attributes, "c": self.context, "lc": self.changed}
        return fields if self.updated == self.changed else fields | {"lu": self.updated}


class House:
    def __init__(self, recording: Json) -> None:
        self.recording = recording
        self.zone = ZoneInfo(recording["replies"]["get_config"]["time_zone"])
        self.listeners: list[Callable[[State, State], None]] = []
        self.states: dict[str, State] = {}
        self.history: dict[str, list[tuple[float, str]]] = {}
        self.traces: list[Json] = recording["traces"]
        self.logbook: list[Json] = []
        told_from = recording["logbook"][0]["when"] - 1
        for entity_id, row in recording["states"].items():
            self.history[entity_id] = history = [(when, state) for when, state in row["history"]]
            when, state = history[-1]
            self.states[entity_id] = State(entity_id, state, row["attributes"], row["context"], when, when)
            for when, state in history[1:]:
                if when < told_from:
                    self._log(entity_id, state, when, {})
        self.logbook = sorted(self.logbook + recording["logbook"], key=lambda row: row["when"])

    def set(self, entity_id: str, cause: LogbookCause, state: str | None = None, **attributes: Any) -> None:
        old, now = self.states[entity_id], time.time()
        state, attributes = old.state if state is None else state, old.attributes | attributes
        if (state, attributes) == (old.state, old.attributes):
            return
        moved = state != old.state
        new = self.states[entity_id] = State(
            entity_id, state, attributes, cause.context, now if moved else old.changed, now
        )
        if moved:
            self.history[entity_id].append((now, state))
            self._log(entity_id, state, now, cause.logbook | {MADE_UNDER: cause.id})
        for listener in list(self.listeners):
            listener(old, new)

    def _log(self, entity_id: str, state: str, when: float, explanation: Json) -> None:
        if not (entity_id.startswith("sensor.") and "unit_of_measurement" in self.states[entity_id].attributes):
            self.logbook.append({"state": state, "entity_id": entity_id, "when": when, **explanation})

    def members(self, entity_id: str) -> list[str]:
        listed: list[str] = self.states[entity_id].attributes.get("entity_id", [])
        return [] if entity_id.startswith("scene.") else listed

    def targets(self, target: Json) -> list[str]:
        """The entities that a target names. A place or a device passes over hidden and diagnostic ones."""
        named = [part.strip().lower() for text in as_list(target.get("entity_id")) for part in text.split(",")]
        if any("{" in name for name in named):
            raise beyond_the_demo("render a template")
        if named == ["all"]:
            return list(self.states)
        replies = self.recording["replies"]
        floors, labels = as_list(target.get("floor_id")), set(as_list(target.get("label_id")))
        areas = as_list(target.get("area_id"))
        areas = areas + [area["area_id"] for area in replies["config/area_registry/list"] if area["floor_id"] in floors]
        device_areas = {device["id"]: device["area_id"] for device in replies["config/device_registry/list"]}
        reached = [
            entity_id
            for entity_id, entry in self.recording["entries"].items()
            if not entry["hidden_by"]
            and not entry["entity_category"]
            and (
                (entry["area_id"] or device_areas.get(entry["device_id"])) in areas
                or entry["device_id"] in as_list(target.get("device_id"))
                or labels.intersection(entry["labels"])
            )
        ]
        return list(dict.fromkeys(named + reached))
