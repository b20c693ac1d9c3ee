"""Wrap every service, and let a call in a marked context run only if the bridge agrees."""

import asyncio
import json
import logging
from collections import deque
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from types import FunctionType
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from homeassistant.const import (
    EVENT_CALL_SERVICE,
    EVENT_SERVICE_REGISTERED,
    EVENT_STATE_CHANGED,
    EVENT_STATE_REPORTED,
    MATCH_ALL,
)
from homeassistant.core import Event, HassJobType, HomeAssistant, Service, ServiceCall, callback
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers import target
from homeassistant.helpers.json import ExtendedJSONEncoder

from .bridges import Bridges
from .marks import Mark, Marks

# Before 2026.1 the class had another name.
_TargetSelection = getattr(target, "TargetSelection", None) or vars(target)["TargetSelectorData"]
_LOGGER = logging.getLogger(__package__)


class _Running(NamedTuple):
    call: ServiceCall
    names: list[str]
    """The entities that it acts on, or its service if it names none."""


_enclosing: ContextVar[tuple[_Running, ...]] = ContextVar("ambient_bridge_enclosing", default=())


class Guard:
    def __init__(self, hass: HomeAssistant) -> None:
        self._hass, self.marks, self.bridges = hass, Marks(hass), Bridges()
        self.own_calls: set[str] = set()
        """The contexts whose first call is the bridge's own, which it has judged already."""
        self._originals: WeakKeyDictionary[Callable[..., Any], Service] = WeakKeyDictionary()
        self._announced: deque[Event[Any]] = deque(maxlen=1000)
        self._unsubscribe: list[Callable[[], None]] = []

    @property
    def is_active(self) -> bool:
        return bool(self._unsubscribe)

    def start(self) -> None:
        """Wrap the services that there are, and each one that is registered from now on."""
        listen = self._hass.bus.async_listen
        self._unsubscribe = [
            listen(MATCH_ALL, self._hear),
            listen(EVENT_STATE_CHANGED, self._hear_binary_sensor, _is_binary_sensor),
            listen(EVENT_STATE_REPORTED, self._hear_binary_sensor, _is_binary_sensor),
        ]
        for domain, services in self._hass.services.async_services().items():
            for name in services:
                self._wrap(domain, name)

    def stop(self) -> None:
        """Put every service back. A wrapper that another integration has wrapped in turn stays, and does nothing."""
        while self._unsubscribe:
            self._unsubscribe.pop()()
        for domain, services in self._hass.services.async_services().items():
            for name, service in services.items():
                if original := self._original_of(service):
                    self._register(domain, name, original, original.job.target, original.job.job_type)

    @callback
    def _hear(self, event: Event[Any]) -> None:
        if event.event_type == EVENT_SERVICE_REGISTERED:
            self._wrap(event.data["domain"], event.data["service"])
        elif event.event_type == "automation_triggered":
            self.marks.automation_triggered(event)
        elif self.marks.of(event.context) and event.event_type == EVENT_CALL_SERVICE:
            self._announced.append(event)

    @callback
    def _hear_binary_sensor(self, event: Event[Any]) -> None:
        self.marks.binary_sensor_written(event)

    def _wrap(self, domain: str, name: str) -> None:
        service = self._hass.services.async_services_for_domain(domain).get(name)
        if service is None or self._original_of(service):
            return

        async def guarded(call: ServiceCall) -> Any:
            if self._unsubscribe and (mark := self.marks.of(call.context)):
                return await self._run_if_allowed(service, call, mark)
            return await self._run(service, call)

        self._originals[guarded] = service
        self._register(domain, name, service, guarded, HassJobType.Coroutinefunction)

    def _original_of(self, service: Service) -> Service | None:
        handler = service.job.target
        return self._originals.get(handler) if isinstance(handler, FunctionType) else None

    def _register(self, domain: str, name: str, like: Service, handler: Any, job_type: HassJobType) -> None:
        arguments = (domain, name, handler, like.schema, like.supports_response, job_type)
        self._hass.services.async_register(*arguments, description_placeholders=like.description_placeholders)

    async def _run(self, service: Service, call: ServiceCall) -> Any:
        handler: Callable[[ServiceCall], Any] = service.job.target
        if service.job.job_type is HassJobType.Coroutinefunction:
            return await handler(call)
        if service.job.job_type is HassJobType.Callback:
            return handler(call)
        return await self._hass.async_add_executor_job(handler, call)

    async def _run_if_allowed(self, service: Service, call: ServiceCall, mark: Mark) -> Any:
        enclosing = tuple(outer for outer in _enclosing.get() if outer.call.context.id == call.context.id)
        if any(outer.call is call for outer in enclosing):  # it has come through another integration's wrapper
            return await self._run(service, call)
        try:
            await asyncio.sleep(0)  # the events that announce the call may still be queued
        finally:
            data = self._data_as_written(call)
        name, targets = f"{call.domain}.{call.service}", self._targets(call)
        if call.context.id in self.own_calls:
            self.own_calls.remove(call.context.id)
        elif (answer := await self._ask(call, mark, data, targets, enclosing)) != "pass":
            refusal = f"Ambient Bridge stopped {name}: it follows from an assistant's request, and was not approved"
            if answer != "skip" or call.return_response:
                raise HomeAssistantError(refusal)
            return _LOGGER.warning("%s. The rest of the run goes on, as it locks, closes or arms something", refusal)
        own = sorted(entity_id for entity_id in targets if entity_id.startswith(f"{call.domain}."))
        token = _enclosing.set((*enclosing, _Running(call, own or [name])))
        try:
            return await self._run(service, call)
        finally:
            _enclosing.reset(token)

    async def _ask(
        self, call: ServiceCall, mark: Mark, data: Any, targets: set[str], enclosing: tuple[_Running, ...]
    ) -> str:
        mark, service = self.marks.of(call.context) or mark, f"{call.domain}.{call.service}"
        question = {
            "tag": mark.tag,
            "context": call.context.id,
            "service": service,
            "data": json.loads(json.dumps(data, cls=ExtendedJSONEncoder, skipkeys=True)),
            "automations": mark.automations,
            "knock_on": mark.knock_on,
            "enclosing": [outer.names for outer in enclosing],
        }
        if (answer := await self.bridges.ask(mark, question)) != "unsure":
            return answer
        calls, fallback = {f"{service} {entity_id}" for entity_id in targets}, mark.fallback
        is_exempt = call.data.get("position") == 0 or any(fallback.guarded & {*outer.names} for outer in enclosing)
        if calls.isdisjoint(fallback.denied) and (is_exempt or calls.isdisjoint(fallback.openings)):
            return "pass"
        self.bridges.tell_refusals((mark, question))
        return "stop"

    def _data_as_written(self, call: ServiceCall) -> Any:
        """A handler gets the data as its schema has reshaped it. Only the `call_service` event has the original."""
        for event in self._announced:
            announced = (event.context.id, event.data.get("domain"), event.data.get("service"))
            if announced == (call.context.id, call.domain, call.service):
                self._announced.remove(event)
                return event.data.get("service_data")
        return call.data

    def _targets(self, call: ServiceCall) -> set[str]:
        if call.data.get("entity_id") == "all":
            return set(self._hass.states.async_entity_ids(call.domain))
        try:
            found = target.async_extract_referenced_entity_ids(self._hass, _TargetSelection(call.data))
        except (TypeError, AttributeError):  # a script may use the same keys for anything
            return set()
        return {entity_id for entity_id in found.referenced | found.indirectly_referenced if isinstance(entity_id, str)}


@callback
def _is_binary_sensor(data: Mapping[str, Any]) -> bool:
    return str(data.get("entity_id")).startswith("binary_sensor.")
