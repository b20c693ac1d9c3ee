"""A request to change the home. It is stored as its tool and arguments, so any process can plan it again."""

import shlex
from collections.abc import Iterator, Sequence
from typing import Annotated, ClassVar

import orjson
from pydantic import Field

from ambient_bridge.approvals.schedule import Timing
from ambient_bridge.contract.arguments import Arguments
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.redaction import Json

OpId = Annotated[str, Field(max_length=128, pattern=r"^[\w.:@#/+=-]+$")]


class Request(Arguments):
    """The arguments of one call of a write tool. Each tool has a subclass in `requests/`, which drafts its steps."""

    tool: ClassVar[str]
    """The name of the tool, by which a stored request finds its class again."""

    dry_run: bool = Field(False, description="Only plan it")
    op_id: OpId | None = Field(None, description="Your key: a repeat sends nothing")

    async def draft(self, context: PlanContext) -> Sequence[Step]:
        """Return the steps that it asks for, with its targets resolved and its calls written out.

        This changes nothing. It raises a `BridgeError` when the request makes no sense.
        """
        raise NotImplementedError

    def timing(self, context: PlanContext) -> Timing | None:
        """Return the times that it asks for, counted from now, or None if it is simply sent."""
        return None

    def arguments(self) -> dict[str, Json]:
        """Return what is asked for, as it is stored and compared: without `dry_run`, `op_id` and defaults."""
        return self.model_dump(mode="json", exclude_defaults=True, exclude={"dry_run", "op_id"})

    def recorded(self) -> dict[str, Json]:
        """Return the arguments as the audit log may keep them. The log redacts them again."""
        return self.arguments()

    def command_line(self) -> str | None:
        """Return the shell command that makes the same request, or None if there is none that can be shown."""
        return shlex.join(["ambient-bridge", "call", self.tool, orjson.dumps(self.recorded()).decode()])

    def do_line(self, targets: Sequence[str], *positional: str, name_tool: bool = False) -> str:
        """Return the `ambient-bridge do` command for a request that has an `action`.

        The arguments named in `positional` get no flag, as `targets` stands for them. `name_tool` adds `--tool`.
        """
        given = self.model_dump(mode="json", exclude={"dry_run", "op_id", *positional}, exclude_none=True)
        command = ["ambient-bridge", "do", given.pop("action")]
        flags = []
        if name_tool:
            flags.append(f"--tool={self.tool}")
        for name, value in given.items():
            flags.extend(_flags(name, value))
        if any(target.startswith("-") for target in targets):
            return shlex.join([*command, *flags, "--", *targets])
        return shlex.join([*command, *targets, *flags])


def _flags(name: str, value: Json) -> Iterator[str]:
    """Yield the flags for one argument: one for each item of a list, and none for a switch that is off."""
    if value is False:
        return
    flag = f"--{name.replace('_', '-')}"
    items = value if isinstance(value, list) else [value]
    for item in items:
        if item is True:
            yield flag
        elif isinstance(item, float):
            yield f"{flag}={item:.12g}"
        else:
            yield f"{flag}={item}"
