"""Settings from the environment and a `.env` file. The environment wins, and a blank value counts as unset.

The file is UTF-8, with one `NAME=value` on each line. Letter case in names, quotes, spaces, `export`, comments, a
byte-order mark and CRLF make no difference. A backslash inside double quotes is an escape, so a Windows path needs
single quotes or none. A name that is no setting is ignored, and `misspelt` finds it for `doctor` and `serve`.
"""

import hashlib
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from ipaddress import ip_network
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

import orjson
import platformdirs
from dotenv.parser import parse_stream
from pydantic import Field, PrivateAttr, SecretStr, ValidationError, ValidationInfo, field_validator, model_validator
from pydantic_settings import BaseSettings, NoDecode, PydanticBaseSettingsSource, SettingsConfigDict

from ambient_bridge.errors import ConfigurationError
from ambient_bridge.host_names import as_ip_address, with_scheme
from ambient_bridge.redaction import remember_secret

_Names = Annotated[tuple[str, ...], NoDecode]
_PATHS = ("home_assistant_ca_file", "policy_file", "data_dir")
_LISTS = (
    "mcp_allowed_hosts",
    "mcp_allowed_origins",
    "trusted_proxies",
    "oauth_client_hosts",
    "ignored_diagnostic_entities",
)
_CAUSES = {
    "bool_parsing": "it must be true or false",
    "float_parsing": "it must be a number with no unit, and with a point for decimals",
}
_PADDING = " \t\r\n\u00a0\u200b\"'“”‘’"

DEFAULT_ENV_FILE = Path(".env")
SUPERVISOR_ADDRESS = "172.30.32.2"
DIGITS_ONLY = "it must be a whole number in digits alone, with no point, comma, space, underscore or exponent"


def is_plain_digits(text: str) -> bool:
    """Tell whether a text is a whole number that reads the same everywhere, as `1.000` does not."""
    return re.fullmatch(r"[+-]?[0-9]{1,30}", text) is not None


def platform_data_dir() -> Path:
    return platformdirs.user_data_path("ambient-bridge", appauthor=False)


@dataclass(frozen=True, slots=True)
class InstalledApp:
    """How the Supervisor has installed the bridge as a Home Assistant app."""

    slug: str
    hostname: str
    """The name by which Home Assistant and other apps reach it."""
    dns_names: tuple[str, ...]
    """That name with its domain."""
    published_port: int | None
    """The machine's port that leads to `MCP_PORT`, once the owner has chosen one."""
    machine_name: str
    """The machine's name on the home network, without `.local`."""


