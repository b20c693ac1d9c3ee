"""A first policy for one home: the everyday policy, with what the owner should look at written in as comments.

Nothing takes effect until the owner uncomments it.
"""

import re
from collections.abc import Iterator, Mapping, Sequence

import tomli_w

from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import LENDS_ITS_KIND, Kind
from ambient_bridge.home.names import fold
from ambient_bridge.home.routines.configuration import Configuration
from ambient_bridge.home.wiring import Wiring
from ambient_bridge.logs import printable
from ambient_bridge.policy.loader import read_policy, shipped
from ambient_bridge.policy.matching import is_stand_in
from ambient_bridge.policy.relays import LikelyRelay, find_relays
from ambient_bridge.policy.relays import likely_relays as likely_relays

_MOST_LINES = 100
_HEAD = "# Your Ambient Bridge policy. A saved edit takes effect at once; `ambient-bridge policy check` checks it.\n"
_UNGUARDED_KIND_BY_DOMAIN = {"switch": Kind.SWITCH, "button": Kind.BUTTON}
_NEVER_TOUCH_WORDS = re.compile(r"\b(critical|important|essential|do not touch|never off)\b")
_OPENER_WORDS = re.compile(r"\b(open|opener|relay|motor|pulse|trigger|strike|buzzer|release|latch|unlock|disarm)\b")


def starter_policy(
    home: Home, wiring: Mapping[str, Wiring] | None = None, *, configuration: Configuration | None = None
) -> str:
    """Return the text of a first policy file for this home. `configuration` adds the routines to the wiring."""
    relays = find_relays(home, configuration or Configuration(wiring=wiring or {}), {})
    everyday = read_policy(shipped("everyday"))
    settings, rules = everyday[everyday.index("version = ") :].split("\n\n", 1)
    parts = [_HEAD + settings, "\n".join(_treat_as(home, relays)), *_labels(home), rules]
    return "\n\n".join(parts)


def unclassified_covers(home: Home) -> list[str]:
    """Return the IDs of the covers that are guarded only because no device class says what they are."""
    cover_ids = []
    for entity in _having(home, Kind.GATE):
        device_classes = {entity.device_class, entity.original_device_class}
        if entity.domain == "cover" and device_classes.isdisjoint({"garage", "gate", "door"}):
            cover_ids.append(entity.id)
    return cover_ids


def _treat_as(home: Home, relays: Sequence[LikelyRelay]) -> Iterator[str]:
    """Yield the lines of the `[treat_as]` table, in which every entry is commented out."""
    # Stand-ins are guarded whatever they are called. A name only keeps one from being offered as harmless.
    openers = []
    perhaps_harmless = {}
    for entity in _having(home, *LENDS_ITS_KIND):
        if not is_stand_in(entity, entity.kind):
            continue
        if _OPENER_WORDS.search(fold(f"{entity.id} {entity.name}")):
            openers.append(entity)
        else:
            perhaps_harmless[entity.id] = _UNGUARDED_KIND_BY_DOMAIN.get(entity.domain, Kind.HELPER)
    yield "# What an entity really is, where Home Assistant cannot tell. Remove the # before each line that is true."
    yield "[treat_as]"
    yield from _suggestions(
        home,
        "These seem to be wired to a door, gate, valve or siren. Until you say so they are not guarded:",
        {relay.entity_id: relay.kind for relay in relays},
        {relay.entity_id: relay.evidence for relay in relays},
    )
    yield from _suggestions(
        home,
        "Nothing says that these covers are blinds, so they count as gates and opening one asks you:",
        dict.fromkeys(unclassified_covers(home), Kind.BLIND),
    )
    yield from _suggestions(
        home,
        "These share a device with a lock, gate or alarm, so they are guarded. Free one only if it opens nothing:",
        perhaps_harmless,
    )
    if openers:
        yield "\n# Guarded already, since each shares a device with a lock, gate or alarm:"
        for entity in openers[:_MOST_LINES]:
            yield f"#   {entity.id} ({entity.kind})"


def _suggestions(
    home: Home, heading: str, kinds: Mapping[str, Kind], evidence: Mapping[str, str] | None = None
) -> Iterator[str]:
    if kinds:
        yield f"\n# {heading}"
    for id, kind in list(kinds.items())[:_MOST_LINES]:
        entity = home.entities[id]
        area = home.areas.get(entity.area_id or "")
        name = entity.name[:60]
        if area:
            name += f" [{area.name}]"
        name = printable(name)
        if evidence:
            name += f". {printable(evidence[id])}"
        yield f"# {tomli_w.dumps({id: kind.value}).strip()}  # {name}"
    if len(kinds) > _MOST_LINES:
        yield f"# ... and {len(kinds) - _MOST_LINES} more."


def _labels(home: Home) -> Sequence[str]:
    """Return a commented-out `deny` for the labels that sound like "never touch", if the home has any."""
    names = sorted(label.name for label in home.labels.values() if _NEVER_TOUCH_WORDS.search(fold(label.name)))
    if not names:
        return []
    rule = "[[deny]]\n" + tomli_w.dumps({"name": "Never touch", "labels": names})
    lines = [
        "Your labels suggest things that no assistant should touch. If so, uncomment this rule.",
        *rule.split("\n"),
    ]
    return ["\n".join(f"# {printable(line)}" for line in lines if line)]


def _having(home: Home, *kinds: Kind) -> list[Entity]:
    """Return the entities of these kinds, without groups, in the order of their IDs."""
    entity_ids: list[str] = []
    for kind in kinds:
        entity_ids += home.ids("kind", kind)
    entities = [home.entities[entity_id] for entity_id in sorted(entity_ids)]
    return [entity for entity in entities if not entity.is_group]
