import re
from pathlib import Path

import pytest

from ambient_bridge.cli.private_file import write_env_file
from ambient_bridge.errors import ConfigurationError
from ambient_bridge.settings import Settings, load_settings, misspelt, platform_data_dir, read_env_file, settings_from

ROOT = Path(__file__).parents[1]
CLEAN = (
    "HOME_ASSISTANT_URL=http://hub.test:8123\nHOME_ASSISTANT_TOKEN=a-token\nREAD_ONLY=false\nMCP_ALLOWED_HOSTS=a,b\n"
)


def load(text, name=None):
    Path(name or ".env").write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_settings(name and Path(name))


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "  # why\n\n"),
        CLEAN.replace("=", " = "),
        CLEAN.lower(),
        CLEAN + CLEAN,
        CLEAN + "MCP_PORT=\nPOLICY_FILE=''\n",
        re.sub(r"(?m)^(?=.)", "export ", CLEAN),
        re.sub(r"=(.*)", r'=" \1 "', CLEAN),
        re.sub(r"=(.*)", r"=“\1”", CLEAN),
        CLEAN.replace("8123", "8123/api/").replace("hub.test", "Hub.Test").replace("false", "No"),
        CLEAN.replace("a,b", "A ; b,"),
        CLEAN.replace("a,b", '["a", "b"]'),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(text):
    assert load(text).model_dump() == load(CLEAN).model_dump()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "\n\nPOLICY_FILE: strict.toml", "Line 7 of .env is not NAME=value."),
        (CLEAN + "POLICY_FILE='strict.toml", "Line 5 of .env is not NAME=value."),
        (CLEAN + "POLICY_FILE", "Line 5 of .env is not NAME=value."),
        (CLEAN + "read_only=true", "READ_ONLY is set twice in .env, to different values."),
        (CLEAN.encode("utf-16"), ".env is not UTF-8 text."),
        ("READ_ONLY=maybe", "READ_ONLY is not valid: it must be true or false."),
        ("MCP_PORT=80a", "MCP_PORT is not valid: it must be a whole number in digits alone"),
        ("REQUEST_TIMEOUT_SECONDS=2,5", "REQUEST_TIMEOUT_SECONDS is not valid: it must be a number with no unit"),
        ("REQUEST_TIMEOUT_SECONDS=1e1", "REQUEST_TIMEOUT_SECONDS is not valid: it must be a number with no unit"),
        ("BATTERY_WARNING_THRESHOLD=2_0", "BATTERY_WARNING_THRESHOLD is not valid: it must be a number with no unit"),
        ("HOME_ASSISTANT_URL=hub.test:8123", "HOME_ASSISTANT_URL is not valid: it must be an address such as"),
        ("HOME_ASSISTANT_URL=http://hub:81x", "HOME_ASSISTANT_URL is not valid: it must be an address such as"),
        ("HOME_ASSISTANT_URL=http://my hub", "HOME_ASSISTANT_URL is not valid: it must be an address such as"),
        ("HOME_ASSISTANT_URL=http:/hub", "HOME_ASSISTANT_URL is not valid: it must be an address such as"),
        ("HOME_ASSISTANT_URL=8123", "HOME_ASSISTANT_URL is not valid: it must be an address such as"),
        ("HOME_ASSISTANT_URL=me:4711@hub", "HOME_ASSISTANT_URL is not valid: it must be an address such as"),
        ("INGRESS_PORT=8_099", "INGRESS_PORT is not valid: it must be a whole number in digits alone"),
        ("INGRESS_PEER=172.30.32.0/23", "INGRESS_PEER is not valid: it must be one IP address"),
        ("TRUSTED_PROXIES=proxy", "TRUSTED_PROXIES is not valid: 'proxy' does not appear to be"),
        ("DEVICE_CODES={lock.safe: 4711}", "DEVICE_CODES is not valid: it must be a JSON object"),
    ],
)
def test_what_cannot_be_read_safely_is_an_error_that_names_it(text, message):
    with pytest.raises(ConfigurationError) as raised:
        load(text)
    assert raised.value.message.startswith(message)
    assert "4711" not in raised.value.message


@pytest.mark.parametrize("text", ["1.000", "1,000", "1_000", "1 000", "1'000", "1e3", "1.0", "0x10"])
def test_a_whole_number_is_digits_alone(text, monkeypatch):
    names = [name.upper() for name, field in Settings.model_fields.items() if field.annotation is int]
    assert "AUDIT_RETENTION_DAYS" in names
    for name in names:
        with pytest.raises(ConfigurationError, match=f"{name} is not valid: it must be a whole number in digits"):
            load(f"{name}={text}")
    assert load("AUDIT_RETENTION_DAYS=' 1000 '").audit_retention_days == 1000
    monkeypatch.setenv("AUDIT_RETENTION_DAYS", text)
    with pytest.raises(ConfigurationError, match="whole number"):
        load(CLEAN)


