"""A template with its structure kept, and with the text and the numbers in it that may be secret withheld.

It is read with patterns and not with Jinja's lexer, which drops white space and refuses the very templates that most
need debugging.
"""

import re
from collections.abc import Callable, Iterator

from ambient_bridge.home.routines.harmless import is_common, is_id, is_label, is_ordinary_word, is_pattern, is_small
from ambient_bridge.redaction import REDACTED

_STRING = r"""'(?:[^'\\]|\\.)*+(?:'|\\?\Z)|"(?:[^"\\]|\\.)*+(?:"|\\?\Z)"""
_BLOCK = re.compile(
    rf"(?P<comment>\{{#.*?(?:#\}}|\Z))|(?P<raw>\{{%[-+]?\s*raw\b.*)|\{{\{{(?:{_STRING}|[^'\"])*?(?:\}}\}}|\Z)"
    rf"|\{{%(?:{_STRING}|[^'\"])*?(?:%\}}|\Z)",
    re.DOTALL,
)
_TOKEN = re.compile(rf"(?P<string>{_STRING})|(?P<number>\d[\w.]*)|[^\W\d]\w*|[=!]=|\S", re.DOTALL)
_SECRET_WORD = re.compile(r"code|\bpin\b|_pin|pin_|passw|phrase|token|secret|\b(?:input_)?text\.", re.IGNORECASE)
_COMPARES = frozenset({"==", "!=", "in"})
_TAKES_NAMES = re.compile(
    r"(?:is_)?state(?:s|_attr|_translated)?|is_state_attr|has_value|expand|(?:select|reject)(?:attr)?|map|sort|groupby"
    r"|get|(?:area|floor|label|device|integration)_\w+|is_device_attr|startswith|endswith|sum|import"
    r"|search|match|regex_\w+|replace|split"
)
_THEN_TAKES_A_RESULT = frozenset({"get", "replace", "regex_replace"})
_NAME = re.compile(r"[a-z_]+(?:\.[a-z_][a-z0-9_]*|\.$)+|[a-z]+(?:_[a-z]+)+")
_DEVICE_ID = re.compile(r"[0-9a-f]{32}")
_KEYWORDS = frozenset({"if", "else", "elif", "and", "or", "not", "set", "for", "is"})
_FOLLOWED_BY_USE = re.compile(r"\s*(?::|[=!]=|(?:not\s+)?in\b)")


def without_literals(template: str, *, gives_a_label: bool = False) -> str:
    """Return a template without what may be secret. With `gives_a_label`, its result may be a few ordinary words."""
    pieces = _pieces(template, gives_a_label)
    return "".join(text if is_shown else REDACTED for text, is_shown in pieces)


def withheld_literals(template: str) -> list[str]:
    """Return the pieces of a template that `without_literals` takes out."""
    return [text for text, is_shown in _pieces(template, gives_a_label=False) if not is_shown]


def speaks_of_secrets(text: str) -> bool:
    """Tell whether a text has a word such as `code` or `password` in it, or names an entity that holds typed text."""
    return _SECRET_WORD.search(text) is not None


def without_codes(prose: str) -> str:
    """Return a name or a description that speaks of a code or a password without each word that could be one."""
    if not speaks_of_secrets(prose):
        return prose

    def shown(word: re.Match[str]) -> str:
        bare = word[0].strip(".,:;!?()\"'`")
        return word[0] if is_ordinary_word(bare) or is_common(bare) or is_id(bare) else REDACTED

    return re.sub(r"\S+", shown, prose)


def _pieces(template: str, gives_a_label: bool) -> Iterator[tuple[str, bool]]:
    """Yield all of a template in order, each piece with whether it may be shown."""
    is_wary = speaks_of_secrets(template)
    may_be_result = _is_name if gives_a_label and not is_wary else _is_common
    end = 0
    for block in _BLOCK.finditer(template):
        yield from _prose(template[end : block.start()], may_be_result, is_wary)
        if block["comment"]:
            yield from (("{# ", True), (block[0][2:].removesuffix("#}"), False), (" #}", True))
        elif block["raw"]:
            yield block[0], False
        else:
            yield from _code(block[0], may_be_result, is_wary)
        end = block.end()
    yield from _prose(template[end:], may_be_result, is_wary)


def _prose(text: str, may_be_shown: Callable[[str], bool], is_wary: bool) -> Iterator[tuple[str, bool]]:
    before, words, after = text.partition(text.strip()) if text.strip() else (text, "", "")
    yield from ((before, True), (words, may_be_shown(words) and not (is_wary and _has_digits(words))), (after, True))


def _code(code: str, may_be_result: Callable[[str], bool], is_wary: bool) -> Iterator[tuple[str, bool]]:
    # For each bracket that is open: whether the text in it names something, or is compared with something.
    holds_names: list[bool] = []
    opened_by: list[str] = []
    previous, end = "", 0
    for token in _TOKEN.finditer(code):
        text = token[0]
        yield code[end : token.start()], True
        end = token.end()
        if token["string"]:
            quote, inside = text[0], text[1:].removesuffix(text[0])
            is_used = previous in _COMPARES or holds_names[-1:] == [True] or _FOLLOWED_BY_USE.match(code, end)
            is_shown = _is_name(inside) if is_used and not is_wary else may_be_result(inside)
            is_device = holds_names[-1:] == [True] and "device_" in code and _DEVICE_ID.fullmatch(inside) is not None
            is_shown = (is_shown or is_device) and not (is_wary and _has_digits(inside))
            yield from ((quote, True), (inside, is_shown), (text[1 + len(inside) :], True))
        elif token["number"]:
            yield text, _is_harmless_number(text, is_wary)
        else:
            yield text, True
        if text in ("(", "[", "{"):
            holds_names.append(_opens_names(text, previous))
            opened_by.append(previous)
        elif text in (")", "]", "}") and holds_names:
            holds_names.pop()
            opened_by.pop()
        elif text == "," and opened_by and opened_by[-1] in _THEN_TAKES_A_RESULT:
            holds_names[-1] = False
        previous = text


def _opens_names(bracket: str, previous: str) -> bool:
    if previous in _COMPARES:
        return True
    if bracket == "[":
        return previous in (")", "]") or (previous.isidentifier() and previous not in _KEYWORDS)
    return bracket == "(" and _TAKES_NAMES.fullmatch(previous) is not None


def _is_common(text: str) -> bool:
    return is_common(text) or is_id(text)


def _is_name(text: str) -> bool:
    return is_id(text) or is_label(text) or is_pattern(text) or _NAME.fullmatch(text) is not None


def _has_digits(text: str) -> bool:
    return not is_id(text) and re.search(r"\d{3}", text) is not None


def _is_harmless_number(text: str, is_wary: bool) -> bool:
    if not re.fullmatch(r"[0-9]{1,9}(?:\.[0-9]{1,9})?", text) or (is_wary and _has_digits(text)):
        return False
    # Seconds come in whole minutes, which few codes do.
    return is_small(float(text)) or (float(text) % 300 == 0 and not is_wary)
