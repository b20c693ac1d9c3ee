"""Tell the owner when the policy has stopped protecting."""

from ambient_bridge.hub.client import Hub
from ambient_bridge.policy.reloader import PolicyReloader
from ambient_bridge.store.database import Database


async def watch_policy(database: Database, hub: Hub, policy: PolicyReloader) -> None:
    """Run until cancelled."""