@pytest.mark.parametrize(
    ("name", "typed", "meant"),
    [
        ("home_assistant_url", "HomeAssistant.local:8123/", "http://homeassistant.local:8123"),
        ("home_assistant_url", "192.168.1.5:8123", "http://192.168.1.5:8123"),
        ("home_assistant_url", "[fd00::5]:8123", "http://[fd00::5]:8123"),
        ("home_assistant_url", "nas", "http://nas"),
        ("home_assistant_url", "nas:443", "https://nas:443"),
        ("home_assistant_url", "home.example.com/api", "https://home.example.com"),
        ("home_assistant_websocket_url", "home.example.com/socket", "wss://home.example.com/socket"),
        ("home_assistant_websocket_url", "nas:8123/socket", "ws://nas:8123/socket"),
        ("public_url", "bridge.example.com/mcp", "https://bridge.example.com"),
        ("public_url", "bridge.example.com:8443", "https://bridge.example.com:8443"),
    ],
)
def test_an_address_without_its_scheme_is_plain_only_on_a_home_network(name, typed, meant):
    assert getattr(settings_from({name: typed}), name) == meant


def test_the_environment_wins_unless_it_is_blank(monkeypatch):
    monkeypatch.setenv("READ_ONLY", "true")
    monkeypatch.setenv("HOME_ASSISTANT_URL", " ")
    settings = load(CLEAN)
    assert (settings.read_only, settings.home_assistant_url) == (True, "http://hub.test:8123")


def test_given_settings_take_nothing_from_the_environment(monkeypatch):
    monkeypatch.setenv("POLICY_FILE", "mine.toml")
    assert settings_from({}).policy_file is None


def test_two_settings_files_are_two_homes():
    folders = [load(CLEAN, name).data_dir for name in (None, "cabin.env", "flat.env")]
    assert folders[0] == platform_data_dir() == load_settings(Path(".env").absolute()).data_dir
    assert len(set(folders)) == 3
    assert load_settings(Path("cabin.env").absolute()).data_dir == folders[1]


def test_a_named_file_is_not_mixed_with_another_hub_from_the_environment(monkeypatch):
    monkeypatch.setenv("HOME_ASSISTANT_URL", "http://hub.test:8123/")
    assert not load(CLEAN, "cabin.env").read_only
    monkeypatch.setenv("HOME_ASSISTANT_URL", "http://other.test")
    with pytest.raises(ConfigurationError, match="names one hub"):
        load(CLEAN, "cabin.env")


def test_a_relative_path_is_relative_to_its_file(tmp_path):
    Path("cabin").mkdir()
    assert load("POLICY_FILE=p.toml", "cabin/.env").policy_file == tmp_path / "cabin/p.toml"


def test_a_misspelt_name_comes_with_the_nearest_setting():
    load("READONLY=false\nTZ=UTC\nMCP_PORT=1")
    assert misspelt(Path(".env")) == {"READONLY": "READ_ONLY", "TZ": None}


@pytest.mark.parametrize("value", ["/plain/path", "C:\\new folder\\it's #1", "${HOME}", "Büro 台灯"])
def test_a_written_value_reads_back_the_same(value):
    write_env_file(Path("a.env"), {"data_dir": value})
    assert read_env_file(Path("a.env")) == {"data_dir": value}


def test_the_manual_gives_every_setting_with_its_default():
    rows = dict(re.findall(r"(?m)^\| `([A-Z_]+)` \| (.+?) \|", (ROOT / "docs/settings.md").read_text()))
    assert rows.keys() == {name.upper() for name in Settings.model_fields}
    stated = {name.lower(): text.strip("`") for name, text in rows.items() if text.startswith("`")}
    assert settings_from(stated).model_dump() == settings_from({}).model_dump()
    assert {name for name, field in Settings.model_fields.items() if field.default and not field.default_factory} <= {
        *stated
    }


def test_the_example_file_names_every_setting_and_changes_no_default():
    text = (ROOT / ".env.example").read_text()
    assert {*re.findall(r"(?m)^#? ?([A-Z_]+)=", text)} == {name.upper() for name in Settings.model_fields}
    assert load(text).model_dump(exclude={"home_assistant_url"}) == settings_from({}).model_dump(
        exclude={"home_assistant_url"}
    )
    assert load(re.sub(r"(?m)^# (?=[A-Z_]+=)", "", text)).mcp_port == 8000
