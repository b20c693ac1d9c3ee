"""Reading and editing dashboards."""

from functools import partial

from ambient_bridge.contract.operations import OperationReport
from ambient_bridge.control.editing.dashboards.lookup import (
    dashboard_named,
    stored_config,
    view_index,
    visible_dashboards,
)
from ambient_bridge.control.editing.dashboards.stored import note_shown, require_unchanged
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.requests.dashboard import DashboardRequest
from ambient_bridge.home.caller import Scope
from ambient_bridge.home.dashboards.hidden import Hidden
from ambient_bridge.home.dashboards.parts import Config, DashboardPart, views_of
from ambient_bridge.home.dashboards.showing import shown
from ambient_bridge.hub.dashboards import Source, read_dashboard
from ambient_bridge.tools.tool import ToolCall, read_tool, write_tool
from ambient_bridge.views.dashboards import DashboardAnswer, DashboardQuery, DashboardRow, dashboard_page, dashboard_row
from ambient_bridge.worker import in_worker


@read_tool("Read a dashboard", scope=Scope.MANAGE)
async def ha_get_dashboard(call: ToolCall, asked: DashboardQuery) -> DashboardAnswer:
    """List dashboards and their views, or read one."""
    context = await call.bridge.pipeline.plan_context(call.caller)
    hidden = Hidden.in_home(context.home)
    if asked.dashboard is None and asked.view is None:
        return DashboardAnswer(dashboards=await _rows(context, hidden))

    dashboard = await dashboard_named(context, asked.dashboard)
    config = await stored_config(context, dashboard)
    visible = await in_worker(partial(shown, config, hidden))
    view = None if asked.view is None else view_index(visible, asked.view)
    if asked.cursor in (None, "0"):
        note_shown(context, dashboard, config, view)
    else:
        require_unchanged(context, dashboard, config, [] if view is None else [view])
    return await in_worker(partial(dashboard_page, dashboard, visible, view, asked.cursor))


@write_tool("Edit a dashboard", destructive=True, open_world=True, scope=Scope.MANAGE)
async def ha_edit_dashboard(call: ToolCall, request: DashboardRequest) -> OperationReport:
    """Patch a dashboard, such as add at /cards/-. The owner always approves. Withheld values are kept."""
    return await call.bridge.pipeline.submit(call.origin, request)


async def _rows(context: PlanContext, hidden: Hidden) -> list[DashboardRow]:
    rows = []
    for dashboard in await visible_dashboards(context):
        found = await read_dashboard(context.hub, dashboard)
        views = views_of(found.config) if found.source is Source.STORAGE else []
        outline: Config = {"title": dashboard.title, "views": [_without_cards(DashboardPart(view)) for view in views]}
        visible = shown(outline, hidden)
        rows.append(dashboard_row(dashboard, str(visible["title"]), found.source, visible))
    return rows


def _without_cards(view: DashboardPart) -> Config:
    has_sections = isinstance(view.value, dict) and "sections" in view.value
    return view.own | {"sections": []} if has_sections else view.own
