"""What the entries of entities and devices share: a revision holds some of their fields, and is undone by the field."""

from collections.abc import Sequence, Set
from dataclasses import replace
from typing import Any

from ambient_bridge.control.editing.revising.editable import Editable, Remainder, Revision
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.steps import ALREADY_SO, CHANGED_SINCE, Step
from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.phrases import listed
from ambient_bridge.home.registry_changes import AreaCreation, LabelCreation
from ambient_bridge.hub.edits import Definition
from ambient_bridge.policy.related import known
from ambient_bridge.redaction import Json

_WORDS = {"area_id": "area", "entity_id": "ID", "hidden": "visibility", "disabled": "being enabled"}


def table_row_step(subject: Entity, action: Action) -> Step:
    """Return the step for one row of a table of changes. It moves no device, and the owner always reads it."""
    effect = Effect(subject, Change(action), asks="rules and routines go by names, areas and labels")
    return Step(effect, owner_only=True, is_counted=False)


def texts_in(value: Json) -> list[str]:
    """Return the labels or the aliases in a field. Among aliases, the hub's null for the computed name is left out."""
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []


def holds(version: Definition | None, field: str, id: str) -> bool:
    """Tell whether this field of an entry holds the area or the label with this ID."""
    value = (version or {}).get(field)
    return id == value or id in texts_in(value)


def fields_of(changes: Definition) -> dict[str, Any]:
    """Return changed fields as `registry_changes.py` takes them."""
    fields: dict[str, Any] = dict(changes)
    if "labels" in changes:
        fields["labels"] = frozenset(texts_in(changes["labels"]))
    if "aliases" in changes:
        fields["aliases"] = tuple(texts_in(changes["aliases"]))
    return fields


class Entries(Editable):
    """The entries of one registry. A field that a revision lacks may have any value, and is never written."""

    def comparable(self, version: Json) -> Json:
        """The hub keeps labels, and used to keep aliases, in no order."""
        if not isinstance(version, dict):
            return version
        return {key: sorted(value, key=repr) if isinstance(value, list) else value for key, value in version.items()}

    def diff(self, revision: Revision) -> None:
        """The effect's values or the table say it all."""

    async def is_at(self, context: PlanContext, id: str, version: Definition | None) -> bool:
        present = await self.read(context, id)
        if present is None:
            return False
        return self.comparable({key: present.get(key) for key in version or {}}) == self.comparable(version or {})

    async def remainder(self, context: PlanContext, revision: Revision, earlier: Sequence[Revision]) -> Remainder:
        present = await self.read(context, revision.id)
        if present is None:
            return Remainder(None, CHANGED_SINCE)
        made = [one.editable.registry_change(one) for one in earlier]
        home, became, was = context.home.whole, revision.before or {}, revision.after or {}
        areas = {None, *home.areas, *(change.id for change in made if isinstance(change, AreaCreation))}
        labels = {*home.labels, *(change.id for change in made if isinstance(change, LabelCreation))}
        wanted: Definition = {}
        left = []
        for key, old in was.items():
            now = present.get(key)
            if key == "labels":
                wanted[key] = _labels_put_back(texts_in(now), texts_in(became[key]), texts_in(old), labels)
                left += [] if labels.issuperset(texts_in(old)) else [key]
                continue
            if key != "registry_id" and self.comparable({key: now}) == self.comparable({key: old}):
                continue
            is_changed = self.comparable({key: now}) != self.comparable({key: became[key]})
            is_gone = key == "area_id" and old not in areas
            is_taken = key == "entity_id" and known(home, str(old)) is not None
            if is_changed or is_gone or is_taken:
                left.append(key)
            else:
                wanted[key] = old
        wanted = {key: value for key, value in wanted.items() if key == "registry_id" or value != present.get(key)}
        if wanted.keys() <= {"registry_id"}:
            return Remainder(None, CHANGED_SINCE if left else ALREADY_SO)
        rest = replace(revision, before={key: present.get(key) for key in wanted}, after=wanted)
        words = listed([_WORDS.get(key, key) for key in left], "and")
        return Remainder(rest, f"Its {words} cannot be put back, because of a later change." if left else None)


def _labels_put_back(now: Sequence[str], became: Sequence[str], was: Sequence[str], existing: Set[str]) -> Json:
    """Only what the edit added is taken off, and only what it took off is added."""
    added, removed = set(became) - set(was), set(was) - set(became)
    return [*sorted((set(now) - added) | (removed & existing))]
