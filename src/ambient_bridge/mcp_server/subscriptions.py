"""Notices in both eras: a `subscriptions/listen` stream, or a legacy session's standing one.

Revoking a caller ends its streams at the bearer token check.
"""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Coroutine
from contextlib import closing, suppress
from typing import Any

import mcp_types as types
from mcp.shared.exceptions import MCPError
from mcp.shared.subscriptions import SUBSCRIPTION_ID_META_KEY, ResourceUpdated, event_to_notification

from ambient_bridge.errors import Ambiguous, BridgeError, Forbidden, NotFound
from ambient_bridge.home.caller import Caller
from ambient_bridge.mcp_server import hub_log
from ambient_bridge.mcp_server.changes import ChangeFeed
from ambient_bridge.mcp_server.peers import Context, Peers
from ambient_bridge.mcp_server.resources import protocol_error
from ambient_bridge.mcp_server.subscriber import MOST_SUBSCRIPTIONS, Subscriber
from ambient_bridge.tasks import cancel_and_wait

MOST_STREAMS = 32


class Subscriptions:
    def __init__(self, peers: Peers, feed: ChangeFeed) -> None:
        self._peers, self._feed = peers, feed
        self._streams: Counter[str] = Counter()
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def listen(
        self, context: Context, params: types.SubscriptionsListenRequestParams
    ) -> types.SubscriptionsListenResult:
        caller = self._peers.origin(context).caller
        wanted = params.notifications
        if self._streams[caller.id] >= MOST_STREAMS or len(wanted.resource_subscriptions or ()) > MOST_SUBSCRIPTIONS:
            limit = f"A client may have {MOST_STREAMS} streams of {MOST_SUBSCRIPTIONS} subscriptions each."
            raise MCPError(types.INVALID_REQUEST, limit)
        meta: dict[str, Any] = {SUBSCRIPTION_ID_META_KEY: context.request_id}
        self._streams[caller.id] += 1
        try:
            with closing(self._subscriber(caller)) as subscriber:
                uris = [uri for uri in wanted.resource_subscriptions or () if await _taken(context, subscriber, uri)]
                honoured = wanted.model_copy(update={"resource_subscriptions": uris or None})
                acknowledged = types.SubscriptionsAcknowledgedNotificationParams(notifications=honoured, _meta=meta)
                notice = types.SubscriptionsAcknowledgedNotification(params=acknowledged)
                await context.session.send_notification(notice, context.request_id)
                async for event in subscriber.events():
                    if isinstance(event, ResourceUpdated) or wanted.tools_list_changed:
                        await context.session.send_notification(event_to_notification(event, meta), context.request_id)
        finally:
            self._streams[caller.id] -= 1
        return types.SubscriptionsListenResult(_meta=meta)

    async def initialized(self, context: Context, _: object) -> None:
        self._of_session(context)

    async def subscribe(self, context: Context, params: types.SubscribeRequestParams) -> types.EmptyResult:
        try:
            await self._of_session(context).subscribe(str(params.uri))
        except BridgeError as error:
            raise protocol_error(context, error.as_json(), str(params.uri)) from None
        return types.EmptyResult()

    async def unsubscribe(self, context: Context, params: types.UnsubscribeRequestParams) -> types.EmptyResult:
        self._of_session(context).unsubscribe(str(params.uri))
        return types.EmptyResult()

    async def set_level(self, context: Context, params: types.SetLevelRequestParams) -> types.EmptyResult:
        state = _session_state(context)
        is_first, state["level"] = "level" not in state, params.level
        if is_first:
            log = hub_log.HubLog(self._peers.bridge, self._peers.origin(context).caller)

            async def forward() -> None:
                while True:
                    for level, data in await log.news():
                        if hub_log.LEVELS.index(level) >= hub_log.LEVELS.index(state["level"]):
                            await context.session.send_notification(hub_log.message(level, data))
                    await asyncio.sleep(hub_log.LOOK_SECONDS)

            await log.news()
            _for_the_session(context, forward())
        return types.EmptyResult()

    def _subscriber(self, caller: Caller) -> Subscriber:
        return Subscriber(self._peers.bridge, caller, self._feed, self._turns[caller.id])

    def _of_session(self, context: Context) -> Subscriber:
        state = _session_state(context)
        if "subscriber" not in state:
            state["subscriber"] = self._subscriber(self._peers.origin(context).caller)
            _for_the_session(context, _forward(context, state["subscriber"]))
        subscriber: Subscriber = state["subscriber"]
        return subscriber


async def _taken(context: Context, subscriber: Subscriber, uri: str) -> bool:
    """What does not exist, or is not for this caller, is left out of the acknowledgement."""
    try:
        with suppress(NotFound, Ambiguous, Forbidden):
            await subscriber.subscribe(uri)
            return True
    except BridgeError as error:
        raise protocol_error(context, error.as_json(), uri) from None
    return False


async def _forward(context: Context, subscriber: Subscriber) -> None:
    with closing(subscriber):
        async for event in subscriber.events():
            if isinstance(event, ResourceUpdated):
                await context.session.send_resource_updated(event.uri)
            else:
                await context.session.send_tool_list_changed()


# The SDK keeps a session's state and teardown on its connection, which a low-level handler has no public way to.
def _session_state(context: Context) -> dict[str, Any]:
    return context.session._connection.state


def _for_the_session(context: Context, job: Coroutine[Any, Any, None]) -> None:
    task = asyncio.create_task(job)
    context.session._connection.exit_stack.push_async_callback(cancel_and_wait, [task])
