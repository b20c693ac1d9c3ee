"""Read a value as a person types it, such as `50%`, `21,5` or `70 °F`. What may mean two things is refused."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from ambient_bridge.approvals.effect_words import state_words
from ambient_bridge.console.plain_words import setting_name
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.actions import NUMERIC_VALUES, TEMPERATURES
from ambient_bridge.home.devices.base import Accepts
from ambient_bridge.home.names import fold

_AMOUNT = re.compile(r"(?P<sign>[+-]?) ?(?P<digits>[.,]?[0-9][0-9.,' ]*)(?P<unit>[^0-9]*|[^0-9 ]+[0-9])")
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}([.,' ])[0-9]{3}(?:\1[0-9]{3})*(?:(?!\1)[.,][0-9]+)?")
_DECIMAL = re.compile(r"[0-9]*[.,]?[0-9]+")
_UNITS = {"percent": "%", "celsius": "c", "fahrenheit": "f", "kelvin": "k"}
_DEGREES = re.compile(r"°|º|\bdeg(?:rees?)?")


def values_meant(text: str, setting: str, fitting: Mapping[str, Sequence[Accepts]]) -> dict[str, str]:
    """Return the tools' values for what was typed. With no `setting`, it is the one of `fitting` that the text suits.

    Raises `InvalidArgument`, in an owner's words.
    """
    setting = setting or _setting_meant(text, fitting)
    accepted = fitting[setting]
    if not _is_numeric(setting, accepted):
        return {setting: _choice(text, accepted) or text}
    numbers, unit = _numbers(text)
    if not numbers:
        raise InvalidArgument(f"“{text}” is not a number.", f"Write the {setting_name(setting)} like 50 or 21.5.")
    if not _suits(unit, setting, accepted):
        unit_taken = f"is in {accepted[0].unit}" if accepted[0].unit else "has no unit"
        raise InvalidArgument(
            f"The {setting_name(setting)} {unit_taken}, so “{text}” does not fit.", "Leave the unit out."
        )
    if text.startswith("+"):
        raise InvalidArgument(f"“{text}” may mean a step up, or the value itself.", "Give the value to end at.")
    numbers = [number for number in numbers if _is_in_range(number, accepted)] or numbers
    if len(numbers) > 1:
        raise InvalidArgument(f"“{text}” may mean {numbers[0]:.12g} or {numbers[1]:.12g}.", "Write one of those.")
    values = {setting: f"{numbers[0]:.15g}"}
    if setting in TEMPERATURES and unit in ("c", "f"):
        values["temperature_unit"] = unit.upper()
    return values


def _setting_meant(text: str, fitting: Mapping[str, Sequence[Accepts]]) -> str:
    numbers, unit = _numbers(text)
    suited = [name for name, accepted in fitting.items() if _choice(text, accepted)]
    if not suited and numbers:
        suited = [name for name, each in fitting.items() if _is_numeric(name, each) and _suits(unit, name, each)]
        in_range = [name for name in suited if any(_is_in_range(number, fitting[name]) for number in numbers)]
        suited = in_range or suited
    elif not suited:
        suited = [name for name, each in fitting.items() if not _is_numeric(name, each) and not each[0].choices]
    if "temperature" in suited:
        suited = [name for name in suited if name not in TEMPERATURES[1:]]
    if len(fitting) == 1 or len(suited) == 1:
        return (suited or list(fitting))[0]
    if not suited:
        raise InvalidArgument(f"“{text}” fits none of its settings.", "Choose the setting, to see what it takes.")
    names = " or the ".join(map(setting_name, suited))
    raise InvalidArgument(f"“{text}” may be the {names}.", "Choose the setting.")


def _numbers(text: str) -> tuple[list[float], str]:
    """Return each number that the text may mean, and its unit. Degrees with no scale are `°`."""
    found = _AMOUNT.fullmatch(unicodedata.normalize("NFKC", text.replace("º", "°")).replace("\u2212", "-"))
    if not found:
        return [], ""
    digits, sign = found["digits"].strip(), found["sign"]
    numbers = []
    if _DECIMAL.fullmatch(digits):
        numbers.append(float(sign + digits.replace(",", ".")))
    if grouped := _THOUSANDS.fullmatch(digits):
        numbers.append(float(sign + digits.replace(grouped[1], "").replace(",", ".")))
    return numbers, _unit(found["unit"])


def _unit(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).strip().lower()
    scale = _DEGREES.sub("", text).strip()
    if text and not scale:
        return "°"
    return _UNITS.get(scale, scale)


def _suits(unit: str, setting: str, accepted: Sequence[Accepts]) -> bool:
    if not unit or (setting in TEMPERATURES and unit in ("°", "c", "f")):
        return True
    units = [accepts.unit or "" for accepts in accepted]
    return any(unit == _unit(own) or (unit == "°" and own.startswith("°")) for own in units)


def _is_numeric(setting: str, accepted: Sequence[Accepts]) -> bool:
    """`value` is also that of a select, a text or a date, and those have no range."""
    if setting == "value":
        return any(accepts.minimum is not None or accepts.maximum is not None for accepts in accepted)
    return setting in NUMERIC_VALUES


def _is_in_range(number: float, accepted: Sequence[Accepts]) -> bool:
    for accepts in accepted:
        is_too_low = accepts.minimum is not None and number < accepts.minimum
        is_too_high = accepts.maximum is not None and number > accepts.maximum
        if not is_too_low and not is_too_high:
            return True
    return False


def _choice(text: str, accepted: Sequence[Accepts]) -> str | None:
    choices = [choice for accepts in accepted for choice in accepts.choices]
    if text in choices:
        return text
    return next((choice for choice in choices if fold(text) in (fold(choice), fold(state_words(choice)))), None)
