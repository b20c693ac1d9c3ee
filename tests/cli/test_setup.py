"""`init`, `doctor` and `connect`."""

import json
import socket
import threading
import time
from contextlib import contextmanager
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from ambient_bridge.access import callers
from ambient_bridge.access.callers import CallerKind, CallerRecord
from ambient_bridge.access.recipes import RECIPES
from ambient_bridge.approvals.console_address import announce_console
from ambient_bridge.cli.checks.access import check_clients
from ambient_bridge.demo.recording import load_recording
from ambient_bridge.home.caller import Scope
from ambient_bridge.settings import load_settings, settings_from
from tests.fixtures.commands import Keyboard
from tests.realhub.install import free_port


def said(ran, status):
    return {c["check"]: f"{c['message']} {c['fix']}" for c in ran.json["checks"] if c["status"] == status}


@contextmanager
def answering(status):
    """A web server that is not the bridge."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(status)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def test_init_asks_checks_and_writes_a_set_up_that_works(cli, still_hub, monkeypatch):
    monkeypatch.setattr("ambient_bridge.cli.prompts.getpass", lambda _: f" {still_hub.admin_token} ")
    ran = cli("init", stdin=Keyboard(f"no scheme\n{still_hub.url}/api/\ny\n"))
    assert (ran.code, still_hub.admin_token in ran.out + ran.err) == (0, False)
    settings = load_settings()
    assert (settings.home_assistant_url, settings.read_only) == (still_hub.url, False)
    assert (settings.policy_file, Path(".env").stat().st_mode & 0o077) == (Path("policy.toml").absolute(), 0)
    monkeypatch.setenv("MCP_PORT", "0")
    doctor = cli("doctor", "-o", "json")
    assert (doctor.code, said(doctor, "problem")) == (0, {})


def test_init_overwrites_nothing(cli, demo):
    Path("policy.toml").write_text("version = 1")
    first = cli("init", "--url", demo.url, "-o", "json", stdin=demo.token).json
    assert (first["policy_kept"], first["read_only"], Path("policy.toml").read_text()) == (True, True, "version = 1")
    before = Path(".env").read_text()
    assert "already exists" in cli("init", "--url", demo.url, "--control", stdin=demo.token).err
    assert Path(".env").read_text() == before


@pytest.mark.parametrize(
    ("url", "token", "error"),
    [
        ("{url}", "wrong", "hub_unauthorized"),
        ("http://127.0.0.1:{closed}", "any", "hub_unreachable"),
        ("", "", "invalid_argument"),
    ],
)
def test_init_writes_nothing_that_it_could_not_check(cli, demo, url, token, error):
    ran = cli("init", "--url", url.format(url=demo.url, closed=free_port()), "-o", "json", stdin=token)
    assert (ran.json["error"], [*Path().iterdir()]) == (error, [])


def test_init_takes_an_address_without_its_scheme(cli, demo):
    assert cli("init", "--url", demo.url.removeprefix("http://"), stdin=demo.token).code == 0
    assert load_settings().home_assistant_url == demo.url


def test_init_keeps_a_second_home_apart(cli, demo, still_hub):
    Path("cabin").mkdir()
    cli("init", "--url", demo.url, stdin=demo.token)
    for file in ("cabin/.env", "flat.env"):
        assert cli("init", "--url", still_hub.url, "--env-file", file, stdin=still_hub.admin_token).code == 0
    homes = [load_settings(Path(file)) for file in (".env", "cabin/.env", "flat.env")]
    assert len({home.data_dir for home in homes}) == len({home.policy_file for home in homes}) == 3


def test_doctor_does_not_count_an_unused_feature_as_a_fault(cli, still_hub):
    cli.use(still_hub)
    Path(".env").chmod(0o600)
    ran = cli("doctor")
    assert (ran.code, ran.out.splitlines()[-1]) == (0, "All is well.")
    assert "the packaged everyday.toml" in ran.out


@pytest.mark.parametrize(
    ("settings", "status", "check", "words"),
    [
        ({"mcp_port": "x"}, "problem", "settings", "MCP_PORT is not valid"),
        ({"polcy_file": "x"}, "warning", "settings", "Did you mean POLICY_FILE?"),
        ({"home_assistant_url": None}, "problem", "hub", "is not set"),
        ({"home_assistant_url": "http://127.0.0.1:{closed}"}, "problem", "hub", "nothing listens"),
        ({"home_assistant_websocket_url": "ws://127.0.0.1:{closed}"}, "problem", "socket", "REST API answers, but its"),
        ({"token": "wrong"}, "problem", "token", "rejected"),
        ({"token": "{user}"}, "warning", "token", "not an administrator's"),
        ({"policy": "version = 1\n[[alow]]"}, "problem", "policy", "will not start"),
        ({"policy": 'version = 1\n[[deny]]\nname = "x"\nareas = ["Kichen"]'}, "problem", "policy", "Kitchen"),
        ({"approval_notify_service": "notify.gone"}, "problem", "notifications", "no notify service"),
        ({"device_codes": '{{"lock.gone": "1"}}'}, "warning", "codes", "lock.gone"),
        ({"data_dir": ".env"}, "problem", "data", "DATA_DIR"),
        ({"mcp_port": "{taken}"}, "problem", "server", "already in use"),
    ],
)
def test_doctor_names_the_fault_and_the_fix(cli, still_hub, settings, status, check, words):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        blanks = {"closed": free_port(), "user": still_hub.user_token, "taken": taken.getsockname()[1]}
        cli.use(still_hub, **{name: value and value.format(**blanks) for name, value in settings.items()})
        Path(".env").chmod(0o600)
        ran = cli("doctor", "-o", "json")
    assert words in said(ran, status)[check]
    assert (ran.code, ran.json["ok"]) == ((1, False) if status == "problem" else (0, True))


@pytest.mark.parametrize(
    ("version", "warns"),
    [("2025.11.3", True), ("2025.9.0", True), ("", True), ("2025.12.0", False), ("2026.1.0b2", False)],
)
def test_doctor_warns_of_a_hub_older_than_any_that_was_tried(cli, request, monkeypatch, version, warns):
    recording = load_recording()
    recording["replies"]["get_config"]["version"] = version
    monkeypatch.setattr("ambient_bridge.demo.hub.load_recording", lambda: recording)
    demo = request.getfixturevalue("demo")
    cli("init", "--url", demo.url, stdin=demo.token)
    monkeypatch.setenv("MCP_PORT", "0")
    ran = cli("doctor", "-o", "json")
    assert (ran.code, "tried on is 2025.12" in said(ran, "warning").get("version", "")) == (0, warns)


def test_doctor_notices_a_hub_with_no_recorder(cli, start_hub):
    cli.use(start_hub(without=["recorder"]))
    assert "recorder" in said(cli("doctor", "-o", "json"), "warning")["recorder"]


def test_doctor_notices_two_homes_in_one_data_folder(cli, demo, still_hub):
    cli("init", "--url", demo.url, stdin=demo.token)
    cli.use(still_hub, data_dir=None)
    assert "its own DATA_DIR" in said(cli("doctor", "-o", "json"), "warning")["data"]


async def test_doctor_follows_the_public_address_and_suspects_a_bot_rule(cli, still_hub, serve):
    port = free_port()
    served = await serve(still_hub, mcp_port=port, public_url=f"http://localhost:{port}")
    silent = CallerRecord(CallerKind.CONNECTION, "my-chatgpt", Scope.READ, signed_in_at=time.time())
    await served.database.write(lambda connection: callers.add(connection, silent))
    cli.use(still_hub, public_url=f"http://localhost:{port}/mcp/")
    warned = said(await cli.beside("doctor", "-o", "json"), "warning")
    assert "works, but is not HTTPS" in warned["public address"]
    assert "my-chatgpt signed in, and no call has come" in warned["clients"] and "bot rule" not in warned["clients"]
    behind_a_cdn = settings_from({"public_url": "https://bridge.example.com"})
    [blamed] = [
        check for check in check_clients(behind_a_cdn, [silent, replace(silent, name="two")], True) if check.fix
    ]
    assert "bot rule" in blamed.fix and "my-chatgpt, two" in blamed.message
    cli.use(still_hub, public_url=served.url, policy="version = ")
    problems = said(await cli.beside("doctor", "-o", "json"), "problem")
    assert "Restart it" in problems["public address"] and "keeps its last good policy" in problems["policy"]


@pytest.mark.parametrize(("status", "fix"), [(403, "bot rule"), (502, "forward every path")])
def test_doctor_tells_a_blocking_proxy_from_a_misdirected_one(cli, demo, status, fix):
    Path("data").mkdir()
    with answering(status) as url, announce_console(Path("data"), url):
        cli.use(demo, public_url=url)
        assert fix in said(cli("doctor", "-o", "json"), "problem")["public address"]


@pytest.mark.parametrize("client", [c for c in RECIPES if c != "claude-desktop"])
def test_connect_gives_the_address_and_no_secret(cli, demo, client):
    cli.use(demo, public_url="https://bridge.test/")
    snippet = cli("connect", client.upper(), "-o", "json").json["snippet"]
    assert "https://bridge.test/mcp" in snippet
    assert not snippet.startswith("{") or json.loads(snippet)
    assert demo.token not in cli("connect", client).out
    assert not Path("data/bridge.db").exists()


def test_connect_says_that_a_hosted_client_needs_a_public_address(cli):
    out = cli("connect", "ChatGPT").out
    assert "PUBLIC_URL" in out and "127.0.0.1" not in out
    assert "http://127.0.0.1:8000/mcp" in cli("connect", "VS Code").out
    assert "claude-code" in cli("connect", "notepad").err


async def test_the_desktop_snippet_starts_this_home_from_any_folder(cli, demo, tmp_path):
    cli.use(demo)
    snippet = (await cli.beside("connect", "claude-desktop", "-o", "json")).json["snippet"]
    server = json.loads(snippet)["mcpServers"]["ambient-bridge"]
    with (tmp_path / "log").open("w") as log:
        async with Client(stdio_client(StdioServerParameters(**server, cwd="/"), errlog=log)) as client:
            assert not (await client.call_tool("ha_get_entity", {"entity_id": "light.desk"})).is_error
