"""Words such as `Küchenlicht`, whose last part is the word for a kind."""

from collections.abc import Iterator

from ambient_bridge.home.naming.vocabulary import Vocabulary

_SHORTEST_PART = 3
_JOINING_LETTERS = ("", "n", "s", "en")


def compound_readings(vocabulary: Vocabulary, word: str) -> Iterator[tuple[str, str]]:
    """Yield each way to read the word as another word and the word for a kind, with the longest kind first."""
    for cut in range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1):
        first, last = word[:cut], word[cut:]
        if last in vocabulary.kind_words:
            for letters in _JOINING_LETTERS:
                if first.endswith(letters):
                    yield first.removesuffix(letters), last
