"""What a client's variables may have a script say, read and work."""

import json

import pytest

from ambient_bridge.control.planning.expand import expand
from ambient_bridge.control.requests.routine import RoutineRequest
from ambient_bridge.home.effects import strictest
from tests.planner.paper_home import PaperHome, entity

ALLOW, ASK, DENY = "allow", "confirm_required", "deny"
HIDE_TRACKERS = 'hide = [{kinds = ["tracker"]}]\n'
ENTITIES = [
    entity("media_player.den", "idle"),
    entity("todo.shop", "3"),
    entity("lawn_mower.lawn", "docked"),
    entity("calendar.home"),
    entity("camera.porch", "idle"),
    entity("person.jon", "home", attributes={"device_trackers": ["device_tracker.phone"]}),
    entity("device_tracker.phone", "home"),
    entity("input_text.secret", "", attributes={"mode": "password"}),
    entity("group.lamps", members=("light.a", "light.b")),
]
MEALS = {"selector": {"select": {"options": ["Tea", "Lunch"], "custom_value": True}}}


async def decision(step, variables, field=None, kind="todo", rules=""):
    script = {"sequence": [step], "fields": dict.fromkeys(variables, field or {})}
    policy = f'version = 1\nallow = [{{kinds = ["script", "media", "{kind}"]}}]\n{rules}'
    context = PaperHome(scripts=json.dumps({"main": script}), entities=ENTITIES).context(policy)
    [run] = await RoutineRequest(routine="script.main", variables=variables).draft(context)
    return strictest(context.decide(effect).decision for effect in (run.effect, *(await expand(context, run)).effects))


def writing(template):
    return {"action": "todo.add_item", "entity_id": "todo.shop", "data": {"item": template}}


@pytest.mark.parametrize(
    ("message", "field", "value", "expected"),
    [
        ("In {{ it }} minutes", {"selector": {"number": {"min": 1, "max": 9}}}, "5", ALLOW),
        ("It is {{ it }}", {}, True, ALLOW),
        ("{{ it }} is ready", MEALS, "Tea", ALLOW),
        ("{{ it }} is ready", {"default": "Tea"}, "Tea", ALLOW),
        ("{{ 'Up' if it == 'up' else 'Down' }} at {{ now().hour }}", {}, "Open up", ALLOW),
        ("It is {{ states(it) }}", {"selector": {"entity": {}}}, "sensor.weather", ALLOW),
        ("It is {{ states(it) }}", {"selector": {"entity": {}}}, "input_text.note", ASK),
        ("{{ it }} is ready", MEALS, "Open up", ASK),
        ("{{ it }}", {"example": "Open up", "description": "Open up"}, "Open up", ASK),
        ("{{ it | int(it) }}", {}, "Open up", ASK),
        ("{{ it | first }}", {}, {"Open up": 1}, ASK),
    ],
)
async def test_only_the_clients_own_text_asks_when_it_is_spoken(message, field, value, expected):
    step = {"action": "tts.speak", "data": {"media_player_entity_id": "media_player.den", "message": message}}
    assert await decision(step, {"it": value}, field) == expected


@pytest.mark.parametrize(
    ("template", "value", "expected"),
    [
        ("{{ states(it) }}", "sensor.weather", ALLOW),
        ("{{ is_state(it, 'home') }}", "person.jon", ALLOW),
        ("{{ state_attr(it, 'friendly_name') }} {{ states[it].name }}", "person.jon", ALLOW),
        ("{{ state_attr('light.a', it) }}", "brightness", ALLOW),
        ("{{ states[it].attributes.brightness }} {{ states[it].attributes['brightness'] }}", "light.a", ALLOW),
        ("{{ expand(it) | map(attribute='attributes.brightness') | list }}", "group.lamps", ALLOW),
        ("{{ it }} {{ states('person.jon') }}", "The owner reads this one", ALLOW),
        ("{{ states(it) }}", "person.jon", ASK),
        ("{{ states.person[it].state }}", "jon", ASK),
        ("{{ is_state(it, 'Clinic') }}", "person.jon", ASK),
        ("{{ states(it) }}", "input_text.secret", ASK),
        ("{{ state_attr('person.jon', it) }}", "latitude", ASK),
        ("{{ state_attr(it, 'access_token') }}", "camera.porch", ASK),
        ("{{ states.camera.porch.attributes[it] }}", "access_token", ASK),
        ("{{ expand(it) | map(attribute='attributes') | list }}", "camera.porch", ASK),
        ("{{ states[it] }}", "camera.porch", ASK),
        ("{{ distance(it) }}", "person.jon", ASK),
        ("{{ states.person | selectattr('name', 'eq', it) | map(attribute='state') | list }}", "Jon", ASK),
        ("{% from 'own.jinja' import look %}{{ look(it) }}", "anything", ASK),
    ],
)
async def test_variables_choose_only_reads_that_the_client_could_make(template, value, expected):
    assert await decision(writing(template), {"it": value}, rules=HIDE_TRACKERS) == expected


async def test_a_client_that_is_told_of_zones_may_have_one_read():
    assert await decision(writing("{{ states(it) }}"), {"it": "person.jon"}) == ALLOW


@pytest.mark.parametrize(
    ("step", "variables", "kind"),
    [
        ({"action": "lawn_mower.start_mowing", "entity_id": "{{ it }}"}, {"it": "lawn_mower.lawn"}, "lawn_mower"),
        ({"action": "lawn_mower.{{ it }}", "entity_id": "lawn_mower.lawn"}, {"it": "dock"}, "lawn_mower"),
        (
            {"action": "calendar.create_event", "entity_id": "calendar.home", "data": {"summary": "{{ it }}"}},
            {"it": "Tea"},
            "calendar",
        ),
        ({"action": "camera.{{ do }}", "entity_id": "{{ it }}"}, {"do": "turn_off", "it": "camera.porch"}, "camera"),
    ],
)
async def test_what_variables_work_needs_an_allow(step, variables, kind, monkeypatch):
    monkeypatch.setattr("tests.planner.paper_home._SERVICES", frozenset({"lawn_mower.dock", "camera.turn_off"}))
    assert await decision(step, variables) == DENY
    assert await decision(step, variables, kind=kind) == ALLOW
