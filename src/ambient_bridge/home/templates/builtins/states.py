"""The functions that read states. Each notes what it reads."""

from ambient_bridge.home.templates.access import attribute, attributes_for, look_up, state_of_object
from ambient_bridge.home.templates.builtins.concrete import Builtin
from ambient_bridge.home.templates.comparisons import answer, compare, equal
from ambient_bridge.home.templates.members import (
    ANY_TEXT,
    FAILED,
    FALSE,
    NONE,
    NOTHING,
    UNKNOWN,
    Abstract,
    Constant,
    FixedList,
    IdText,
    KeyedValues,
    LooseList,
    Member,
    Printed,
    StateObject,
    Stem,
    is_text,
    known_text,
    members,
)
from ambient_bridge.home.templates.reads import STATE, WHOLE
from ambient_bridge.home.templates.states import listed_members
from ambient_bridge.home.templates.tally import Tally
from ambient_bridge.home.templates.text import stem_of
from ambient_bridge.home.templates.values import constant, item_of, join, list_within, scalar

_MOST_STATE_OBJECTS = 400
_NO_VALUE = constant(["unknown", "unavailable"])
# What a group or a zone may hold besides the entities of its own domain.
_ALSO_HOLDS = {"sensor": ("number", "input_number"), "zone": ("person",)}


def read(tally: Tally, name: Member) -> Abstract:
    """Note that a state is read, and return its state object, with None if there may be no such entity."""
    text = known_text(name)
    if text is not None:
        entity_id = text.lower()
        tally.entities.add(entity_id)
        found = _state_object(tally, entity_id)
        return found if entity_id in tally.home.entities else join(found, NONE)
    if isinstance(name, IdText):
        return join(NONE, *(read(tally, scalar(word)) for word in name.words - {","}))
    if name is not UNKNOWN and not may_name_an_entity(name):
        return join(NONE, FAILED)
    domain, dot, _ = stem_of(name).lower().partition(".")
    if dot:
        tally.domains.add(domain)
    else:
        tally.everything = True
    found = StateObject(Stem(domain + dot) if dot else ANY_TEXT)
    return join(found, NONE, FAILED if name is UNKNOWN else NOTHING)


def may_name_an_entity(name: Member) -> bool:
    """Tell whether it is text that may be an entity ID or a domain. A printed number, list or object is neither."""
    return is_text(name) and not (isinstance(name, Printed) and not is_text(name.value))


def states_in(tally: Tally, domain: str | None) -> Abstract:
    """Note that a whole domain is read, or every state if it is None, and return those state objects."""
    home = tally.home
    if domain is None:
        tally.everything = True
    else:
        tally.domains.add(domain)
    entity_ids = home.entities.keys() if domain is None else home.ids("domain", domain)
    if len(entity_ids) <= _MOST_STATE_OBJECTS and tally.has_time:
        found = [_state_object(tally, entity_id) for entity_id in entity_ids]
    else:
        found = [StateObject(Stem(f"{each}.")) for each in (home.values("domain") if domain is None else [domain])]
    return list_within(tally.merge(*found), "other")


def _state_object(tally: Tally, entity_id: str) -> StateObject:
    return StateObject(scalar(entity_id), tally.environment.assumed.get(entity_id))


def _found(tally: Tally, entity_id: Abstract) -> Abstract:
    return tally.each(lambda name: read(tally, name), entity_id)


def _states(tally: Tally, entity_id: Abstract, rounded: Abstract = FALSE, with_unit: Abstract = FALSE) -> Abstract:
    def state(found: Member) -> Abstract:
        return scalar("unknown") if found == NONE else attribute(tally, found, "state")

    plain = tally.each(state, _found(tally, entity_id))
    return plain if rounded == with_unit == FALSE else join(ANY_TEXT, FAILED)


