"""The bridge as a process, and as real clients meet it."""

import asyncio
import json
import signal
import socket
import subprocess
import time
from contextlib import asynccontextmanager

import pytest
import time_machine
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp_types import ElicitResult

from ambient_bridge.approvals.console_address import running_console
from ambient_bridge.audit.journal import AuditEvent, Entry, append
from ambient_bridge.errors import ConfigurationError
from ambient_bridge.web.listener import bind
from tests.fixtures.bridges import Assistant, settings_for
from tests.fixtures.servers import COMMAND, MODES, environment_for, until
from tests.web.wire import LEGACY, MODERN, modern, open_stream, status_with

ERAS = pytest.mark.parametrize(("era", "version"), [("modern", MODERN), ("legacy", LEGACY)])


async def switches_the_lamp(assistant, hub):
    assert "ha_control" in [tool.name for tool in (await assistant.client.list_tools()).tools]
    assert (await assistant.call("ha_get_entity", entity_id="desk lamp"))["area"] == "Büro"
    report = await assistant.call("ha_control", action="turn_off", targets=["desk lamp"])
    assert report["effects"][0]["outcome"] == "verified"
    assert [call["service"] for call in hub.calls()] == ["turn_off"]


@ERAS
async def test_a_client_reads_writes_and_hears_progress_over_http(serve, hub, era, version):
    served = await serve(hub)
    assistant = await served.assistant(era)
    assert assistant.client.protocol_version == version
    await switches_the_lamp(assistant, hub)

    progress = asyncio.Queue()
    batch = {"operations": [{"tool": "ha_control", "arguments": {"action": "turn_on", "targets": ["desk lamp"]}}]}
    await assistant.client.call_tool("ha_run_batch", batch, progress_callback=lambda *step: progress.put(step))
    assert (await asyncio.wait_for(progress.get(), 30))[1] == 1
    pending = await assistant.call("ha_control_access", action="unlock", targets=["lock.main_entrance"])
    assert pending["approval"]["url"] == f"{served.url}/approvals/{pending['approval']['id']}"


@pytest.mark.parametrize("era", MODES)
async def test_only_a_token_made_to_trust_prompts_is_prompted_over_http(serve, hub, era):
    async def approve(_context, _prompt):
        return ElicitResult(action="accept", content={"approve": True})

    served, unlock = await serve(hub), {"action": "unlock", "targets": ["lock.main_entrance"]}
    plain = await served.assistant(era, client="plain", elicitation_callback=approve)
    assert (await plain.call("ha_control_access", **unlock))["status"] == "pending"
    assert hub.calls() == []
    trusted = await served.assistant(era, client="trusted", trusts_prompts=True, elicitation_callback=approve)
    assert (await trusted.call("ha_control_access", **unlock))["status"] == "done"
    assert [call["service"] for call in hub.calls()] == ["unlock"]


@ERAS
async def test_a_client_reads_and_writes_over_stdio(hub, held, tmp_path, era, version):
    environment = environment_for(settings_for(hub, tmp_path))
    child = StdioServerParameters(command=COMMAND, args=["serve", "--stdio"], env=environment)
    with (tmp_path / "log").open("w") as log:
        client = await held.enter(Client(stdio_client(child, errlog=log), mode=MODES[era]))
    assert client.protocol_version == version
    await switches_the_lamp(Assistant(client), hub)


@asynccontextmanager
async def over_stdio(settings):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    child = await asyncio.create_subprocess_exec(COMMAND, "serve", "--stdio", env=environment_for(settings), **pipes)
    try:
        yield child
    finally:
        if child.returncode is None:
            child.kill()
        child.stdin.close()
        await child.communicate()


@pytest.mark.parametrize("ending", ["end of input", "SIGTERM"])
async def test_stdout_carries_only_protocol_at_debug_and_a_write_in_flight_is_answered(hub, tmp_path, ending):
    slow = modern(None, "tools/call", name="ha_control", arguments={"action": "turn_on", "targets": ["light.shed"]})
    async with asyncio.timeout(60), over_stdio(settings_for(hub, tmp_path, log_level="DEBUG")) as child:
        child.stdin.write(f"{json.dumps(slow['json'])}\r\n".encode())
        await until(lambda: asyncio.to_thread(hub.calls))
        child.terminate() if ending == "SIGTERM" else child.stdin.close()
        output, log = await asyncio.gather(child.stdout.read(), child.stderr.read())
        assert await child.wait() == 0
    assert json.loads(output)["result"]["structuredContent"]["effects"][0]["outcome"] == "verified"
    assert b"Tool called" in log
    assert b"Traceback" not in log
    assert hub.admin_token.encode() not in log


