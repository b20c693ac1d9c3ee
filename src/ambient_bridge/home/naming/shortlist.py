"""The few entities that a phrase could fit, from search's index, so that the rules need not look at thousands."""

from typing import TYPE_CHECKING

from ambient_bridge.home.names import WORD
from ambient_bridge.home.naming.phrase import Phrase
from ambient_bridge.home.word_index import WordIndex, word_index

if TYPE_CHECKING:
    from ambient_bridge.home.visible import VisibleHome


def shortlist(home: "VisibleHome", phrase: Phrase) -> set[str]:
    """Return the IDs of all that may meet a rule. Hidden entities are among them."""
    index = word_index(home.whole)
    holders = [_holders(home, index, phrase, position) for position in phrase.meaningful]
    found = set.intersection(*holders) if holders else set()
    return found | _spaced_otherwise(index, [phrase.words[position] for position in sorted(phrase.meaningful)])


def _holders(home: "VisibleHome", index: WordIndex, phrase: Phrase, position: int) -> set[str]:
    found: set[str] = set()
    for form in phrase.forms[position]:
        # The index has each Chinese character as a word, and `Tom's` as two.
        for word in (*WORD.findall(form)[:1], form.removesuffix("s")):
            found.update(index.named(word), *(ids for _, ids in index.by_facet(home, word)))
    for mention in phrase.kinds:
        if position in mention.positions:
            found.update(*(sort.ids(home) for sort in (*mention.word.sorts, *mention.word.near)))
            if phrase.vocabulary.has_compounds:
                endings = tuple(phrase.forms[position])
                found.update(*(index.named(word) for word in index.vocabulary if word.endswith(endings)))
    return found


def _spaced_otherwise(index: WordIndex, words: list[str]) -> set[str]:
    """Return those whose name has two of these words as one, or one of them as two."""
    found: set[str] = set()
    for position, word in enumerate(words):
        if position:
            found |= index.named(words[position - 1] + word)
        for cut in range(1, len(word)):
            found |= index.named(word[:cut]) & index.named(word[cut:])
    return found
