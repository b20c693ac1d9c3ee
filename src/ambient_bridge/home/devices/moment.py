"""Dates and times, as helpers and on devices. A value is ISO 8601, in the home's time where it has no offset."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, time

from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.actions import UNKNOWN_VALUE, Action, Value, Values
from ambient_bridge.home.changes import Command, Move
from ambient_bridge.home.devices.base import Accepts
from ambient_bridge.home.devices.controllable import Service
from ambient_bridge.home.devices.dials import Dial
from ambient_bridge.home.devices.variable import Variable
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.registries import HubInfo
from ambient_bridge.redaction import Json

_FORMS = {"date": "YYYY-MM-DD", "time": "HH:MM or HH:MM:SS", "datetime": "YYYY-MM-DD HH:MM"}


def _form(entity: Entity) -> str:
    """Return `date`, `time` or `datetime`, which is also the key in the service's data."""
    if entity.domain in _FORMS:
        return entity.domain
    return "".join(part for part in ("date", "time") if entity.attributes.get(f"has_{part}")) or "datetime"


@dataclass(frozen=True)
class When(Dial):
    """A date, a time, or both."""

    def accepts(self, entity: Entity, info: HubInfo) -> Accepts | None:
        """Give the form that the entity takes as the unit."""
        return Accepts(unit=_FORMS[_form(entity)])


class Moment(Variable):
    """An entity that holds a date, a time, or both."""

    domains = ("date", "time", "datetime", "input_datetime")
    attributes = frozenset({"editable", "has_date", "has_time"})
    dials = {"value": When("set_value", "value")}
    services = dict.fromkeys(("set_value", "set_datetime"), Service(takes=("value",)))

    def command(self, entity: Entity, action: Action, values: Values, info: HubInfo) -> Command:
        """Parse the value first, and spell it as the entity will report it."""
        if "value" in values:
            try:
                values = {**values, "value": _as_state(entity, str(values["value"]).strip(), info)}
            except (ValueError, OverflowError):
                wanted = _FORMS[_form(entity)]
                raise InvalidArgument(f"{entity.id} takes a value like {wanted}, not {values['value']!r}.") from None
        return super().command(entity, action, values, info)

    def moves(self, entity: Entity, action: Action, values: Values) -> Iterable[Move]:
        """Send the value under the key for the entity's form."""
        service = "set_datetime" if entity.domain == "input_datetime" else "set_value"
        return (self.move(entity, service, {_form(entity): values["value"]}, self.goal(entity, action, values)),)

    def read(self, entity: Entity, names: Iterable[str], data: Mapping[str, Json]) -> Values:
        """Take any value in a routine's call as unknown."""
        return {"value": UNKNOWN_VALUE}


def _as_state(entity: Entity, text: str, info: HubInfo) -> Value:
    """Return a date or a time spelled as the entity will report it. Raises `ValueError` if it is not one."""
    if _form(entity) == "date":
        return date.fromisoformat(text).isoformat()
    if _form(entity) == "time":
        if text.find(":") == 1 and text.count(":") == 1:
            text = text.zfill(5)  # as for 7:30
        clock = time.fromisoformat(text)
        if clock.tzinfo:
            raise ValueError(text)
        return clock.isoformat("seconds")
    moment = datetime.fromisoformat(text)
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=info.zone)
        if moment.utcoffset() != moment.replace(fold=1).utcoffset():
            raise InvalidArgument(f"The clocks change at {text}, so it is not one moment.", "Add the UTC offset.")
    if entity.domain == "datetime":
        return moment.astimezone(UTC).isoformat(timespec="seconds")
    return moment.astimezone(info.zone).replace(tzinfo=None).isoformat(" ", "seconds")


TYPE = Moment()
