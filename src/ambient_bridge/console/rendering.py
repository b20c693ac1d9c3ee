"""Templates to HTML. Every value is escaped, and any control or direction character in it is spelt out."""

import re
import time
from collections.abc import Mapping
from contextvars import ContextVar
from datetime import datetime, tzinfo
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ambient_bridge.approvals.effect_words import legible, state_words, verb, who_acted
from ambient_bridge.approvals.endings import ending_of, foremost
from ambient_bridge.console.advice import advice, prose, statement
from ambient_bridge.console.assets import asset_path
from ambient_bridge.console.diff_runs import diff_runs
from ambient_bridge.console.plain_words import without_jargon
from ambient_bridge.errors import BridgeError
from ambient_bridge.home.clock import moment_words
from ambient_bridge.home.periods import spoken
from ambient_bridge.home.phrases import capital

_LEADS_TO_A_NAME = re.compile(r"(?<!^Turn) (?:in|on|to)$")
_UNITS = ((86400, "day"), (3600, "hour"), (60, "minute"))
# An imported macro does not see the page's variables, and neither do the filters that it uses.
_page: ContextVar[Mapping[str, object]] = ContextVar("page")


def render(template: str, shown: Mapping[str, object]) -> str:
    """Return a template's HTML, with these variables."""
    token = _page.set(shown)
    try:
        return _environment().get_template(template).render(shown)
    finally:
        _page.reset(token)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("ambient_bridge.console"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals["asset"] = asset_path
    environment.filters |= {
        "advice": _advice,
        "capital": capital,
        "day_and_time": _day_and_time,
        "diff_runs": diff_runs,
        "ending": ending_of,
        "foremost": foremost,
        "length_of_time": spoken,
        "moment": _moment,
        "moment_words": moment_words,
        "prose": _prose,
        "relative": _relative,
        "seconds_left": lambda end: max(0, int(end - time.time())),
        "sentence": _sentence,
        "state_words": state_words,
        "statement": _statement,
        "verb": verb,
        "verb_alone": _verb_alone,
        "who_acted": who_acted,
        "without_jargon": without_jargon,
    }
    return environment


def _visible(value: object) -> object:
    return value if isinstance(value, Markup) else legible(str(value))


def _in_app() -> bool:
    return bool(_page.get().get("in_app"))


def _prose(text: str) -> Markup:
    """A message that may hold commands. Outside the app they stand as they are."""
    return _advice(text) if _in_app() else prose(text)


def _statement(message: str) -> str:
    return statement(message, in_app=_in_app())


def _advice(given: BridgeError | str) -> Markup:
    if isinstance(given, BridgeError) and given.candidates:
        return prose(f"Did you mean {' or '.join(given.candidates)}?")
    hint = given.hint if isinstance(given, BridgeError) else given
    return advice(hint, root=str(_page.get().get("root", "")), in_app=_in_app())


def _sentence(clause: str) -> str:
    """An ID or a tool's name at its start keeps its case."""
    first = clause.partition(" ")[0]
    return (capital(clause) if first.isalpha() else clause).removesuffix(".") + "."


def _moment(epoch: float, zone: tzinfo, pattern: str = "%d %b %Y, %H:%M:%S %Z") -> str:
    """Many zones have no abbreviation but their offset, such as `-01`."""
    moment = datetime.fromtimestamp(epoch, zone)
    if not (moment.tzname() or "").isalpha():
        offset = moment.strftime("%z")
        pattern = pattern.replace("%Z", f"UTC{offset[:3]}:{offset[3:5]}")
    return moment.strftime(pattern)


def _day_and_time(epoch: float, zone: tzinfo) -> str:
    return moment_words(datetime.fromtimestamp(epoch, zone).isoformat()).removeprefix("on ")


def _verb_alone(action: str) -> str:
    """An action that no name follows: `skip forward`, and not `skip forward on`."""
    return _LEADS_TO_A_NAME.sub("", verb(action)).lower()


def _relative(epoch: float) -> str:
    ahead = epoch - time.time()
    for size, unit in _UNITS:
        if abs(ahead) >= size:
            count = round(abs(ahead) / size)
            span = f"{count} {unit}{'s' if count > 1 else ''}"
            return f"in {span}" if ahead > 0 else f"{span} ago"
    return "in under a minute" if ahead > 0 else "just now"
