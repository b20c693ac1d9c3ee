"""Single rules change, and the rest of the file stays, however it is laid out."""

import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ambient_bridge.errors import ConfigurationError
from ambient_bridge.policy.document import PolicyDocument, as_plain_text
from ambient_bridge.policy.loader import parse_policy

SECTIONS = (
    "[[deny]]\nname = 'a'\n",
    '  [[ deny ]]  # after the header\nName = "b"\n\nentities = [\n  "light.a",\n\n["[x]"],\n]\n',
    '[[deny]]\nname = """c\n[[deny]]\n# not a comment"""\n',
    "[[limit]]\nname = 'd'\n\n[limit.temperature]\nmax = 20\n",
    "[[allow]]\nkinds = 'light'\n",
)
GAPS = ("", "\n", "# above\n", "\n# [[deny]]\n\n")
texts = st.builds(
    lambda bom, parts, line_end: bom + ("version = 1\n" + "".join(map("".join, parts))).replace("\n", line_end),
    st.sampled_from(["", "\ufeff"]),
    st.lists(st.tuples(st.sampled_from(GAPS), st.sampled_from(SECTIONS)), min_size=1, max_size=6),
    st.sampled_from(["\n", "\r\n"]),
)


def data(document):
    return {key: value for key, value in tomllib.loads(as_plain_text(str(document))).items() if value != []}


@settings(derandomize=True, max_examples=150, deadline=None)
@given(texts, st.data())
def test_removing_or_changing_a_rule_touches_no_other_and_keeps_the_comments_between(text, drawn):
    document = PolicyDocument(text)
    assert str(document) == text
    expected = data(document)
    key = drawn.draw(st.sampled_from(sorted(expected.keys() - {"version"})))
    place = drawn.draw(st.integers(0, len(expected[key]) - 1))

    document.update(key, place, {"except": ["light.b"]})
    expected[key][place]["except"] = ["light.b"]
    assert data(document) == expected

    document.remove(key, place)
    del expected[key][place]
    assert data(document) == {key: value for key, value in expected.items() if value != []}
    for comment in ("# above", "# [[deny]]"):
        assert str(document).count(comment) == text.count(comment)
    assert str(document).count("\r\n") in (0, str(document).count("\n"))


@pytest.mark.parametrize("text", ["version = 1\n", "[[allow]]\nkinds = 'light'\n# The end\n", "deny = []\n"])
def test_removing_what_was_added_gives_the_same_text(text):
    document = PolicyDocument(text)
    document.append("deny", {"areas": ["bedroom"]}, "" if "deny" in text else "Why")
    document.remove("deny", 0)
    assert str(document) == text


@pytest.mark.parametrize(
    "text",
    [
        '[treat_as]\n"Switch.A" = "gate"\n"switch.b" = "lock"\n[[allow]]\nkinds = "fan"',
        '[Treat_As]\nswitch.a = "gate"\nswitch.b = "lock"',
        'treat_as = { "switch.a" = "gate", "switch.b" = "lock" }\n',
        'treat_as."switch.a" = "gate"\ntreat_as."switch.b" = "lock"\n',
        '[treat_as."switch.a"]\nkind = "gate"\n[treat_as."switch.b"]\nkind = "lock"\n',
    ],
)
def test_a_kind_is_set_and_taken_away_in_any_layout(text):
    document = PolicyDocument(text)
    document.treat_as("switch.a", None)
    document.treat_as("switch.c", "valve")
    assert parse_policy(str(document), "").treat_as == {"switch.b": "lock", "switch.c": "valve"}


def test_the_comments_inside_a_list_and_beside_a_kind_stay():
    text = (
        '[treat_as]\n"switch.a" = "gate"  # kind\n[[deny]]\nentities = [\n  "Light.A",  # one\n  "light.b",  # two\n]\n'
    )
    document = PolicyDocument(text)
    document.update("deny", 0, {"entities": ["light.a", "light.c", "light.d"]})
    document.treat_as("switch.a", "lock")
    policy = parse_policy(str(document), "")
    assert (set(policy.rules[0].entities), policy.treat_as) == ({"light.a", "light.c", "light.d"}, {"switch.a": "lock"})
    assert [comment in str(document) for comment in ("# one", "# two", "# kind")] == [True] * 3


def test_a_rule_in_two_pieces_is_not_changed():
    document = PolicyDocument("[[limit]]\nname = 'a'\n[[allow]]\nkinds = 'fan'\n[limit.temperature]\nmax = 20\n")
    with pytest.raises(ConfigurationError, match="stands apart from its rule"):
        document.remove("limit", 0)
