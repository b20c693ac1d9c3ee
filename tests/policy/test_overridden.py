"""The warning for an `allow` that a `confirm` overrides, and the comments that suggest the right edit."""

import re

import pytest

from ambient_bridge.policy.loader import parse_policy, shipped
from ambient_bridge.policy.review import warnings
from ambient_bridge.policy.starter import starter_policy
from tests.policy.house import decision, house, thing

EVERYDAY = shipped("everyday").read_text()
PLUG = '[[allow]]\nname = "Mine"\nentities = "switch.freezer"\n'
APPLIANCES = '[[confirm]] "Ask before switching appliances"'


def warnings_on(text):
    return warnings(parse_policy(text, ""), house())


def test_the_warning_names_the_confirm_and_the_fix():
    assert warnings_on(EVERYDAY + PLUG) == [
        f'[[allow]] "Mine" does not stop the asking for switch.freezer: {APPLIANCES} beats every allow. '
        "To let it run at once, name it in a [[trust]], or in the except of that confirm"
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (EVERYDAY + PLUG + 'actions = "turn_on"\nclients = "me"\nbetween = "06:00-09:00"', APPLIANCES),
        (EVERYDAY + '[[allow]]\nentities = "group.plugs"', "switch.freezer, switch.night_plug"),
        (EVERYDAY + '[[allow]]\nkinds = "switch"\nareas = "Kitchen"', APPLIANCES),
        (EVERYDAY + '[[allow]]\nkinds = "switch"', APPLIANCES),
        (EVERYDAY + '[[allow]]\nentities = "lock.front"', "No trust lifts that"),
        (EVERYDAY + PLUG + 'clients = "me"\n[[trust]]\nentities = "switch.freezer"\nclients = "you"', APPLIANCES),
        (PLUG + '[[confirm]]\nname = "Plugs"\nkinds = "switch"', '[[confirm]] "Plugs"'),
    ],
)
def test_an_allow_that_was_meant_to_end_the_asking_gets_a_warning(text, words):
    [warning] = warnings_on(text)
    assert words in warning


@pytest.mark.parametrize(
    "text",
    [
        EVERYDAY + PLUG + '[[trust]]\nentities = "switch.freezer"\nactions = ["turn_on", "turn_off"]',
        EVERYDAY + PLUG + '[[trust]]\nkinds = "switch"\nareas = "Kitchen"',
        EVERYDAY + PLUG + '[[confirm]]\nentities = "switch.freezer"',
        EVERYDAY + '[[allow]]\nkinds = "switch"\nareas = "Kitchen"\n[[confirm]]\nareas = "Kitchen"',
        EVERYDAY + '[[allow]]\nentities = ["script.bedtime", "light.night_light"]',
        EVERYDAY + '[[allow]]\nentities = "lock.front"\nactions = "lock"',
        EVERYDAY + '[[allow]]\nkinds = ["switch", "lock"]\nactions = "change"',
        PLUG + '[[confirm]]\nkinds = "switch"\nexcept = "switch.freezer"',
        PLUG + '[[confirm]]\nkinds = "switch"\nbetween = "22:00-07:00"',
        PLUG + '[[confirm]]\nkinds = "switch"\nclients = "kids"',
        PLUG + '[[confirm]]\nkinds = "switch"\nactions = "turn_off"',
        PLUG + "[[confirm]]",
        '[[allow]]\nentities = "lock.front"\nactions = "unlock"\n[[confirm]]\nkinds = "lock"',
    ],
)
def test_an_allow_that_does_its_job_gets_none(text):
    assert warnings_on(text) == []


def test_every_suggested_except_works_on_the_line_below_its_comment():
    home = house()
    home.put(thing("switch.reading_lamp", "switch"))
    texts = [starter_policy(home), *(file.read_text() for file in shipped("everyday").parent.glob("*.toml"))]
    comments = [(text, found) for text in texts for found in re.finditer(r"(?m)^#.*\bexcept\b.*\n", text)]
    assert len(comments) >= 2
    for text, comment in comments:
        line, entity_id = re.search(r'except = \["(.+?)"]', comment[0]).group(0, 1)
        edited = f"{text[: comment.end()]}{line}\n{text[comment.end() :]}"
        before, after = (
            decision(each.replace("version = 1", ""), "turn_on", entity_id, home=home) for each in (text, edited)
        )
        assert (before, after, warnings(parse_policy(edited, ""), home)) == ("confirm_required", "allow", [])
