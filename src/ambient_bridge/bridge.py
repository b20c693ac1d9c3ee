"""One running bridge: what MCP, the commands and the console work with. It needs no server."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ambient_bridge.control.pipeline import Pipeline
from ambient_bridge.control.policy_edits.lost_file import require_no_lost_limits
from ambient_bridge.errors import ConfigurationError
from ambient_bridge.home.caller import Caller
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.definitions import Definitions
from ambient_bridge.policy.reloader import PolicyReloader
from ambient_bridge.settings import Settings
from ambient_bridge.store.database import Database


@dataclass(frozen=True, slots=True)
class Bridge:
    settings: Settings
    database: Database
    hub: Hub
    policy: PolicyReloader
    definitions: Definitions
    pipeline: Pipeline

    async def visible(self, caller: Caller) -> VisibleHome:
        return self.policy.view(await self.hub.current(), caller)


@asynccontextmanager
async def open_bridge(settings: Settings, draft: Path | None = None) -> AsyncIterator[Bridge]:
    """Open a bridge, with the hub down too. On leaving, writes in flight are seen to their end first.

    `draft` is a policy file to try in place of the one in force.
    """
    hub = Hub(settings)
    in_force = settings.policy_in_force
    if draft and (in_force is None or draft.resolve() != in_force.resolve()):
        policy = PolicyReloader(draft, is_draft=True)
    else:
        # The app's owner can mend the file only in the console.
        policy = PolicyReloader(in_force, settings.default_policy_file, may_start_bad=settings.is_app)
    definitions = Definitions(hub)
    with Database(settings.data_dir) as database:
        if not policy.follows_a_file():
            try:
                await database.read(partial(require_no_lost_limits, file=settings.default_policy_file))
            except ConfigurationError:
                if not settings.is_app:
                    raise
                policy = PolicyReloader(settings.default_policy_file, may_start_bad=True)
        pipeline = Pipeline(settings, database, hub, policy, definitions)
        async with hub.running(), pipeline.running():
            await pipeline.trust_pins.update()
            yield Bridge(settings, database, hub, policy, definitions, pipeline)
