import asyncio
import json
from contextlib import asynccontextmanager, closing

import mcp_types as types
import pytest
from mcp.client.subscriptions import SubscriptionLost
from mcp.shared.exceptions import MCPError

from ambient_bridge.mcp_server.changes import ChangeFeed
from ambient_bridge.mcp_server.resource_table import ResourceUri
from ambient_bridge.mcp_server.subscriber import Subscriber
from tests.fixtures.servers import until
from tests.fixtures.writes import COMFORT, HALLWAY_ON, outcomes

pytestmark = pytest.mark.filterwarnings("ignore::mcp.shared.exceptions.MCPDeprecationWarning")

HIDING = COMFORT + '[[hide]]\nname = "Private"\nentities = ["light.bedroom_ceiling"]\n'
HALLWAY, STUDY, BEDROOM = "home://entities/light.hallway", "home://entities/light.study", "home://areas/bedroom"
eras = pytest.mark.parametrize("era", ["modern", "legacy"])


@asynccontextmanager
async def notices(served, era, *uris):
    """A queue of the URIs that are announced, and `tools` when the list of tools changes."""
    queue = asyncio.Queue()

    async def handle(message):
        if isinstance(message, types.ResourceUpdatedNotification):
            queue.put_nowait(str(message.params.uri))
        elif isinstance(message, types.ToolListChangedNotification):
            queue.put_nowait("tools")

    client = (await served.assistant(era, message_handler=handle)).client
    async with asyncio.timeout(60):
        if era == "modern":
            async with client.listen(resource_subscriptions=uris, tools_list_changed=True):
                yield queue
        else:
            for uri in uris:
                await client.subscribe_resource(uri)
            await client.list_tools()
            yield queue


@eras
async def test_a_change_is_announced_for_what_it_touches_and_a_hidden_one_is_not(hub, serve, era):
    async with notices(await serve(hub, policy=HIDING), era, BEDROOM, HALLWAY, "home://security") as queue:
        hub.set_state("light.bedroom_ceiling", "on")
        hub.set_state("light.hallway", "on")
        assert await queue.get() == HALLWAY

        hub.set_state("binary_sensor.bedroom_window", "off")
        assert [await queue.get(), await queue.get()] == [BEDROOM, "home://security"]


@eras
async def test_a_burst_is_coalesced(hub, serve, era):
    async with notices(await serve(hub), era, HALLWAY, STUDY) as queue:
        with hub.socket() as socket:
            for number in range(200):
                socket.command(
                    "rig/report", entity_id="light.hallway", state=("on", "off")[number % 2], attributes=None
                )
        hub.set_state("light.study", "on")

        heard = []
        while STUDY not in heard:
            heard.append(await queue.get())
        assert 1 <= heard.count(HALLWAY) < 50


@eras
async def test_a_policy_that_offers_another_tool_is_announced(hub, serve, era, tmp_path):
    async with notices(await serve(hub, policy=COMFORT), era) as queue:
        (tmp_path / "policy.toml").write_text(COMFORT + '[[allow]]\nname = "One"\nservices = ["light.turn_on"]')

        assert await queue.get() == "tools"


async def test_a_hidden_item_cannot_be_subscribed_to_any_more_than_an_invented_one(hub, serve):
    served = await serve(hub, policy=HIDING)
    missing = ["home://entities/light.bedroom_ceiling", "home://entities/light.invented"]

    async with (await served.assistant()).client.listen(resource_subscriptions=[*missing, HALLWAY]) as subscription:
        assert subscription.honored.resource_subscriptions == [HALLWAY]
    for uri in missing:
        with pytest.raises(MCPError, match="No entity is called"):
            await (await served.assistant("legacy")).client.subscribe_resource(uri)


async def test_revoking_a_token_ends_its_stream(hub, serve):
    served = await serve(hub)
    assistant = await served.assistant()

    async with assistant.client.listen(resource_subscriptions=[HALLWAY]) as subscription:
        await served.tokens.revoke(assistant.caller.id)
        with pytest.raises(SubscriptionLost):
            await asyncio.wait_for(anext(subscription), 60)


