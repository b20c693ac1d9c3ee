"""Wrap every service, and let a call in a marked context run only if the bridge agrees.

A call in any other context is not delayed, logged or refused. Another integration may wrap a service too, as Adaptive
Lighting does, and both wrappers work in either order.
"""

import asyncio
import json
import logging
from collections import deque
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from functools import partial
from typing import Any, NamedTuple

from homeassistant.const import (
    EVENT_CALL_SERVICE,
    EVENT_SERVICE_REGISTERED,
    EVENT_STATE_CHANGED,
    EVENT_STATE_REPORTED,
    MATCH_ALL,
)
from homeassistant.core import Context, Event, HassJob, HassJobType, HomeAssistant, Service, ServiceCall, callback
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers import entity_registry, target
from homeassistant.helpers.json import ExtendedJSONEncoder

from .bridges import Bridges
from .marks import Fallback, Mark, Marks

# Before 2026.1 the class had another name.
_TargetSelection = getattr(target, "TargetSelection", None) or vars(target)["TargetSelectorData"]
_LOGGER = logging.getLogger(__package__)
_MOST_ENCLOSING = 50

type _Job = HassJob[[ServiceCall], Any]


class _Running(NamedTuple):
    call: ServiceCall
    names: list[str]
    """The entities that it acts on, or its service if it names none."""


_enclosing: ContextVar[tuple[_Running, ...]] = ContextVar("ambient_bridge_enclosing", default=())


class Guard:
    def __init__(self, hass: HomeAssistant) -> None:
        self._hass, self.marks, self.bridges = hass, Marks(hass), Bridges()
        self._own_calls: dict[str, str] = {}
        """By context, the service of a bridge's own call, which it has judged already."""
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
            listen(EVENT_STATE_CHANGED, self.marks.binary_sensor_written, _is_binary_sensor),
            listen(EVENT_STATE_REPORTED, self.marks.binary_sensor_written, _is_binary_sensor),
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
                    self._register(domain, name, service, original.target, original.job_type)

    async def make_own_call(self, context: Context, domain: str, name: str, data: Any, targets: Any) -> None:
        """Make the call that starts a chain. The bridge is not asked about this one."""
        self._own_calls[context.id] = f"{domain}.{name}"
        try:
            await self._hass.services.async_call(domain, name, data, blocking=True, context=context, target=targets)
        finally:
            self._own_calls.pop(context.id, None)

    @callback
    def _hear(self, event: Event[Any]) -> None:
        if event.event_type == EVENT_SERVICE_REGISTERED:
            self._wrap(event.data["domain"], event.data["service"])
        elif event.event_type == "automation_triggered":
            self.marks.automation_triggered(event)
        elif self.marks.of(event.context) and event.event_type == EVENT_CALL_SERVICE:
            self._announced.append(event)

    def _wrap(self, domain: str, name: str) -> None:
        service = self._hass.services.async_services_for_domain(domain).get(name)
        if service and not self._original_of(service):
            self._register(domain, name, service, partial(self._guarded, service.job), HassJobType.Coroutinefunction)

    def _original_of(self, service: Service) -> _Job | None:
        handler = service.job.target
        return handler.args[0] if isinstance(handler, partial) and handler.func == self._guarded else None

    def _register(self, domain: str, name: str, like: Service, handler: Any, job_type: HassJobType) -> None:
        arguments = (domain, name, handler, like.schema, like.supports_response, job_type)
        self._hass.services.async_register(*arguments, description_placeholders=like.description_placeholders)

    async def _guarded(self, job: _Job, call: ServiceCall) -> Any:
        """Handle every call of every service."""
        if not self.is_active or (mark := self.marks.of(call.context)) is None:
            return await self._run(job, call)
        enclosing = [outer for outer in _enclosing.get() if outer.call.context.id == call.context.id]
        if any(outer.call is call for outer in enclosing):  # it has come through another integration's wrapper
            return await self._run(job, call)
        service = f"{call.domain}.{call.service}"
        answer = await self._ask(call, service, mark, enclosing)
        if answer != "pass":
            refusal = f"Ambient Bridge stopped {service}: it follows from an assistant's request, and was not approved"
            if answer != "skip" or call.return_response:
                raise HomeAssistantError(refusal)
            return _LOGGER.warning("%s. The rest of its run goes on", refusal)
        names = sorted(one for one in self._targets(call) if one.startswith(f"{call.domain}.")) or [service]
        others = [outer for outer in enclosing if outer.names != names]  # scripts may start each other for ever
        token = _enclosing.set((*others[1 - _MOST_ENCLOSING :], _Running(call, names)))
        try:
            return await self._run(job, call)
        finally:
            _enclosing.reset(token)

    async def _run(self, job: _Job, call: ServiceCall) -> Any:
        if job.job_type is HassJobType.Coroutinefunction:
            return await job.target(call)
        if job.job_type is HassJobType.Callback:
            return job.target(call)
        return await self._hass.async_add_executor_job(job.target, call)

    async def _ask(self, call: ServiceCall, service: str, mark: Mark, enclosing: list[_Running]) -> str:
        """Return `pass`, `stop` or `skip`: the bridge's answer, or failing that the one which its lists give."""
        try:
            await asyncio.sleep(0)  # the events that announce the call and its automation may still be queued
        finally:
            data = self._data_as_written(call)
        if self._own_calls.get(call.context.id) == service:
            del self._own_calls[call.context.id]
            return "pass"
        mark = self.marks.of(call.context) or mark
        question = {
            "tag": mark.tag,
            "context": call.context.id,
            "service": service,
            "data": json.loads(json.dumps(data, cls=ExtendedJSONEncoder, skipkeys=True), parse_int=_sendable_number),
            "automations": mark.automations,
            "knock_on": mark.knock_on,
            "enclosing": [outer.names for outer in enclosing],
        }
        if (answer := await self.bridges.ask(mark, question)) != "unsure":
            return answer
        if not self._is_listed(call, service, mark.fallback, enclosing):
            return "pass"
        self.bridges.tell_refusals((mark, question))
        return "skip"  # the run may go on to lock a door

    def _is_listed(self, call: ServiceCall, service: str, fallback: Fallback, enclosing: list[_Running]) -> bool:
        """Tell whether the bridge wants a call refused when it cannot be asked."""
        # A script that is called by its own name is its own target, whatever its entity is called now.
        itself = entity_registry.async_get(self._hass).async_get_entity_id(call.domain, "script", call.service)
        calls = {f"{service} {entity_id}" for entity_id in (*self._targets(call), itself)}
        closes = service.endswith("_position") and call.data.get("position") == 0
        works_a_device = any(fallback.guarded.intersection(outer.names) for outer in enclosing)
        return bool(calls & fallback.denied or (calls & fallback.openings and not closes and not works_a_device))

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
            return set(self._hass.states.async_entity_ids())  # an integration's service acts on other domains
        try:
            found = target.async_extract_referenced_entity_ids(self._hass, _TargetSelection(call.data))
        except (TypeError, AttributeError):  # a script may use the same keys for anything
            return set()
        return {entity_id for entity_id in found.referenced | found.indirectly_referenced if isinstance(entity_id, str)}


def _sendable_number(digits: str) -> float:
    """Home Assistant drops a message that holds an integer of more than 64 bits."""
    return int(digits) if len(digits) < 19 else float(digits)


@callback
def _is_binary_sensor(data: Mapping[str, Any]) -> bool:
    return str(data.get("entity_id")).startswith("binary_sensor.")
