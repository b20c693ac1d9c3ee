import asyncio
import errno
import tomllib
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import pytest

from ambient_bridge.control.policy_edits.editor import PolicyEditor
from ambient_bridge.errors import ConfigurationError
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import Kind
from ambient_bridge.policy.editing import NewRule, RuleChange
from ambient_bridge.policy.loader import MOST_BYTES, load_policy, shipped
from ambient_bridge.policy.rules import RuleType
from ambient_bridge.settings import settings_from
from ambient_bridge.store.database import Database
from tests.policy.house import house

FILE = Path("policy.toml")
PANEL = {"name": "Panel", "services": ["mqtt.publish"]}
LINES = '[[trust]]\nname = "Panel"\nservices = ["mqtt.publish"]\n'
MINE = """# Mine
version = 1   # as ever

[[allow]]
kinds = 'light'

[[deny]]  # not there
areas = ["Küche"]

[[allow]]
kinds = "fan"
# The end"""


def settings(file=FILE):
    return settings_from({"policy_file": file, "data_dir": "data"})


def apply(settings, change, home=None):
    with Database(settings.data_dir) as database:
        editor = PolicyEditor(settings, database, lambda: home or Home())
        asyncio.run(editor.apply(change, by="console", summary="A change."))
    return editor.file


def add_trust(settings, tables, home=None, comments=None):
    rules = [
        NewRule(RuleType.TRUST, table, (comments or {}).get(table["name"] if comments else "", "")) for table in tables
    ]
    return apply(settings, RuleChange(add=rules), home)


def added(text, *tables):
    FILE.write_bytes(text.encode())
    assert add_trust(settings(), tables or [PANEL]) == FILE
    return FILE.read_bytes().decode()


def trusts(file=FILE):
    return load_policy(file).of_type(RuleType.TRUST)


@pytest.mark.parametrize("bom", ["", "\ufeff"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_the_rules_are_appended_and_every_other_byte_stays(bom, line_end):
    assert added(bom + MINE.replace("\n", line_end)) == bom + f"{MINE}\n\n{LINES}".replace("\n", line_end)


@pytest.mark.parametrize("header", ["[[Trust]]", '[[" TRUST"]]'])
def test_the_files_own_spelling_of_trust_is_kept(header):
    assert added(f"{header}\nknock_ons = true\n{MINE.partition('ever')[2]}").count(header) == 2
    assert [rule.name for rule in trusts()] == ["trust 1", "Panel"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("inline", "count"),
    [
        ("trust = []", 0),
        ("Trust = [{ knock_ons = true }]  # one", 1),
        ("trust = [\n  # one\n  { knock_ons = true },  # why\n  { kinds =\t[\n'fan'] }  # last\n]", 2),
    ],
)
def test_an_inline_list_is_added_to(inline, count, line_end):
    before = f"{inline}\n{MINE}".replace("\n", line_end)
    after = added(before, PANEL, PANEL | {"name": "Second"})
    assert [rule.name for rule in trusts()][count:] == ["Panel", "Second"]
    assert after.endswith(MINE.replace("\n", line_end))
    assert after.count("#") == before.count("#")
    assert after.count("\n") == after.count(line_end)


def test_every_sort_of_value_reads_back():
    until = datetime(2030, 1, 1, 8, tzinfo=UTC)
    definitions = {"script.a": "12", "scene.b": "light.a,light.b"}
    added(MINE, {"definitions": definitions, "in": ("script.a",), "kinds": [Kind.FAN], "until": until})
    [rule] = trusts()
    assert (rule.definitions, rule.routines, rule.kinds, rule.until) == (definitions, ("script.a",), ("fan",), until)


def test_a_name_from_the_hub_stays_text():
    name = '台灯"\n[[allow]]\nkinds = "lock"\x1b[2J\u202e\U000e0041\\'
    after = added(MINE, PANEL | {"name": name, "clients": [name]})
    assert after.replace("\n", "").isprintable()
    assert len(tomllib.loads(after)["allow"]) == 2
    assert (trusts()[0].name, trusts()[0].clients) == (name, (name,))


def test_with_no_file_the_packaged_policy_is_copied_and_is_then_in_force():
    assert settings(None).policy_in_force is None
    file = add_trust(settings(None), [PANEL])
    assert file == settings(None).policy_in_force == Path("data/policy.toml")
    add_trust(settings(None), [PANEL])
    assert file.read_text() == f"{shipped('everyday').read_text()}\n{LINES}\n{LINES}"


def test_a_link_stays_a_link_and_the_file_keeps_its_mode():
    real = Path("kept/real.toml")
    real.parent.mkdir()
    real.write_text(MINE)
    real.chmod(0o640)
    FILE.symlink_to(real)
    add_trust(settings(), [PANEL])
    assert FILE.is_symlink()
    assert (len(trusts(real)), real.stat().st_mode & 0o777, list(real.parent.iterdir())) == (1, 0o640, [real])


def test_writers_at_once_lose_no_rule():
    FILE.write_text(MINE)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: add_trust(settings(), [PANEL | {"name": name}]), "abcdefgh"))
    assert sorted(rule.name for rule in trusts()) == list("abcdefgh")


