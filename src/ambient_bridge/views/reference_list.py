"""The list of what uses an entity, and the list of all references that lead nowhere."""

from pydantic import Field

from ambient_bridge.contract.answers import Answer, Page, Paged
from ambient_bridge.contract.arguments import Name
from ambient_bridge.errors import Ambiguous, NotFound
from ambient_bridge.home.dashboards.secret_text import without_secrets
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.mentions import hidden_detector
from ambient_bridge.home.routines.naming import entity_id_of
from ambient_bridge.home.routines.walk import Role
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.syntax.template_names import ENTITY_ID
from ambient_bridge.redaction import redact_prose
from ambient_bridge.references.broken import REGISTRY_ID, Absent, UnusableStatus, broken_references, status_of
from ambient_bridge.references.index import ReferenceIndex
from ambient_bridge.references.model import ENTITY_DOMAINS, EntityReference, Referrer, ReferrerType
from ambient_bridge.references.search import uses_of, uses_of_id

_LONGEST_NAME = 100
_MAY_BE_HIDDEN = (
    "It is gone, or it exists and is not visible to this client. What uses something that is not visible is not listed."
)


class ReferenceSearch(Paged):
    """The arguments of `ha_find_references`."""

    entity_id: Name | None = None


class UseRow(Answer):
    """One place that refers to something."""

    missing: str | None = Field(None, description="What it names that cannot be used")
    missing_type: str | None = None
    status: UnusableStatus | None = None
    type: ReferrerType
    id: str
    name: str
    role: Role
    by: str
    action: str | None = None
    via: list[str] = Field(default_factory=list)
    view: str | None = None
    path: str | None = None
    step_disabled: bool | None = None
    wildcard: bool | None = Field(None, description="A template goes through many entities, this among them")


class ReferenceList(Page):
    """The answer of `ha_find_references`."""

    entity_id: str | None = None
    status: UnusableStatus | None = None
    similar: list[str] = Field(default_factory=list, description="For an ID that is not known and that nothing names")
    references: list[UseRow]
    complete: bool
    unchecked: list[str] = Field(default_factory=list)
    notes: list[str] = Field(default_factory=list)


def reference_list(index: ReferenceIndex, wanted: ReferenceSearch) -> ReferenceList:
    """Return what uses the entity that is asked about, or else every reference that leads nowhere."""
    if wanted.entity_id is None:
        return _broken(index, wanted)
    subject = _subject(index, wanted.entity_id)
    if isinstance(subject, Entity):
        id, uses, status = subject.id, uses_of(index, subject), status_of(index, subject)
    else:
        id, uses = subject, uses_of_id(index, subject)
        status = _status_of_id(index, id, is_named=bool(uses.found))
    ranks = {referrer: rank for rank, referrer in enumerate(index.referrers)}
    found = sorted(uses.found, key=lambda use: (use.wildcard, bool(use.via), ranks[use.referrer]))
    part, page = wanted.page(found, "raise the limit")
    return ReferenceList(
        entity_id=id,
        status=status,
        similar=_similar(index.home, id) if status is UnusableStatus.GONE and not found else [],
        references=[_row(index.home, use) for use in part],
        complete=not uses.unchecked,
        unchecked=uses.unchecked,
        notes=[_MAY_BE_HIDDEN] if status is UnusableStatus.GONE and index.home.hidden else [],
        **page,
    )


def referrer_name(home: VisibleHome, referrer: Referrer) -> str:
    """Return a referrer's name as it may be shown. A dashboard named after something hidden goes by its address."""
    tells_too_much = referrer.sort is ReferrerType.DASHBOARD and hidden_detector(home)(referrer.name)
    return _shown(home, referrer.id if tells_too_much else referrer.name)


def _shown(home: VisibleHome, text: str) -> str:
    return redact_prose(without_secrets(home.conceal(text)), _LONGEST_NAME)


def _broken(index: ReferenceIndex, wanted: ReferenceSearch) -> ReferenceList:
    broken = broken_references(index)
    found = sorted(broken.found, key=lambda each: (not each[1].enabled, each[0].id))
    part, page = wanted.page(found, "give one entity_id")
    return ReferenceList(
        references=[_row(index.home, use, absent) for absent, use in part],
        complete=not broken.unchecked,
        unchecked=broken.unchecked,
        **page,
    )


def _subject(index: ReferenceIndex, reference: str) -> Entity | str:
    """Return the entity that is meant, or else the ID. An ID is never taken for the name of a similar entity."""
    home, text = index.home, reference.strip().lower()
    if REGISTRY_ID.fullmatch(text):
        behind = entity_id_of(home.whole, text)
        return text if behind in home.hidden else home.get(behind) or behind
    if not ENTITY_ID.fullmatch(text):
        return home.entity(reference)
    if entity := home.get(text):
        return entity
    is_a_name = text.partition(".")[0] not in ENTITY_DOMAINS
    try:
        return home.exactly().entity(reference) if is_a_name else text
    except NotFound:
        return text


def _status_of_id(index: ReferenceIndex, id: str, *, is_named: bool) -> UnusableStatus | None:
    """An action that nothing names is answered as an unknown ID is, since it may be that of something hidden."""
    if id in index.home.whole.disabled and id not in index.home.hidden:
        return UnusableStatus.DISABLED
    return None if is_named and id in index.library.actions else UnusableStatus.GONE


def _similar(home: VisibleHome, id: str) -> list[str]:
    try:
        return [home.describe(home.entity(id))]
    except (NotFound, Ambiguous) as error:
        return error.candidates


def _row(home: VisibleHome, use: EntityReference, absent: Absent | None = None) -> UseRow:
    referrer = use.referrer
    return UseRow(
        missing=absent.id if absent else None,
        missing_type=absent.type if absent else None,
        status=absent.status if absent else None,
        type=referrer.sort,
        id=home.conceal(referrer.id),
        name=referrer_name(home, referrer),
        role=use.role,
        by=use.by,
        action=use.service,
        via=list(use.via),
        view=_view(home, use),
        path=use.path,
        step_disabled=None if use.enabled else True,
        wildcard=use.wildcard or None,
    )


def _view(home: VisibleHome, use: EntityReference) -> str | None:
    """A view that is named after something hidden goes by its index."""
    if not use.path.startswith("/views/"):
        return None
    index = use.path.split("/")[2]
    name = use.referrer.views.get(index, index)
    return index if hidden_detector(home)(name) else _shown(home, name)
