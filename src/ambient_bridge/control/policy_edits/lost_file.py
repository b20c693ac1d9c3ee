"""Notice that the policy file has gone with a client's preset in it. The packaged policy would give that client all."""

import sqlite3
from pathlib import Path

from ambient_bridge.access import callers
from ambient_bridge.control.policy_edits import history
from ambient_bridge.errors import ConfigurationError
from ambient_bridge.policy.document import as_plain_text
from ambient_bridge.policy.loader import parse_untested
from ambient_bridge.policy.presets import is_preset_rule


def require_no_lost_limits(connection: sqlite3.Connection, file: Path) -> None:
    """Raise `ConfigurationError` if the packaged policy may not stand in for this file, which is not there."""
    if limited := _limited_clients(connection):
        raise ConfigurationError(
            f"{file} is gone, and with it the limits on {', '.join(limited)}.",
            "Put the file back or set POLICY_FILE, or end those clients with `ambient-bridge token revoke NAME`.",
        )


def _limited_clients(connection: sqlite3.Connection) -> list[str]:
    """Return the active clients to which the text that the bridge saved last gave a preset."""
    text = history.last_text(connection)
    if text is None:
        return []
    rules = parse_untested(as_plain_text(text), "The policy as it was last saved").rules
    limited = []
    for record in callers.everyone(connection):
        if record.active and any(is_preset_rule(rule, record.name) for rule in rules):
            limited.append(record.name)
    return limited
