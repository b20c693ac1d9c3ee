"""The one module that can change the home. It sends a call once and never again."""

import re

from ambient_bridge.errors import BridgeError
from ambient_bridge.home.changes import Edit, ServiceCall
from ambient_bridge.hub import edits
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.errors import NoReply, Refused
from ambient_bridge.hub.guard import MarkedCall
from ambient_bridge.hub.receipts import CODE_REFUSED, Delivery, Receipt
from ambient_bridge.hub.transport import transport_of

_STOPPED = "Ambient Bridge stopped"
_CAUSES = {
    "not_found": "Home Assistant has no such service.",
    "invalid_format": "Home Assistant did not accept the call's data.",
    "service_validation_error": "Home Assistant refused the call as not valid for this device.",
    "unauthorized": "Home Assistant does not let the bridge's user do this.",
}
# Each integration words this in its own way, and some raise it as an ordinary error. An "error code" is none of them.
_CODE = r"(?<!error )(?<!status )\b(?:(?:user|pass|pin)?code|pin|password)\b"
_ENTITY_ID = re.compile(r"\b(?:lock|alarm_control_panel)\.\w+")
_NAMES_A_CODE = re.compile(_CODE, re.IGNORECASE)
_WRONG = r"\b(?:invalid|incorrect|wrong|bad)\b"
_BLAMES_THE_CODE = re.compile(rf"{_WRONG}( \w+)? {_CODE}|{_CODE}( \w+){{0,2}} ({_WRONG}|correct\b)", re.IGNORECASE)


async def send(hub: Hub, call: ServiceCall) -> Receipt:
    try:
        return await (_edit(hub, call) if isinstance(call, Edit) else _call(hub, call))
    except Refused as error:
        if isinstance(call, MarkedCall) and error.reason in ("not_guarding", "unknown_command"):
            return Receipt(Delivery.NOT_SENT, reason=error.message)
        return Receipt(Delivery.ERROR, reason=_reason(call, error))
    except NoReply as error:
        return Receipt(Delivery.NO_REPLY, reason=error.message)
    except BridgeError as error:
        return Receipt(Delivery.NOT_SENT, reason=error.message)


async def _call(hub: Hub, call: ServiceCall) -> Receipt:
    domain, service = call.service.split(".")
    fields = {"domain": domain, "service": service, "service_data": {**call.data, **call.private}}
    target = {"target": {"entity_id": call.entity_id}} if call.entity_id else {}
    command, marks = "call_service", {}
    if isinstance(call, MarkedCall):
        command, marks = "ambient_bridge/call", call.marking.as_fields()
    socket = await transport_of(hub).socket()
    result = await socket.command(command, {**fields, **target, **marks})
    return Receipt(Delivery.ACCEPTED, result["context"]["id"])


async def _edit(hub: Hub, edit: Edit) -> Receipt:
    transport = transport_of(hub)
    socket = await transport.socket()
    if edit.service not in edits.FOR_ANYONE:
        hub.require_admin("its configuration")
    if edit.service in edits.COMMANDS:
        command, fields = edits.COMMANDS[edit.service](edit)
        await socket.command(command, fields)
        return Receipt(Delivery.ACCEPTED)
    path = edits.routine_path(str({**edit.data, **edit.private}["id"]), domain=edit.service.partition(".")[0])
    response = await transport.rest.request(edits.METHODS[edit.service], path, edit.private.get("definition"))
    status = response.status_code
    if status == 200:
        return Receipt(Delivery.ACCEPTED)
    # A proxy gives these when it tires of waiting. The body of any other may quote the definition.
    delivery = Delivery.NO_REPLY if status in (502, 504) else Delivery.ERROR
    return Receipt(delivery, reason=f"Home Assistant answered the edit with HTTP {status}.")


def _reason(call: ServiceCall, error: Refused) -> str:
    """The hub's own words can quote a code that was sent, a phone's webhook, or a step of a routine."""
    if "code" in call.private and _refuses_the_code(error):
        return CODE_REFUSED
    if call.private or call.service.startswith(("notify.", "script.", "automation.", "scene.")):
        return _CAUSES.get(error.reason, "Home Assistant reported an error.")
    if _STOPPED in error.message:
        return "The guard stopped one of its actions."  # which may be on something hidden
    return error.message[:300]


def _refuses_the_code(error: Refused) -> bool:
    """A call that fails validation has done nothing. Any other error must say outright that the code is wrong."""
    words = _NAMES_A_CODE if error.reason == "service_validation_error" else _BLAMES_THE_CODE
    # Where its translations are not loaded, the hub gives the key of the message, such as `invalid_code`.
    return words.search(_ENTITY_ID.sub("", error.message).replace("_", " ")) is not None
