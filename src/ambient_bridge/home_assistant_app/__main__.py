"""The app's entry point: read the options, give up root, ask the Supervisor about the app, and serve."""

import asyncio
import gc
import os
import sys
from pathlib import Path

import cyclopts

from ambient_bridge.cli.failure import report
from ambient_bridge.cli.invocation import Exit, Invocation, invocation
from ambient_bridge.cli.serve import serve_with
from ambient_bridge.errors import BridgeError, ConfigurationError
from ambient_bridge.home_assistant_app.hints import use_app_hints
from ambient_bridge.home_assistant_app.options import CORRECT_IT, read_options
from ambient_bridge.home_assistant_app.privileges import drop_root
from ambient_bridge.hub.supervisor import read_installed_app
from ambient_bridge.logs import configure_logging
from ambient_bridge.settings import SUPERVISOR_ADDRESS, settings_from

MCP_PORT = 8000
INGRESS_PORT = 8099
# A tunnel app is on the Supervisor's network, or comes through its gateway when it shares the host's.
TRUSTED_PROXIES = ("127.0.0.1", "::1", "172.30.32.0/23")


def run_app(
    *,
    data_dir: Path = Path("/data"),
    options_file: Path | None = None,
    supervisor_url: str = "http://supervisor",
    host: str = "0.0.0.0",
    port: int = MCP_PORT,
    ingress_port: int = INGRESS_PORT,
    ingress_peer: str = SUPERVISOR_ADDRESS,
) -> None:
    """Run the bridge as a Home Assistant app. The defaults are those of the Supervisor's container.

    The options are in `options.json` in the data folder, and the token is in SUPERVISOR_TOKEN.
    """
    token = os.environ.pop("SUPERVISOR_TOKEN", "").strip()
    if not token:
        raise ConfigurationError(
            "SUPERVISOR_TOKEN is not set, so this is not running as a Home Assistant app.",
            "Anywhere else, run `ambient-bridge serve`.",
        )
    fixed = {
        "home_assistant_url": f"{supervisor_url}/core",
        "home_assistant_token": token,
        "data_dir": data_dir.absolute(),
        "mcp_host": host,
        "mcp_port": port,
        "ingress_port": ingress_port,
        "ingress_peer": ingress_peer,
        "trusted_proxies": TRUSTED_PROXIES,
    }
    settings = settings_from(read_options(options_file or data_dir / "options.json") | fixed, CORRECT_IT)
    configure_logging(settings.log_level)
    drop_root(settings.data_dir)
    installed = read_installed_app(supervisor_url, token, port)
    asyncio.run(serve_with(settings.as_app(installed)))


def main() -> None:
    """Run until a signal. An error that stops the start goes to the app's log, with its fix."""
    gc.set_threshold(20_000)  # as `ambient-bridge` does, for the million objects of a large home
    invocation.set(Invocation())
    use_app_hints()
    try:
        cyclopts.run(run_app)
    except BridgeError as error:
        report(error)
        sys.exit(Exit.ERROR)


if __name__ == "__main__":
    main()
