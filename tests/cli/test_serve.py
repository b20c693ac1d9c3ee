"""`serve` and `demo`, mostly as real child processes."""

import json
import os
import re
import shlex
import signal
import socket
import subprocess
from pathlib import Path

import httpx
import pytest

from tests.realhub.install import free_port

HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


def converse(child, *requests):
    """The results, having seen that each line of stdout is protocol."""
    results = []
    for id, (method, params) in enumerate([("initialize", HELLO), *requests]):
        print(
            json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": params}), file=child.stdin, flush=True
        )
        while (message := json.loads(child.stdout.readline())).get("id") != id:
            assert message["jsonrpc"] == "2.0"
        results.append(message["result"])
        if not id:
            print('{"jsonrpc": "2.0", "method": "notifications/initialized"}', file=child.stdin, flush=True)
    return results[1:]


def health(url):
    return httpx.get(url.removesuffix("/mcp") + "/health", trust_env=False, verify=False, timeout=60).json()["status"]


@pytest.mark.parametrize(
    ("settings", "cause", "fix"),
    [
        ({"home_assistant_token": None}, "HOME_ASSISTANT_TOKEN is not set", "ambient-bridge init"),
        ({"home_assistant_url": "ftp://hub:8123"}, "HOME_ASSISTANT_URL is not valid", "Correct it in .env"),
        ({"policy": "version = 1\n[[alow]]\n"}, "policy.toml", "allow"),
        ({"policy_file": "gone.toml"}, "gone.toml", "Check the path"),
        ({"data_dir": ".env"}, "database cannot be used", "DATA_DIR"),
    ],
)
def test_a_bad_set_up_stops_it_with_the_cause_and_the_fix(cli, demo, settings, cause, fix):
    cli.use(demo, **settings)
    for words in (["serve"], ["serve", "--stdio", "-o", "json"]):
        ran = cli(*words)
        assert (ran.code, ran.out, len(ran.err.splitlines())) == (2, "", 2)
        assert cause in ran.err and fix in ran.err


def test_a_taken_port_is_named(cli, demo):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        cli.use(demo, mcp_port=taken.getsockname()[1])
        ran = cli("serve")
    assert (ran.code, ran.out, len(ran.err.splitlines())) == (2, "", 2)
    assert "already in use" in ran.err and "MCP_PORT" in ran.err


def test_a_scope_is_not_silently_ignored_over_http(cli):
    assert "--scope goes with --stdio" in cli("serve", "--scope", "read").err


def test_it_says_what_is_in_force_and_starts_with_the_hub_down(cli, demo, launch):
    cli.use(demo, home_assistant_url=f"http://127.0.0.1:{free_port()}", read_only=None, readonly=False)
    child = launch("serve")
    assert "Did you mean READ_ONLY?" in child.stderr.readline()
    assert "nothing listens at that address. The bridge is degraded and keeps trying." in child.stderr.readline()
    assert "HOME_ASSISTANT_URL" in child.stderr.readline()
    banner = dict(child.stdout.readline().strip().split(None, 1) for _ in range(6))
    assert banner["Mode"].startswith("read only") and banner["Policy"].startswith("the packaged everyday.toml")
    assert health(banner["MCP"]) == "degraded"
    child.terminate()
    assert (child.communicate(), child.returncode) == (("", ""), 0)


def test_a_rejected_token_is_said_once_and_leaves_it_degraded(cli, still_hub, launch):
    cli.use(still_hub, token="not-the-right-token")
    child = launch("serve", "-o", "json")
    assert "rejected the bridge's token" in child.stderr.readline()
    assert "HOME_ASSISTANT_TOKEN" in child.stderr.readline()
    assert health(json.loads(child.stdout.readline())["url"]) == "degraded"
    child.terminate()
    assert child.communicate() == ("", "")


def test_stdio_at_debug_keeps_stdout_for_the_protocol_and_the_token_out_of_the_log(cli, hub, launch):
    cli.use(hub, log_level="debug")
    child = launch("serve", "--stdio")
    (result,) = converse(
        child, ("tools/call", {"name": "ha_control", "arguments": {"action": "turn_on", "targets": ["台灯"]}})
    )
    out, err = child.communicate()
    assert (result["structuredContent"]["status"], out, child.returncode) == ("done", "", 0)
    assert "Tool called" in err and "everyday.toml" in err
    assert not any(part in err for part in hub.admin_token.split("."))
    assert cli("audit", "list", "-o", "json").json["entries"][0]["client"] == "stdio"


def test_the_demo_serves_stdio_within_a_scope(launch):
    child = launch("demo", "--stdio", "--scope", "read")
    (listed,) = converse(child, ("tools/list", {}))
    assert all(tool["annotations"]["readOnlyHint"] for tool in listed["tools"])
    assert (child.communicate()[0], child.returncode) == ("", 0)


def test_all_that_the_demo_prints_works_and_the_owners_home_is_left_alone(cli, hub, launch, inspector):
    cli.use(hub, read_only=True)
    own = {
        "HOME_ASSISTANT_URL": hub.url,
        "HOME_ASSISTANT_TOKEN": hub.admin_token,
        "DATA_DIR": "data",
        "READ_ONLY": "true",
    }
    port = free_port()
    child = launch("demo", env=own | {"MCP_PORT": str(port)})
    lines = [line.strip() for line in iter(child.stdout.readline, "  demo audit list\n")]

    def printed(start):
        return next(line for line in lines if line.startswith(start))

    assert printed("MCP").split()[1] == f"http://127.0.0.1:{port}/mcp"
    assert httpx.get(printed("Console").split()[1], trust_env=False, verify=False).status_code == 200
    called = inspector.run(*shlex.split(printed("npx"))[3:])
    assert (called.returncode, "structuredContent" in called.stdout) == (0, True), called.stderr

    script = "\n".join(map(printed, ["demo()", "demo do turn_on", "demo do unlock", "demo approvals"]))
    ran = subprocess.run(["bash", "-c", script], env=os.environ | own, capture_output=True, text=True)
    assert "Done: turn on" in ran.stdout
    id = re.search(r"(\w+)  Unlock Main Entrance\?", ran.stdout)[1]
    env_file = Path(re.search(r"--env-file (\S+)", script)[1])
    assert cli("--env-file", env_file, "approvals", "approve", id).code == 0
    assert cli("--env-file", env_file, "if", "Main Entrance", "eq", "unlocked").code == 0

    child.send_signal(signal.SIGINT)
    assert (child.communicate()[1], child.returncode) == ("", 0)
    assert (hub.calls(), Path("data").exists(), env_file.parent.exists()) == ([], False, False)
