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
_OWN_KINDS = {"switch": Kind.SWITCH, "button": Kind.BUTTON}
_PRECIOUS = re.compile(r"\b(critical|important|essential|do not touch|never off)\b")
_OPENS = re.compile(r"\b(open|opener|relay|motor|pulse|trigger|strike|buzzer|release|latch|unlock|disarm)\b")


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
    """Covers that are guarded only because nothing says what they are."""
    covers = (entity for entity in _having(home, Kind.GATE) if entity.domain == "cover")
    guarding = {"garage", "gate", "door"}
    return [cover.id for cover in covers if guarding.isdisjoint({cover.device_class, cover.original_device_class})]


def _treat_as(home: Home, relays: Sequence[LikelyRelay]) -> Iterator[str]:
    stand_ins = [entity for entity in _having(home, *LENDS_ITS_KIND) if is_stand_in(entity, entity.kind)]
    # These are guarded whatever they are called. The name only keeps them from being offered as harmless.
    wired = [entity for entity in stand_ins if _OPENS.search(fold(f"{entity.id} {entity.name}"))]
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
        {entity.id: _OWN_KINDS.get(entity.domain, Kind.HELPER) for entity in stand_ins if entity not in wired},
    )
    if wired:
        yield "\n# Guarded already, since each shares a device with a lock, gate or alarm:"
        yield from (f"#   {entity.id} ({entity.kind})" for entity in wired[:_MOST_LINES])


def _suggestions(
    home: Home, heading: str, kinds: Mapping[str, Kind], evidence: Mapping[str, str] | None = None
) -> Iterator[str]:
    if kinds:
        yield f"\n# {heading}"
    for id, kind in list(kinds.items())[:_MOST_LINES]:
        entity = home.entities[id]
        area = home.areas.get(entity.area_id or "")
        name = printable(entity.name[:60] + (f" [{area.name}]" if area else ""))
        if evidence:
            name += f". {printable(evidence[id])}"
        yield f"# {tomli_w.dumps({id: kind.value}).strip()}  # {name}"
    if len(kinds) > _MOST_LINES:
        yield f"# ... and {len(kinds) - _MOST_LINES} more."


def _labels(home: Home) -> Sequence[str]:
    names = sorted(label.name for label in home.labels.values() if _PRECIOUS.search(fold(label.name)))
    if not names:
        return []
    rule = "[[deny]]\n" + tomli_w.dumps({"name": "Never touch", "labels": names})
    lines = [
        "Your labels suggest things that no assistant should touch. If so, uncomment this rule.",
        *rule.split("\n"),
    ]
    return ["\n".join(f"# {printable(line)}" for line in lines if line)]


def _having(home: Home, *kinds: Kind) -> list[Entity]:
    entities = (home.entities[id] for id in sorted(id for kind in kinds for id in home.ids("kind", kind)))
    return [entity for entity in entities if not entity.is_group]
