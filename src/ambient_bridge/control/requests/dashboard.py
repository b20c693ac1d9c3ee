"""`ha_edit_dashboard`."""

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

_TELLING = ("op", "path", "from")


class DashboardRequest(Request):
    tool: ClassVar[str] = "ha_edit_dashboard"

    dashboard: Name | None = None
    view: Name | None = Field(None, description="Paths start in it")
    patch: list[dict[str, Any]] = Field(description="RFC 6902")

    async def draft(self, context: PlanContext) -> Sequence[Step]:
        context.hub.require_admin("editing dashboards")
        return [await patching(context, await dashboard_named(context, self.dashboard), self.view, self.patch)]

    def recorded(self) -> dict[str, Json]:
        """A card can hold a secret in any text, so the log keeps what was done and where, but no value."""
        operations: list[Json] = [
            {key: item if key in _TELLING and isinstance(item, str) else REDACTED for key, item in operation.items()}
            for operation in self.patch
        ]
        return self.arguments() | {"patch": operations}

    def command_line(self) -> str | None:
        """None where it would lack the patch's values."""
        return super().command_line() if self.recorded() == self.arguments() else None
