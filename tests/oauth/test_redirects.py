import pytest

from ambient_bridge.oauth.redirects import is_acceptable, matches


@pytest.mark.parametrize(
    "uri",
    [
        "https://chatgpt.com/connector_platform_oauth_redirect",
        "https://claude.ai/api/mcp/auth_callback",
        "https://client.example:8443/back?tenant=1",
        "http://localhost/callback",
        "http://127.0.0.1:33418",
        "http://[::1]:7777/oauth/callback",
        "cursor://anysphere.cursor-mcp/oauth/callback",
        "com.example.app:/oauth",
    ],
)
def test_the_redirects_of_real_clients_are_accepted(uri):
    assert is_acceptable(uri)
    assert matches(uri, uri)


def test_a_redirect_that_runs_script_travels_in_clear_or_hides_its_host_is_refused():
    unsafe = [
        "javascript:alert(1)", "JavaScript://x/%0aalert(1)", "data:text/html,x", "file:///etc/passwd", "ftp://x.example/",
        "http://client.example/back", "http://localhost.evil.example/", "http://127.0.0.1.evil.example/",
        "http://localhost@evil.example/", "https://claude.ai@evil.example/", "https://evil.example\\@claude.ai/",
        "https://сlaude.ai/", "https://client.example/#x", "https://client.example/a b", "https://client.example/\n",
        "https://client.example/\"><b>", "https://client.example:99999/", "https:///back", "//client.example", "",
        "https://client.example;script-src/", "https://client.example/" + "x" * 1000, "intent://x", "cursor://[",
    ]  # fmt: skip
    assert list(filter(is_acceptable, unsafe)) == []


def test_only_a_loopback_redirect_may_differ_and_only_in_its_port():
    assert matches("http://localhost/callback", "http://localhost:53682/callback")
    assert matches("http://127.0.0.1:1/", "http://127.0.0.1:2")
    for given in ("http://localhost:1/other", "http://localhost/callback?x", "http://127.0.0.1/callback"):
        assert not matches("http://localhost/callback", given)
    for given in ("https://a.example:8443/back", "https://a.example/back/", "https://a.example/back/../x"):
        assert not matches("https://a.example/back", given)
