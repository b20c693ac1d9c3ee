import pytest

from ambient_bridge.errors import ConfigurationError
from ambient_bridge.settings import Settings
from ambient_bridge.web.addresses import Addresses


def addresses(**settings):
    return Addresses(Settings(_env_file=None, **settings))


@pytest.mark.parametrize("bound", ["127.0.0.1", "0.0.0.0", "::"])
def test_only_loopback_is_a_host_by_default_whatever_the_bind_address(bound):
    allowed = addresses(mcp_host=bound)
    assert all(map(allowed.answers_as, ["localhost", "LOCALHOST:8000", "127.0.0.1:1", "[::1]:8000", "[::1]"]))
    strangers = [
        "", "evil.example", "localhost.evil.example", "127.0.0.1.evil.example", "localhost:80@evil.example", "0.0.0.0",
        "evil.example#localhost", "localhost,evil.example", "localhost:x", "http://localhost", "localhost/",
        '"localhost',
    ]  # fmt: skip
    assert not any(map(allowed.answers_as, strangers))


@pytest.mark.parametrize(
    "entry", ["Bridge.Example", "bridge.example:*", "bridge.example:443", "https://bridge.example/"]
)
def test_an_allowed_host_is_taken_as_people_write_it(entry):
    allowed = addresses(mcp_allowed_hosts=f" other.example , {entry}")
    assert all(map(allowed.answers_as, ["bridge.example", "bridge.example:443", "other.example:8000", "localhost"]))
    assert not allowed.answers_as("sub.bridge.example")


def test_a_host_listed_with_a_port_has_that_port_alone():
    allowed = addresses(mcp_allowed_hosts="nas.example:8000")
    assert allowed.answers_as("nas.example:8000")
    assert not any(map(allowed.answers_as, ["nas.example:8001", "nas.example"]))


def test_the_address_that_the_bridge_is_bound_to_is_a_host():
    assert addresses(mcp_host="192.0.2.5").answers_as("192.0.2.5:8000")


@pytest.mark.parametrize("setting", ["mcp_allowed_hosts", "mcp_allowed_origins"])
@pytest.mark.parametrize("entry", ["*", "*.example.com", "bücher.example", "null/x"])
def test_an_entry_that_could_never_match_is_an_error_that_names_the_setting(setting, entry):
    with pytest.raises(ConfigurationError, match=setting.upper()):
        addresses(**{setting: entry})


def test_an_origin_is_loopback_the_bridge_itself_or_listed():
    allowed = addresses(
        public_url="https://bridge.example", mcp_allowed_hosts="nas.example", mcp_allowed_origins="https://App.example/"
    )
    friends = ["http://localhost:6274", "https://bridge.example", "https://app.example", "http://nas.example:8000"]
    strangers = [
        "null", "https://evil.example", "http://bridge.example", "https://bridge.example:8443", "http://app.example",
        "http://nas.example:8123", "https://app.example.evil.example", "localhost", "https://app.example,http://x",
    ]  # fmt: skip
    assert [origin for origin in friends + strangers if allowed.admits_origin(origin, "nas.example:8000")] == friends
