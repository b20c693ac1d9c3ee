import random
from copy import deepcopy

import pytest

from ambient_bridge.control.editing.revising.undo_data import read_undo_data
from ambient_bridge.control.editing.revising.yaml_text import as_text, read_definition
from ambient_bridge.control.editing.withholding import known_parts
from ambient_bridge.control.editing.withholding.parts import smallest_parts
from ambient_bridge.control.editing.withholding.viewer import Viewer, mark_of
from ambient_bridge.control.editing.withholding.withheld import Withheld
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.routines.folding import folded
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.redaction import REDACTED

HOME = VisibleHome(Home([Entity("light.a"), Entity("light.hidden")]), {"light.hidden"})


def written_in(saves):
    return known_parts.written_in(read_undo_data({"automation": "a", "before": None} | save) for save in saves)


def tell(message, to="notify.phone"):
    return {"action": to, "data": {"message": message}}


def generated(chance):
    """A definition, with the places at which one thing can be changed: `(holder's path, key, new value)`."""
    changes = []

    def secret():
        return chance.choice(["CANARY-{}", "Use CANARY-{} at {{{{ now() }}}}", "9{}0001"]).format(chance.randrange(999))

    def named(path):
        values = {f"v{n}": chance.choice([secret(), n, "light.a", "on", "light.hidden"]) for n in range(4)}
        changes.extend((path, name, 7) for name in values)
        return values

    def steps(path, depth=0):
        made = []
        for place in range(chance.randint(1, 4)):
            here, kind = (*path, place), chance.randrange(5 if depth < 2 else 4)
            changes.append((here, "alias", "Renamed"))
            if kind < 2:
                made.append(tell(secret()))
                changes.append(((*here, "data"), "message", "New words"))
            elif kind == 2:
                made.append({"delay": place})
                changes.append((here, "delay", 99))
            elif kind == 3:
                made.append({"variables": named((*here, "variables"))})
            else:
                made.append({"if": "{{ x == 'CANARY-if' }}", "then": steps((*here, "then"), depth + 1)})
        return made

    changes += [(("fields", "f"), "description", "Other"), (("triggers", 0, "event_data"), "command", "off")]
    changes += [(("triggers", 1, "event_data"), "command", "toggle"), (("fields", "f"), "default", "mine")]
    listens = [{"trigger": "event", "event_data": {"command": "on", "args": secret()}} for _ in range(2)]
    field = {"description": "Words", "default": secret(), "selector": {"text": {"multiline": True}}}
    definition = {"variables": named(("variables",)), "fields": {"f": field}, "triggers": listens}
    if chance.random() < 0.6:
        return definition | {"actions": steps(("actions",))}, changes
    inputs = named(("use_blueprint", "input")) | {"then": steps(("use_blueprint", "input", "then"))}
    return definition | {"use_blueprint": {"path": "a.yaml", "input": inputs}}, changes


def changed(definition, path, key, value):
    holder = definition = deepcopy(definition)
    for step in path:
        holder = holder[step]
    holder[key] = value
    return definition


def saved_back(withheld, definition):
    return withheld.filled(read_definition(as_text(definition)))


@pytest.mark.parametrize("seed", range(25))
def test_changing_one_thing_leaves_every_other_value_as_it_was(seed):
    chance = random.Random(seed)
    saved, changes = generated(chance)
    own = [part for part in smallest_parts(saved, root=True) if "hidden" not in str(part) and chance.random() < 0.2]
    known = {mark_of(part) for part in own} if seed % 2 else set()
    withheld = Withheld(HOME, [{"actions": []}, saved], known=known)
    shown = Viewer(HOME, known).look(saved, root=True)
    assert known or "CANARY" not in str(shown)
    assert str(saved_back(withheld, folded(shown, room=300))) == str(saved)
    for change in chance.sample(changes, 4):
        assert saved_back(withheld, changed(shown, *change)) == changed(saved, *change), change


