"""The scenarios of the official suite that need no fixtures of its own."""

import asyncio
import re

import pytest

from ambient_bridge import app

BOTH = ["tools-list", "resources-list", "prompts-list", "completion-complete"]
BOTH += ["server-sse-multiple-streams", "dns-rebinding-protection"]
SCENARIOS = {
    "2025-11-25": [*BOTH, "server-initialize", "server-session-lifecycle", "ping", "logging-set-level"],
    "2026-07-28": [
        *BOTH,
        *("caching", "http-header-validation", "sep-2164-resource-not-found"),
        "input-required-result-unsupported-methods",
    ],
}


@pytest.mark.parametrize("version", SCENARIOS)
async def test_the_generic_scenarios_pass(demo, serve, conformance, monkeypatch, version):
    credentials = []

    class WithToken(app.HostCheckMiddleware):
        """The suite cannot send a token, so one is added as each request comes in."""

        async def __call__(self, scope, receive, send):
            await super().__call__(scope | {"headers": [*scope.get("headers", ()), *credentials]}, receive, send)

    monkeypatch.setattr(app, "HostCheckMiddleware", WithToken)
    served = await serve(demo)
    credentials.append((b"authorization", f"Bearer {await served.token()}".encode()))

    for scenario in SCENARIOS[version]:
        arguments = ["server", "--url", served.mcp_url, "--scenario", scenario, "--spec-version", version]
        run = await asyncio.to_thread(conformance.run, *arguments)
        passed, failed = re.search(r"Passed: (\d+)/\d+, (\d+) failed", run.stdout + run.stderr).groups()
        assert (run.returncode, failed, passed != "0") == (0, "0", True), f"{scenario}\n{run.stdout}{run.stderr}"
