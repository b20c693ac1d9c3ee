"""External statistics, such as `utility:gas`: an integration imports them, and they have no entity."""

from collections.abc import Iterable, Sequence

from ambient_bridge.errors import Ambiguous, NotFound
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.names import fold
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.statistics import Statistic
from ambient_bridge.policy.matching import covers
from ambient_bridge.policy.rules import Rule
from ambient_bridge.views.mentions import hidden_detector
from ambient_bridge.views.words import words_of

_MOST_CANDIDATES = 5


def visible_external(
    home: VisibleHome, hides: Sequence[Rule] | None, statistics: Iterable[Statistic]
) -> list[Statistic]:
    """Return the external ones that a caller with these `hide` rules may see. None stands for rules that are not known.

    One is hidden as an unexposed sensor in no place would be. It is also hidden with any entity of its integration,
    whose readings it may repeat, and when its ID or name speaks of something hidden.
    """
    external = [statistic for statistic in statistics if ":" in statistic.id]
    if not external or (hides is None and home.hidden):
        return []
    whole, speaks_of_hidden = home.whole, hidden_detector(home)
    hidden_entities = filter(None, (whole.entities.get(id) or whole.disabled.get(id) for id in home.hidden))
    hidden_sources = {entity.platform for entity in hidden_entities}

    def is_hidden(statistic: Statistic) -> bool:
        if any(covers(rule, Entity(statistic.id), Kind.SENSOR) for rule in hides or ()):
            return True
        source = statistic.id.partition(":")[0]
        return source in hidden_sources or speaks_of_hidden(f"{statistic.id} {statistic.name or ''}")

    return [statistic for statistic in external if not is_hidden(statistic)]


def external_called(reference: str, visible: Sequence[Statistic], no_entity: NotFound) -> Statistic:
    """Return the one with this ID or name. Otherwise raise `no_entity`, with those that share a word as candidates."""
    matches = [statistic for statistic in visible if statistic.id == reference.strip().lower()]
    matches = matches or [statistic for statistic in visible if fold(statistic.name or statistic.id) == fold(reference)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        candidates = [_described(statistic) for statistic in matches[:_MOST_CANDIDATES]]
        raise Ambiguous(f"{len(matches)} statistics are called {reference!r}.", candidates=candidates)
    words = set(words_of(reference))
    near = [text for text in map(_described, visible) if words.intersection(words_of(text))]
    raise NotFound(no_entity.message, no_entity.hint, candidates=[*no_entity.candidates, *near[:_MOST_CANDIDATES]])


def _described(statistic: Statistic) -> str:
    return f"{statistic.id} ({statistic.name})" if statistic.name else statistic.id