INPUTS = {"words": "CANARY-1", "other": "CANARY-2", "to": "notify.phone", "via": "notify.tablet", "lamp": "light.a"}
INSTANCE = {"use_blueprint": {"path": "a.yaml", "input": INPUTS | {"wait": 5, "then": [tell("CANARY-3")], "else": []}}}
EXPANDED = {
    "variables": {"text": "CANARY-2", "copy": "{{ text }}", "route": "notify.tablet"},
    "actions": [
        tell("CANARY-1"),
        tell("{{ copy }}", to="{{ route }}"),
        {"action": "light.turn_on", "entity_id": "light.a"},
        tell("CANARY-3"),
    ],
}


def test_an_input_that_has_no_say_in_where_a_secret_goes_can_be_changed():
    withheld, shown = Withheld(HOME, [EXPANDED, INSTANCE]), Viewer(HOME).look(INSTANCE, root=True)
    for name, value in (("lamp", "light.b"), ("wait", 9), ("brightness", 20), ("words", "Mine")):
        change = (("use_blueprint", "input"), name, value)
        assert withheld.filled(changed(shown, *change)) == changed(INSTANCE, *change)


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("to", "logbook.log", "somewhere else"),
        ("via", "logbook.log", "somewhere else"),
        ("was_at_its_default", "logbook.log", "somewhere else"),
        ("lamp", "{{ copy }}", "reads `copy`"),
        ("moved", REDACTED, "placeholder"),
        ("else", [tell(REDACTED)], "placeholder"),
        ("then", [tell(REDACTED, to="logbook.log")], "placeholder"),
    ],
)
def test_a_withheld_input_cannot_be_moved_redirected_or_read(name, value, words):
    shown = changed(Viewer(HOME).look(INSTANCE, root=True), ("use_blueprint", "input"), name, value)
    with pytest.raises(InvalidArgument, match=words):
        Withheld(HOME, [EXPANDED, INSTANCE]).filled(shown)


def test_a_withheld_input_stays_with_its_blueprint():
    elsewhere = changed(Viewer(HOME).look(INSTANCE, root=True), ("use_blueprint",), "path", "b.yaml")
    for definition in (elsewhere, {"actions": [tell(REDACTED)]}):
        with pytest.raises(InvalidArgument, match="placeholder"):
            Withheld(HOME, [EXPANDED, INSTANCE]).filled(definition)


def test_a_variable_or_a_field_cannot_be_used_to_get_at_a_withheld_one():
    saved = {
        "variables": {"words": "CANARY-1", "to": "notify.phone", "lamp": "light.a"},
        "fields": {"f": {"default": "CANARY-2", "selector": {"text": {}}}},
        "sequence": [tell("{{ words }}", to="{{ to }}")],
    }
    withheld, shown = Withheld(HOME, [saved]), Viewer(HOME).look(saved, root=True)
    harmless = ((), "sequence", [*saved["sequence"], tell("{{ lamp }}")])
    assert withheld.filled(changed(shown, *harmless)) == changed(saved, *harmless)
    for change in (
        (("variables",), "to", "logbook.log"),
        (("variables",), "lamp", "{{ words }}"),
        (("fields",), "to", {"name": "To"}),
        (("fields", "f"), "selector", {"time": {}}),
        ((), "sequence", [{"variables": {"to": "logbook.log"}}, *saved["sequence"]]),
        ((), "sequence", [tell("{{ f }}")]),
        ((), "alias", "part variables/words of 000000 [shortened]"),
    ):
        with pytest.raises(InvalidArgument):
            withheld.filled(changed(shown, *change))


def test_a_step_that_was_left_out_is_told_from_its_look_alikes():
    saved = {"actions": [tell(f"CANARY-{number}") for number in range(50)]}
    page = folded(Viewer(HOME).look(saved, root=True), "actions/20")
    del page["actions"][1]
    assert Withheld(HOME, [saved]).filled(page)["actions"] == saved["actions"][:20] + saved["actions"][21:]


