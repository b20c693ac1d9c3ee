import io
import json
import logging
import unicodedata

import pytest
import structlog

from ambient_bridge.cli import output
from ambient_bridge.logs import configure_logging, printable, printable_json

EVERY_CHARACTER = [chr(point) for point in (*range(0xD800), *range(0xE000, 0x10000), *range(0xE0000, 0xE0080))]
OVERRIDES = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}
STEERING = {
    character
    for character in EVERY_CHARACTER
    if unicodedata.category(character) in ("Cc", "Zl", "Zp") or unicodedata.bidirectional(character) in OVERRIDES
} | {*"\u061c\u200e\u200f\u200b\ufeff\U000e0041"}


@pytest.mark.parametrize("indent", [False, True])
def test_json_holds_no_steering_character_and_parses_to_the_same_value(indent):
    value = {"".join(STEERING): ["".join(EVERY_CHARACTER), "\\\u202e", "\\u202e"]}
    text = printable_json(value, indent=indent)
    assert json.loads(text) == value
    assert STEERING & {*text} == ({"\n"} if indent else set())


def test_text_holds_no_steering_character_and_can_be_encoded():
    assert not STEERING & {*printable("".join(EVERY_CHARACTER))}
    assert printable("a\udcffb").encode() == rb"a\udcffb"


@pytest.mark.parametrize("name", ["Küche", "客厅灯", "מנורה", "مصباح", "چراغ\u200cها", "रसोई", "👩\u200d🍳"])
def test_ordinary_text_stays_readable(name):
    assert printable(name) == name
    assert printable_json(name) == f'"{name}"'


def test_a_name_cannot_forge_or_reorder_a_line_of_the_log(capsys, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    monkeypatch.setattr(logging.root, "level", logging.root.level)
    before = structlog.get_config()
    name = "".join(sorted(STEERING))
    configure_logging("INFO")
    try:
        structlog.get_logger().info(f"Saw {name}", name=name, names=[name])
        logging.getLogger("library").warning("Saw %s", name)
    finally:
        structlog.configure(**before)
    lines = capsys.readouterr().err.removesuffix("\n").split("\n")
    assert len(lines) == 2
    assert not STEERING & {*"".join(lines)}


def test_a_name_that_the_terminals_encoding_lacks_is_spelt_out(monkeypatch):
    stream = io.TextIOWrapper(io.BytesIO(), encoding="cp1252")
    monkeypatch.setattr("sys.stdout", stream)
    output.line("Küche 客")
    assert stream.buffer.getvalue().decode("cp1252") == "Küche \\u5ba2\n"
