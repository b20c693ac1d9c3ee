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
from ambient_bridge.home.home import Home
from ambient_bridge.home.phrases import listed
from ambient_bridge.home.registry_changes import AreaCreation, LabelCreation
from ambient_bridge.home.subjects import Subject
from ambient_bridge.hub.edits import Definition
from ambient_bridge.policy.related import known
from ambient_bridge.redaction import Json

_WORDS = {"area_id": "area", "entity_id": "ID", "hidden": "visibility", "disabled": "being enabled"}


def table_row_step(subject: Subject, action: Action) -> Step:
    """Return the step for one row of a table of changes. It moves no device, and the owner always reads it."""
    effect = Effect(subject, Change(action), asks="rules and routines go by names, areas and labels")
    return Step(effect, owner_only=True, is_counted=False)


def texts_in(value: Json) -> list[str]:
    """Return the labels or the aliases in a field. Among aliases, the hub's null for the computed name is left out."""
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, str)]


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
        """Return a version with its lists sorted. The hub keeps labels, and used to keep aliases, in no order."""
        if not isinstance(version, dict):
            return version
        return {key: sorted(value, key=repr) if isinstance(value, list) else value for key, value in version.items()}

    def diff(self, revision: Revision) -> None:
        """Return no diff, since the effect's values or the table say it all."""

    async def is_at(self, context: PlanContext, id: str, version: Definition | None) -> bool:
        """Tell whether the entry exists, and has the values of this version in the fields that the version has."""
        present = await self.read(context, id)
        if present is None:
            return False
        return self.comparable({key: present.get(key) for key in version or {}}) == self.comparable(version or {})

    async def remainder(self, context: PlanContext, revision: Revision, earlier: Sequence[Revision]) -> Remainder:
        """Return the fields that can still be put back. One that has changed again since is left as it is."""
        present = await self.read(context, revision.id)
        if present is None:
            return Remainder(None, CHANGED_SINCE)
        home = context.home.whole
        areas, labels = _places_after(home, earlier)
        # The revision is an inverse: its `before` is what the edit wrote, and its `after` is what was there.
        written, original = revision.before or {}, revision.after or {}
        wanted: Definition = {}
        left = []
        for key, old in original.items():
            now = present.get(key)
            if key == "labels":
                wanted[key] = _labels_put_back(texts_in(now), texts_in(written[key]), texts_in(old), labels)
                if not labels.issuperset(texts_in(old)):
                    left.append(key)
                continue
            if key != "registry_id" and self.is_same(key, now, old):
                continue
            is_changed = not self.is_same(key, now, written[key])
            is_gone = key == "area_id" and old not in {None, *areas}
            is_taken = key == "entity_id" and known(home, str(old)) is not None
            if is_changed or is_gone or is_taken:
                left.append(key)
            else:
                wanted[key] = old
        wanted = {key: value for key, value in wanted.items() if key == "registry_id" or value != present.get(key)}
        if wanted.keys() <= {"registry_id"}:
            return Remainder(None, CHANGED_SINCE if left else ALREADY_SO)
        rest = replace(revision, before={key: present.get(key) for key in wanted}, after=wanted)
        if not left:
            return Remainder(rest)
        words = listed([_WORDS.get(key, key) for key in left], "and")
        return Remainder(rest, f"Its {words} cannot be put back, because of a later change.")

    def is_same(self, field: str, value: Json, other: Json) -> bool:
        """Tell whether two values of one field mean the same."""
        return self.comparable({field: value}) == self.comparable({field: other})


def _places_after(home: Home, revisions: Sequence[Revision]) -> tuple[set[str], set[str]]:
    """Return the IDs of the areas and those of the labels, with the ones that these revisions create."""
    areas, labels = set(home.areas), set(home.labels)
    for revision in revisions:
        change = revision.editable.registry_change(revision)
        if isinstance(change, AreaCreation):
            areas.add(change.id)
        elif isinstance(change, LabelCreation):
            labels.add(change.id)
    return areas, labels


def _labels_put_back(now: Sequence[str], written: Sequence[str], original: Sequence[str], existing: Set[str]) -> Json:
    """Return the present labels without those that the edit added, and with those that it took off."""
    added = set(written) - set(original)
    removed = set(original) - set(written)
    return [*sorted((set(now) - added) | (removed & existing))]
