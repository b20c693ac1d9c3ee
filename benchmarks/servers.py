"""The servers under comparison, each on the same hub, and how each is asked the same things.

ha-mcp's search does more than the bridge's: it also looks inside definitions, which it fetches one by one for up to 30
s. Home Assistant parses all of `automations.yaml` for each, so 500 automations would use up that time.
`config_time_budget` ends the fetching after the first ten. A filter by domain or area would skip it.

The bridge gives a verdict on each action of the light that is read. No automation hears these lights and no rule tells
their actions apart, so one decision gives all of a light's verdicts. Any other light has each action planned.
"""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx

from benchmarks.questions import light, phrase
from benchmarks.wire import LEGACY, MODERN, Wire
from tests.realhub.install import CACHE, COMMAND, free_port

HA_MCP = "8.7.0"
BIN = Path(sys.executable).parent
POLICY = (Path(__file__).parent.parent / "policies" / "everyday.toml").read_text(encoding="utf-8")


@dataclass
class Contender:
    name: str
    url: str
    token: str
    version: str
    calls: dict
    """By task: a function from the number of the question to a tool and its arguments."""
    pid: int | None = None

    def wire(self):
        return Wire(self.url, self.token, self.version)

    def megabytes(self, figure="VmRSS"):
        """Its resident memory now, or with `VmHWM`, at its peak."""
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.split(f"{figure}:")[1].split()[0]) / 1024


@contextmanager
def _running(command, folder, port, **settings):
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), **settings}
    with (folder / f"{port}.log").open("w+") as log:
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        try:
            while not _listens(port):
                if process.poll() is not None:
                    raise RuntimeError(f"{command[0]} ended:\n{Path(log.name).read_text()[-2000:]}")
                time.sleep(0.05)
            yield process
        finally:
            process.kill()
            process.wait()


def _listens(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


def _bridge_settings(hub, folder):
    return {
        "HOME_ASSISTANT_URL": hub.url,
        "HOME_ASSISTANT_TOKEN": hub.admin_token,
        "READ_ONLY": "false",
        "POLICY_FILE": "policy.toml",
        "DATA_DIR": str(folder / "data"),
    }


def bridge_command(hub, folder, *words):
    """Run a command with the settings of the bridge in `folder`, and return the finished process."""
    command, settings = [BIN / "ambient-bridge", *words], _bridge_settings(hub, folder)
    return subprocess.run(
        command, cwd=folder, env=settings, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", check=False
    )


def wait_for_home(contender):
    """Return once the bridge has read the home from its hub."""
    health = contender.url.removesuffix("/mcp") + "/health"
    deadline = time.monotonic() + 60
    while httpx.get(health, trust_env=False).json()["status"] != "ok":
        if time.monotonic() > deadline:
            raise RuntimeError("The bridge did not reach its hub within a minute.")
        time.sleep(0.1)


def new_token(hub, folder, name, scope):
    created = bridge_command(hub, folder, "token", "create", name, scope, "-o", "json")
    created.check_returncode()
    return json.loads(created.stdout)["token"]


def _in_both_eras(name, port, token, calls, process):
    url = f"http://127.0.0.1:{port}/mcp"
    eras = ((name, MODERN), (f"{name}, legacy", LEGACY))
    return [Contender(title, url, token, version, calls, process.pid) for title, version in eras]


def _state(number):
    return ("on", "off")[number % 2]


@contextmanager
def bridge(hub, folder, more_rules="", client="benchmark"):
    """The shipped everyday policy, with only its rate limit lifted. Yields it in both protocol eras."""
    port = free_port()
    rules = [line for line in POLICY.splitlines() if not line.startswith("max_writes_per_minute")]
    policy = "\n".join(["max_writes_per_minute = 10000", *rules, more_rules])
    (folder / "policy.toml").write_text(policy, encoding="utf-8")
    settings = _bridge_settings(hub, folder) | {"MCP_PORT": str(port)}
    token = new_token(hub, folder, client, "--control")
    calls = {
        "sensor": lambda _: ("ha_get_entity", {"entity_id": "sensor.bedroom_temperature"}),
        "light": lambda number: ("ha_get_entity", {"entity_id": light(number)}),
        "search": lambda number: ("ha_search_entities", {"query": phrase(number).words}),
        "summary": lambda _: ("ha_get_home_summary", {}),
        "switch": lambda number: ("ha_control", {"action": f"turn_{_state(number)}", "targets": ["light.study"]}),
    }
    with _running([BIN / "ambient-bridge", "serve"], folder, port, **settings) as process:
        yield _in_both_eras("Ambient Bridge", port, token, calls, process)


@contextmanager
def ha_mcp(hub, folder):
    environment = CACHE.parent / f"ha-mcp-{HA_MCP}"
    if not (environment / "bin" / "ha-mcp-web").exists():
        subprocess.run([BIN / "uv", "venv", "--quiet", "--clear", "--python", COMMAND[0], environment], check=True)
        install = ["pip", "install", "--quiet", "--compile-bytecode", "--python", environment, f"ha-mcp=={HA_MCP}"]
        subprocess.run([BIN / "uv", *install], check=True)
    port = free_port()
    settings = {
        "HOMEASSISTANT_URL": hub.url,
        "HOMEASSISTANT_TOKEN": hub.admin_token,
        "MCP_HOST": "127.0.0.1",
        "MCP_PORT": str(port),
        "HA_MCP_DISABLE_UPDATE_CHECK": "1",
        "FASTMCP_CHECK_FOR_UPDATES": "off",
    }
    # Its search also reads definitions from the hub one by one, by default for up to 30 s. This is the least it takes.
    searching = {"exact_match": False, "config_time_budget": 0.001}
    study = {"domain": "light", "entity_id": "light.study"}
    calls = {
        "sensor": lambda _: ("ha_get_state", {"entity_id": "sensor.bedroom_temperature"}),
        "light": lambda number: ("ha_get_state", {"entity_id": light(number)}),
        "search": lambda number: ("ha_search", {"query": phrase(number).words, **searching}),
        "summary": lambda _: ("ha_get_overview", {}),
        "switch": lambda number: ("ha_call_service", study | {"service": f"turn_{_state(number)}"}),
    }
    with _running([environment / "bin" / "ha-mcp-web"], folder, port, **settings) as process:
        yield _in_both_eras("ha-mcp", port, "unused", calls, process)


@contextmanager
def builtin(hub, _):
    """It has one read, of everything exposed, and does not verify a switch."""
    contender = Contender("Home Assistant's own", f"{hub.url}/api/mcp", hub.admin_token, LEGACY, {})
    names = {
        tool["name"].rpartition("__")[2]: tool["name"] for tool in contender.wire().request("tools/list", {})["tools"]
    }
    contender.calls = {
        "summary": lambda _: (names["GetLiveContext"], {}),
        "switch": lambda number: (names[f"HassTurn{_state(number).title()}"], {"name": "台灯"}),
    }
    yield [contender]


@contextmanager
def floor(_, folder):
    port = free_port()
    with _running([sys.executable, Path(__file__).with_name("floor.py"), str(port)], folder, port) as process:
        calls = {"sensor": lambda _: ("nothing", {})}
        yield _in_both_eras("Floor", port, "unused", calls, process)
