"""What a command works on: the settings that `--env-file` names, and their database."""

import re

import structlog

from ambient_bridge.cli.invocation import Invocation, invocation
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.logs import configure_logging
from ambient_bridge.settings import Settings, load_settings
from ambient_bridge.store.database import Database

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


def database() -> Database:
    """For `with`. It needs no hub, and works beside a running server."""
    return Database(settings().data_dir)
