"""Send one service call or one edit to Home Assistant, once and never again.

Only the executor may import this module, and it is the only one that can send a call of the caller's choosing.
"""

import re

from ambient_bridge.errors import BridgeError
from ambient_bridge.home.changes import Edit, ServiceCall
from ambient_bridge.hub import edits
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.errors import NoReply, Refused
from ambient_bridge.hub.guard import MarkedCall
from ambient_bridge.hub.receipts import CODE_REFUSED, Delivery, Receipt
from ambient_bridge.hub.transport import transport_of

_STOPPED_BY_THE_GUARD = "Ambient Bridge stopped"
_GUARD_IS_GONE = ("not_guarding", "unknown_command")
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
    """Send a service call or an edit, and return a receipt that says how far it got.

    A failure to reach the hub and a refusal by it are not raised, but are in the receipt. Nothing is checked against
    the policy here: the executor sends only what has been allowed.
    """
    try:
        if isinstance(call, Edit):
            return await _send_edit(hub, call)
        return await _send_service_call(hub, call)
    except Refused as error:
        if isinstance(call, MarkedCall) and error.reason in _GUARD_IS_GONE:
            return Receipt(Delivery.NOT_SENT, reason=error.message)
        return Receipt(Delivery.ERROR, reason=_reason(call, error))
    except NoReply as error:
        return Receipt(Delivery.NO_REPLY, reason=error.message)
    except BridgeError as error:
        return Receipt(Delivery.NOT_SENT, reason=error.message)


async def _send_service_call(hub: Hub, call: ServiceCall) -> Receipt:
    domain, service = call.service.split(".")
    command = "call_service"
    fields: dict[str, object] = {"domain": domain, "service": service, "service_data": {**call.data, **call.private}}
    if call.entity_id:
        fields["target"] = {"entity_id": call.entity_id}
    if isinstance(call, MarkedCall):
        command = "ambient_bridge/call"
        fields |= call.marking.as_fields()
    socket = await transport_of(hub).socket()
    result = await socket.command(command, fields)
    return Receipt(Delivery.ACCEPTED, result["context"]["id"])


async def _send_edit(hub: Hub, edit: Edit) -> Receipt:
    socket = await transport_of(hub).socket()
    if edit.service not in edits.FOR_ANYONE:
        hub.require_admin("its configuration")
    if edit.service not in edits.COMMANDS:
        return await _send_routine_edit(hub, edit)
    command, fields = edits.COMMANDS[edit.service](edit)
    await socket.command(command, fields)
    return Receipt(Delivery.ACCEPTED)


async def _send_routine_edit(hub: Hub, edit: Edit) -> Receipt:
    """Save or delete an automation, a script or a scene, which the hub offers over REST only."""
    fields = {**edit.data, **edit.private}
    domain = edit.service.partition(".")[0]
    path = edits.routine_path(str(fields["id"]), domain)
    response = await transport_of(hub).rest.request(edits.METHODS[edit.service], path, edit.private.get("definition"))
    if response.status_code == 200:
        return Receipt(Delivery.ACCEPTED)
    # The body is left out, as it may quote the definition.
    reason = f"Home Assistant answered the edit with HTTP {response.status_code}."
    if response.status_code in (502, 504):  # a proxy gives these when it tires of waiting
        return Receipt(Delivery.NO_REPLY, reason=reason)
    return Receipt(Delivery.ERROR, reason=reason)


def _reason(call: ServiceCall, error: Refused) -> str:
    """Return the hub's error as it may be shown.

    Its own words can quote a code that was sent, a phone's webhook, or a step of a routine.
    """
    if "code" in call.private and _refuses_the_code(error):
        return CODE_REFUSED
    if call.private or call.service.startswith(("notify.", "script.", "automation.", "scene.")):
        return _CAUSES.get(error.reason, "Home Assistant reported an error.")
    if _STOPPED_BY_THE_GUARD in error.message:
        return "The guard stopped one of its actions."  # which may be on something hidden
    return error.message[:300]


def _refuses_the_code(error: Refused) -> bool:
    """Tell whether the error says that the code of a lock or an alarm is wrong.

    A call that fails validation has done nothing, so any mention of the code counts. Another error must say outright
    that the code is wrong.
    """
    # Where its translations are not loaded, the hub gives the key of the message, such as `invalid_code`.
    text = _ENTITY_ID.sub("", error.message).replace("_", " ")
    if error.reason == "service_validation_error":
        return _NAMES_A_CODE.search(text) is not None
    return _BLAMES_THE_CODE.search(text) is not None
