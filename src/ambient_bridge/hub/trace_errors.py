"""The errors of a run, with their type and their wording kept and the values in them taken out.

An error may quote whatever the run was given or has read, so this goes by allowlist. What stands in quotes stays only
if it is a word of Python's or of the redacted definition. Outside quotes, the run's own values go, and so does every
word that people would not write.
"""

import re
from collections.abc import Iterator, Mapping, Set
from functools import cached_property, partial
from typing import Any

from ambient_bridge.home.routines.harmless import is_common, is_id, is_ordinary_word, is_small
from ambient_bridge.home.routines.redacting import redact_definition, withheld_inputs, withheld_values
from ambient_bridge.home.routines.template_literals import speaks_of_secrets
from ambient_bridge.redaction import redact_prose

LEFT_OUT = "…"

_IN_THE_SCRIPT = "The script that it called failed. The trace of that run says why."
_ERROR_LENGTH = 400
_MOST_READ = 4000
_QUOTED_TEMPLATE = re.compile(r"\b(when (?:rendering|compiling)(?: template)?) '.*'", re.DOTALL)
# A quote that is not closed, or that has another inside it, runs on to the last one that could close it.
_QUOTED = re.compile(
    r"""(?<!\w)b?(['"`])([^'"`\n]{0,80})\1(?![\w'"`])|(?<!\w)b?(?:'.*'(?!\w)|".*"|['"`].*)|\{.*}""", re.DOTALL
)
_PRIVATE = re.compile(r"(?<=webhook id )\S+|(?<=\bGot ).*|\b[a-z]{2,10}://\S+|<[^<>]*=.*>|\S+@\w\S*", re.DOTALL)
# Where the hub puts what a template gave into its own words, without quotes.
_RENDERED = re.compile(
    r"((?:^|(?<=: ))offset |rendered invalid [\w ]+: |Invalid \w+ specified: )(.*?)(?= should be format |\Z)", re.DOTALL
)
_ENUM_MEMBER = re.compile(r"<\w+\.[A-Z_]+: ('\w+')>")
_OF_A_SCHEMA = re.compile(r"required key not provided (?:at |@ data\[)'\w+'|did you mean (?:'\w+'(?:, | or )?)+\?")
_WORD = re.compile(r"""[^\s()\[\]{},;'"`=…]+""")
_NAME = re.compile(r"\w+")
_DOTTED_NAME = re.compile(r"[A-Za-z_]+(?:\.[A-Za-z_]+)+")
_OF_PYTHON = re.compile(
    r"(?:\w+\.)*(?:str|int|float|bool|list|dict|tuple|set|bytes|None|NoneType|datetime|date|time|timedelta|generator"
    r"|(?:Logging|Strict)?Undefined|Template\w*State\w*|State|ReadOnlyDict|\w*Wrapper|Namespace|method)"
    r"(?: object)?|[-+*/%<>=!~()\[\]{}|,:.]{1,2}|end of \w+ \w+|end\w{2,5}|else|elif|above|below|after|before"
    r"|state|numeric_state|template|and|or|not|zone|sun|device|trigger|condition|if|choose|while|until|data|HH:MM\S*"
)
_OF_YAML = re.compile(r"\bNode(Str|List|Dict)Class\b")
"""What the hub's YAML reader calls the types that everyone knows."""
_STATE_OR_NUMBER = re.compile(
    r"""(?:(?<=input )|(?<=state )|(?<=value ))'[^']*'|'(?:unknown|unavailable|)'|(?<![\w.])-?\d+(?:\.\d+)?\b"""
)
_OF_THE_HUB = frozenset({"IDs", "HH:MM", "HH:MM:SS", "HH:MM:SS.F"})
_NO_VALUE = frozenset({"", "unknown", "unavailable"})


