"""Ask Home Assistant's Supervisor how it has installed the bridge. Every app may ask this much about itself."""

from typing import Any

import httpx

from ambient_bridge.errors import ConfigurationError
from ambient_bridge.settings import InstalledApp

_TIMEOUT_SECONDS = 60
_START_AGAIN = "Start the app again. If this repeats, the Supervisor's log may say why."


def read_installed_app(supervisor_url: str, token: str, port: int) -> InstalledApp:
    """Return the app's names, and where the owner has published `port`."""
    headers = {"Authorization": f"Bearer {token}"}
    try:
        with httpx.Client(base_url=supervisor_url, headers=headers, timeout=_TIMEOUT_SECONDS, trust_env=False) as http:
            app, system = _data(http, "/addons/self/info"), _data(http, "/info")
        return InstalledApp(
            slug=app["slug"],
            hostname=app["hostname"],
            dns_names=tuple(app["dns"]),
            published_port=(app["network"] or {}).get(f"{port}/tcp"),
            machine_name=system["hostname"] or "homeassistant",
        )
    except httpx.HTTPStatusError as error:
        cause = f"it answered HTTP {error.response.status_code}"
    except httpx.HTTPError:
        cause = "it cannot be reached"
    except (ValueError, LookupError, TypeError, AttributeError):
        cause = "its answer cannot be read"
    raise ConfigurationError(f"The Supervisor did not say how the app is installed: {cause}.", _START_AGAIN)


def _data(http: httpx.Client, path: str) -> Any:
    return http.get(path).raise_for_status().json()["data"]
