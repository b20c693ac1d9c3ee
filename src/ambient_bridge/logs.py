"""Logging, and text that is safe to print. Logs go to stderr only, since stdout may be carrying the protocol."""

import json
import logging
import re
import sys

import orjson
import structlog
from structlog.typing import EventDict, WrappedLogger

from ambient_bridge.redaction import REDACTED, is_secret_key, redact

# Below WARNING these print frames, headers or request bodies, which no redactor can be trusted with.
_TALKATIVE = ("websockets", "httpx", "httpx2", "httpcore", "mcp", "sse_starlette", "uvicorn", "asyncio", "filelock")
# Joiners are left alone: Persian and emoji need them, and they reorder nothing.
_UNSAFE_IN_JSON = (
    r"\x7f-\x9f\u2028\u2029"  # controls and line separators
    r"\u061c\u200e\u200f\u202a-\u202e\u2066-\u206f"  # reading direction
    r"\xad\u180e\u200b\u2060-\u2064\ufeff\ufff9-\ufffb\U000e0000-\U000e007f"  # invisible
)
_TO_ESCAPE_IN_JSON = re.compile(f"[{_UNSAFE_IN_JSON}]")
_TO_SPELL_OUT = re.compile(rf"[\x00-\x1f\ud800-\udfff{_UNSAFE_IN_JSON}]")


def printable(text: str) -> str:
    """Spell out each character that could move a terminal's cursor, forge a line, reorder text or hide in it."""
    return _TO_SPELL_OUT.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def printable_json(value: object, *, indent: bool = False) -> str:
    """Return JSON that parses to `value`, with an escape for each character that `printable` spells out."""
    text = orjson.dumps(value, option=orjson.OPT_INDENT_2 if indent else None).decode()
    return _TO_ESCAPE_IN_JSON.sub(lambda found: json.dumps(found[0]).strip('"'), text)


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
