"""The guard of Ambient Bridge. Before a call that descends from a bridge's own runs, the bridge is asked about it.

It has no policy, and no effect on any other call. This file has its set-up and its four WebSocket commands.
"""

from functools import lru_cache, partial
from typing import Any

import voluptuous as vol
from homeassistant.components import websocket_api
from homeassistant.components.websocket_api.connection import ActiveConnection
from homeassistant.components.websocket_api.decorators import async_response, require_admin, websocket_command
from homeassistant.config_entries import ConfigEntry
from homeassistant.core import HomeAssistant, callback
from homeassistant.exceptions import HomeAssistantError, ServiceNotFound, ServiceValidationError
from homeassistant.util.hass_dict import HassKey

from .bridges import Process
from .guard import Guard
from .marks import Fallback, Mark

PROTOCOL = 1
_GUARD: HassKey[Guard] = HassKey("ambient_bridge")
_CHANGED = "ambient_bridge_guard_changed"


async def async_setup_entry(hass: HomeAssistant, entry: ConfigEntry) -> bool:
    """Start to guard. The marks outlive a reload of the entry."""
    if _GUARD not in hass.data:
        hass.data[_GUARD] = Guard(hass)
        for command in (_info, _subscribe, _handle_call_service, _answer):
            websocket_api.async_register_command(hass, command)
    hass.data[_GUARD].start()
    hass.bus.async_fire(_CHANGED)
    return True


async def async_unload_entry(hass: HomeAssistant, entry: ConfigEntry) -> bool:
    """Put every service back."""
    hass.data[_GUARD].stop()
    hass.bus.async_fire(_CHANGED)
    return True


@require_admin
@websocket_command({"type": "ambient_bridge/info"})
@callback
def _info(hass: HomeAssistant, connection: ActiveConnection, msg: dict[str, Any]) -> None:
    connection.send_result(msg["id"], {"protocol": PROTOCOL, "active": hass.data[_GUARD].is_active})


@require_admin
@websocket_command({"type": "ambient_bridge/subscribe", vol.Required("bridge"): str, vol.Required("sender"): str})
@callback
def _subscribe(hass: HomeAssistant, connection: ActiveConnection, msg: dict[str, Any]) -> None:
    bridges = hass.data[_GUARD].bridges
    bridges.processes[connection] = Process(msg["bridge"], msg["sender"], partial(connection.send_event, msg["id"]))
    connection.subscriptions[msg["id"]] = partial(bridges.leave, connection)
    connection.send_result(msg["id"])
    bridges.tell_refusals()


@require_admin
@websocket_command(
    {
        "type": "ambient_bridge/call",
        **{vol.Required(key): str for key in ("bridge", "sender", "tag", "domain", "service")},
        **{vol.Required(key): [str] for key in Fallback._fields},
        vol.Required("service_data"): dict,
        vol.Optional("target"): dict,
    }
)
@async_response
async def _handle_call_service(hass: HomeAssistant, connection: ActiveConnection, msg: dict[str, Any]) -> None:
    """Make a call as `call_service` does, in a context that is marked."""
    guard, context = hass.data[_GUARD], connection.context(msg)
    guard.bridges.heard_from(connection)
    if not guard.is_active:
        return connection.send_error(msg["id"], "not_guarding", "The Ambient Bridge guard has been switched off.")
    fallback = _shared(Fallback(*(frozenset(msg[key]) for key in Fallback._fields)))
    if not guard.marks.start(context, Mark(msg["bridge"], msg["sender"], msg["tag"], fallback)):
        return connection.send_error(msg["id"], "not_guarding", "The Ambient Bridge guard follows too many calls.")
    try:
        await guard.make_own_call(context, msg["domain"], msg["service"], msg["service_data"], msg.get("target"))
    except Exception as error:  # noqa: BLE001 - Home Assistant would log it, and it may quote a lock's code
        return connection.send_error(msg["id"], *_code_and_message(error, msg["domain"], msg["service"]))
    return connection.send_result(msg["id"], {"context": context})


@require_admin
@websocket_command(
    {
        "type": "ambient_bridge/answer",
        vol.Required("question"): int,
        vol.Required("answer"): vol.In(("pass", "stop", "skip", "unsure")),
    }
)
@callback
def _answer(hass: HomeAssistant, connection: ActiveConnection, msg: dict[str, Any]) -> None:
    connection.send_result(msg["id"], hass.data[_GUARD].bridges.answer(connection, msg["question"], msg["answer"]))


def _code_and_message(error: Exception, domain: str, service: str) -> tuple[str, str]:
    """Return the error as `call_service` reports it."""
    if isinstance(error, ServiceNotFound):
        is_own = (error.domain, error.service) == (domain, service)
        return "not_found" if is_own else "home_assistant_error", f"Service {error.domain}.{error.service} not found."
    if isinstance(error, vol.Invalid):
        return "invalid_format", str(error)
    if isinstance(error, ServiceValidationError):
        return "service_validation_error", f"Validation error: {error}"
    return "home_assistant_error" if isinstance(error, HomeAssistantError) else "unknown_error", str(error)


@lru_cache(maxsize=32)
def _shared(fallback: Fallback) -> Fallback:
    """Return the first of equal lists, so that all their marks hold one copy."""
    return fallback