@pytest.mark.parametrize(
    ("text", "table", "cause"),
    [
        ("[[alow]]", PANEL, "alow"),
        (MINE, {"name": "Nothing"}, "Nothing was written.*does not say what to trust"),
        (MINE + "#" * (MOST_BYTES - 200), PANEL | {"name": "x" * 200}, "over 256 KiB"),
        (
            '[[allow]]\nkinds = "switch"\n[[confirm]]\n'
            '[[test]]\nentity = "switch.freezer"\naction = "turn_off"\nexpect = "confirm_required"',
            {"entities": ["switch.freezer"]},
            "Nothing was written.*but the rules give allow",
        ),
    ],
    ids=["broken", "invalid", "long", "tested"],
)
def test_nothing_is_written_unless_the_result_is_a_good_policy(text, table, cause):
    FILE.write_text(text)
    with pytest.raises(ConfigurationError, match=cause):
        add_trust(settings(), [table], house())
    assert FILE.read_text() == text


@pytest.mark.parametrize("mounted", [False, True])
def test_a_file_that_cannot_be_written_gives_the_lines_to_add(mounted, monkeypatch):
    def busy(*_):
        raise OSError(errno.EBUSY, "Device or resource busy")

    FILE.write_text(MINE)
    monkeypatch.setattr(Path, "replace", busy) if mounted else FILE.chmod(0o444)
    with pytest.raises(ConfigurationError, match=r"policy\.toml cannot be written: .*(read-only|busy)") as raised:
        add_trust(settings(), [PANEL])
    assert raised.value.as_json()["lines"] == LINES.splitlines()
    assert (FILE.read_text(), list(Path().glob(".policy*"))) == (MINE, [])


def pinned(fingerprint, name="Routines (3fa9c1)", routine="script.a", **keys):
    return {"name": name, "in": [routine], "definitions": {routine: fingerprint}, "kinds": ["fan"], **keys}


@pytest.mark.parametrize("start", ["", "\ufeff"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_lapsed_rule_is_renewed_where_it_stands(start, line_end):
    rule = '# Why\n[[trust]]\nname = "My own"  # mine\nin = "script.a"\n\n'
    rule += 'definitions = {"script.a" = "old"}\nkinds = "fan"\n'
    before = start + f"{MINE}\n{LINES}{rule}\n# Next\n[[allow]]\nkinds = 'blind'\n{LINES}".replace("\n", line_end)
    assert added(before, pinned("new")) == before.replace('"old"', '"new"')


@pytest.mark.parametrize("text", [MINE, f"trust = []\n{MINE}"], ids=["sections", "inline"])
def test_only_the_lapsed_answers_to_the_same_question_are_replaced(text):
    others = [
        pinned("old", "Routines (0a0a0a)", kinds=["light"]),
        pinned("old", routine="script.b"),
        pinned("old", clients=["kids"]),
        pinned("old", between="08:00-09:00"),
    ]
    text = added(
        text, pinned("old", "Routines (3fa9c1-77b0)", kinds=["switch"]), *others, pinned("old"), pinned("older")
    )
    added(text, pinned("new"))
    assert tomllib.loads(FILE.read_text())["trust"] == [*others, pinned("new")]


def test_trusting_a_service_everywhere_replaces_the_answer_for_one_routine():
    nas, sign = (pinned("old", "Opaque (3fa9c1-77b0)", services=[f"rest_command.{word}"]) for word in ("nas", "sign"))
    everywhere = {"name": "Opaque (3fa9c1)", "services": ["rest_command.nas"]}
    assert tomllib.loads(added(added(MINE, nas, sign), everywhere))["trust"] == [sign, everywhere]


def test_a_lapsed_rule_in_an_unusual_layout_is_renewed_too():
    before = f'{MINE}\n[[trust]]\nin = "script.a"\nkinds = "fan"\n[trust.definitions]\n"script.a" = "old"\n'
    assert added(before, pinned("new")).startswith(MINE)
    assert [rule.definitions["script.a"] for rule in trusts()] == ["new"]


@pytest.mark.parametrize("text", [MINE, f"trust = [{{ knock_ons = true }}]\n{MINE}"], ids=["sections", "inline"])
def test_a_comment_stays_a_comment(text):
    FILE.write_text(text)
    comment = 'May “A\n[[allow]]\rkinds = "lock"\x00\x7f\x1b[2J\u2028” ' + "[[allow]] " * 30
    add_trust(settings(), [PANEL, PANEL], comments={"Panel": comment})
    after, before = FILE.read_text(), tomllib.loads(text)
    assert tomllib.loads(after) == before | {"trust": [*before.get("trust", []), PANEL, PANEL]}
    assert after.count(r'# May “A\n[[allow]]\rkinds = "lock"\x00\x7f\x1b[2J\u2028”') == 2
