"""A request to change the home. It is stored as its tool and arguments, so any process can plan it again."""

import shlex
from collections.abc import Sequence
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
    tool: ClassVar[str]

    dry_run: bool = Field(False, description="Only plan it")
    op_id: OpId | None = Field(None, description="Your key: a repeat sends nothing")

    async def draft(self, context: PlanContext) -> Sequence[Step]:
        """Resolve the targets and spell the calls. It changes nothing, and raises when the request makes no sense."""
        raise NotImplementedError

    def timing(self, context: PlanContext) -> Timing | None:
        """Return the times that it asks for, counted from now, or None if it is simply sent."""
        return None

    def arguments(self) -> dict[str, Json]:
        """What is asked for, without `dry_run` and `op_id`."""
        return self.model_dump(mode="json", exclude_defaults=True, exclude={"dry_run", "op_id"})

    def recorded(self) -> dict[str, Json]:
        """The arguments as the audit log may keep them. It redacts them again."""
        return self.arguments()

    def command_line(self) -> str | None:
        return shlex.join(["ambient-bridge", "call", self.tool, orjson.dumps(self.recorded()).decode()])

    def do_line(self, targets: Sequence[str], *positional: str, name_tool: bool = False) -> str:
        """The `do` command, for a request whose `action` and the `positional` arguments come first."""
        given = self.model_dump(mode="json", exclude={"dry_run", "op_id", *positional}, exclude_none=True)
        words = ["ambient-bridge", "do", given.pop("action")]
        flags = [f"--tool={self.tool}"] if name_tool else []
        for name, value in given.items():
            flag = f"--{name.replace('_', '-')}"
            for item in value if isinstance(value, list) else [] if value is False else [value]:
                text = f"{item:.12g}" if isinstance(item, float) else item
                flags.append(flag if item is True else f"{flag}={text}")
        dashed = any(target.startswith("-") for target in targets)
        return shlex.join([*words, *flags, "--", *targets] if dashed else [*words, *targets, *flags])
