"""The paths that start at Home Assistant's `states`, such as `states.light`, `states.light.hall` and `states[name]`."""

import re
from collections.abc import Sequence

from ambient_bridge.home.templates.access import item
from ambient_bridge.home.templates.builtins.states import may_name_an_entity, read, states_in
from ambient_bridge.home.templates.members import UNKNOWN, Abstract, Member, known_text
from ambient_bridge.home.templates.tally import Tally
from ambient_bridge.home.templates.text import as_text, concatenate, stem_of
from ambient_bridge.home.templates.values import scalar

_DOMAIN = re.compile(r"[a-z0-9]+(?:_[a-z0-9]+)*")


def under_states(tally: Tally, keys: Sequence[Abstract]) -> Abstract:
    """Return what `states` gives for a path of at most two keys."""
    if not keys:
        return states_in(tally, None)
    tally.may_fail |= any(known_text(key) is None for key in keys)
    return tally.each(lambda *chosen: _follow(tally, *chosen), *keys)


def _follow(tally: Tally, first: Member, second: Member | None = None) -> Abstract:
    domain = known_text(first)
    if "." in stem_of(first):
        found = tally.settle(read(tally, first))
        tally.may_fail |= stem_of(first) not in tally.home.entities
        return found if second is None else tally.each(lambda state: item(tally, state, second), found)
    if domain is None:
        # It may be a domain as well as an entity ID.
        tally.everything |= first is UNKNOWN or may_name_an_entity(first)
        return UNKNOWN
    if not _DOMAIN.fullmatch(domain):
        return UNKNOWN
    if second is None:
        return states_in(tally, domain)
    if stem_of(second).startswith("_"):
        return UNKNOWN
    names = concatenate(tally, scalar(f"{domain}."), as_text(second))
    tally.may_fail |= known_text(names) not in tally.home.entities
    return tally.each(lambda name: read(tally, name), names)
