import ast
import json
import logging
from pathlib import Path

import pytest
import structlog
from hypothesis import given
from hypothesis import strategies as st

import ambient_bridge
from ambient_bridge.errors import HubError
from ambient_bridge.logs import configure_logging
from ambient_bridge.redaction import redact, redact_prose, redact_text, remember_secret


@pytest.mark.parametrize(
    "text",
    [
        "rtsp://admin:CANARY@cam.invalid/1",
        "rtsp://admin:p@CANARY@cam.invalid/1",
        "https://feed.invalid/?anything=CANARY",
        "/api/camera_proxy/camera.door?token=CANARY",
        "POST /api/webhook/CANARY failed",
        "https://chat.invalid/bot123:CANARY/send",
        "Authorization: Bearer CANARY-12345",
        "Authorization: Basic CANARY12345=",
        "Login failed for {'password': 'two words CANARY'}",
        'Bad data {"code": "CANARY"}',
        "api_key=CANARY&x=1",
        "eyJhbGciOiJIUzI1NiJ9.eyJpc3MiOiJCANARYIn0.signature",
        "abt_CANARY" + "x" * 37,
        "moved to 48.858372, 2.294481",
        "latitude: 48.858372",
        "gps: [2.294481, 48.858372]",
        "{'lat': 48.858372}",
        "https://solar.invalid/estimate/48.858372/2.294481/30",
        "entry 48.858372-2.294481",
        "{'alarm_code': 'CANARY', 'key': 'CANARY'} pin_code=CANARY psk=CANARY",
        "default_code: CANARY",
        r'body="{\"password\": \"CANARY\"}"',
        "password:  CANARY",
        "password=b'CANARY'",
        "code: [1, CANARY]",
        "<password>CANARY</password>",
        "Authorization: Token CANARY",
        "Authorization: Bearer TOKEN-CANARY",
    ],
)
def test_a_secret_in_text_is_scrubbed_and_scrubbing_again_changes_nothing(text):
    clean = redact_text(text)

    assert "CANARY" not in clean
    assert "48.858" not in clean
    assert redact_text(clean) == clean


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-29T02:30:00+01:00",
        "Front Door [Hallway], 19.5 °C",
        "status code: 500",
        "https://bridge.example.com/approvals/8cce3e86d052c6cb",
        "空调: on",
        "sensor.abb_terra_ac_wallbox_total_energy_consumption",
        "LG Signature: 3.5 °C",
        "Car GPS: unavailable",
        "Fault code: E15, response_code=404",
        "Car Key: missing",
        "0.2834, 0.3120",
        "1.2345.6789 to 2026.12.2",
        "ambient-bridge do set climate.hvac --temperature-low=18.5 --temperature-high=21.25",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert redact_text(text) == text


def sentences_in(node):
    """The strings that end as a sentence does, with a plain word for each value. Docstrings are left out."""
    if isinstance(node, ast.JoinedStr | ast.Constant):
        parts = getattr(node, "values", [node])
        text = "".join(str(part.value) if isinstance(part, ast.Constant) else "thing" for part in parts)
        if " " in text and text.endswith("."):
            yield text
    elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
        for child in ast.iter_child_nodes(node):
            yield from sentences_in(child)


def test_no_message_of_the_bridges_own_looks_like_a_secret():
    files = Path(ambient_bridge.__file__).parent.rglob("*.py")
    sentences = [text for file in files for text in sentences_in(ast.parse(file.read_bytes()))]

    assert len(sentences) > 500
    assert [text for text in sentences if redact_text(text) != text] == []


@pytest.mark.parametrize(
    "key", ["access_token", "apiKey", "Password", "code", "alarm_code", "webhook_id", "user_id", "lat"]
)
def test_a_secret_key_is_scrubbed_at_any_depth(key):
    assert redact({"a": [{"b": {key: {"inner": 1234}}}]}) == {"a": [{"b": {key: "[redacted]"}}]}


def test_a_message_of_the_hubs_loses_a_bare_user_id_and_a_lone_coordinate():
    assert redact_prose(f"{'0a' * 16} is at 48.858372 at 19.5 °C", 100) == "[redacted] is at [redacted] at 19.5 °C"


@pytest.mark.timeout(30)
def test_long_text_that_nearly_has_a_secrets_shape_does_not_stall_the_bridge():
    text = "eyJ-" * 60_000

    assert redact_text(text) == text


def test_a_cut_never_leaves_half_a_secret():
    remember_secret("a-long-remembered-value")

    assert "a-long" not in redact("x" * 20 + "a-long-remembered-value", length=30)
    assert "a-long" not in json.dumps(HubError("it said a-long-remembered-value").as_json())


@given(
    st.recursive(
        st.none() | st.integers() | st.floats() | st.text(st.characters(), max_size=60) | st.binary(),
        lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    )
)
def test_anything_becomes_bounded_json(value):
    text = json.dumps(redact(value, depth=2, items=3, length=10), allow_nan=False, ensure_ascii=False)

    assert len(text.encode()) < 2000


def test_logs_are_redacted_lines_on_stderr_whoever_writes_them(capsys, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    monkeypatch.setattr(logging.root, "level", logging.root.level)
    before = structlog.get_config()
    configure_logging("DEBUG")
    try:
        structlog.get_logger().debug("Saw\nforged \x1b[2J", token="CANARY", url="http://u:CANARY@h.invalid")
        logging.getLogger("websockets.client").debug("> TEXT CANARY")
        logging.getLogger("a.library").error("failed", exc_info=ValueError("password=CANARY"))
    finally:
        structlog.configure(**before)

    out, err = capsys.readouterr()
    assert (out, "CANARY" in err, "\x1b" in err) == ("", False, False)
    assert "Saw\\nforged" in err
    assert "ValueError: password=[redacted]" in err
