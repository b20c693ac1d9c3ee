"""Which values in a definition cannot be a code, a password or an address. None of this depends on the home.

There are two grades. A *common* value is made only of words that every home uses, and may stand anywhere. A *label* is
any short run of ordinary words, and is trusted only where its place says that it picks one of several choices.
"""

import re

from ambient_bridge.home.routines.spelling import entity_ids_in

_VOCABULARY = """
    on off toggle true false yes no none null unknown unavailable open opened opening close closed closing stop stopped
    lock locked locking unlock unlocked unlocking jammed home away not armed arming arm disarm disarmed pending
    triggered night day morning evening afternoon vacation sleep idle standby playing paused play pause next previous
    buffering active inactive docked cleaning returning error charging discharging full empty heat cool heating cooling
    dry fan only auto manual eco comfort boost normal default custom low medium high min max critical warning info debug
    up down left right top bottom middle center in out single double triple quadruple long short press pressed release
    released hold held click tap push button key remote move step with to level rotate shake flip slide tilt dim
    brightness color temp temperature humidity illuminance battery power energy motion occupancy presence door window
    light switch scene recall start started finish finished cancel cancelled restart reset enable enabled disable
    disabled always never all any both and or above below before after horizon sun sunrise sunset rising setting
    mon tue wed thu fri sat sun monday tuesday wednesday thursday friday saturday sunday weekday weekend today tomorrow
    hourly daily weekly monthly second seconds minute minutes hour hours days red green blue yellow orange purple white
    warm cold clear cloudy rainy snowy sunny windy fog detected wet ok time sensitive passive alarm stream music
    volume mute turn set increase decrease state event template numeric trigger condition device entity area id
"""
_COMMON_WORDS = frozenset(_VOCABULARY.split())
_SMALL_NUMBER = re.compile(r"[-+]?\d{1,3}(?:\.\d{1,3})?")
_ROUND_NUMBERS = frozenset({1000, 1024, 1440, 1800, 3600, 7200, 10000, 60000, 86400, 604800, 1000000})
_CLOCK = re.compile(r"[-+]?\d{1,2}:[0-5]\d(?::[0-5]\d)?")
_DATE = re.compile(r"20\d\d-[01]\d-[0-3]\d(?:[ T]\d\d:\d\d(?::\d\d)?)?")
_DATE_FORMAT = re.compile(r"(?:%-?[a-zA-Z]|[\s:/.,T-])+")
_UNIT = re.compile(r"°[CF]|k?Wh?|lx|ppm")
_ICON_OR_COLOUR = re.compile(r"(?:mdi|sfsymbols):[a-z.-]+\d?|#[0-9A-Fa-f]{6}")
_ACTION = re.compile(r"(?:notify|tts|homeassistant|persistent_notification)\.[a-z0-9_]+")
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+|[^\sA-Za-z\d_,.:;!?()%/-]")
_LABEL_WORD = re.compile(r"[^\W\d_]{1,23}\d{0,2}|\d{1,3}[^\W\d_]{0,2}")
_LONGEST_LABEL = 48
_MOST_LABEL_WORDS = 6


def is_small(number: float) -> bool:
    """Tell whether a number is too short for a door code, and too coarse for a coordinate."""
    return _SMALL_NUMBER.fullmatch(str(number)) is not None or number in _ROUND_NUMBERS


def is_time(text: str) -> bool:
    """Tell whether a text is a time of day, a duration or a date."""
    return bool(_CLOCK.fullmatch(text) or _DATE.fullmatch(text))


def is_id(text: str) -> bool:
    """Tell whether a text is the ID of an entity or of an action, or several of them between commas."""
    return len(entity_ids_in(text)) == text.count(",") + 1 or _ACTION.fullmatch(text) is not None


def is_common(text: str) -> bool:
    """Tell whether a text says nothing that is particular to one home, as `on`, `button_1_hold` and `07:30` do."""
    if is_time(text) or any(shape.fullmatch(text) for shape in (_SMALL_NUMBER, _DATE_FORMAT, _UNIT, _ICON_OR_COLOUR)):
        return True
    if not any(map(str.isalnum, text)):
        return len(text.strip()) <= 3
    words = _WORDS.findall(text)
    if len(words) > _MOST_LABEL_WORDS or sum(map(str.isdigit, text)) > 2:
        return False
    return all(word.isdigit() or word.lower() in _COMMON_WORDS for word in words)


def is_label(text: str) -> bool:
    """Tell whether a text is a few ordinary words, in any language, as `HDMI 2` and `arrow_left_click` are."""
    if is_common(text):
        return True
    words = text.split()
    is_short = len(text) <= _LONGEST_LABEL and len(words) <= _MOST_LABEL_WORDS and sum(map(str.isdigit, text)) <= 3
    return is_short and all(map(is_ordinary_word, words))


def is_pattern(text: str) -> bool:
    """Tell whether a text is a regular expression or a format whose own words are ordinary and whose numbers short."""
    if not re.search(r"[\\^$*+%\[|{]", text) or sum(map(str.isalnum, text)) > _LONGEST_LABEL:
        return False
    literal = re.sub(r"\\+x[0-9A-Fa-f]{2}|\\+.|%[-0-9.]{0,4}[a-z]|\w-\w(?=(?:\w-\w|[_ .-])*])", " ", text)
    if sum(map(str.isdigit, re.sub(r"\{\d*,?\d*}", "", literal))) > 3:
        return False
    return all(map(is_ordinary_word, re.findall(r"[\w-]+", literal)))


def is_ordinary_word(word: str) -> bool:
    """Tell whether a word is spelled as people write, where a password mixes cases, digits and signs."""
    pieces = [piece for piece in re.split(r"[-_/'’&+]", word.strip(".,:;!?()")) if piece]
    if not all(_LABEL_WORD.fullmatch(piece) for piece in pieces):
        return False
    letters = "".join(filter(str.isalpha, word))
    if letters == letters.lower() or (letters == letters.upper() and "-" not in word):
        return True
    return all(_is_in_humps(piece.rstrip("0123456789")) for piece in pieces)


def _is_in_humps(piece: str) -> bool:
    """Tell whether each capital starts a syllable, as in `KeyPressed`, or belongs to an abbreviation such as `TV`."""
    cases = "".join("A" if letter.isupper() else "a" for letter in piece)
    return re.fullmatch(r"A{0,4}|a*(?:Aa{2,})*|Aa|A{1,5}a{2,}(?:Aa{2,})*", cases) is not None
