"""What the `policy` commands plan against: a draft or the policy in force, one client and one time of day."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from ambient_bridge.access.tokens import Tokens
from ambient_bridge.bridge import Bridge, open_bridge
from ambient_bridge.cli import context, output
from ambient_bridge.control.analysis.clients import ClientClass, client_classes
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.caller import CLI, STDIO, Caller, Scope
from ambient_bridge.home.names import fold
from ambient_bridge.policy.table import time_of_day
from ambient_bridge.settings import Settings
from ambient_bridge.store.database import FILE_NAME, Database


@asynccontextmanager
async def bridge_under(file: Path | None) -> AsyncIterator[Bridge]:
    """Open a bridge under this draft, or with none under the policy in force."""
    settings = context.settings_with_database()
    settings.require_hub()
    async with open_bridge(settings, file) as bridge:
        yield bridge


async def owners_context(bridge: Bridge, client: str, at: str | None) -> PlanContext:
    """Return a context with control on and every scope, so that what is shown is the rules' doing."""
    plan_context = replace(await bridge.pipeline.plan_context(Caller("", client, Scope.MANAGE)), read_only=False)
    if client:
        await _warn_if_unknown(bridge, client)
    if at is None:
        return plan_context
    if (moment := time_of_day(at)) is None:
        raise InvalidArgument(f"{at!r} is not a time of day.", "Use the 24-hour clock, as in --at 23:00")
    return replace(plan_context, now=datetime.combine(plan_context.now, moment, plan_context.now.tzinfo))


async def clients_meant(bridge: Bridge, client: str, at: str | None, *, any_client: bool) -> list[ClientClass]:
    """Return the one client of this name, or every client that the policy tells apart."""
    if client and any_client:
        raise InvalidArgument("--client and --any-client cannot be given together.")
    plan_context = await owners_context(bridge, client, at)
    return client_classes(plan_context) if any_client else [ClientClass((client,), plan_context)]


async def client_names(settings: Settings) -> list[str]:
    """Return the names of the active tokens and connections and of the local clients. It creates no database."""
    if not (settings.data_dir / FILE_NAME).exists():
        return [CLI, STDIO]
    with Database(settings.data_dir) as database:
        return [*(record.name for record in await Tokens(database).active()), CLI, STDIO]


async def _warn_if_unknown(bridge: Bridge, client: str) -> None:
    """It is no error, since an owner may write the rules for a client before making its token."""
    names = await client_names(bridge.settings)
    if fold(client) not in map(fold, names):
        output.note(f"Warning: no token or connection is called {client!r}. There are: {', '.join(names)}.", "yellow")
