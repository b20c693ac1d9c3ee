"""Sentences that were written for a client, with an owner's words in the place of the tools' vocabulary."""

import re

from ambient_bridge.approvals.effect_words import state_words, verb, with_names
from ambient_bridge.home.actions import NUMERIC_VALUES, Action
from ambient_bridge.home.home import Home

_WORD_WITH_UNDERSCORE = re.compile(r"(?<![\w.])[a-z]+(?:_[a-z]+)+(?!\w|\.\w)")
_QUOTED_ID = re.compile(r"(['\"“])([a-z_]+\.[a-z0-9_]+)(?:\1|”)")
_PHRASES = {
    r"is of kind \w+, which only ha_\w+ acts on": "needs a separate request",
    r"ha_control never reaches a guarded kind": "a request to a room or a group leaves a guarded device alone",
    r"place or entity is called": "place or device is called",
    r"(\d+) entities are called": r"\1 things are called",
    r"which the owner types": "which you type",
    r"No entity( there)? is called": r"Nothing\1 is called",
    r"\[\[test]]": "the test",
    r"\[\[\w+]]": "the rule",
    r"\[treat_as]": "the list of devices that count as another kind",
    r"(?<!\w)'([^']*)'(?!\w)": r"“\1”",
    r"`": "",
}
_VALIDATORS_TEXT = re.compile(r"[\w.]+: |Unknown argument |The arguments |\w+ is given twice|Input should ")
_CLAUSE_WITH_A_TOOL = re.compile(r"[^.;]*\bha_[a-z][^.]*\.?")
_MODES = ("heat_cool", "fan_only", "heat_pump", "high_demand", "fan_mode", "water_heater")
_WORDS = {
    "ha_call_action": "a direct call",
    "max_entities": "limit for one request",
    "temperature_low": "lowest temperature",
    "temperature_high": "highest temperature",
}


def setting_name(value_name: str) -> str:
    """Return what an owner calls one of the tools' values: `brightness` for `brightness_percent`."""
    return _WORDS.get(value_name) or value_name.removesuffix("_percent").removesuffix("_kelvin").replace("_", " ")


def without_jargon(text: str) -> str:
    """Return the text with each action, value, mode and tool in words. Any other word may be a name, and stays."""
    return _WORD_WITH_UNDERSCORE.sub(lambda found: _in_words(found[0]), text)


def plain_words(text: str, home: Home) -> str:
    """Return a reason, a note or an error's message without jargon, and with names in the place of IDs."""

    def unquoted(found: re.Match[str]) -> str:
        return found[2] if found[2] in home.entities else found[0]

    # A name gets quotes of its own.
    text = _QUOTED_ID.sub(unquoted, text)
    for pattern, words in _PHRASES.items():
        text = re.sub(pattern, words, text)
    return with_names(without_jargon(text), home)


def without_tools(hint: str) -> str:
    """Return a hint without the clauses that send a model to another tool."""
    return _CLAUSE_WITH_A_TOOL.sub("", hint).strip("; ")


def is_validators_text(message: str) -> bool:
    """Tell whether an error is about the form of a tool's arguments, which means nothing to an owner."""
    return _VALIDATORS_TEXT.match(message) is not None


def _in_words(word: str) -> str:
    if word in _WORDS or word in NUMERIC_VALUES:
        return setting_name(word)
    if word in list(Action):
        return verb(word).lower()
    if word in _MODES or word.startswith("armed_"):
        return state_words(word)
    return "another tool" if word.startswith("ha_") else word
