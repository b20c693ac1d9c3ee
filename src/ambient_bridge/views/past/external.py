"""Statistics that have no entity: an integration imports them, such as `utility:gas`, or their sensor is gone."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from rapidfuzz import process

from ambient_bridge.errors import Ambiguous, NotFound
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.mentions import hidden_detector
from ambient_bridge.home.names import fold, is_external_statistic, words_of
from ambient_bridge.home.subjects import NonEntity
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.states import is_coordinate
from ambient_bridge.hub.statistics import Statistic
from ambient_bridge.policy.matching import covers
from ambient_bridge.policy.rules import Rule

_MOST_CANDIDATES = 10
_NOT_SEARCHED = "No search lists external statistics or those of removed sensors. The nearest are candidates."


def visible_external(
    home: VisibleHome, hides: Sequence[Rule] | None, statistics: Iterable[Statistic]
) -> list[Statistic]:
    """Return the external ones that a caller with these `hide` rules may see. None stands for rules that are not known.

    One is hidden as an unexposed sensor in no place would be. It is also hidden with any entity of its integration,
    whose readings it may repeat, unless each rule that hides that entity excepts the statistic. And it is hidden when
    its ID or name speaks of something hidden.
    """
    external = [statistic for statistic in statistics if is_external_statistic(statistic.id)]
    if not external or (hides is None and home.hidden):
        return []
    whole, speaks_of_hidden = home.whole, hidden_detector(home)
    hidden_by_source: dict[str | None, list[Entity]] = {}
    for entity in filter(None, (whole.entities.get(id) or whole.disabled.get(id) for id in home.hidden)):
        hidden_by_source.setdefault(entity.platform, []).append(entity)

    def is_hidden(statistic: Statistic) -> bool:
        if any(covers(rule, NonEntity(statistic.id), Kind.SENSOR) for rule in hides or ()):
            return True
        siblings = hidden_by_source.get(statistic.id.partition(":")[0], ())
        if not all(_is_spared(statistic, sibling, hides or ()) for sibling in siblings):
            return True
        return speaks_of_hidden(f"{statistic.id} {statistic.name or ''}")

    return [statistic for statistic in external if not is_hidden(statistic)]


def visible_without_entity(
    home: VisibleHome, hides: Sequence[Rule] | None, statistics: Sequence[Statistic]
) -> list[Statistic]:
    """Return the external statistics that the caller may see, and those of sensors that were disabled or removed."""
    left = [each for each in statistics if not is_external_statistic(each.id) and each.id not in home.whole.entities]
    if hides is None and home.hidden:
        return []
    speaks_of_hidden = hidden_detector(home)
    seen = [each for each in left if not _may_be_hidden(home, hides or (), each.id) and not speaks_of_hidden(each.id)]
    return [*visible_external(home, hides, statistics), *seen]


def _may_be_hidden(home: VisibleHome, hides: Sequence[Rule], entity_id: str) -> bool:
    """Nothing says where a removed sensor was, or which class and labels it had, so any rule on those holds for it."""
    if entity_id in home.hidden or is_coordinate(entity_id):
        return True
    if entity_id in home.whole.disabled:
        return False
    kind = home.treat_as.get(entity_id, Kind.SENSOR)
    widened = (replace(rule, areas=None, floors=None, labels=None, classes=None) for rule in hides)
    return any(covers(rule, Entity(entity_id), kind) for rule in widened)


def _is_spared(statistic: Statistic, sibling: Entity, hides: Sequence[Rule]) -> bool:
    """Return whether every rule that hides this entity of its integration names the statistic in `except`."""
    hiding = [rule for rule in hides if covers(rule, sibling, sibling.kind)]
    return bool(hiding) and all(statistic.id in rule.excepted for rule in hiding)


def statistic_called(reference: str, visible: Sequence[Statistic]) -> Statistic | None:
    """Return the one with this ID or whole name. The words of an ID, such as `old meter`, count as a name."""
    matches = [statistic for statistic in visible if statistic.id == reference.strip().lower()]
    matches = matches or [statistic for statistic in visible if fold(_name(statistic)) == fold(reference)]
    if len(matches) > 1:
        candidates = [_described(statistic) for statistic in matches[:_MOST_CANDIDATES]]
        raise Ambiguous(f"{len(matches)} statistics are called {reference!r}.", candidates=candidates)
    return matches[0] if matches else None


def _name(statistic: Statistic) -> str:
    return statistic.name or statistic.id.replace(":", ".").partition(".")[2].replace("_", " ")


def external_called(reference: str, visible: Sequence[Statistic], no_entity: NotFound) -> Statistic:
    """Return the one with this ID or name. Otherwise raise `no_entity`, with the nearest of them as candidates."""
    if statistic := statistic_called(reference, visible):
        return statistic
    if not visible:
        raise no_entity
    described = sorted(map(_described, visible))
    nearest = process.extract(reference, described, processor=_as_words, limit=_MOST_CANDIDATES)
    candidates = [*no_entity.candidates, *(text for text, _, _ in nearest)]
    raise NotFound(no_entity.message, f"{no_entity.hint} {_NOT_SEARCHED}", candidates=candidates)


def _as_words(text: str) -> str:
    return " ".join(words_of(text))


def _described(statistic: Statistic) -> str:
    return f"{statistic.id} ({statistic.name})" if statistic.name else statistic.id