async def test_the_feed_tells_each_visible_change_once(hub, connect):
    assistant = await connect(hub, policy=HIDING)

    async def read(uri):
        await assistant.bridge.hub.barrier()
        return json.loads((await assistant.client.read_resource(uri)).contents[0].text)

    start = await read("home://changes")
    for entity_id, state in (("light.bedroom_ceiling", "on"), ("light.hallway", "on"), ("light.hallway", "off")):
        hub.set_state(entity_id, state)
    news = await read(f"home://changes/{start['cursor']}")
    later = await read(f"home://changes/{news['cursor']}")

    lights = [
        (c["entity_id"], c["previous"], c["state"]) for c in news["changes"] + later["changes"] if c["kind"] == "light"
    ]
    assert lights == [("light.hallway", "off", "on"), ("light.hallway", "on", "off")]


async def test_a_subscriber_that_never_reads_holds_up_nobody_and_does_not_grow(hub, connect):
    assistant = await connect(hub)
    bridge = assistant.bridge
    with closing(Subscriber(bridge, assistant.caller, ChangeFeed(bridge.hub.home))) as deaf:
        await deaf.subscribe("home://entities")
        stalled = deaf.events()
        hub.set_state("light.study", "on")
        await anext(stalled)

        with hub.socket() as socket:
            for number in range(2000):
                socket.command("rig/report", entity_id="sensor.garden_temperature", state=str(number), attributes=None)

        assert outcomes(await assistant.call("ha_control", **HALLWAY_ON)) == {"light.hallway": "verified"}
        assert len(deaf._changed) < 20
        assert (await anext(stalled)).uri == "home://entities"
        await stalled.aclose()


async def test_all_the_streams_of_one_caller_look_at_one_uri_for_each_round_of_the_loop(hub, serve, monkeypatch):
    served, rounds, looks = await serve(hub), [0], []

    def concerns(uri, _):
        def look(home, entity):
            looks.append((rounds[0], uri))
            return True

        return look

    monkeypatch.setattr(ResourceUri, "concerns", concerns)
    uris = [[f"home://entities/{stream}.{number}" for number in range(20)] for stream in "ab"]
    async with notices(served, "modern", *uris[0]) as first, notices(served, "legacy", *uris[1]) as second:
        hub.set_state("light.hallway", "on")
        while min(first.qsize(), second.qsize()) < 20:
            rounds[0] += 1
            await asyncio.sleep(0)

    busy_rounds = [number for number, _ in looks if 0 < number < rounds[0]]
    assert len(busy_rounds) == len(set(busy_rounds)) >= 20


async def test_the_hubs_errors_reach_a_legacy_client_at_its_level_and_redacted(hub, serve, monkeypatch):
    monkeypatch.setattr("ambient_bridge.mcp_server.hub_log.LOOK_SECONDS", 0.05)
    heard = []

    async def log(params):
        heard.append((params.level, params.data["message"]))

    client = (await (await serve(hub)).assistant("legacy", logging_callback=log)).client
    await client.set_logging_level("error")
    await client.list_tools()
    hub.call("system_log.write", logger="below", level="warning", message="Only a warning")
    hub.call("system_log.write", logger="above", level="error", message="Pump failed, password=CANARY")
    await until(lambda: asyncio.sleep(0, heard))

    assert heard == [("error", "Pump failed, password=[redacted]")]


async def test_a_modern_client_gets_a_hub_error_as_a_log_message_only_if_it_asks(hub, serve):
    served, heard = await serve(hub, token=hub.user_token), []

    async def log(params):
        heard.append(params.data["error"])

    for level in (None, "critical", "warning"):
        await (await served.assistant(logging_callback=log, log_level=level)).error("ha_get_logs")
    await until(lambda: asyncio.sleep(0, heard))

    assert heard == ["hub_admin_required"]
