"""A dial is one value of a device: what it accepts, the service that sets it, and where the device reports it."""

import math
from dataclasses import dataclass

from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.actions import UNKNOWN_VALUE, Value
from ambient_bridge.home.changes import Goal
from ambient_bridge.home.devices.base import Accepts
from ambient_bridge.home.entity import LARGEST, UNKNOWN, Entity, is_plausible
from ambient_bridge.home.names import fold
from ambient_bridge.home.registries import HubInfo
from ambient_bridge.home.templates import parsing
from ambient_bridge.redaction import Json

_MOST_CHOICES_NAMED = 30


def is_template(raw: Json) -> bool:
    """Tell whether a value is not known in advance: it holds a template at any depth, or stands for one."""
    return parsing.is_template(str(raw)) or raw == UNKNOWN_VALUE


def as_number(raw: Json) -> float | None:
    """A finite number, from a number or its text."""
    if isinstance(raw, bool) or not isinstance(raw, int | float | str):
        return None
    try:
        number = float(raw)
    except (ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


@dataclass(frozen=True)
class Dial:
    """By itself it takes any text."""

    service: str
    key: str
    """In the service's data."""
    attribute: str | None = None
    """None when the value is the state."""
    feature: int = 0

    def accepts(self, entity: Entity, info: HubInfo) -> Accepts | None:
        """None when this device does not have it."""
        return Accepts() if self.fitted(entity) else None

    def fitted(self, entity: Entity) -> bool:
        return not self.feature or entity.supports(self.feature)

    def checked(self, entity: Entity, name: str, asked: Value, accepts: Accepts) -> Value:
        """What a caller asked for, spelled as the device spells it."""
        return str(asked)

    def from_hub(self, raw: Json) -> Value:
        """Service data, an attribute or a state, in the tools' terms."""
        return UNKNOWN_VALUE if is_template(raw) or not isinstance(raw, str | int | float) else str(raw)

    def to_hub(self, value: Value) -> Json:
        return value

    def now(self, entity: Entity) -> Value | None:
        if not entity.available or (self.attribute is None and entity.state == UNKNOWN):
            return None
        value = self.from_hub(entity.attributes.get(self.attribute) if self.attribute else entity.state)
        return None if value == UNKNOWN_VALUE else value

    def shows(self, entity: Entity, wanted: Value) -> bool:
        return self.now(entity) == wanted

    def goal(self, before: Entity, wanted: Value) -> Goal:
        """Return how to see that the device has taken this value."""
        return Goal(lambda now: self.shows(now, wanted))


@dataclass(frozen=True, kw_only=True)
class Choice(Dial):
    among: str
    """The attribute that lists the choices."""

    def accepts(self, entity: Entity, info: HubInfo) -> Accepts | None:
        choices = entity.options(self.among)
        return Accepts(choices=choices) if choices and self.fitted(entity) else None

    def checked(self, entity: Entity, name: str, asked: Value, accepts: Accepts) -> Value:
        text = f"{asked:g}" if isinstance(asked, float) else str(asked)
        matches = [text] if text in accepts.choices else [c for c in accepts.choices if fold(c) == fold(text)]
        if len(matches) != 1:
            named = ", ".join(accepts.choices[:_MOST_CHOICES_NAMED])
            more = "; ha_get_entity lists the rest" if len(accepts.choices) > _MOST_CHOICES_NAMED else ""
            raise InvalidArgument(f"{entity.id} has no {name} {text!r}.", f"It takes: {named}{more}.")
        return matches[0]


@dataclass(frozen=True, kw_only=True)
class Amount(Dial):
    """By default a whole percentage."""

    bounds: tuple[str, str] | None = None
    """The attributes that hold its range."""
    usual: tuple[float | None, float | None] = (0, 100)
    """The range where the device states none."""
    unit: str | None = "%"
    scale: float = 1
    """The hub's number for one of ours."""
    whole: bool = True
    """The hub takes only whole numbers."""
    tolerance: float = 0.5
    step: str | None = None
    """The attribute that holds the smallest change that the device follows."""

    def accepts(self, entity: Entity, info: HubInfo) -> Accepts | None:
        stated = [entity.number(bound) for bound in self.bounds] if self.bounds else [None, None]
        least, most = (usual if own is None else own for own, usual in zip(stated, self.usual, strict=True))
        return Accepts(least, most, self.unit_of(entity, info)) if self.fitted(entity) else None

    def unit_of(self, entity: Entity, info: HubInfo) -> str | None:
        return self.unit

    def checked(self, entity: Entity, name: str, asked: Value, accepts: Accepts) -> Value:
        number = as_number(asked)
        if number is None or abs(number) > LARGEST:
            raise InvalidArgument(f"The {name} of {entity.id} must be a number of at most 15 digits, not {asked!r}.")
        least, most, unit = accepts.minimum, accepts.maximum, f" {accepts.unit}" if accepts.unit else ""
        if (least is not None and number < least) or (most is not None and number > most):
            ends = [f"{word} {end:g}" for word, end in (("from", least), ("up to", most)) if end is not None]
            raise InvalidArgument(f"{entity.id} takes a {name} {' '.join(ends)}{unit}, not {number:g}{unit}.")
        # What is judged must be what is sent.
        return self.from_hub(self.to_hub(number))

    def from_hub(self, raw: Json) -> Value:
        number = as_number(raw)
        if number is None:
            return UNKNOWN_VALUE
        return number if self.scale == 1 else round(number / self.scale, 4)

    def to_hub(self, value: Value) -> Json:
        number = float(value) if self.scale == 1 else round(float(value) * self.scale, 6)
        return round(number) if self.whole else number

    def now(self, entity: Entity) -> Value | None:
        value = super().now(entity)
        return value if value is not None and is_plausible(self.attribute, float(value) * self.scale) else None

    def stepped(self, entity: Entity, now: float, by: float) -> float:
        """Return where a relative change leads. One that the device would round away becomes its smallest step."""
        smallest = self.step_of(entity)
        return now + (math.copysign(smallest, by) if 0 < abs(by) < smallest else by)

    def step_of(self, entity: Entity) -> float:
        """Return the device's smallest step, or 0 if it states none."""
        return (entity.number(self.step) if self.step else None) or 0

    def shows(self, entity: Entity, wanted: Value) -> bool:
        now = self.now(entity)
        return now is not None and abs(float(now) - float(wanted)) <= self.slack(entity, float(wanted))

    def goal(self, before: Entity, wanted: Value) -> Goal:
        """Near enough counts only once it has moved, or a small step would be taken for already made."""
        start = self.now(before)
        return Goal(lambda now: self.shows(now, wanted) and (start == wanted or self.now(now) != start))

    def slack(self, entity: Entity, wanted: float) -> float:
        return self.tolerance


@dataclass(frozen=True, kw_only=True)
class Humidity(Amount):
    bounds: tuple[str, str] | None = ("min_humidity", "max_humidity")
    step: str | None = "target_humidity_step"

    def slack(self, entity: Entity, wanted: float) -> float:
        return max(self.tolerance, self.step_of(entity) * 0.49)


@dataclass(frozen=True, kw_only=True)
class Temperature(Amount):
    """The hub takes and reports these in the home's unit."""

    bounds: tuple[str, str] | None = ("min_temp", "max_temp")
    usual: tuple[float | None, float | None] = (None, None)
    whole: bool = False
    step: str | None = "target_temp_step"

    def unit_of(self, entity: Entity, info: HubInfo) -> str | None:
        return f"°{info.temperature_unit}"

    def slack(self, entity: Entity, wanted: float) -> float:
        """A device rounds to its nearest step, and in Fahrenheit the hub shows whole degrees."""
        now = float(self.now(entity) or 0)
        step = self.step_of(entity) or (1 if now.is_integer() else 0.5)
        if entity.text("temperature_unit") == "°F" and now.is_integer():
            step = max(step, 1)
        return max(step / 2 - 0.01, 0)
