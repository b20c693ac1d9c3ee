"""Settings from the environment and a `.env` file. The environment wins, and a blank value counts as unset."""

import os
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

import orjson
import platformdirs
from pydantic import Field, SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from ambient_bridge.errors import ConfigurationError
from ambient_bridge.redaction import remember_secret

_Names = Annotated[tuple[str, ...], NoDecode]
_PATHS = ("home_assistant_ca_file", "policy_file", "data_dir")


class Settings(BaseSettings):
    """The hub's address and token may be absent, for commands on stored data: `require_hub()` insists on them."""

    model_config = SettingsConfigDict(env_file_encoding="utf-8-sig", extra="ignore", frozen=True)

    home_assistant_url: str = ""
    home_assistant_token: SecretStr = SecretStr("")
    home_assistant_websocket_url: str = ""
    home_assistant_ca_file: Path | None = None
    read_only: bool = True
    policy_file: Path | None = None
    data_dir: Path = Field(default_factory=lambda: platformdirs.user_data_path("ambient-bridge", appauthor=False))
    mcp_host: str = "127.0.0.1"
    mcp_port: int = Field(8000, ge=0, le=65535)
    public_url: str = ""
    mcp_allowed_hosts: _Names = ()
    mcp_allowed_origins: _Names = ()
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

    @model_validator(mode="before")
    @classmethod
    def _as_people_type_them(cls, given: dict[str, object]) -> dict[str, object]:
        trimmed = {name: text.strip(" \t\r\n\"'") if isinstance(text, str) else text for name, text in given.items()}
        return {name: value for name, value in trimmed.items() if value != ""}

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

    @field_validator("mcp_allowed_hosts", "mcp_allowed_origins", "ignored_diagnostic_entities", mode="before")
    @classmethod
    def _comma_separated(cls, value: object) -> object:
        return [part.strip().lower() for part in value.split(",") if part.strip()] if isinstance(value, str) else value

    @field_validator("device_codes", mode="before")
    @classmethod
    def _codes(cls, value: object) -> object:
        try:
            codes = orjson.loads(value) if isinstance(value, str) else value
        except orjson.JSONDecodeError:
            codes = None
        if not isinstance(codes, dict):
            raise ValueError('it must be a JSON object such as {"lock.front_door": "1234"}')
        return {key.strip().lower(): str(code) if isinstance(code, int) else code for key, code in codes.items()}

    @field_validator("log_level", mode="before")
    @classmethod
    def _upper_case(cls, level: str) -> str:
        return level.upper()

    def require_hub(self) -> None:
        given = {"HOME_ASSISTANT_URL": self.home_assistant_url, "HOME_ASSISTANT_TOKEN": self.home_assistant_token}
        if missing := [name for name, value in given.items() if not value]:
            raise ConfigurationError(
                f"{' and '.join(missing)} {'are' if len(missing) > 1 else 'is'} not set.",
                "Run `ambient-bridge init`, or add it to .env. `ambient-bridge demo` needs no hub.",
            )

    @property
    def socket_url(self) -> str:
        return self.home_assistant_websocket_url or f"ws{self.home_assistant_url.removeprefix('http')}/api/websocket"


def _address(url: str, schemes: tuple[str, str], example: str) -> str:
    if not url:
        return url
    parts = urlsplit(url)
    if parts.scheme not in schemes or not parts.hostname or parts.port == 0 or parts.username or parts.query:
        raise ValueError(f"it must be an address such as {example}")
    return f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/')}"


def load_settings(env_file: Path | None = None) -> Settings:
    """Read `env_file` (default: `.env` here, if there is one). A relative path in it is relative to that file."""
    if env_file and not env_file.is_file():
        raise ConfigurationError(f"There is no settings file at {env_file}.", "Check the path after --env-file.")
    file = env_file or Path(".env")
    try:
        settings = Settings(_env_file=file)
    except ValidationError as error:
        first = error.errors()[0]
        name, cause = str(first["loc"][0]).upper(), first["msg"].removeprefix("Value error, ")
        raise ConfigurationError(
            f"{name} is not valid: {cause}.", f"Correct it in {file} or the environment."
        ) from None
    except (OSError, UnicodeError) as error:
        raise ConfigurationError(f"{file} cannot be read: {error}.", "Save it as UTF-8 text.") from None
    paths = {
        name: ((Path() if name.upper() in os.environ else file.parent) / path.expanduser()).absolute()
        for name in _PATHS
        if (path := getattr(settings, name))
    }
    return settings.model_copy(update=paths)
