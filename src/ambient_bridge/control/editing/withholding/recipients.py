"""The one change that a step may have and still keep its withheld values: a notification may go to a phone instead.

No client can read back what a phone was sent. That does not hold for a speaker, a logbook or any other recipient.
"""

import re

from ambient_bridge.control.editing.withholding.parts import fingerprint, has_placeholder
from ambient_bridge.home.phones import NOTIFY_SERVICE, PHONE_SERVICES
from ambient_bridge.hub.edits import Definition
from ambient_bridge.redaction import Json

_DEVICE_ID = re.compile(r"\w+")


def phone_of(step: Definition) -> str | None:
    """Return the action or the device ID of the phone that a step notifies, if it notifies one."""
    keys = _recipient_keys(step)
    if keys == ("device_id",):
        return str(step["device_id"])
    if not keys:
        return None
    action = str(step[keys[0]])
    return action if action.startswith(PHONE_SERVICES) else None


def message_mark(step: Definition) -> bytes | None:
    """Return what is equal for two notifications that differ only in their recipient. Other steps have none."""
    if not _recipient_keys(step):
        return None
    return fingerprint(without_recipients(step))


def without_recipients(value: Json) -> Json:
    """Return a step in which no notification, at any depth, says whom it is for."""
    if isinstance(value, list):
        return [without_recipients(item) for item in value]
    if not isinstance(value, dict):
        return value
    keys = _recipient_keys(value)
    if keys:
        return {key: item for key, item in value.items() if key not in keys}
    return {key: without_recipients(item) for key, item in value.items()}


def readdressed(saved: Definition, like: Definition) -> Definition:
    """Return a saved notification with the recipient of another."""
    old_keys = _recipient_keys(saved)
    recipient = {key: like[key] for key in _recipient_keys(like)}
    message = {key: value for key, value in saved.items() if key not in old_keys}
    return recipient | message


def _recipient_keys(step: Definition) -> tuple[str, ...]:
    """Return the keys that say whom a notification is for, or none for any other step.

    A recipient that a template chooses, or that is hidden from the client, does not count.
    """
    if step.get("domain") == "mobile_app" and step.get("type") == "notify":
        if _DEVICE_ID.fullmatch(str(step.get("device_id", ""))):
            return ("device_id",)
        return ()
    key = "action" if "action" in step else "service"
    action = step.get(key)
    if not isinstance(action, str) or not NOTIFY_SERVICE.fullmatch(action):
        return ()
    if action != "notify.send_message":
        return (key,)
    targets = [name for name in ("target", "entity_id") if name in step]
    if any(has_placeholder(step[name]) for name in targets):
        return ()
    return (key, *targets)
