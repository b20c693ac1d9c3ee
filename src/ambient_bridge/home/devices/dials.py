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
    """Return a finite number from a number or its text, and None for anything else."""
    if isinstance(raw, bool) or not isinstance(raw, int | float | str):
        return None
    try:
        number = float(raw)
    except (ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


@dataclass(frozen=True)
class Dial:
    """One value of a device that can be set. This base class takes any text."""

    service: str
    """The service that sets it, without the domain."""
    key: str
    """Its key in that service's data."""
    attribute: str | None = None
    """The attribute in which the device reports it, or None if the value is the state."""
    feature: int = 0
    """The bits of `supported_features` of which the device needs one, or 0 if every device has this value."""

    def accepts(self, entity: Entity, info: HubInfo) -> Accepts | None:
        """Return what the value may be on this device, or None if the device does not have it."""
        return Accepts() if self.fitted(entity) else None

    def fitted(self, entity: Entity) -> bool:
        """Tell whether this device has the value."""
        return not self.feature or entity.supports(self.feature)

    def checked(self, entity: Entity, name: str, asked: Value, accepts: Accepts) -> Value:
        """Return what a caller asked for as the device spells it. Raises `InvalidArgument` if it does not take that."""
        return str(asked)

    def from_hub(self, raw: Json) -> Value:
        """Return service data, an attribute or a state in the tools' terms, or `UNKNOWN_VALUE` if it cannot be read."""
        if is_template(raw) or not isinstance(raw, str | int | float):
            return UNKNOWN_VALUE
        return str(raw)

    def to_hub(self, value: Value) -> Json:
        """Return a value as the service takes it."""
        return value

    def now(self, entity: Entity) -> Value | None:
        """Return the value that the device reports now, or None if it reports none."""
        if not entity.available or (self.attribute is None and entity.state == UNKNOWN):
            return None
        value = self.from_hub(entity.attributes.get(self.attribute) if self.attribute else entity.state)
        return None if value == UNKNOWN_VALUE else value

    def shows(self, entity: Entity, wanted: Value) -> bool:
        """Tell whether the device reports this value, or one that is near enough."""
        return self.now(entity) == wanted

    def goal(self, before: Entity, wanted: Value) -> Goal:
        """Return how to see that the device has taken this value."""
        return Goal(lambda now: self.shows(now, wanted))


@dataclass(frozen=True, kw_only=True)
class Choice(Dial):
    """A value that is one of the options which the device lists."""

    among: str
    """The attribute that lists the choices."""

    def accepts(self, entity: Entity, info: HubInfo) -> Accepts | None:
        """Return the device's options, or None if it lists none."""
        choices = entity.options(self.among)
        return Accepts(choices=choices) if choices and self.fitted(entity) else None

    def checked(self, entity: Entity, name: str, asked: Value, accepts: Accepts) -> Value:
        """Return the option that is meant. Case and accents may differ, as long as only one option fits."""
        text = f"{asked:g}" if isinstance(asked, float) else str(asked)
        if text in accepts.choices:
            return text
        matches = [choice for choice in accepts.choices if fold(choice) == fold(text)]
        if len(matches) != 1:
            named = ", ".join(accepts.choices[:_MOST_CHOICES_NAMED])
            more = "; ha_get_entity lists the rest" if len(accepts.choices) > _MOST_CHOICES_NAMED else ""
            raise InvalidArgument(f"{entity.id} has no {name} {text!r}.", f"It takes: {named}{more}.")
        return matches[0]


@dataclass(frozen=True, kw_only=True)
class Amount(Dial):
    """A value that is a number within a range. By default it is a whole percentage."""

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
    """How far the reported value may be from the wanted one, and still count as it."""
    step: str | None = None
    """The attribute that holds the smallest change that the device follows."""

    def accepts(self, entity: Entity, info: HubInfo) -> Accepts | None:
        """Return the range that the device states, with the usual end wherever it states none."""
        if not self.fitted(entity):
            return None
        least, most = self.usual
        if self.bounds:
            stated_least, stated_most = map(entity.number, self.bounds)
            if stated_least is not None:
                least = stated_least
            if stated_most is not None:
                most = stated_most
        return Accepts(least, most, self.unit_of(entity, info))

    def unit_of(self, entity: Entity, info: HubInfo) -> str | None:
        """Return the unit in which this device takes the value."""
        return self.unit

    def checked(self, entity: Entity, name: str, asked: Value, accepts: Accepts) -> Value:
        """Return the number, rounded as it will be sent. Raises `InvalidArgument` if it is out of range."""
        number = as_number(asked)
        if number is None or abs(number) > LARGEST:
            raise InvalidArgument(f"The {name} of {entity.id} must be a number of at most 15 digits, not {asked!r}.")
        least, most = accepts.minimum, accepts.maximum
        if (least is not None and number < least) or (most is not None and number > most):
            unit = f" {accepts.unit}" if accepts.unit else ""
            ends = [f"{word} {end:g}" for word, end in (("from", least), ("up to", most)) if end is not None]
            raise InvalidArgument(f"{entity.id} takes a {name} {' '.join(ends)}{unit}, not {number:g}{unit}.")
        # What is judged must be what is sent.
        return self.from_hub(self.to_hub(number))

    def from_hub(self, raw: Json) -> Value:
        """Return the hub's number on the tools' scale."""
        number = as_number(raw)
        if number is None:
            return UNKNOWN_VALUE
        return number if self.scale == 1 else round(number / self.scale, 4)

    def to_hub(self, value: Value) -> Json:
        """Return the number on the hub's scale, rounded if the hub takes only whole numbers."""
        number = float(value) if self.scale == 1 else round(float(value) * self.scale, 6)
        return round(number) if self.whole else number

    def now(self, entity: Entity) -> Value | None:
        """Return the reported number, or None if it is one that no device can have."""
        value = super().now(entity)
        if value is None or not is_plausible(self.attribute, float(value) * self.scale):
            return None
        return value

    def stepped(self, entity: Entity, now: float, by: float) -> float:
        """Return where a relative change leads. One that the device would round away becomes its smallest step."""
        smallest = self.step_of(entity)
        if 0 < abs(by) < smallest:
            by = math.copysign(smallest, by)
        return now + by

    def step_of(self, entity: Entity) -> float:
        """Return the device's smallest step, or 0 if it states none."""
        if not self.step:
            return 0
        return entity.number(self.step) or 0

    def shows(self, entity: Entity, wanted: Value) -> bool:
        """Tell whether the reported number is within `slack` of the wanted one."""
        now = self.now(entity)
        return now is not None and abs(float(now) - float(wanted)) <= self.slack(entity, float(wanted))

    def goal(self, before: Entity, wanted: Value) -> Goal:
        """Return a goal for which near enough counts only once the value has moved, or a small step would seem made."""
        start = self.now(before)
        return Goal(lambda now: self.shows(now, wanted) and (start == wanted or self.now(now) != start))

    def slack(self, entity: Entity, wanted: float) -> float:
        """Return how far this device's reported value may be from the wanted one."""
        return self.tolerance


@dataclass(frozen=True, kw_only=True)
class Humidity(Amount):
    """A target humidity, in percent."""

    bounds: tuple[str, str] | None = ("min_humidity", "max_humidity")
    step: str | None = "target_humidity_step"

    def slack(self, entity: Entity, wanted: float) -> float:
        """Allow for the device rounding to its nearest step."""
        return max(self.tolerance, self.step_of(entity) * 0.49)


@dataclass(frozen=True, kw_only=True)
class Temperature(Amount):
    """A target temperature. The hub takes and reports these in the home's unit."""

    bounds: tuple[str, str] | None = ("min_temp", "max_temp")
    usual: tuple[float | None, float | None] = (None, None)
    whole: bool = False
    step: str | None = "target_temp_step"

    def unit_of(self, entity: Entity, info: HubInfo) -> str | None:
        """Return the home's unit of temperature."""
        return f"°{info.temperature_unit}"

    def slack(self, entity: Entity, wanted: float) -> float:
        """Allow for the device rounding to its nearest step, and for the hub showing whole degrees in Fahrenheit."""
        now = float(self.now(entity) or 0)
        step = self.step_of(entity) or (1 if now.is_integer() else 0.5)
        if entity.text("temperature_unit") == "°F" and now.is_integer():
            step = max(step, 1)
        return max(step / 2 - 0.01, 0)