class ErrorReader:
    """Makes the errors of one raw trace fit to be shown. It does no work for a run that has none."""

    def __init__(self, raw: Mapping[str, Any]) -> None:
        self._raw = raw

    @cached_property
    def withheld_inputs(self) -> frozenset[str]:
        """What is withheld from the inputs, if the routine is made from a blueprint."""
        return withheld_inputs(self._raw.get("blueprint_inputs"))

    def shown(self, error: object) -> str:
        """Return an error without any value that may be secret."""
        # The hub gives the same error to each block around a step, and to the run.
        for element in self._elements:
            if element.get("error") == error and element.get("child_id"):
                return _IN_THE_SCRIPT  # Which values it may quote is known only from that script's own trace.
            if element.get("error") == error and "stop" in (element.get("result") or {}):
                return self._reason_to_stop(error)
        text = _QUOTED_TEMPLATE.sub(rf"\1 {LEFT_OUT}", str(error))[:_MOST_READ]
        text = _ENUM_MEMBER.sub(r"\1", _OF_YAML.sub(lambda found: found[1].lower(), text))
        text = _RENDERED.sub(lambda found: found[0] if found[2] in _NO_VALUE else found[1] + LEFT_OUT, text)
        for value in self._values:
            if value.lower() in text.lower():
                edge = r"\b" if len(value) < 8 and value.isalnum() else ""
                text = re.sub(rf"{edge}{re.escape(value)}{edge}", LEFT_OUT, text, flags=re.IGNORECASE)
        keys = {key for phrase in _OF_A_SCHEMA.findall(text) for key in re.findall(r"'(\w+)'", phrase)}
        text = _QUOTED.sub(partial(self._quoted, keys), _PRIVATE.sub(LEFT_OUT, text))
        return redact_prose(" ".join(_WORD.sub(self._word, text).split()), _ERROR_LENGTH)

    def _reason_to_stop(self, reason: object) -> str:
        """Return the owner's words for a `stop` that counts as an error, unless any of them may be a secret."""
        text = " ".join(str(reason)[:_MOST_READ].split())
        is_plain = all(is_ordinary_word(word) or is_id(word) for word in text.split()) and not re.search(r"\d{3}", text)
        is_harmless = is_plain and not speaks_of_secrets(text) and text not in self.withheld_inputs
        return redact_prose(text, _ERROR_LENGTH) if is_harmless else LEFT_OUT

    def _quoted(self, schema_keys: Set[str], quoted: re.Match[str]) -> str:
        inside = quoted[2]
        if inside is None:
            return LEFT_OUT
        is_known = inside in _NO_VALUE or inside in self._public or _OF_PYTHON.fullmatch(inside) or is_id(inside)
        return quoted[0] if is_known or inside in schema_keys else LEFT_OUT

    def _word(self, word: re.Match[str]) -> str:
        bare = word[0].rstrip(".:!?")
        if re.fullmatch(r"-?\d{1,9}(?:\.\d+)?", bare):
            is_shown = is_small(float(bare))
        else:
            is_shown = not any(map(str.isalnum, bare)) or is_id(bare) or is_common(bare)
            is_shown = is_shown or (len(bare) < 40 and (_is_wording(bare) or bool(_DOTTED_NAME.fullmatch(bare))))
        return word[0] if is_shown or bare in self._public else LEFT_OUT + word[0][len(bare) :]

    @cached_property
    def _elements(self) -> list[Mapping[str, Any]]:
        return [element for repeats in self._raw.get("trace", {}).values() for element in repeats]

    @cached_property
    def _definition(self) -> object:
        return redact_definition(self._raw.get("config"), withholding=self.withheld_inputs)

    @cached_property
    def _public(self) -> frozenset[str]:
        """The keys, the values and the words that the redacted definition shows."""
        texts = set(_texts(self._definition, with_keys=True))
        return frozenset(texts | {word for text in texts for word in _NAME.findall(text)})

    @cached_property
    def _values(self) -> list[str]:
        """What is withheld from the definition, and the run's variables and data, longest first."""
        shown: Any = self._definition
        values = {*withheld_values(self._raw.get("config"), shown), *self.withheld_inputs}
        for element in self._elements:
            call = (element.get("result") or {}).get("params") or {}
            values.update(_texts([element.get("changed_variables"), call.get("service_data")]))
        private = (value for value in values if value not in self._public and not is_id(value))
        return sorted((value for value in private if len(value) > 2 and _says_something(value)), key=len, reverse=True)


def without_values(error: str, given: object) -> str:
    """Return an error that is fit to be shown, without the states and numbers left in it and the data in `given`."""
    for value in filter(None, _texts(given)):
        if not is_id(value):
            error = re.sub(rf"(?<![\w.]){re.escape(value)}(?!\w)", LEFT_OUT, error)
    return _STATE_OR_NUMBER.sub(LEFT_OUT, _RENDERED.sub(rf"\1{LEFT_OUT}", error))


def _says_something(value: str) -> bool:
    """A short number may be a code, where a word such as `on` is part of any error's own wording."""
    return value.isdigit() or not is_common(value)


def _is_wording(word: str) -> bool:
    if word in _OF_THE_HUB:
        return True
    has_no_digits = not re.search(r"\d", word) or re.fullmatch(r"[a-z]+_\d{1,2}", word)
    return bool(has_no_digits) and (is_ordinary_word(word) or word.endswith(("Error", "Exception")))


def _texts(value: object, *, with_keys: bool = False) -> Iterator[str]:
    if isinstance(value, dict):
        yield from map(str, value) if with_keys else ()
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _texts(item, with_keys=with_keys)
    elif isinstance(value, str) or (isinstance(value, int | float) and (with_keys or not is_small(value))):
        yield str(value)
