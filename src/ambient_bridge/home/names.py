"""Comparing names as people mean them."""

import re
import unicodedata

from anyascii import anyascii

_ACCENT = re.compile("[\u0300-\u036f\u200b-\u200f\ufeff]")
# Only Latin letters and punctuation are spelled in ASCII: doing so for other scripts would merge homophones.
_LATIN = re.compile("[\u00a0-\u024f\u2010-\u2027]")
# A number, one Chinese character (nothing marks where those words end), or a run of letters. `\w` would cut the words
# of Indic scripts and Thai at each vowel sign.
_HAN = "\u3400-\u9fff"
WORD = re.compile(rf"[0-9]+|[{_HAN}]|[^\s\x00-\x60\x7b-\xbf\u2000-\u206f\u3000-\u303f{_HAN}]+")


def fold(name: str) -> str:
    """Return a name in a form that is the same whatever its case, accents, Unicode form, underscores or spacing."""
    if not name.isascii():
        bare = _ACCENT.sub("", unicodedata.normalize("NFKD", name))
        name = unicodedata.normalize("NFC", _LATIN.sub(lambda found: anyascii(found[0]), bare))
    return " ".join(name.casefold().replace("_", " ").split())


def folded(*names: str | None) -> tuple[str, ...]:
    """Return these names folded, each once and without the blank ones."""
    return tuple(dict.fromkeys(fold(name) for name in names if name and not name.isspace()))


def words_of(text: str) -> list[str]:
    """Return the folded words of a name or a sentence."""
    return WORD.findall(fold(text))


def is_external_statistic(id: str) -> bool:
    """Return whether this is the ID of a statistic that has no entity, such as `utility:gas`."""
    return re.fullmatch(r"[a-z0-9_]+:[a-z0-9_]+", id) is not None
