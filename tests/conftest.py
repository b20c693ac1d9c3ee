"""What every test shares: fixtures, a repeatable hypothesis, and nothing of the developer's own set-up."""

import gc
import os
import signal
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = [f"tests.fixtures.{file.stem}" for file in sorted(Path(__file__).parent.glob("fixtures/*.py"))]

SETTINGS = (
    "HOME_ASSISTANT_", "MCP_", "HISTORY_", "APPROVAL_", "AUDIT_", "AMBIENT_", "READ_ONLY", "POLICY_FILE", "DATA_DIR",
    "PUBLIC_URL", "DEVICE_CODES", "BATTERY_WARNING_", "IGNORED_DIAGNOSTIC_", "REQUEST_TIMEOUT_", "LOG_LEVEL", "OAUTH_",
    "TRUSTED_PROXIES", "INGRESS_", "SUPERVISOR_TOKEN",
)  # fmt: skip

SPECIAL_HUBS = ("stage_hub", "_shared_murky_hub", "_shared_quirky_hub", "storied_hub", "_shared_yaml_hub")

settings.register_profile(
    "repeatable", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("repeatable")


def pytest_configure():
    # A run started in the background ignores Ctrl-C, and so would every command that a test interrupts.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for name in [name for name in os.environ if name.upper().startswith(SETTINGS)]:
        del os.environ[name]
    os.environ["no_proxy"] = os.environ["NO_PROXY"] = "127.0.0.1,localhost,::1"
    gc.set_threshold(20_000)  # as `ambient-bridge` does


def pytest_collection_modifyitems(items):
    """Run the tests of each special hub together and first, so that only one worker has to start that hub."""

    def turn(item):
        for position, hub in enumerate(SPECIAL_HUBS):
            if hub in item.fixturenames:
                return position
        return len(SPECIAL_HUBS)

    items.sort(key=turn)


def pytest_collection_finish():
    gc.freeze()  # all that is imported by now stays, and each full collection would walk through it again


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session", autouse=True)
def _away_from_the_checkout(tmp_path_factory):
    """Fixtures that outlive a test find no `.env` and no data folder of the developer's either."""
    folder = tmp_path_factory.mktemp("session")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("XDG_DATA_HOME", str(folder / ".data"))
        yield


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / ".data"))


def _left_out(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    skipped = reporter.stats.get("skipped", []) if reporter else []
    return Counter(report.longrepr[2].removeprefix("Skipped: ") for report in skipped)


def pytest_sessionfinish(session):
    if os.environ.get("CI") == "true" and _left_out(session.config):
        session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED


def pytest_terminal_summary(terminalreporter, config):
    if left_out := _left_out(config):
        terminalreporter.section("left out", yellow=True)
        for reason, count in left_out.items():
            terminalreporter.line(f"{count} not run: {reason}")
        if os.environ.get("CI") == "true":
            terminalreporter.line("With CI=true every test must run, so this run fails.", red=True)
