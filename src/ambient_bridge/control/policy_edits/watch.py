"""Tell the owner when the policy has stopped protecting, so that every write is refused.

Entities come and go during a reload or a start, so a fault counts only once it has lasted a few seconds, and not for
half a minute after Home Assistant is back. Each distinct fault is told once, however many processes share the database
and however often they restart. The alert is taken away when the last fault is fixed.
"""

import asyncio
import sqlite3
import time
from collections.abc import Set
from contextlib import suppress

from ambient_bridge.approvals import alerts
from ambient_bridge.errors import BridgeError
from ambient_bridge.hub.client import Hub
from ambient_bridge.policy.broken_protections import BrokenProtection, broken_protections, repair_path
from ambient_bridge.policy.reloader import PolicyReloader
from ambient_bridge.store.database import Database

CHECK_SECONDS = 1.0
SETTLE_SECONDS = 3.0
"""How long a fault must last. An entity is gone for a moment whenever its integration is reloaded."""
START_UP_SECONDS = 30.0
"""How long after the hub is back. Some integrations add their entities only once it is running."""
RETRY_SECONDS = 60.0

_TAG = "ambient-bridge-policy"
_TITLE = "Your assistants cannot change anything"
_MOST_TOLD = 3


async def watch_policy(database: Database, hub: Hub, policy: PolicyReloader) -> None:
    """Check the policy every second until cancelled, and show or clear the alert when its faults change.

    A read-only bridge sends no alert. It still binds the policy, since that is how it notices an entity's new ID.
    """
    await hub.first_attempt()
    seen: set[str] | None = None
    handled: set[str] | None = None
    due = 0.0
    while True:
        if hub.problem:
            due = time.monotonic() + START_UP_SECONDS
        else:
            faults = broken_protections(policy.bound(hub.home), hub.home)
            keys = {fault.key for fault in faults}
            if keys != seen:
                seen = keys
                due = max(due, time.monotonic() + SETTLE_SECONDS)
            elif keys != handled and not hub.settings.read_only and time.monotonic() >= due:
                with suppress(BridgeError):
                    if await _bring_up_to_date(database, hub, faults):
                        handled = keys
                if keys != handled:
                    due = time.monotonic() + RETRY_SECONDS
        await asyncio.sleep(CHECK_SECONDS)


async def _bring_up_to_date(database: Database, hub: Hub, faults: list[BrokenProtection]) -> bool:
    """Tell of the new faults, or clear the alert if none is left. Return False if that has to be tried again."""
    keys = {fault.key for fault in faults}
    if keys == await database.read(_alerted_keys):
        return True
    # Recording comes first, so that of several processes only one finds a fault to be new.
    before = await database.write(lambda connection: _replace_alerted_keys(connection, keys))
    is_done = True
    if keys - before:
        newest_first = sorted(faults, key=lambda fault: fault.key in before)
        message = _message(newest_first)
        is_done = await alerts.show_alert(hub, _TAG, _TITLE, message, repair_path(faults), "Repair the policy")
    elif before and not keys:
        is_done = await alerts.clear_alert(hub, _TAG)
    if not is_done:
        await database.write(lambda connection: _replace_alerted_keys(connection, before))
    return is_done


def _message(faults: list[BrokenProtection]) -> str:
    sentences = [fault.sentence for fault in faults[:_MOST_TOLD]]
    if len(faults) > _MOST_TOLD:
        sentences.append(f"There are {len(faults)} such faults in all.")
    sentences.append("Ambient Bridge refuses every change until you repair the policy.")
    return " ".join(sentences)


def _alerted_keys(connection: sqlite3.Connection) -> set[str]:
    return {row["fault"] for row in connection.execute("SELECT fault FROM policy_alerts")}


def _replace_alerted_keys(connection: sqlite3.Connection, keys: Set[str]) -> set[str]:
    before = _alerted_keys(connection)
    connection.execute("DELETE FROM policy_alerts")
    connection.executemany("INSERT INTO policy_alerts VALUES (?)", [(key,) for key in keys])
    return before
