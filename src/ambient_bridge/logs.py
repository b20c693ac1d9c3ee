"""Logging: one redacted line an event, on stderr only, since stdout may be carrying the protocol."""

import logging
import re
import sys

import structlog
from structlog.typing import EventDict, WrappedLogger

from ambient_bridge.redaction import REDACTED, is_secret_key, redact

# Below WARNING these print frames, headers or request bodies, which no redactor can be trusted with.
_TALKATIVE = ("websockets", "httpx", "httpx2", "httpcore", "mcp", "sse_starlette", "uvicorn", "asyncio", "filelock")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Text that cannot move a terminal's cursor, start a forged line or reverse the reading order."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def _render(_: WrappedLogger, __: str, event: EventDict) -> str:
    trace = event.pop("exception", "")
    head = f"{event.pop('timestamp')} {event.pop('level'):<7} {redact(event.pop('event'), length=4000)}"
    fields = (f"{key}={REDACTED if is_secret_key(key) else redact(value)}" for key, value in event.items())
    lines = [" ".join([head, *fields]), *(f"  {redact(line)}" for line in trace.splitlines())]
    return "\n".join(map(printable, lines))


def configure_logging(level: str) -> None:
    shared: list[structlog.typing.Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="%Y-%m-%d %H:%M:%S", utc=False),
        structlog.processors.format_exc_info,
    ]
    structlog.configure(
        processors=[*shared, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.stdlib.LoggerFactory(),
    )
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=shared, processors=[structlog.stdlib.ProcessorFormatter.remove_processors_meta, _render]
        )
    )
    logging.basicConfig(handlers=[handler], level=level, force=True)
    for name in _TALKATIVE:
        logging.getLogger(name).setLevel(max(logging.WARNING, logging.getLogger().level))
