"""No module has a way round the executor. The import contracts close most ways, and the check here closes the rest.

The contracts see only whole packages of the standard library, and neither a released name nor an attribute.
"""

import ast
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ambient_bridge.moved.table import MODULES

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "src/ambient_bridge"

# What may be imported or named only by the modules beside it. A name covers all that is under it.
NAMES = {
    "socket": {"hub.socket", "web.listener", "demo.hub"},
    "mcp.client": {"cli.shell.remote"},
    **{name: set() for name in ("urllib.request", "http.client", "xmlrpc", "httpcore", "httpcore2")},
    **{name: set() for name in ("asyncio.open_connection", "anyio.connect_tcp")},
    **{name: set() for name in ("subprocess", "os.system", "os.popen", "anyio.run_process", "anyio.open_process")},
    **{name: set() for name in ("asyncio.create_subprocess_exec", "asyncio.create_subprocess_shell")},
    "importlib.import_module": {"discovery", "moved.importer", "moved.names"},
    "sys.modules": {"moved.importer"},
    **{name: set() for name in ("__import__", "eval", "exec", "pkgutil.resolve_name")},
    "ambient_bridge.moved": {"__init__", "moved.importer", "moved.members", "moved.names"},
    **{f"ambient_bridge.{old}": set() for old in MODULES},
}
# The attributes that lead to a connection, or to the token with which to make one.
ATTRIBUTES = {
    "_transport": {"hub.client", "hub.transport"},
    "_fetch_any": {"hub.client"},
    "create_connection": set(),
    "home_assistant_token": {
        *("settings", "hub.socket", "hub.rest", "home_assistant_app.__main__"),
        *("cli.init", "cli.demo", "cli.policy", "cli.checks.files"),
    },
}
# Through these, a module that some other module has imported is reached with no import of its own.
PACKAGES = {"ambient_bridge", "ambient_bridge.hub", "ambient_bridge.control", "ambient_bridge.control.execution"}
RELEASED_MEMBERS = re.compile(r"(.*[._])?hub\.(socket|rest|get)")


def imports_in(nodes):
    """Yield the local name and the full name of each thing that is imported."""
    for node in nodes:
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield alias.asname or alias.name, alias.name
                if not alias.asname and "." in alias.name:
                    yield (alias.name.partition(".")[0],) * 2
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                yield alias.asname or alias.name, f"{'.' * node.level}{node.module or ''}.{alias.name}"


def ways_round(module, source):
    """Return what the module's source imports or names, and must not."""
    nodes = list(ast.walk(ast.parse(source)))
    imports = list(imports_in(nodes))
    imported = dict(imports)
    names = {full_name for _, full_name in imports}
    found = {name for name in names if name in PACKAGES or name.startswith(".")}
    attributes = set()
    for node in nodes:
        if isinstance(node, ast.Attribute):
            attributes.add(node.attr)
            if isinstance(node.value, ast.Name) and node.value.id in imported:
                names.add(f"{imported[node.value.id]}.{node.attr}")
            if node.attr in ("socket", "rest", "get") and RELEASED_MEMBERS.fullmatch(ast.unparse(node)):
                found.add(f"Hub.{node.attr}")
        elif isinstance(node, ast.Constant):
            attributes.add(node.value)
        elif isinstance(node, ast.Name) and node.id in ("__import__", "eval", "exec"):
            names.add(node.id)
    for name in names:
        parts = name.split(".")
        covering = {".".join(parts[: length + 1]) for length in range(len(parts))}
        found.update(each for each in covering & NAMES.keys() if module not in NAMES[each])
    if module != "moved.table":
        found.update(each for each in attributes & ATTRIBUTES.keys() if module not in ATTRIBUTES[each])
    return found


def test_no_module_has_a_way_round():
    found = {}
    for path in PACKAGE.rglob("*.py"):
        module = ".".join(path.relative_to(PACKAGE).with_suffix("").parts)
        if ways := ways_round(module, path.read_bytes()):
            found[module] = ways
    assert found == {}


def view_with(code):
    return f"{(PACKAGE / 'views/health.py').read_text(encoding='utf-8')}\n{code}\n"


@pytest.mark.parametrize(
    ("code", "caught"),
    [
        ("hub.socket()", "Hub.socket"),
        ("self._hub.rest.request('POST', path)", "Hub.rest"),
        ("hub.get('/api/webhook/door')", "Hub.get"),
        ("bridge.hub._transport.pool", "_transport"),
        ("getattr(hub, '_transport')", "_transport"),
        ("hub.settings.home_assistant_token", "home_assistant_token"),
        ("import socket as wire", "socket"),
        ("from urllib import request", "urllib.request"),
        ("from http.client import HTTPConnection", "http.client"),
        ("import asyncio as aio; aio.open_connection", "asyncio.open_connection"),
        ("import subprocess", "subprocess"),
        ("from ambient_bridge.control.executor import Executor", "ambient_bridge.control.executor"),
        ("from ambient_bridge.control import executor", "ambient_bridge.control.executor"),
        ("from ambient_bridge.moved.names import object_at", "ambient_bridge.moved"),
        ("from ambient_bridge import hub; hub.writer", "ambient_bridge.hub"),
        ("import ambient_bridge.errors; ambient_bridge.hub.writer", "ambient_bridge"),
        ("from ..control import executor", "..control.executor"),
        ("import importlib; importlib.import_module(name)", "importlib.import_module"),
        ("__import__(name)", "__import__"),
        ("import sys; sys.modules[name]", "sys.modules"),
    ],
)
def test_a_way_round_that_is_planted_in_a_view_is_found(code, caught):
    assert ways_round("views.health", view_with(code)) == {caught}


def test_an_import_that_is_planted_in_a_view_or_a_tool_breaks_a_contract(tmp_path):
    of_the_hub = ("writer", "transport", "socket", "connection", "pool", "rest", "notifications", "guard_link")
    protected = ["httpx", "httpx2", "websockets", "ambient_bridge.control.execution.executor"]
    protected += [f"ambient_bridge.hub.{name}" for name in of_the_hub]
    copy = shutil.copytree(PACKAGE, tmp_path / "ambient_bridge", ignore=shutil.ignore_patterns("__pycache__"))
    importers = ("views", "tools", "hub")
    for package in importers:
        planted = view_with("\n".join(f"import {name}" for name in protected))
        (copy / package / "planted.py").write_text(planted, encoding="utf-8")
    command = [Path(sys.executable).with_name("lint-imports"), "--no-cache", "--config", ROOT / "pyproject.toml"]

    linted = subprocess.run(command, cwd=tmp_path, env=os.environ | {"COLUMNS": "200"}, capture_output=True, text=True)

    broken = set(re.findall(r"ambient_bridge\.(\w+)\.planted -> (\S+)", linted.stdout))
    assert linted.returncode == 1
    assert {(package, name) for package in importers for name in protected} - broken == set()
