"""What one stream is to be told, in either era.

Changes are noted in a table, one row an entity, and turned into notices a few times a second. A subscriber that never
reads therefore costs no more than that table, and holds up nobody. All the streams of one caller take turns, at one
URI for each round of the event loop, so a caller with thousands of subscriptions delays only its own notices.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping, Set
from contextlib import suppress
from functools import partial

from mcp.shared.subscriptions import ResourceUpdated, ServerEvent, ToolsListChanged

from ambient_bridge.access.callers import as_now
from ambient_bridge.bridge import Bridge
from ambient_bridge.errors import BridgeError, InvalidArgument, StorageError
from ambient_bridge.home.caller import Caller
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.registries import Area
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.home.whereabouts import is_private_move
from ambient_bridge.mcp_server.changes import ChangeFeed
from ambient_bridge.mcp_server.hub_log import HubLog
from ambient_bridge.mcp_server.resource_table import CHANGES, LOGS, SCHEME, ResourceUri, tells_of_the_past
from ambient_bridge.tools.catalogue import history_refusal, tools_for

MOST_SUBSCRIPTIONS = 200
COALESCE_SECONDS = 0.2
_LOOK_SECONDS = 1


class Subscriber:
    def __init__(self, bridge: Bridge, caller: Caller, feed: ChangeFeed, turns: asyncio.Lock | None = None) -> None:
        self._bridge, self._caller, self._feed = bridge, caller, feed
        self._turns = turns or asyncio.Lock()
        self._concerns: dict[str, Callable[[VisibleHome, Entity], bool]] = {}
        self._changed: dict[str, tuple[Entity, Entity]] = {}
        self._woken = asyncio.Event()
        self._stop: Callable[[], None] | None = None
        self._tools = tools_for(bridge, caller)
        self._hidden: Set[str] = frozenset()
        self._areas: Mapping[str, Area] = {}
        self._log = HubLog(bridge, caller)

    async def subscribe(self, uri: str) -> None:
        """A hidden item is refused just as an invented one is."""
        await self._take_turn()
        if len(self._concerns) >= MOST_SUBSCRIPTIONS and uri not in self._concerns:
            raise InvalidArgument(f"A stream can hold {MOST_SUBSCRIPTIONS} subscriptions.", f"Subscribe to {CHANGES}.")
        if tells_of_the_past(uri) and (refusal := history_refusal(self._bridge, self._caller)):
            raise refusal
        home = await self._bridge.visible(self._caller)
        if uri == CHANGES:
            self._feed.start()
        self._concerns[uri] = (lambda home, entity: True) if uri == CHANGES else ResourceUri.of(uri).concerns(home)
        if not self._stop:
            self._hidden, self._areas, self._stop = home.hidden, home.areas, home.whole.watch(self._note)
        if uri.startswith(LOGS):
            await self._log.news()

    def unsubscribe(self, uri: str) -> None:
        self._concerns.pop(uri, None)

    def close(self) -> None:
        if self._stop:
            self._stop()
        self._stop = None

    async def events(self) -> AsyncIterator[ServerEvent]:
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(_LOOK_SECONDS):
                    await self._woken.wait()
            self._woken.clear()
            with suppress(StorageError):  # the stream is ended meanwhile
                self._caller = self._bridge.database.glance(partial(as_now, caller=self._caller))
            tools, self._tools = self._tools, tools_for(self._bridge, self._caller)
            if tools != self._tools:
                yield ToolsListChanged()
            if self._concerns:
                async for uri in self._updated():
                    yield ResourceUpdated(uri)
            await asyncio.sleep(COALESCE_SECONDS)

    async def _take_turn(self) -> None:
        async with self._turns:
            await asyncio.sleep(0)

    def _note(self, before: Entity | None, after: Entity | None) -> None:
        if self._concerns and (entity := after or before):
            first = self._changed[entity.id][0] if entity.id in self._changed else before or entity
            self._changed[entity.id] = (first, entity)
            self._woken.set()

    async def _updated(self) -> AsyncIterator[str]:
        wants_logs = any(uri.startswith(LOGS) for uri in self._concerns)
        logged = wants_logs and bool(await self._log.news())
        try:
            home = await self._bridge.visible(self._caller)
        except BridgeError:
            return
        changed = {id: pair for id, pair in self._changed.items() if not is_private_move(home, *pair)}
        self._changed = {}
        # What has just been removed is no longer known to be hidden, so the earlier set counts too.
        seen = [e for id, pair in changed.items() if id not in home.hidden and id not in self._hidden for e in pair]
        rearranged = self._areas != home.areas
        self._hidden, self._areas = home.hidden, home.areas
        if not (seen or logged or rearranged):
            return
        for uri, concerns in list(self._concerns.items()):
            await self._take_turn()
            if (
                any(concerns(home, entity) for entity in seen)
                or (logged and uri.startswith(LOGS))
                or (rearranged and uri.startswith(f"{SCHEME}areas"))
            ):
                yield uri
