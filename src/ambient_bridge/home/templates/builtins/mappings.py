"""Building mappings, and their methods."""

from collections.abc import Iterable

from ambient_bridge.home.templates.access import kept, look_up
from ambient_bridge.home.templates.builtins.concrete import Builtin
from ambient_bridge.home.templates.members import (
    FAILED,
    NAN,
    NONE,
    NOTHING,
    UNKNOWN,
    Abstract,
    Constant,
    KeyedValues,
    ListKind,
    Member,
    Scalar,
    is_text,
    members,
)
from ambient_bridge.home.templates.tally import Tally
from ambient_bridge.home.templates.values import join, list_of, list_within, mapping_of, one_of, scalar


class MappingBuilder:
    """A mapping that is being put together. A later entry replaces an earlier one under the same key."""

    def __init__(self, tally: Tally) -> None:
        self._tally = tally
        self._fields: dict[Scalar, Abstract] = {}
        self._optional: set[Scalar] = set()
        self._spellings: dict[Scalar, Constant] = {}
        self._rest: Abstract = NOTHING

    def put(self, key: Abstract, value: Abstract, *, surely: bool = True) -> None:
        """Add an entry, which may also be absent unless it is `surely` there."""
        keys = members(key)
        for member in map(self._as_key, keys):
            if isinstance(member, Constant) and len(keys) == 1 and surely:
                self._fields[member.value] = value
                self._optional.discard(member.value)
            elif isinstance(member, Constant):
                if member.value not in self._fields:
                    self._optional.add(member.value)
                self._fields[member.value] = self._tally.merge(self._fields.get(member.value, self._rest), value)
            else:
                self._tally.may_fail |= not is_text(member)
                self._fields = {own: self._tally.merge(old, value) for own, old in self._fields.items()}
                self._rest = self._tally.merge(self._rest, value)

    def _as_key(self, key: Member) -> Member:
        """Return UNKNOWN for a key that a Python mapping would not keep apart, such as True beside 1."""
        if not isinstance(key, Constant) or isinstance(key.value, str):
            return key
        is_own = self._spellings.setdefault(key.value, key) == key
        return key if is_own and key is not NAN else UNKNOWN

    def update(self, other: Member) -> None:
        """Add all the entries of another mapping."""
        if not isinstance(other, KeyedValues):
            self.put(UNKNOWN, UNKNOWN)
            return
        if other.rest is not NOTHING:
            self.put(UNKNOWN, other.rest)
        for key, value in other.fields.items():
            self.put(scalar(key), value, surely=key not in other.optional)

    def build(self) -> Abstract:
        """Return the mapping."""
        self._tally.spend(len(self._fields) / 2)
        return mapping_of(self._fields, self._optional, self._rest)


def from_pairs(tally: Tally, pairs: Iterable[tuple[Abstract, Abstract]]) -> Abstract:
    """Return the mapping that has these keys and values."""
    builder = MappingBuilder(tally)
    for key, value in pairs:
        builder.put(key, kept(value))
    return builder.build()


def _combine(tally: Tally, /, *given: Abstract) -> Abstract:
    def combine(*chosen: Member) -> Abstract:
        builder = MappingBuilder(tally)
        for member in chosen:
            builder.update(member)
        return builder.build()

    return tally.each(combine, *given)


def _dict(tally: Tally, /, *given: Abstract, **named: Abstract) -> Abstract:
    return _combine(tally, *given, from_pairs(tally, ((scalar(key), value) for key, value in named.items())))


def _get(tally: Tally, mapping: KeyedValues, key: Abstract, default: Abstract = NONE, /) -> Abstract:
    def get(member: Member) -> Abstract:
        found = look_up(tally, mapping, member, default)
        return found if isinstance(member, Constant) or is_text(member) else join(found, FAILED)

    return tally.each(get, key)


def _view(mapping: KeyedValues, item: Abstract, kind: ListKind = "other") -> Abstract:
    return list_within(item, kind, filled=len(mapping.fields) > len(mapping.optional))


def _keys(_tally: Tally, mapping: KeyedValues, /) -> Abstract:
    return _view(mapping, one_of(mapping.fields) if mapping.rest is NOTHING else UNKNOWN)


def _values(tally: Tally, mapping: KeyedValues, /) -> Abstract:
    return _view(mapping, tally.merge(*mapping.fields.values(), mapping.rest))


def _items(tally: Tally, mapping: KeyedValues, /) -> Abstract:
    return _view(mapping, _pairs(tally, mapping))


def _pairs(tally: Tally, mapping: KeyedValues) -> Abstract:
    pairs = [list_of((scalar(key), value), "tuple") for key, value in mapping.fields.items()]
    if mapping.rest is not NOTHING:
        pairs.append(list_of((UNKNOWN, mapping.rest), "tuple"))
    return tally.merge(*pairs)


def _pairs_as(kind: ListKind) -> Builtin:
    def pairs(tally: Tally, member: Member) -> Abstract:
        return _view(member, _pairs(tally, member), kind) if isinstance(member, KeyedValues) else UNKNOWN

    return lambda tally, value, /: tally.each(lambda member: pairs(tally, member), value)


METHODS: dict[str, Builtin] = {"get": _get, "items": _items, "keys": _keys, "values": _values}
BUILTINS: dict[str, Builtin] = {
    "combine": _combine,
    "dict": _dict,
    "dictsort": _pairs_as("list"),
    "items": _pairs_as("generator"),
}
