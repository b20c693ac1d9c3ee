"""`ha_organize`: names, areas, labels, aliases and IDs in bulk, for one approval."""

import re
from collections.abc import Mapping, Sequence
from typing import ClassVar, Self

from pydantic import Field

from ambient_bridge.control.drafting.plain_text import require_plain
from ambient_bridge.control.editing.registries.tidy_changes import TidyChange, blaming
from ambient_bridge.control.editing.registries.tidying import tidying_steps
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.request import Request
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.redaction import redact

MOST_CHANGES = 200
_LONGEST_COMMAND_LINE = 1000
_INDEX = re.compile(r"\bchanges\.(\d+)(?:: |\.)")


class OrganizeRequest(Request):
    """The arguments of `ha_organize`."""

    tool: ClassVar[str] = "ha_organize"

    changes: list[TidyChange] = Field(max_length=MOST_CHANGES)

    @classmethod
    def parse(cls, given: Mapping[str, object]) -> Self:
        """Parse the arguments. An error counts the changes from 1, as every other one about them does."""
        try:
            return super().parse(given)
        except InvalidArgument as error:
            if not _INDEX.search(error.message):
                raise
            message = _INDEX.sub(lambda match: f"Change {int(match[1]) + 1}: ", error.message)
            raise InvalidArgument(message, f"A change has: {', '.join(TidyChange.model_fields)}.") from None

    async def draft(self, context: PlanContext) -> Sequence[Step]:
        """Return the steps that make the changes to the registries."""
        context.hub.require_admin("editing entities")
        for number, change in enumerate(self.changes, 1):
            with blaming(number):
                _require_readable(change)
        return await tidying_steps(context, self.changes)

    def command_line(self) -> str | None:
        """Return the shell command, or None where so many changes would fill the answer."""
        line = super().command_line()
        if line and len(line) <= _LONGEST_COMMAND_LINE:
            return line
        return None


def _require_readable(change: TidyChange) -> None:
    for argument, text in change.texts():
        require_plain(argument, text)
        if redact(text) != text:
            raise InvalidArgument(f"Part of the {argument} looks like a secret, so the owner could not read it.")
