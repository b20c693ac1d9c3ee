"""What the `policy` commands plan against: a draft or the policy in force, one client and one time of day."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from ambient_bridge.bridge import Bridge, open_bridge
from ambient_bridge.cli import context
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.caller import Caller, Scope
from ambient_bridge.policy.table import time_of_day


@asynccontextmanager
async def bridge_under(file: Path | None) -> AsyncIterator[Bridge]:
    """Open a bridge under this draft, or with none under the policy in force."""
    settings = context.settings()
    settings.require_hub()
    async with open_bridge(settings, file) as bridge:
        yield bridge


async def owners_context(bridge: Bridge, client: str, at: str | None) -> PlanContext:
    """Return a context with control on and every scope, so that what is shown is the rules' doing."""
    plan_context = replace(await bridge.pipeline.plan_context(Caller("", client, Scope.MANAGE)), read_only=False)
    if at is None:
        return plan_context
    if (moment := time_of_day(at)) is None:
        raise InvalidArgument(f"{at!r} is not a time of day.", "Use the 24-hour clock, as in --at 23:00")
    return replace(plan_context, now=datetime.combine(plan_context.now, moment, plan_context.now.tzinfo))
