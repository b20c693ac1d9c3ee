import asyncio
import json
import socket
import ssl
import subprocess
from types import SimpleNamespace

import httpx
import pytest
import respx
from websockets.asyncio.server import serve as serve_websocket

from ambient_bridge.errors import HubAdminRequired, HubError, HubUnauthorized, HubUnreachable, Unsupported
from ambient_bridge.hub.errors import NoReply
from ambient_bridge.hub.rest import Rest
from tests.fixtures.bridges import settings_for
from tests.fixtures.servers import until
from tests.fixtures.writes import HALLWAY_ON, outcomes, sent

LIGHT = {"entity_id": "light.hallway"}


def becomes(link, connected):
    async def check():
        return (link.problem is None) is connected

    return until(check, 120)


async def test_a_frozen_stopped_or_killed_hub_is_never_served_as_current_and_gets_no_late_write(
    own_hub, connect, monkeypatch
):
    assistant = await connect(own_hub)
    link = assistant.bridge.hub
    for fail, recover in ((own_hub.freeze, own_hub.thaw), (own_hub.kill, own_hub.start), (own_hub.stop, own_hub.start)):
        with monkeypatch.context() as patch:
            patch.setattr("ambient_bridge.hub.transport.HEARTBEAT_SECONDS", 0.3)
            await asyncio.to_thread(fail)
            write = await assistant.client.call_tool("ha_control", HALLWAY_ON)
            await becomes(link, connected=False)
        read = await assistant.error("ha_get_entity", **LIGHT)
        assert json.loads(write.content[0].text)["error"] == read["error"] == "hub_unreachable"

        await asyncio.to_thread(recover)
        await becomes(link, connected=True)

        assert (await assistant.call("ha_get_entity", **LIGHT))["state"] == "off"
        assert "light.turn_on" not in dict(sent(own_hub))
    assert outcomes(await assistant.call("ha_control", **HALLWAY_ON)) == {"light.hallway": "verified"}


@pytest.fixture
async def slow_link(hub, relay, start_bridge, monkeypatch):
    """A link on which the list of states takes several heartbeats and time-outs to arrive, and its relay."""
    monkeypatch.setattr("ambient_bridge.hub.transport.HEARTBEAT_SECONDS", 0.5)
    wire = await relay(hub)
    link = (await start_bridge(wire)).hub
    for n in range(20):
        hub.set_state(f"sensor.long_{n}", 1, {"text": "x" * 15_000})
    await link.barrier()
    wire.bytes_per_second = 200_000
    return link, wire


async def test_a_large_reply_on_a_slow_link_outlasts_the_heartbeat_and_the_time_out(slow_link):
    link, _ = slow_link
    socket = await link.socket()

    states, _ = await asyncio.gather(socket.command("get_states", timeout=0.5), link.barrier())

    assert (len(str(states)) > 300_000, link.connections, link.problem) == (True, 1, None)


async def test_a_hub_that_falls_silent_within_a_large_reply_is_dropped(slow_link):
    link, wire = slow_link
    wire.swallow_from = b"sensor.long_15"

    with pytest.raises(NoReply):
        await (await link.socket()).command("get_states", timeout=60)

    await becomes(link, connected=False)
    assert "stopped answering" in link.problem.message


async def test_what_changed_while_the_link_was_down_is_there_when_it_is_back(hub, relay, start_bridge):
    wire = await relay(hub)
    link = (await start_bridge(wire)).hub
    wire.swallow_from = b'"light.hallway"'
    hub.set_state("light.hallway", "on")
    await wire.swallowed.wait()
    hub.update_entity("light.desk", new_entity_id="light.bureau")
    waiting = [asyncio.create_task(link.query("get_services")) for _ in range(3)]
    await asyncio.sleep(0)

    wire.cut()

    assert all(isinstance(error, NoReply) for error in await asyncio.gather(*waiting, return_exceptions=True))
    await until(lambda: asyncio.sleep(0, link.connections == 2))
    entities = (await link.current()).entities
    assert (entities["light.hallway"].state, "light.bureau" in entities, "light.desk" in entities) == (
        "on",
        True,
        False,
    )


async def test_a_rejected_token_is_tried_once(hub, relay, connect, monkeypatch):
    monkeypatch.setattr("ambient_bridge.hub.transport._RETRY_SECONDS", (0,))
    wire = await relay(hub)
    assistant = await connect(wire, token="revoked-long-ago")

    for _ in range(3):
        assert (await assistant.error("ha_get_entity", **LIGHT))["error"] == "hub_unauthorized"
        await assistant.call("ha_connection_status")

    assert wire.connections == 1


async def test_a_non_admin_token_is_learnt_once_and_provokes_no_request(hub, relay, start_bridge):
    wire = await relay(hub)
    link = (await start_bridge(wire, token=hub.user_token)).hub
    heard = []
    wire.rewrite = lambda chunk: heard.append(chunk) or chunk

    with pytest.raises(HubAdminRequired):
        await link.query("system_log/list")
    with pytest.raises(HubAdminRequired):
        await link.get("/api/config/scene/config/evening")

    assert (heard, link.is_admin) == ([], False)
    assert await link.query("get_services")


