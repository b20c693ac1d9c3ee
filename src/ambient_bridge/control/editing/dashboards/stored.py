"""Edits of the dashboards that Home Assistant keeps in storage.

A version holds the dashboard's `config`, with the `title` and the `url_path` that it takes to name it and to save it.
"""

import hashlib
from collections.abc import Mapping, Sequence
from functools import partial

from ambient_bridge.control.editing.dashboards import checks
from ambient_bridge.control.editing.dashboards.diffs import dashboard_diff, for_the_owner
from ambient_bridge.control.editing.dashboards.lookup import only_view, stored_config, view_index, visible_dashboards
from ambient_bridge.control.editing.dashboards.patches import patched, starts_in_a_view
from ambient_bridge.control.editing.dashboards.warnings import warnings_for
from ambient_bridge.control.editing.dashboards.withheld import is_as_shown, restore
from ambient_bridge.control.editing.revising.editable import Editable, Revision
from ambient_bridge.control.editing.revising.revisions import note_as_read, require_as_read, step_for
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.read_versions import Thing
from ambient_bridge.control.planning.steps import ALREADY_SO, Step
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change, Edit
from ambient_bridge.home.dashboards.hidden import Hidden
from ambient_bridge.home.dashboards.parts import Config, canonical, views_of
from ambient_bridge.home.dashboards.showing import real, shown
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.subjects import Subject
from ambient_bridge.hub.dashboards import Dashboard, Source, read_dashboard
from ambient_bridge.hub.edits import Definition
from ambient_bridge.policy.dashboards import dashboard_subject
from ambient_bridge.redaction import Json
from ambient_bridge.worker import in_worker

_WHY_IT_ASKS = "a dashboard decides what a person's tap does"


class Dashboards(Editable):
    """The dashboards in storage, each under its `url_path`. None is ever created or deleted."""

    key = "dashboard"

    async def read(self, context: PlanContext, id: str) -> Definition | None:
        """Return a dashboard's version, or None if it is hidden from the caller or is not in storage."""
        for dashboard in await visible_dashboards(context):
            if dashboard.url_path == id:
                found = await read_dashboard(context.hub, dashboard)
                return _version(dashboard, found.config) if found.source is Source.STORAGE else None
        return None

    def subject(self, context: PlanContext, revision: Revision) -> Subject:
        """Return the dashboard under an ID such as `dashboard.family_home`."""
        return dashboard_subject(revision.id, str((revision.before or {})["title"]))

    async def judge(self, context: PlanContext, revision: Revision) -> Step:
        """Return a step that only the owner can approve, with warnings on what its new cards can open."""
        subject = self.subject(context, revision)
        after = _config(revision.after)
        for index, view in enumerate(views_of(after)):
            context.read_versions.note_proposed(context.caller, _view(revision.id, index), _fingerprint(view))
        warnings = await warnings_for(context, subject, _config(revision.before), after)
        return Step(
            Effect(subject, Change(Action.CHANGE), asks=_WHY_IT_ASKS),
            owner_only=True,
            headline=warnings.headline,
            warnings=(*warnings.openings, *warnings.cautions),
            notes=(warnings.note,) if warnings.note else (),
        )

    def is_hidden(self, context: PlanContext, revision: Revision) -> bool:
        """Tell whether the policy hides the dashboard from the caller."""
        return context.home.hides_dashboard(revision.id)

    def edit(self, revision: Revision) -> Edit:
        """Return the command that saves the whole configuration, which no answer and no log shows."""
        after = revision.after or {}
        return Edit("dashboard.save", data={"url_path": after["url_path"]}, private={"config": after["config"]})

    def comparable(self, version: Json) -> Json:
        """Return a version's configuration as text, since Python takes `true` and `1` for the same."""
        if not isinstance(version, dict):
            return None
        return canonical(version["config"]).decode()

    def diff(self, revision: Revision) -> str:
        """Return a diff in which the cards that do not change are folded."""
        after = revision.shown if isinstance(revision.shown, dict) else shown(_config(revision.after))
        return dashboard_diff(shown(_config(revision.before)), after)


DASHBOARDS = Dashboards()


def note_shown(context: PlanContext, dashboard: Dashboard, config: Config, view: int | None) -> None:
    """Remember what the caller has been shown: one view, or all of them."""
    note_as_read(context, DASHBOARDS, dashboard.url_path, _version(dashboard, config))
    for index, stored in enumerate(views_of(config)):
        if view in (None, index):
            context.read_versions.note_read(context.caller, _view(dashboard.url_path, index), _fingerprint(stored))


def require_unchanged(context: PlanContext, dashboard: Dashboard, config: Config, views: Sequence[int]) -> None:
    """Refuse to go on from what the caller read, if someone has changed that since.

    Reading one view tells the caller nothing of another, so each of `views` is checked too.
    """
    require_as_read(context, DASHBOARDS, dashboard.url_path, _version(dashboard, config), dashboard.url_path)
    for index in views:
        stored = _fingerprint(views_of(config)[index])
        if context.read_versions.is_outdated(context.caller, _view(dashboard.url_path, index), stored):
            raise InvalidArgument(
                f"View {index} of {dashboard.url_path} was changed in Home Assistant after you read it.",
                "Read that view again, and make your change to what it is now. Nothing was saved.",
            )


async def patching(
    context: PlanContext, dashboard: Dashboard, view: str | None, operations: Sequence[Mapping[str, Json]]
) -> Step:
    """Return the step that saves a dashboard with a patch applied to it, or to one of its views."""
    config = await stored_config(context, dashboard)
    before = await in_worker(partial(shown, config, Hidden.in_home(context.home)))
    index = None
    if view is not None:
        index = view_index(before, view)
    elif starts_in_a_view(operations):
        index = only_view(before)
    require_unchanged(context, dashboard, config, _views_named(config, operations) if index is None else [index])

    def checked() -> tuple[Config, list[checks.CardReference]]:
        after = patched(before, operations, index)
        restore(before, after)
        checks.require_harmless(before, after)
        checks.require_sound(before, after)
        return after, checks.new_references(before, after)

    after, references = await in_worker(checked)
    await checks.require_existing(context, references)
    stored, readable = await in_worker(lambda: (real(after), for_the_owner(after)))
    # Comparing the real values would tell a right guess at a secret from a wrong one.
    if is_as_shown(before, after):
        subject = dashboard_subject(dashboard.url_path, dashboard.title)
        return Step(Effect(subject, Change(Action.CHANGE)), skip=ALREADY_SO)
    revision = Revision(
        DASHBOARDS, dashboard.url_path, _version(dashboard, config), _version(dashboard, stored), readable
    )
    return await step_for(context, revision)


def _views_named(config: Config, operations: Sequence[Mapping[str, Json]]) -> list[int]:
    """Return the views that a patch of the whole dashboard points into, or replaces with all the others."""
    paths = []
    for operation in operations:
        for key in ("path", "from"):
            if key in operation:
                paths.append(f"{operation[key]}/")
    named = []
    for index in range(len(views_of(config))):
        view = f"/views/{index}/"
        if any(path.startswith(view) or view.startswith(path) for path in paths):
            named.append(index)
    return named


def _version(dashboard: Dashboard, config: Json) -> Definition:
    return {"url_path": dashboard.key, "title": dashboard.title, "config": config}


def _config(version: Definition | None) -> Config:
    config = (version or {})["config"]
    assert isinstance(config, dict)
    return config


def _view(url_path: str, index: int) -> Thing:
    return "view", f"{url_path}/{index}"


def _fingerprint(view: Json) -> str:
    return hashlib.sha256(canonical(view)).hexdigest()[:16]
