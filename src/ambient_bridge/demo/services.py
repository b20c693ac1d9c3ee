"""Carry out a service call: find its targets, move devices and groups, and run scenes, scripts and automations."""

import asyncio
import time
from contextlib import suppress

from ambient_bridge.demo import agenda, routines
from ambient_bridge.demo.devices import group_state, react
from ambient_bridge.demo.house import House, LogbookCause, Refusal, beyond_the_demo
from ambient_bridge.demo.recording import Json, iso

_TARGET_KEYS = {"entity_id", "device_id", "area_id", "floor_id", "label_id"}
_ANSWERING = {"weather.get_forecasts", "calendar.get_events", "todo.get_items"}
_SWITCHING = ("turn_on", "turn_off", "toggle")
_TO_REACH = {"on": "turn_on", "off": "turn_off", "locked": "lock", "unlocked": "unlock"}
_STUCK, _SLOW, _FAILING = "light.porch", "light.shed", "light.pond"
_SLOW_SECONDS = 1.5


class Services:
    def __init__(self, house: House) -> None:
        self._house = house

    def call(self, name: str, data: Json, cause: LogbookCause, *, wants_response: bool = False) -> Json | None:
        domain, _, service = name.partition(".")
        if service not in self._house.recording["services"].get(domain, ()):
            raise Refusal("not_found", f"Service {name} not found.")
        if wants_response != (name in _ANSWERING):
            raise Refusal("service_validation_error", f"return_response does not suit {name}")
        if self._call_untargeted(name, data, cause):
            return None
        if not _TARGET_KEYS & data.keys():
            raise Refusal("invalid_format", "must contain at least one of entity_id, device_id, area_id.")
        fields = {key: value for key, value in data.items() if key not in _TARGET_KEYS}
        targets = [
            entity_id
            for entity_id in self._opened(self._house.targets(data))
            if domain in ("homeassistant", entity_id.partition(".")[0])
        ]
        if wants_response:
            return {entity_id: agenda.answer(self._house, service, fields) for entity_id in targets}
        # As on a real hub, a device that fails does not hold up the others.
        for entity_id in sorted(targets, key=lambda entity_id: entity_id == _FAILING):
            if service in self._house.recording["services"].get(entity_id.partition(".")[0], ()):
                self._act(entity_id, service, fields, cause)
        return None

    def _call_untargeted(self, name: str, data: Json, cause: LogbookCause) -> bool:
        domain, _, service = name.partition(".")
        if domain == "script" and name in self._house.states:
            routines.run(self._house, self.call, name, cause)
        elif name == "logbook.log":
            note = {key: data[key] for key in ("name", "message", "entity_id", "domain") if key in data}
            self._house.logbook.append(note | {"when": time.time(), **cause.logbook})
        elif service == "reload" or name == "scene.apply" or (domain == "homeassistant" and service not in _SWITCHING):
            raise beyond_the_demo(f"do {name}")
        else:
            return domain == "persistent_notification" or name == "notify.persistent_notification"
        return True

    def _opened(self, entity_ids: list[str]) -> list[str]:
        """Those that can act, with each `group.*` replaced by its members."""
        found: list[str] = []
        for entity_id in entity_ids:
            if (state := self._house.states.get(entity_id)) and state.state != "unavailable":
                found += self._opened(self._house.members(entity_id)) if entity_id.startswith("group.") else [entity_id]
        return list(dict.fromkeys(found))

    def _act(self, entity_id: str, service: str, data: Json, cause: LogbookCause) -> None:
        house, domain = self._house, entity_id.partition(".")[0]
        if members := house.members(entity_id):
            for member in members:
                self._act(member, service, data, cause)
        elif domain == "scene":
            house.set(entity_id, cause, iso(time.time()))
            for member, state in house.recording["routines"][entity_id]["entities"].items():
                self._act(member, _TO_REACH[state], {}, cause)
        elif (domain == "script" and service != "turn_off") or service == "trigger":
            routines.run(house, self.call, entity_id, cause)
        elif domain == "todo":
            agenda.edit_list(house, entity_id, service, data, cause)
        elif entity_id == _FAILING:
            raise Refusal("home_assistant_error", "Device did not answer")
        elif entity_id == _SLOW:
            change = react(house.states[entity_id], service, data)
            asyncio.get_running_loop().call_later(_SLOW_SECONDS, self._move, entity_id, change, cause)
        elif entity_id != _STUCK:
            self._move(entity_id, react(house.states[entity_id], service, data), cause)

    def _move(self, entity_id: str, change: Json, cause: LogbookCause) -> None:
        house = self._house
        old = house.states[entity_id]
        house.set(entity_id, cause, **change)
        for group in list(house.states.values()):
            if entity_id in (members := house.members(group.entity_id)):
                self._move(group.entity_id, group_state(group, [house.states[member] for member in members]), cause)
        for automation, trigger in routines.set_off_by(house, old, house.states[entity_id]):
            with suppress(Refusal):  # its trace holds the error, and whoever tripped it is not told
                routines.run(house, self.call, automation, cause, trigger)
