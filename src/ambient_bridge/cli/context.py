"""What a command works on: the settings that `--env-file` names, and their database."""

import re

import structlog

from ambient_bridge.cli.invocation import Invocation, invocation
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.logs import configure_logging
from ambient_bridge.settings import Settings, load_settings
from ambient_bridge.store.database import FILE_NAME, Database
from ambient_bridge.store.faults import DatabaseFault

_TRACE_ID = re.compile(r"[\w.:@#/+=-]{1,128}", re.ASCII)


def begin(given: Invocation) -> None:
    invocation.set(given)
    configure_logging("WARNING")
    structlog.contextvars.clear_contextvars()
    if given.trace_id is None:
        return
    if not _TRACE_ID.fullmatch(given.trace_id):
        raise InvalidArgument("That is not a trace ID.", "Use 1 to 128 letters, digits and any of . : @ # / + = - _")
    structlog.contextvars.bind_contextvars(trace_id=given.trace_id)


def settings(*, serving: bool = False) -> Settings:
    """INFO is a server's running commentary: any other command is quiet at that level."""
    loaded = load_settings(invocation.get().env_file)
    configure_logging("WARNING" if loaded.log_level == "INFO" and not serving else loaded.log_level)
    return loaded


def settings_with_database(*, serving: bool = False) -> Settings:
    """Return the settings for a command that opens the database, and makes it if there is none.

    While a running bridge misses its own, a new one would have none of its tokens or its policy, and would take the
    place to which the owner must move it back.
    """
    loaded = settings(serving=serving)
    if not (loaded.data_dir / FILE_NAME).exists():
        from ambient_bridge.cli.running_bridge import fault_of_running_bridge

        if (problem := fault_of_running_bridge(loaded)) and problem.fault is DatabaseFault.GONE:
            raise problem
    return loaded


def database() -> Database:
    """For `with`. It needs no hub, and works beside a running server."""
    return Database(settings_with_database().data_dir)
