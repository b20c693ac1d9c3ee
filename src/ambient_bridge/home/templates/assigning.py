"""Giving a value to a name, to several names at once, or to an attribute of a namespace."""

from jinja2 import nodes

from ambient_bridge.home.templates.access import kept, lists_in
from ambient_bridge.home.templates.frames import Frame
from ambient_bridge.home.templates.members import UNDEFINED, Abstract, FixedList, Handle, members
from ambient_bridge.home.templates.tally import NotUnderstoodError


def assign(target: nodes.Node, value: Abstract, frame: Frame) -> None:
    """Bind the target of a `set` or a `for`."""
    if isinstance(target, nodes.Name):
        frame.names[target.name] = kept(value)
    elif isinstance(target, nodes.NSRef):
        _set_attribute(target, kept(value), frame)
    elif isinstance(target, nodes.Tuple):
        _unpack(target.items, value, frame)
    else:
        raise NotUnderstoodError


def _unpack(targets: list[nodes.Expr], value: Abstract, frame: Frame) -> None:
    tally = frame.scope.tally
    rows = []
    for listing in lists_in(tally, value):
        row = listing.items if isinstance(listing, FixedList) else (listing.item,) * len(targets)
        tally.may_fail |= not isinstance(listing, FixedList) or len(row) != len(targets)
        if len(row) == len(targets):
            rows.append(row)
    for index, target in enumerate(targets):
        assign(target, tally.merge(*(row[index] for row in rows)), frame)


def _set_attribute(target: nodes.NSRef, value: Abstract, frame: Frame) -> None:
    tally, owners = frame.scope.tally, members(frame.look_up(target.name))
    for owner in owners:
        if owner is UNDEFINED:
            tally.may_fail = True
            continue
        if not isinstance(owner, Handle) or owner.of != "namespace":
            raise NotUnderstoodError
        attributes = frame.namespaces[owner.number]
        tally.spend((len(frame.namespaces) + len(attributes)) / 16)
        new = value if len(owners) == 1 else tally.merge(attributes.get(target.attr, UNDEFINED), value)
        frame.namespaces = {**frame.namespaces, owner.number: {**attributes, target.attr: new}}
