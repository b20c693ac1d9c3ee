"""`init`: from nothing to a checked settings file and a starter policy. It overwrites nothing."""

import asyncio
from pathlib import Path

from ambient_bridge.cli import homes, output, prompts
from ambient_bridge.cli.invocation import command, invocation
from ambient_bridge.cli.private_file import write_env_file
from ambient_bridge.errors import ConfigurationError, InvalidArgument
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.definitions import Definitions
from ambient_bridge.policy.starter import starter_policy
from ambient_bridge.settings import (
    DEFAULT_ENV_FILE,
    default_data_dir,
    from_environment,
    separate_data_dir,
    settings_from,
)

_HEADING = "# Ambient Bridge. This file holds the hub's token: keep it private. docs/settings.md lists every setting.\n"
_AGAIN = "Nothing was written. Run `ambient-bridge init` again."


def init(*, url: str | None = None, control: bool = False, ca_file: Path | None = None) -> None:
    """Ask for the hub's address and token, check them, and write .env and a starter policy.

    The token is typed unseen, piped in, or taken from HOME_ASSISTANT_TOKEN. With --env-file, that file is written.

    Parameters
    ----------
    url
        Home Assistant's address, such as http://homeassistant.local:8123.
    control
        Let clients change things, under the policy. Without it the bridge only reads.
    ca_file
        The certificate of a private CA that signed the hub's.
    """
    file = invocation.get().env_file or DEFAULT_ENV_FILE
    if file.exists():
        raise ConfigurationError(
            f"{file} already exists, and was left as it is.",
            f"Check it with `{command('doctor')}`, or add another home with `ambient-bridge init --env-file NAME`.",
        )
    values = _hub_settings(url) | ({"home_assistant_ca_file": str(ca_file.absolute())} if ca_file else {})
    hub = Hub(settings_from(values, _AGAIN))
    starter = asyncio.run(_starter(hub))
    found = f"Found Home Assistant {hub.home.info.version}, with {len(hub.home.entities):,} entities."
    if not output.wants_json():
        output.line(found if hub.is_admin else f"{found} The token is not an administrator's, so more writes will ask.")
    control = control or (prompts.can_ask() and prompts.agree("Let assistants control things, under a policy?"))
    policy = file.with_name("policy.toml" if file.name == DEFAULT_ENV_FILE.name else f"{file.stem}.policy.toml")
    values |= {"home_assistant_url": hub.settings.home_assistant_url, "read_only": str(not control).lower()}
    values |= {"policy_file": f"./{policy.name}", "data_dir": str(_data_dir(file, values["home_assistant_url"]))}
    kept = _write(file, values, policy, starter)
    homes.remember_hub(settings_from(values))
    if output.wants_json():
        written = {"env_file": str(file), "policy_file": str(policy), "policy_kept": kept}
        output.print_json({"ok": True, **written, "read_only": not control, "admin": hub.is_admin})
        return
    output.line(f"Wrote {file}, with control {'on' if control else 'off (READ_ONLY=true)'}.")
    output.line(f"Kept the {policy} that was there." if kept else f"Wrote {policy}. Read it: it says what may be done.")
    output.line(f"Next: `{command('connect', 'CLIENT')}`, then `{command('serve')}`.")


def _hub_settings(url: str | None) -> dict[str, str]:
    exported = {name: value for name, value in from_environment().items() if name.startswith("home_assistant_")}
    url = url or exported.get("home_assistant_url") or _ask_for_address()
    checked = settings_from({"home_assistant_url": url}, _AGAIN).home_assistant_url
    # An exported token goes only to the hub that it was exported with.
    if settings_from(exported).home_assistant_url not in ("", checked):
        exported = {}
    if "home_assistant_token" not in exported:
        if prompts.can_ask():
            output.note(f"Create a long-lived access token at {checked}/profile/security and paste it here.")
        exported["home_assistant_token"] = prompts.secret("Home Assistant's token")
    return exported | {"home_assistant_url": checked}


def _ask_for_address() -> str:
    if not prompts.can_ask():
        raise InvalidArgument("Home Assistant's address is needed.", "Give it as --url http://homeassistant.local:8123")
    while True:
        url = prompts.ask("Home Assistant's address", "http://homeassistant.local:8123")
        try:
            return settings_from({"home_assistant_url": url}).home_assistant_url
        except ConfigurationError as error:
            output.note(error.message, "yellow")


async def _starter(hub: Hub) -> str:
    async with hub.running():
        home = await hub.current()
        return starter_policy(home, configuration=(await Definitions(hub).graph()).configuration)


def _data_dir(file: Path, hub_url: str) -> Path:
    if exported := from_environment().get("data_dir"):
        return Path(exported).expanduser().absolute()
    usual = default_data_dir(file)
    return separate_data_dir(file) if homes.serves_another_hub(usual, hub_url) else usual


def _write(file: Path, values: dict[str, str], policy: Path, starter: str) -> bool:
    """Returns whether a policy was already there."""
    kept = policy.exists()
    try:
        if not kept:
            with policy.open("x", encoding="utf-8") as stream:
                stream.write(starter)
    except OSError as error:
        raise ConfigurationError(
            f"{error.filename} cannot be written: {error.strerror}.", "Choose a folder that you can write to."
        ) from None
    write_env_file(file, values, _HEADING)
    return kept
