"""What one client may know of the steps and the errors of one run."""

import re
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, TypeAlias

from ambient_bridge.home.mentions import hidden_detector
from ambient_bridge.home.routines.harmless import is_id
from ambient_bridge.home.routines.model import is_template
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.syntax.names import listed
from ambient_bridge.hub.trace_errors import without_values
from ambient_bridge.hub.trace_steps import TracedStep
from ambient_bridge.hub.traces import Trace
from ambient_bridge.redaction import Json
from ambient_bridge.views.past.conditions import Check, check_of

Look: TypeAlias = Callable[[dict[str, Json]], dict[str, Json]]
"""Gives a step of a definition as the client is shown it."""

_LONGEST_MESSAGE = 200
_ERROR_TYPE = re.compile(r"\b[A-Z][A-Za-z]*Error\b")


class VisibleRun:
    """A trace, without what is hidden from the client."""

    def __init__(self, home: VisibleHome, trace: Trace, look: Look | None) -> None:
        self._home, self._trace, self._steps, self._look = home, trace, trace.steps, look

    def is_hidden(self, step: TracedStep) -> bool:
        """Tell whether a step may not be shown. Its result, or a name that it works out, tells of all that it read."""
        home = self._home
        tested = {key: value for key, value in (step.condition or {}).items() if key != "entity_id"}
        if step.kind in home.hidden or not home.hidden.isdisjoint(step.reads) or self._names_hidden(tested):
            return True
        if any(is_template(text) and self._names_hidden(text) for text in _what_and_where(step.written)):
            return True
        is_aimed = step.entity_ids or any(facet == "device" for facet, _ in step.places)
        return bool(is_aimed) and home.hidden >= set(step.entity_ids) and not self._places(step)

    def _names_hidden(self, value: object) -> bool:
        return bool(self._home.hidden) and self._home.conceal(str(value)) != str(value)

    def targets(self, step: TracedStep) -> list[str]:
        """Return the entities and the places that a step names."""
        named = dict.fromkeys((*step.entity_ids, *(id for id in step.reads if is_id(id) or self._home.get(id))))
        return [id for id in named if id not in self._home.hidden] + self._places(step)

    def _places(self, step: TracedStep) -> list[str]:
        home = self._home
        return [f"{facet} {id[:100]}" for facet, id in step.places if facet != "device" or home.ids("device", id)]

    def check(self, step: TracedStep) -> Check:
        """Return what a condition wanted and found."""
        return check_of(self._home, step, self._trace.withheld_inputs)

    def message(self, step: TracedStep) -> str | None:
        """Return the message of a call, unless any of it is withheld. A client that is kept to rooms gets none."""
        if not self._look or self._home.only_areas is not None or not (written := _message_of(step.written)):
            return None
        return written[:_LONGEST_MESSAGE] if _message_of(self._look(dict(step.written))) == written else None

    def error(self, error: str | None) -> str | None:
        """Return an error. Of one that is about something hidden, only its type is left."""
        if not error:
            return None
        if error in self._errors_of_hidden_steps:
            return "failed"
        if self._home.hidden and hidden_detector(self._home)(error):
            return next(iter(_ERROR_TYPE.findall(error)), "failed")
        return without_values(error, [step.data for step in self._steps]) if self._may_have_read_hidden else error

    @cached_property
    def _errors_of_hidden_steps(self) -> set[str]:
        """A block repeats the errors of the steps inside it, alone or within its own words."""
        hidden = [step for step in self._steps if step.error and self.is_hidden(step)]
        around = [step for step in self._steps if any(f"{one.path}/".startswith(f"{step.path}/") for one in hidden)]
        return {step.error for step in around if step.error}

    @cached_property
    def _may_have_read_hidden(self) -> bool:
        return self._names_hidden(self._trace.sources)


def _what_and_where(call: Mapping[str, Any]) -> list[object]:
    """Return a call's action and the values of its target, as they are written."""
    target = call.get("target")
    aims = target.values() if isinstance(target, dict) else [target]
    return [call.get("action", call.get("service")), *(item for aim in aims for item in listed(aim))]


def _message_of(call: Mapping[str, Any]) -> str | None:
    data = call.get("data")
    message = data.get("message") if isinstance(data, dict) else None
    return message if isinstance(message, str) else None
