"""The type of a flag that takes a whole number. The parser's own would read `1.000` as 1, and round `2.5`."""

from collections.abc import Sequence

from cyclopts import Parameter, Token

from ambient_bridge.errors import InvalidArgument
from ambient_bridge.settings import DIGITS_ONLY, is_plain_digits


def _converted(_: object, tokens: Sequence[Token]) -> int:
    text = tokens[0].value.strip()
    if not is_plain_digits(text):
        flag = tokens[0].keyword or "The number"
        raise InvalidArgument(f"{flag} cannot be {text[:40]!r}: {DIGITS_ONLY}.", "For a thousand, write 1000.")
    return int(text)


WHOLE_NUMBER = Parameter(converter=_converted)
