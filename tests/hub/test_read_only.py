"""What a reader holds cannot change the home, and what notifies the owner can do nothing else."""

import inspect

import pytest

from ambient_bridge.errors import HubError
from ambient_bridge.hub import commands, notifications
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.feed_socket import FeedSocket
from ambient_bridge.hub.receipts import Delivery
from ambient_bridge.hub.transport import transport_of

DOOR = "lock.main_entrance"
UNLOCK = {"domain": "lock", "service": "unlock", "target": {"entity_id": DOOR}}


async def test_a_write_through_any_read_is_refused_before_a_byte_is_sent(hub, relay, start_bridge, monkeypatch):
    monkeypatch.setattr("ambient_bridge.hub.transport.HEARTBEAT_SECONDS", 3600)
    wire = await relay(hub)
    reader = (await start_bridge(wire)).hub
    await reader.barrier()
    feed = FeedSocket(await transport_of(reader).socket())
    heard = []
    wire.rewrite = lambda chunk: heard.append(chunk) or chunk
    writes = [
        lambda: reader.query("call_service", **UNLOCK),
        lambda: reader.query("config/area_registry/create", name="Cellar"),
        lambda: reader.query("ambient_bridge/answer", question=1, answer="pass"),
        lambda: reader.query_apart("call_service", **UNLOCK),
        lambda: reader.query_service("lock.unlock", DOOR, {}),
        lambda: reader.fetch("/api/webhook/door"),
        lambda: reader.fetch("/api/states/../webhook/door"),
        lambda: reader.on_event("made_up", print),
        lambda: feed.command("call_service", UNLOCK),
        lambda: feed.subscribe("call_service", UNLOCK, print),
        lambda: notifications.show_on_phone(reader, "lock.unlock", "tag", "Title", "Message"),
        lambda: notifications.clear_from_phone(reader, "script.turn_on", "tag"),
    ]

    for write in writes:
        with pytest.raises(ValueError, match=r"not known to be a read|does not subscribe|not a notify service"):
            await write()

    assert (heard, hub.calls()) == ([], [])
    await reader.query("get_services")
    assert heard, "the relay would have shown a request"


async def test_what_a_reader_gives_to_a_read_stays_data(hub, start_bridge):
    reader = (await start_bridge(hub)).hub

    with pytest.raises(HubError):
        await reader.query("get_services", type="call_service", **UNLOCK)
    assert await reader.slugify("{{ 6 * 7 }}") == "6_7"
    entries = await reader.query("config_entries/get", domain="demo")
    with pytest.raises(HubError, match="own helpers only"):
        await reader.first_options_step(entries[0]["entry_id"])

    assert hub.calls() == []


async def test_a_notification_reports_what_became_of_it(hub, start_bridge):
    reader = (await start_bridge(hub)).hub

    assert await notifications.show_in_hub(reader, "tag", "Title", "Message") is Delivery.ACCEPTED
    assert await notifications.clear_from_hub(reader, "tag") is Delivery.ACCEPTED
    assert await notifications.show_on_phone(reader, "notify.nobody", "tag", "Title", "Message") is Delivery.ERROR


async def test_the_released_socket_and_rest_client_still_reach_the_hub(still_hub, start_bridge):
    reader = (await start_bridge(still_hub)).hub

    assert await reader.socket() is await Hub.socket(reader) is await transport_of(reader).socket()
    assert (await reader.rest.request("GET", "/api/")).status_code == 200
    assert (await reader.get("/api/config/config_entries/entry")).status_code == 200


def test_a_new_member_of_the_hub_has_to_be_shown_here_to_be_a_read():
    tried_above = {"query", "query_apart", "query_service", "fetch", "on_event", "slugify", "first_options_step"}
    send_nothing_chosen = {"running", "first_attempt", "current", "barrier", "link_lost", "get_config"}
    send_nothing = {"require_admin", "give_way"}
    released = {"socket", "rest", "get"}

    public = {name for name, _ in inspect.getmembers(Hub) if not name.startswith("_")}

    assert public == tried_above | send_nothing_chosen | send_nothing | released


@pytest.mark.parametrize(
    "path",
    [
        "/api/webhook/door",
        "/api/states/..%2Fwebhook%2Fdoor",
        "/api/config/script/config/%2E%2E%2F%2E%2E%2F%2E%2E%2Fwebhook%2Fdoor",
        "/api/config/config_entries/flow/1",
        "/api/webhook/door?/api/states",
        "http://127.0.0.1:1/api/states",
        "//127.0.0.1:1/api/states",
    ],
)
def test_a_path_at_which_a_get_may_act_is_refused(path):
    with pytest.raises(ValueError, match="not known to be a read"):
        commands.require_reading_path(path)


@pytest.mark.parametrize(
    "path",
    [
        "/api/calendars/calendar.family?start=2026-01-01T00%3A00%3A00&end=2026-01-02T00%3A00%3A00",
        "/api/config/automation/config/a%20b%3F%2E%2E%23",
        "/api/config/scene/config/up%2Fdown",
        "/api/config/scene/config/..",
    ],
)
def test_a_quoted_id_of_any_spelling_can_be_read(path):
    commands.require_reading_path(path)
