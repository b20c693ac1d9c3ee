"""Whether a real value is one of those that an abstract value stands for."""

import re

from ambient_bridge.home.templates import members as forms
from ambient_bridge.home.templates.values import scalar


def is_within(real, value):
    return any(_is_member(real, member) for member in forms.members(value))


def _is_member(real, member):
    match member:
        case forms.Constant():
            return isinstance(real, forms.Scalar) and scalar(real) == member
        case forms.NumberRange(low, high, whole):
            return type(real) in ((int,) if whole else (int, float)) and low <= real <= high
        case forms.FixedList(items, kind):
            return type(real).__name__ == kind and len(real) == len(items) and all(map(is_within, real, items))
        case forms.LooseList(item, kind, filled):
            return type(real).__name__ == kind and len(real) >= filled and all(is_within(each, item) for each in real)
        case forms.KeyedValues(fields, optional, rest):
            has_all = isinstance(real, dict) and fields.keys() - optional <= real.keys()
            return has_all and all(is_within(item, fields.get(key, rest)) for key, item in real.items())
    return member is forms.UNKNOWN or (isinstance(real, str) and _is_text(real, member))


def _is_text(real, member):
    match member:
        case forms.Stem(text):
            return real.startswith(text)
        case forms.IdText(words):
            word = "|".join([r"\s", *map(re.escape, words)])
            return re.fullmatch(f"(?:{word})*", real) is not None
        case forms.Printed(forms.METHOD):
            return re.search(r"<|Undefined|nan|inf|\w\(", real) is not None
        case forms.Printed(forms.Constant(value)):
            return real.strip() == value
        case forms.Printed(forms.NumberRange(low, high)):
            return re.fullmatch(r"[\d.e+-]+|-?inf", real.strip()) is not None and low <= float(real) <= high
        case forms.Printed():
            return real.strip()[0] in "[({"
    return False
