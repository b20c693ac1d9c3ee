"""`ha_edit_dashboard`: apply a JSON Patch to a dashboard or to one of its views."""

from collections.abc import Sequence
from typing import Any, ClassVar

from pydantic import Field

from ambient_bridge.contract.arguments import Name
from ambient_bridge.control.editing.dashboards.lookup import dashboard_named
from ambient_bridge.control.editing.dashboards.stored import patching
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.request import Request
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.redaction import REDACTED, Json

_LOGGED_KEYS = ("op", "path", "from")


class DashboardRequest(Request):
    """The arguments of `ha_edit_dashboard`."""

    tool: ClassVar[str] = "ha_edit_dashboard"

    dashboard: Name | None = None
    view: Name | None = Field(None, description="Paths start in it")
    patch: list[dict[str, Any]] = Field(description="RFC 6902")

    async def draft(self, context: PlanContext) -> Sequence[Step]:
        """Return the one step that saves the patched dashboard."""
        context.hub.require_admin("editing dashboards")
        return [await patching(context, await dashboard_named(context, self.dashboard), self.view, self.patch)]

    def recorded(self) -> dict[str, Json]:
        """Return the arguments without the patch's values, since a card can hold a secret in any text."""
        operations: list[Json] = [_without_values(operation) for operation in self.patch]
        return self.arguments() | {"patch": operations}

    def command_line(self) -> str | None:
        """Return the shell command, or None where it would lack the patch's values."""
        if self.recorded() != self.arguments():
            return None
        return super().command_line()


def _without_values(operation: dict[str, Any]) -> dict[str, Json]:
    """Return one operation of a patch, with only what it does and where left readable."""
    logged: dict[str, Json] = dict.fromkeys(operation, REDACTED)
    for key in _LOGGED_KEYS:
        if isinstance(operation.get(key), str):
            logged[key] = operation[key]
    return logged