def _is_state(tally: Tally, entity_id: Abstract, state: Abstract) -> Abstract:
    def matches(found: Member, wanted: Member) -> Abstract:
        if found == NONE:
            return FALSE
        if isinstance(found, StateObject) and known_text(wanted) == "home":
            # Whoever sees a person or a tracker is told this much.
            return compare(tally, "eq", state_of_object(tally, found), wanted)
        is_list = isinstance(wanted, (FixedList, LooseList)) and wanted.kind == "list"
        return compare(tally, "in" if is_list else "eq", attribute(tally, found, "state"), wanted)

    return tally.each(matches, _found(tally, entity_id), state)


def _has_value(tally: Tally, entity_id: Abstract) -> Abstract:
    return compare(tally, "notin", _states(tally, entity_id), _NO_VALUE)


def _state_attr(tally: Tally, entity_id: Abstract, name: Abstract) -> Abstract:
    def value(found: Member, key: Member) -> Abstract:
        if found == NONE:
            return NONE
        attributes = attributes_for(tally, found, key)
        return look_up(tally, attributes, key, NONE) if isinstance(attributes, KeyedValues) else UNKNOWN

    return tally.each(value, _found(tally, entity_id), name)


def _is_state_attr(tally: Tally, entity_id: Abstract, name: Abstract, value: Abstract) -> Abstract:
    tally.may_fail |= known_text(name) is None
    return FALSE if equal(tally, _state_attr(tally, entity_id, name), value) is False else answer(None)


def read_all(tally: Tally, /, *given: Abstract) -> Abstract:
    """Note that these entities are read by a function whose result is not modelled."""
    for value in given:
        tally.note_detail(_found(tally, value), WHOLE)
    return UNKNOWN


def _state_translated(tally: Tally, entity_id: Abstract) -> Abstract:
    tally.note_detail(_found(tally, entity_id), STATE)
    return UNKNOWN


def _expand(tally: Tally, /, *given: Abstract) -> Abstract:
    waiting = [member for value in given for member in members(value)]
    seen: set[Member] = set()
    found: list[Abstract] = []
    while waiting:
        tally.spend(1)
        member = waiting.pop()
        if member in seen:
            continue
        seen.add(member)
        if isinstance(member, (FixedList, LooseList)):
            waiting += members(item_of(member))
        elif isinstance(member, KeyedValues):
            waiting += map(scalar, member.fields) if member.rest is NOTHING else [UNKNOWN]
        else:
            name = member.entity_id if isinstance(member, StateObject) else member
            for state in members(read(tally, name)):
                if isinstance(state, StateObject):
                    inside, may_stay = _opened(tally, state.entity_id)
                    waiting += inside
                    found += [state] * may_stay
            # A state object that a trigger holds is given back as it is, however old it is.
            found += [member] if isinstance(member, StateObject) and _opened(tally, member.entity_id)[1] else []
    return list_within(tally.merge(*found))


def _opened(tally: Tally, name: Constant | Stem) -> tuple[list[Member], bool]:
    """Return the names that `expand` may put in the place of an entity, and whether it may keep the entity."""
    domain, dot, _ = stem_of(name).partition(".")
    others: list[Member] = [Stem(f"{other}.") for other in _ALSO_HOLDS.get(domain, ())]
    entity = tally.home.entities.get(known_text(name) or "")
    if entity is None:
        if isinstance(name, Constant):
            return [], True
        return ([ANY_TEXT] if domain == "group" and dot else others), True
    listed = listed_members(entity)
    if listed is not None:
        return list(map(scalar, listed)), False
    if domain == "zone":
        return others, False
    if entity.platform == "group" and not entity.members:
        return [Stem(f"{domain}."), *others], True
    if entity.platform in (None, "group") and entity.members:
        return [*map(scalar, entity.members), *others], True
    return [], True


BUILTINS: dict[str, Builtin] = {
    "distance": read_all,
    "expand": _expand,
    "has_value": _has_value,
    "is_state": _is_state,
    "is_state_attr": _is_state_attr,
    "state_attr": _state_attr,
    "state_attr_translated": lambda tally, entity_id, attribute: read_all(tally, entity_id),
    "state_translated": _state_translated,
    "states": _states,
}