class Settings(BaseSettings):
    """The hub's address and token may be absent, for commands on stored data: `require_hub()` insists on them."""

    model_config = SettingsConfigDict(extra="ignore", frozen=True)

    home_assistant_url: str = ""
    home_assistant_token: SecretStr = SecretStr("")
    home_assistant_websocket_url: str = ""
    home_assistant_ca_file: Path | None = None
    read_only: bool = True
    policy_file: Path | None = None
    data_dir: Path = Field(default_factory=platform_data_dir)
    mcp_host: str = "127.0.0.1"
    mcp_port: int = Field(8000, ge=0, le=65535)
    ingress_port: int | None = Field(None, ge=1, le=65535)
    ingress_peer: str = SUPERVISOR_ADDRESS
    public_url: str = ""
    mcp_allowed_hosts: _Names = ()
    mcp_allowed_origins: _Names = ()
    trusted_proxies: _Names = ("127.0.0.1", "::1")
    oauth_client_hosts: _Names = ("chatgpt.com", "claude.ai", "claude.com", "vscode.dev")
    approval_notify_service: str = ""
    device_codes: Annotated[dict[str, SecretStr], NoDecode] = Field(default_factory=dict)
    audit_retention_days: int = Field(365, ge=0)
    history_default_lookback_hours: int = Field(24, ge=1)
    history_max_lookback_hours: int = Field(168, ge=1)
    history_max_events: int = Field(500, ge=1)
    history_max_entities: int = Field(50, ge=1)
    battery_warning_threshold: float = Field(20, ge=0, le=100)
    ignored_diagnostic_entities: _Names = ()
    request_timeout_seconds: float = Field(10, gt=0, le=300)
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"] = "INFO"
    _installed_app: InstalledApp | None = PrivateAttr(None)

    @model_validator(mode="before")
    @classmethod
    def _as_people_type_them(cls, given: dict[str, object]) -> dict[str, object]:
        trimmed = {name: text.strip(_PADDING) if isinstance(text, str) else text for name, text in given.items()}
        return {name: value for name, value in trimmed.items() if value != ""}

    @field_validator("*", mode="before")
    @classmethod
    def _plain_number(cls, value: object, info: ValidationInfo) -> object:
        wanted = cls.model_fields[info.field_name or ""].annotation
        if wanted in (int, int | None) and isinstance(value, str) and not is_plain_digits(value):
            raise ValueError(DIGITS_ONLY)
        if wanted is float and isinstance(value, str) and not is_plain_digits(value.replace(".", "", 1)):
            raise ValueError(_CAUSES["float_parsing"])
        return value

    @field_validator("home_assistant_url")
    @classmethod
    def _hub_address(cls, url: str) -> str:
        return _address(url, ("http", "https"), "http://homeassistant.local:8123").removesuffix("/api")

    @field_validator("home_assistant_websocket_url")
    @classmethod
    def _socket_address(cls, url: str) -> str:
        return _address(url, ("ws", "wss"), "wss://home.example.com/api/websocket")

    @field_validator("public_url")
    @classmethod
    def _public_address(cls, url: str) -> str:
        return _address(url, ("https", "http"), "https://bridge.example.com").removesuffix("/mcp")

    @field_validator("home_assistant_token")
    @classmethod
    def _remembered(cls, token: SecretStr) -> SecretStr:
        text = token.get_secret_value()
        remember_secret(text)
        if not (text.isascii() and text.isprintable()) or " " in text:
            raise ValueError("it holds a space or a character that no token has; paste the token alone")
        return token

    @field_validator(*_LISTS, mode="before")
    @classmethod
    def _comma_separated(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        # No name holds a space or a semicolon, so these and the dress of a JSON list can mean only one thing.
        listed = re.sub(r"^\[\s*[\"'](.*)]$", r"\1", value, flags=re.DOTALL)
        return [name for part in re.split(r"[\s,;]+", listed.lower()) if (name := part.strip(_PADDING))]

    @field_validator("trusted_proxies")
    @classmethod
    def _networks(cls, proxies: tuple[str, ...]) -> tuple[str, ...]:
        for proxy in proxies:
            ip_network(proxy, strict=False)
        return proxies

    @field_validator("ingress_peer")
    @classmethod
    def _one_address(cls, peer: str) -> str:
        if as_ip_address(peer) is None:
            raise ValueError(f"it must be one IP address, such as {SUPERVISOR_ADDRESS}")
        return peer

    @field_validator("device_codes", mode="before")
    @classmethod
    def _codes(cls, value: object) -> object:
        try:
            codes = orjson.loads(value.replace("\u00a0", " ")) if isinstance(value, str) else value
        except orjson.JSONDecodeError:
            codes = None
        if not isinstance(codes, dict):
            raise ValueError('it must be a JSON object such as {"lock.front_door": "1234"}')
        return {key.strip().lower(): str(code) if isinstance(code, int) else code for key, code in codes.items()}

    @field_validator("approval_notify_service", "mcp_host")
    @classmethod
    def _lower_case(cls, name: str) -> str:
        return name.lower()

    @field_validator("log_level", mode="before")
    @classmethod
    def _upper_case(cls, level: str) -> str:
        return level.upper()

    def require_hub(self) -> None:
        given = {"HOME_ASSISTANT_URL": self.home_assistant_url, "HOME_ASSISTANT_TOKEN": self.home_assistant_token}
        if missing := [name for name, value in given.items() if not value]:
            raise ConfigurationError(
                f"{' and '.join(missing)} {'are' if len(missing) > 1 else 'is'} not set.",
                "Run `ambient-bridge init`, or edit .env. `ambient-bridge demo` needs no hub.",
            )

    @property
    def is_app(self) -> bool:
        """Whether the bridge runs as the Home Assistant app, whose owner has no shell and no `.env`."""
        return self._installed_app is not None

    @property
    def installed_app(self) -> InstalledApp | None:
        """What the Supervisor says of the app, when the bridge runs as one."""
        return self._installed_app

    def as_app(self, installed: InstalledApp) -> Self:
        """Return these settings for a bridge that runs as this app."""
        settings = self.model_copy()
        settings._installed_app = installed
        return settings

    @property
    def is_out_of_reach(self) -> bool:
        """Whether it is the app, with neither a public address nor a published port. Only other apps can call it."""
        return self.installed_app is not None and not self.installed_app.published_port and not self.public_url

    @property
    def default_policy_file(self) -> Path:
        """Where the policy is looked for when `POLICY_FILE` is not set."""
        return self.data_dir / "policy.toml"

    @property
    def policy_in_force(self) -> Path | None:
        """`POLICY_FILE`, or else the default file if there is one just now. None stands for the packaged policy."""
        if self.policy_file is None and os.path.lexists(self.default_policy_file):
            return self.default_policy_file
        return self.policy_file

    @property
    def socket_url(self) -> str:
        return self.home_assistant_websocket_url or f"ws{self.home_assistant_url.removeprefix('http')}/api/websocket"


def _address(url: str, schemes: tuple[str, str], example: str) -> str:
    if not url:
        return url
    url = with_scheme(url, *sorted(schemes))
    try:
        parts = urlsplit(url)
        usable = parts.scheme in schemes and parts.hostname and parts.port != 0 and not (parts.username or parts.query)
    except ValueError:
        usable = False
    if not usable or " " in url:
        raise ValueError(f"it must be an address such as {example}, starting with {schemes[0]}:// or {schemes[1]}://")
    return f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/')}"


class _Given(Settings):
    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return (init_settings,)


def settings_from(values: Mapping[str, object], hint: str = "Correct it in the environment.") -> Settings:
    """These values and the defaults: nothing is taken from the environment or a file."""
    try:
        return _Given.model_validate({name: value for name, value in values.items() if name in Settings.model_fields})
    except ValidationError as error:
        first = error.errors()[0]
        cause = first["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        cause = _CAUSES.get(first["type"], cause)
        raise ConfigurationError(f"{str(first['loc'][0]).upper()} is not valid: {cause}.", hint) from None


def load_settings(env_file: Path | None = None) -> Settings:
    """Read `env_file` (default: `.env` here, if there is one). A relative path in it is relative to that file."""
    if env_file and not env_file.exists():
        raise ConfigurationError(f"There is no settings file at {env_file}.", "Check the path after --env-file.")
    file = env_file or DEFAULT_ENV_FILE
    written, exported = read_env_file(file), from_environment()
    if env_file:
        _refuse_two_homes(file, written, exported)
    given = {"data_dir": str(default_data_dir(file))} | written | exported
    settings = settings_from(given, f"Correct it in {file} or the environment.")
    paths = {
        name: ((Path() if name in exported else file.parent) / path.expanduser()).absolute()
        for name in _PATHS
        if (path := getattr(settings, name))
    }
    return settings.model_copy(update=paths)


def default_data_dir(file: Path) -> Path:
    """A settings file with a name of its own is a home of its own."""
    return platform_data_dir() if file.name == DEFAULT_ENV_FILE.name else separate_data_dir(file)


def separate_data_dir(file: Path) -> Path:
    return platform_data_dir() / "homes" / hashlib.sha256(os.fsencode(file.resolve())).hexdigest()[:12]


def from_environment() -> dict[str, str]:
    given = {name.lower(): value for name, value in os.environ.items() if value.strip(_PADDING)}
    return {name: value for name, value in given.items() if name in Settings.model_fields}


def read_env_file(file: Path) -> dict[str, str]:
    """By lower-case name, settings or not. A line that would be passed over is an error: it may be the policy's."""
    try:
        with file.open(encoding="utf-8-sig") as stream:
            lines = list(parse_stream(stream))
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise ConfigurationError(f"{file} cannot be read: {error.strerror}.", "Check the file's permissions.") from None
    except UnicodeError:
        raise ConfigurationError(f"{file} is not UTF-8 text.", "Save it again, as UTF-8.") from None
    found: dict[str, str] = {}
    for key, value, original, unreadable in lines:
        # The text of a line starts with the blank lines before it.
        number = original.line + original.string.removesuffix(original.string.lstrip()).count("\n")
        if unreadable or (key and (value is None or not key.isprintable())):
            raise ConfigurationError(
                f"Line {number} of {file} is not NAME=value.", "Correct it, close its quotes, or start it with #."
            )
        if key and value and value.strip(_PADDING) and found.setdefault(key.lower(), value) != value:
            raise ConfigurationError(
                f"{key.upper()} is set twice in {file}, to different values.", f"Remove line {number} or the other."
            )
    return found


def misspelt(file: Path) -> dict[str, str | None]:
    """The names in the file that are no setting, each with the nearest that is."""
    unknown = (name for name in read_env_file(file) if name not in Settings.model_fields)
    known = [name.upper() for name in Settings.model_fields]
    return {name.upper(): next(iter(get_close_matches(name.upper(), known, 1, 0.5)), None) for name in unknown}


def _refuse_two_homes(file: Path, written: Mapping[str, str], exported: Mapping[str, str]) -> None:
    """Else one home's policy and READ_ONLY would govern another's hub."""
    name = "home_assistant_url"
    if name in written and name in exported:
        hint = f"Correct it in {file} or the environment."
        if len({settings_from({name: source[name]}, hint).home_assistant_url for source in (written, exported)}) > 1:
            raise ConfigurationError(
                f"{file} names one hub, and HOME_ASSISTANT_URL in the environment names another.",
                "Unset HOME_ASSISTANT_URL and HOME_ASSISTANT_TOKEN in this shell, or leave out --env-file.",
            )