def test_a_right_guess_at_a_withheld_value_fares_as_a_wrong_one():
    def outcome(versions, definition):
        try:
            Withheld(HOME, versions).filled(definition)
        except InvalidArgument as error:
            return error.message
        return "saved"

    saved = {"variables": {"word": 4711, "other": "CANARY-1"}, "sequence": [tell("{{ other }} 9999")]}
    instance = changed(INSTANCE, ("use_blueprint", "input"), "to", "CANARY-to")
    expanded = changed(EXPANDED, ("actions", 0), "data", {"message": "CANARY-1", "target": "CANARY-to"})
    shown = Viewer(HOME).look(instance, root=True)
    outcomes = [
        (
            outcome([saved], {"variables": {"word": word}, "sequence": [{"delay": "{{ word }}"}]}),
            outcome([saved], {"variables": {"other": REDACTED}, "sequence": [tell(f"{{{{ other }}}} {number}")]}),
            outcome([expanded, instance], changed(shown, ("use_blueprint", "input"), "to", to)),
        )
        for word, number, to in ((4711, 9999, "CANARY-to"), (4710, 9998, "CANARY-no"))
    ]
    assert outcomes[0] == outcomes[1]
    assert [told == "saved" for told in outcomes[0]] == [True, False, False]


OLD, NEW, OTHER = (f"notify.mobile_app_{name}" for name in ("old", "new", "other"))


def only_if(*steps):
    return {"if": "{{ true }}", "then": [*steps]}


def on_device(device_id, message):
    return {"device_id": device_id, "domain": "mobile_app", "type": "notify", "message": message}


def test_a_withheld_message_may_go_to_another_phone():
    one, two = "CANARY-1", "CANARY-2"
    to_an_entity = tell(one, "notify.send_message") | {"target": {"entity_id": "notify.tablet"}}
    for before, after in [
        ([tell(one, OLD), tell(two, OLD)], [tell(one, NEW), {"delay": 1}, tell(two, NEW)]),
        ([only_if(tell(one, OLD)), only_if(tell(two, OLD))], [only_if(tell(one, NEW)), only_if(tell(two, NEW))]),
        ([tell(one, OLD), tell(two, NEW)], [tell(one, NEW), tell(two, NEW)]),
        ([tell(one, OLD), tell(two, NEW)], [tell(two, NEW), tell(one, OTHER)]),
        ([only_if(tell(one, OLD)), tell(two, NEW)], [only_if(tell(two, NEW)), tell(one, OLD)]),
        ([tell(one)], [tell(one), tell(one, NEW)]),
        ([{"service": OLD, "data": {"message": one}}], [tell(one, NEW)]),
        ([to_an_entity], [tell(one, NEW)]),
        ([on_device("a" * 32, one)], [on_device("b" * 32, one)]),
    ]:
        for whole in (lambda steps: {"actions": steps}, lambda steps: {"use_blueprint": {"input": {"then": steps}}}):
            shown = Viewer(HOME).look(whole(after), root=True)
            assert "CANARY" not in str(shown)
            assert Withheld(HOME, [{"actions": before}, whole(before)]).filled(shown) == whole(after)
            assert written_in([{"before": whole(before), "after": whole(after)}]) <= {mark_of({"delay": 1})}


def test_a_withheld_message_goes_to_nothing_but_a_phone_and_a_client_keeps_its_own():
    saved = {"actions": [tell("CANARY-1", OLD), tell("CANARY-2", "logbook.log") | {"metadata": {"a": 1}}]}
    for step in (
        tell(REDACTED, "notify.persistent_notification"),
        tell(REDACTED, "notify.mobile_app_{{ who }}"),
        tell(REDACTED, NEW) | {"service": "logbook.log"},
        tell(REDACTED, NEW) | {"metadata": {"a": 1}},
        {"action": NEW, "data": {"message": REDACTED, "data": {"image": "https://a.invalid"}}},
        {"action": NEW, "data": {"title": REDACTED}},
    ):
        with pytest.raises(InvalidArgument) as caught:
            Withheld(HOME, [saved]).filled({"actions": [step]})
        assert "ask the user" in caught.value.hint
    first, second = ({"actions": [tell("Mine", to)]} for to in (OLD, NEW))
    assert mark_of(tell("Mine", NEW)) in written_in([{"before": first, "after": second}, {"after": first}])