async def test_reading_the_present_costs_the_hub_nothing(hub, relay, connect, monkeypatch):
    monkeypatch.setattr("ambient_bridge.hub.transport.HEARTBEAT_SECONDS", 3600)
    wire, heard = await relay(hub), []
    assistant = await connect(wire)
    await assistant.call("ha_get_entity", **LIGHT)  # the first reads the automations, for its verdicts
    wire.rewrite = lambda chunk: heard.append(chunk) or chunk

    for tool, arguments in (
        ("ha_get_entity", LIGHT),
        ("ha_search_entities", {"query": "lamp"}),
        ("ha_get_home_summary", {}),
    ):
        assert not (await assistant.client.call_tool(tool, arguments)).is_error

    assert heard == []


async def test_only_reads_pass_the_facade(hub, start_bridge):
    link = (await start_bridge(hub)).hub

    with pytest.raises(ValueError, match="not known to be a read"):
        await link.query("call_service", domain="lock", service="unlock", target=LIGHT)
    with pytest.raises(ValueError, match="not known to be a read"):
        await link.query_service("lock.unlock", "lock.main_entrance", {})
    assert hub.calls() == []


async def test_a_private_ca_a_sub_path_and_a_system_proxy_are_the_same_to_both_transports(
    hub, relay, start_bridge, tmp_path, monkeypatch
):
    subject = ["-subj", "/CN=hub", "-addext", "subjectAltName=IP:127.0.0.1"]
    files = ["-keyout", "key.pem", "-out", "ca.pem"]
    curve = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    subprocess.run(["openssl", "req", "-x509", "-nodes", *curve, *subject, *files], check=True, capture_output=True)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain("ca.pem", "key.pem")
    wire = await relay(hub, tls)
    wire.rewrite = lambda chunk: (
        chunk.replace(b"GET /ha/api", b"GET /api") if b"GET /api" not in chunk else b"no\r\n\r\n"
    )
    wire.url += "/ha/api/"
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for name in ("HTTPS_PROXY", "https_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{deaf.getsockname()[1]}")
        monkeypatch.delenv("no_proxy")
        monkeypatch.delenv("NO_PROXY")

        trusting = (await start_bridge(wire, home_assistant_ca_file=tmp_path / "ca.pem")).hub
        wary = (await start_bridge(wire)).hub

        assert (await trusting.get("/api/")).json() == {"message": "API running."}
        assert "HOME_ASSISTANT_CA_FILE" in wary.problem.hint
        with pytest.raises(HubUnreachable, match="certificate"):
            await wary.rest.request("GET", "/api/")


@pytest.fixture
def scripted(held, start_bridge):
    """A link to a server that signs anyone in and answers each command from a table."""

    async def start(**results):
        table = {
            "auth/current_user": {"id": "u", "is_admin": False},
            "get_config": {"state": "RUNNING"},
            **{f"config/{name}_registry/list": [] for name in ("entity", "device", "area", "floor", "label")},
        } | results

        async def talk(connection):
            await connection.send('{"type": "auth_required"}')
            await connection.recv()
            await connection.send('{"type": "auth_ok"}')
            with pytest.raises(Exception, match="close|1009"):  # noqa: RUF043
                while message := json.loads(await connection.recv()):
                    reply = {"id": message["id"], "type": "result", "result": table.get(message["type"])}
                    unknown = {"error": {"code": "unknown_command", "message": ""}}
                    await connection.send(json.dumps(reply | (unknown if message["type"] == "person/list" else {})))
                    if message["type"] == "subscribe_entities":
                        await connection.send(json.dumps({"id": message["id"], "type": "event", "event": {"a": {}}}))

        server = await held.enter(serve_websocket(talk, "127.0.0.1", 0))
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        return (await start_bridge(SimpleNamespace(url=url, token="any"), request_timeout_seconds=60)).hub

    return start


async def test_a_hub_that_is_still_starting_is_an_error_and_not_an_empty_home(scripted):
    with pytest.raises(HubUnreachable, match="still starting"):
        await (await scripted(get_config={"state": "NOT_RUNNING"})).current()


async def test_a_missing_command_is_unsupported_and_the_rest_works(scripted):
    link = await scripted(get_services={"light": {}})

    with pytest.raises(Unsupported, match="person/list"):
        await link.query("person/list")
    assert await link.query("get_services") == {"light": {}}


async def test_a_reply_of_many_megabytes_works_and_one_past_the_limit_names_its_size(scripted, monkeypatch):
    assert len(await (await scripted(get_services="x" * 25_000_000)).query("get_services")) == 25_000_000

    monkeypatch.setattr("ambient_bridge.hub.socket.MOST_MESSAGE_BYTES", 2**20)
    with pytest.raises(HubUnreachable, match=r"limit of 1 MiB: .*20000\d\d bytes"):
        await (await scripted(get_services="x" * 2_000_000)).query("get_services")


@pytest.mark.parametrize(
    ("fault", "error", "requests"),
    [
        (httpx.Response(401), HubUnauthorized, 1),
        (httpx.ReadTimeout("http://127.0.0.1:1"), NoReply, 2),
        (httpx.ConnectError("http://127.0.0.1:1"), HubUnreachable, 2),
        (httpx.Response(200, content=b"x" * (16 * 2**20 + 1)), HubError, 2),
    ],
)
async def test_an_http_fault_has_its_own_error_with_no_address_and_no_retry(tmp_path, fault, error, requests):
    rest = Rest(settings_for(SimpleNamespace(url="http://127.0.0.1:1", token="t"), tmp_path), lambda: False)
    with respx.mock:
        route = respx.get("http://127.0.0.1:1/api/").mock(side_effect=[fault, fault])
        for _ in range(2):
            with pytest.raises(error) as raised:
                await rest.request("GET", "/api/")
    await rest.close()

    assert (route.call_count, "127.0.0.1" in raised.value.message) == (requests, False)
