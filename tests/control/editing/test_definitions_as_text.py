from copy import deepcopy

import pytest

from ambient_bridge.control.editing.revising.yaml_text import as_text, read_definition
from ambient_bridge.control.editing.withholding.withheld import Withheld
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.routines.redacting import redact_definition
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.redaction import REDACTED

HOME = VisibleHome(Home([Entity("lock.a"), Entity("light.a"), Entity("light.hidden")]), {"light.hidden"})
WAIT = {"delay": 5}


def tell(message):
    return {"action": "notify.phone", "data": {"message": message}}


SAVED = {
    "variables": {"door_code": "CANARY-1"},
    "triggers": [{"trigger": "webhook", "webhook_id": "CANARY-2"}],
    "actions": [
        {"action": "lock.unlock", "entity_id": "lock.a", "data": {"code": "CANARY-3"}},
        {"action": "light.turn_on", "entity_id": ["light.a", "light.hidden"]},
        tell("CANARY-4"),
        tell("CANARY-5"),
        {
            "choose": [
                {"conditions": "{{ now().hour < 12 }}", "sequence": [tell("CANARY-6")]},
                {"conditions": "{{ now().hour > 18 }}", "sequence": [tell("CANARY-7")]},
            ]
        },
    ],
}


def edited(edit, definition):
    definition = deepcopy(definition)
    edit(definition, definition["actions"])
    return definition


def saved_back(edit):
    return Withheld(HOME, [SAVED]).filled(read_definition(as_text(edited(edit, redact_definition(SAVED, HOME)))))


@pytest.mark.parametrize(
    "edit",
    [
        lambda whole, steps: None,
        lambda whole, steps: steps.insert(0, WAIT),
        lambda whole, steps: steps.pop(0),
        lambda whole, steps: steps.append(steps.pop(0)),
        lambda whole, steps: steps[0].update(alias="Open up", enabled=False),
        lambda whole, steps: steps[0]["data"].update(code="1234"),
        lambda whole, steps: steps[4]["choose"].reverse(),
        lambda whole, steps: steps[4]["choose"][0].update(conditions="{{ now().hour < 9 }}") or steps.pop(4),
        lambda whole, steps: steps.insert(0, {"if": "{{ now().hour > 6 }}", "then": [steps.pop(0)]}),
    ],
)
def test_an_edit_of_what_was_shown_is_the_same_edit_of_what_is_saved(edit):
    assert saved_back(edit) == edited(edit, SAVED)


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda whole, steps: steps[0].update(action="input_text.set_value"), "placeholder"),
        (lambda whole, steps: steps[0].update(entity_id="lock.b"), "placeholder"),
        (lambda whole, steps: steps[0]["data"].update(message=steps[0]["data"].pop("code")), "placeholder"),
        (lambda whole, steps: steps[1].update(action="light.turn_off"), "placeholder"),
        (lambda whole, steps: whole.update(alias=REDACTED), "placeholder"),
        (lambda whole, steps: whole["variables"].update(copy=steps[0]), "placeholder"),
        (lambda whole, steps: steps.pop(2), "cannot be told"),
        (lambda whole, steps: steps.append(tell("{{ door_code }}")), "door_code"),
        (lambda whole, steps: steps.append(tell("{{ trigger.webhook_id }}")), "trigger"),
    ],
)
def test_a_withheld_value_cannot_be_moved_guessed_at_or_read(edit, words):
    with pytest.raises(InvalidArgument, match=words):
        saved_back(edit)


def test_a_step_is_recognised_without_its_empty_mappings():
    saved = {"actions": [tell("CANARY") | {"metadata": {}}]}
    assert Withheld(HOME, [saved]).filled({"actions": [tell(REDACTED)]}) == saved


def test_a_placeholder_without_quotes_is_still_one():
    assert read_definition("code: [redacted]") == {"code": REDACTED}


def test_plain_words_are_read_as_an_automation_means_them():
    text = "- {to: on, at: 22:00:00, code: 0123, day: 2027-01-01, enabled: False, above: -1.5, max: 3, from: ~}"
    words = {"to": "on", "at": "22:00:00", "code": "0123", "day": "2027-01-01"}
    assert read_definition(text) == words | {"enabled": False, "above": -1.5, "max": 3, "from": None}


def test_json_is_taken_as_it_is_commonly_written():
    assert read_definition('{\n\t"alias": "\\ud83d\\udca1",\n\t"max": 2\n}') == {"alias": "💡", "max": 2}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a: &a [1, 1]\nb: &b [*a, *a]\nc: [*b, *b]", "anchor"),
        ("code: !secret door", "tag"),
        ("a: !!binary aGk=", "tag"),
        ("a: 1\na: 2", "line 2, has the key 'a' twice"),
        ("a: {{ b }}", "needs quotes"),
        ("a: " + "[" * 5000, "nested"),
        ("a: 1\n---\nb: 2", "not YAML"),
        ('code: "CANARY', "not YAML"),
        ('a: "\\ud800"', "half a character"),
        ("a: \x00", "control character"),
        ("- a: 1\n- b: 2", "not one automation"),
    ],
    ids=range(11),
)
def test_yaml_that_is_not_plain_data_is_refused_with_the_cause(text, words):
    with pytest.raises(InvalidArgument, match=words) as raised:
        read_definition(text)
    assert "CANARY" not in raised.value.message
