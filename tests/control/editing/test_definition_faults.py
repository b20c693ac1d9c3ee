"""Which actions, entities and places of a definition are refused, which are noted, and which pass."""

from dataclasses import replace

import pytest

from ambient_bridge.control.editing.validation.definition_faults import Checker
from ambient_bridge.control.editing.validation.faults import refuse_new
from ambient_bridge.errors import BridgeError
from tests.views.homes import home_of, thing

HOME = home_of(
    thing("light.desk", area_id="study"),
    thing("lock.front", "locked"),
    thing("group.all", "on"),
    thing("script.bye"),
    thing("sensor.secret", device_id="multi"),
    thing("input_select.mode", "Day", attributes={"options": ["Day", "Night"]}),
    thing("climate.hall", "heat", attributes={"hvac_modes": ["off", "heat"]}),
    hidden=["sensor.secret"],
)
SERVICES = {name: frozenset([name.partition(".")[0]]) for name in ("light.turn_on", "lock.lock", "scene.turn_on")}
SERVICES |= {
    name: frozenset([name.partition(".")[0]]) for name in ("input_select.select_option", "climate.set_hvac_mode")
}
SERVICES |= dict.fromkeys(("scene.create", "scene.apply", "script.bye", "notify.me", "input_select.set_options"))
SERVICES["homeassistant.turn_on"] = frozenset()
GONE = {"action": "notify.gone"}


def on(action="light.turn_on", **target):
    return {"action": action, "target": target}


def notes(*steps, saved=(), home=HOME):
    checker = Checker(home, SERVICES)
    return refuse_new(checker.faults_in({"sequence": [*steps]}), checker.faults_in({"sequence": [*saved]}))


def refusal(*steps, **options):
    with pytest.raises(BridgeError) as caught:
        notes(*steps, **options)
    return f"{caught.value.message} {caught.value.candidates}"


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ({"service": "Notify.Gone"}, "notify.gone, and there is no such action. ['notify.me']"),
        ({"action": "lihgt.turn_on"}, "['light.turn_on'"),
        ({"action": "notify.mobile_app"}, "no such action"),
        ({"action": "script.by"}, "['script.bye']"),
        ({"parallel": [[{"repeat": {"count": 2, "sequence": {"choose": {"sequence": GONE}}}}]]}, "notify.gone"),
        ({"if": [], "then": [], "else": [GONE | {"enabled": "{{ true }}"}]}, "notify.gone"),
        (on(area_id="Küche"), "write kitchen"),
        (on(area_id=["study", "bedrom"]), "['bedroom (Bedroom)']"),
        (on(floor_id="attic"), "no floor has that ID"),
        ({"action": "light.turn_on", "data": {"label_id": "night"}}, "no label has that ID"),
        (on(device_id="multi"), "no device has that ID"),
        ({"wait_for_trigger": {"trigger": "light.turned_on", "target": {"area_id": "loft"}}}, "'loft'"),
        (on(entity_id="light.dsk"), "['light.desk"),
        (on(entity_id="light.dsk") | {"enabled": False}, "no such entity"),
        ({"variables": {"lamp": "light.dsk"}}, "light.dsk"),
        ({"repeat": {"for_each": ["light.desk", "light.dsk"], "sequence": []}}, "light.dsk"),
        ({"action": "script.bye", "data": {"lamp_entity": "light.dsk"}}, "light.dsk"),
        (on(entity_id="lock.front"), "It takes only light entities. ['lock.lock']"),
        (on("homeassistant.turn_on", entity_id="lock.front"), "does nothing to lock.front"),
        (on("input_select.select_option", entity_id="input_select.mode") | {"data": {"option": "night"}}, '"Night"'),
        (on("climate.set_hvac_mode", entity_id="climate.hall") | {"data": {"hvac_mode": "cool"}}, "off, heat"),
        ({"action": "scene.apply", "data": {"entities": {"lock.front": "closed"}}}, '"locked"'),
    ],
)
def test_what_is_not_there_is_named(step, words):
    assert words in refusal(step)


@pytest.mark.parametrize(
    "steps",
    [
        [{"action": "notify.{{ who }}"}, on(area_id="{{ room }}"), on(entity_id="all"), on(area_id="none")],
        [{"action": "notify.me", "data": {"data": {"actions": [GONE], "tag": "light.alert"}}}],
        [{"event": "x", "event_data": {"action": "notify.gone", "device_id": "theirs"}}],
        [{"action": "notify.me", "data": {"device_id": "theirs"}}],
        [{"device_id": "printer", "domain": "mobile_app", "type": "notify"}],
        [
            {
                "variables": {
                    "call": "light.turn_on",
                    "heard": "timer.finished",
                    "file": "camera.jpg",
                    "site": "example.com",
                }
            }
        ],
        [on(entity_id="group.all"), on("homeassistant.turn_on", entity_id="light.desk")],
        [{"scene": "scene.before"}, {"action": "scene.create", "data": {"scene_id": "before"}}],
        [
            {"action": "input_select.set_options"},
            on("input_select.select_option", entity_id="input_select.mode") | {"data": {"option": "Party"}},
        ],
    ],
)
def test_what_may_well_work_passes(steps):
    assert notes(*steps) == []


def test_a_fault_that_was_saved_or_is_switched_off_is_only_noted():
    off = {"sequence": [GONE], "enabled": False}
    assert "A disabled step calls the notify action gone" in notes(off)[0]
    [note] = notes({"action": "sensor.secret", "enabled": False})
    assert HOME.conceal(note) == note
    assert "no area" in refusal(on(area_id="sensor.secret") | {"enabled": False})
    assert "It was so before" in notes(on(entity_id="light.desk"), GONE, saved=[GONE])[0]
    assert "notify.gone" in refusal(GONE, saved=[off])
    assert "notify.gone" not in refusal(GONE, on(area_id="loft"), saved=[GONE])


def test_several_faults_are_told_at_once_and_the_rest_counted():
    told = refusal(*({"action": f"notify.gone_{number}"} for number in range(7)))
    assert "notify.gone_4" in told and "not listed: 2" in told


def test_a_room_that_a_guest_lacks_is_as_unknown_as_an_invented_one():
    guest = replace(HOME, only_areas={"study"})
    assert refusal(on(area_id="bedroom"), home=guest) == refusal(on(area_id="cellar"), home=guest).replace(
        "cellar", "bedroom"
    )