@pytest.mark.parametrize("era", MODES)
async def test_inspector_lists_and_calls_the_tools(serve, shared_hub, inspector, era):
    served = await serve(shared_hub)
    header = f"Authorization: Bearer {await served.token()}"

    async def inspect(*arguments):
        common = ("--cli", served.mcp_url, "--header", header, "--protocol-era", era, "--format", "json", "--method")
        done = await asyncio.to_thread(inspector.run, *common, *arguments)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)["result"]

    listed = await inspect("tools/list", "--strict")
    assert {"ha_get_entity", "ha_control"} <= {tool["name"] for tool in listed["tools"]}
    called = await inspect(
        "tools/call", "--tool-name", "ha_get_entity", "--tool-args-json", '{"entity_id":"desk lamp"}'
    )
    assert called["structuredContent"]["entity_id"] == "light.desk"


async def test_sigterm_ends_streams_answers_a_write_in_flight_and_exits_cleanly(spawn, hub):
    child = await spawn(hub)
    token = await child.token()
    assert running_console(child.settings.data_dir) == child.url
    streams = [await open_stream(child, token, era) for era in MODES]

    def call(tool, **arguments):
        request = modern(token, "tools/call", name=tool, arguments=arguments)
        return asyncio.create_task(child.http.post("/mcp", **request))

    waiting = call("ha_wait_for", entity_id="light.desk", state="off", timeout_seconds=45)
    writing = call("ha_control", action="turn_on", targets=["light.shed"])
    await until(lambda: asyncio.to_thread(hub.calls))
    child.process.terminate()
    for stream in streams:
        await stream.aread()
    assert not waiting.done()
    assert (await writing).json()["result"]["structuredContent"]["effects"][0]["outcome"] == "verified"
    assert ((await waiting).status_code, (await waiting).json()["error"]) == (503, "stopping")
    # A second signal could arrive once the process has given up its handler, and kill it.
    assert await asyncio.to_thread(child.process.wait, 60) == 0
    assert not any(word in child.log() for word in ("Traceback", " error ", " warning "))
    assert running_console(child.settings.data_dir) is None


async def test_a_revocation_holds_on_a_running_servers_next_request_and_ctrl_c_stops_it(spawn, shared_hub):
    child = await spawn(shared_hub)
    token = await child.token()
    assert await status_with(child, token) == 200
    await child.tokens.revoke("tester")
    assert await status_with(child, token) == 401
    assert await child.stop(signal.SIGINT) == 0
    assert "Traceback" not in child.log()


async def test_a_taken_port_is_an_error_with_its_fix_and_leaves_the_first_server_alone(serve, shared_hub):
    first = await serve(shared_hub)
    port = int(first.url.rpartition(":")[2])
    with pytest.raises(ConfigurationError, match=f"Port {port} on 127.0.0.1 is already in use") as caught:
        await serve(shared_hub, mcp_port=port)
    assert "MCP_PORT" in caught.value.hint
    assert running_console(first.settings.data_dir) == first.url


async def test_serving_removes_audit_rows_past_their_retention(serve, start_bridge, shared_hub):
    async def events():
        rows = await bridge.database.read(lambda connection: connection.execute("SELECT entry FROM audit").fetchall())
        return [json.loads(row["entry"])["event"] for row in rows]

    async def is_pruned():
        return await events() == [AuditEvent.PRUNED]

    bridge = await start_bridge(shared_hub, audit_retention_days=1)
    entry = Entry(AuditEvent.DRY_RUN, "old", "old", "control", "ha_control", {}, "Long ago.")
    with time_machine.travel(time.time() - 2 * 86_400):
        await bridge.database.write(lambda connection: append(connection, entry))
    assert await events() == [AuditEvent.DRY_RUN]
    await serve(bridge)
    await until(is_pruned, 30)


def test_a_connection_does_not_wait_to_fill_a_packet(shared_hub, tmp_path):
    with (
        bind(settings_for(shared_hub, tmp_path)) as listener,
        socket.create_connection(listener.getsockname()),
        listener.accept()[0] as accepted,
    ):
        assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
