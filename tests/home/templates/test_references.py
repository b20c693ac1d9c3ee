"""The reference tools find what templates name, and say so where a template works a name out from what is not known."""

import pytest

from ambient_bridge.home.routines.model import ANY, By
from ambient_bridge.home.templates.parsing import is_template
from ambient_bridge.hub.syntax.names import names_in

FIND = "ha_find_automations_for_entity"


@pytest.mark.parametrize(
    ("template", "read", "words"),
    [
        ("{{ is_state('Light.Den', 'on') and states.lock.door.state }}", {"light.den", "lock.door"}, set()),
        ("{{ 'light.den' | states }}{{ states['lock']['door'] }}", {"light.den", "lock.door"}, set()),
        ("{# states('light.old') #}{{ 'the states are fine' }}", set(), set()),
        ("{% if a %}light.den{% else %}{{ 'lock.door' }}{% endif %}", set(), {"light.den", "lock.door"}),
        ("{{ states.light | count }}{{ states('sensor.pump_' ~ n) }}", set(), {"light.*", "sensor.*", "sensor.pump_"}),
        ("{{ area_entities('Living Room') }}", set(), {"living room"}),
        ("{{ states[watched].state }}", set(), {ANY}),
        ("{{ states([a, b] | join('.')) }}", set(), {ANY}),
        ("{% from 'house' import lamp_on %}{{ lamp_on() }}", set(), {ANY}),
        ("{{ not valid", set(), {ANY}),
    ],
)
def test_a_template_names_what_is_in_its_tree(template, read, words):
    names = names_in(template)
    assert {name.value for name in names if name.by is By.TEMPLATE} == read
    assert {name.value for name in names if name.by is By.TEXT and not is_template(name.value)} == words


async def test_a_computed_look_up_is_resolved_or_listed_as_unchecked(hub, connect):
    def save(key, condition, trigger=None, **rest):
        triggers = [trigger or {"trigger": "event", "event_type": "never"}]
        hub.save_automation(key, {"alias": key, "triggers": triggers, "conditions": condition, "actions": [], **rest})

    async def find(entity_id):
        answer = await assistant.call(FIND, entity_id=entity_id, refresh=True)
        found = {
            row["entity_id"]
            for row in answer["automations"]
            for each in row["references"]
            if each["role"] == "condition"
        }
        return found, answer.get("unchecked", [])

    assistant = await connect(hub)
    save("plain", "{{ states[watched].state == 'on' }}", variables={"watched": "light.desk"})
    save("built", "{{ is_state(kind ~ '.' ~ room, 'on') }}", variables={"kind": "light", "room": "desk"})
    save("own", "{{ states[trigger.entity_id].state == 'on' }}", {"trigger": "state", "entity_id": "light.desk"})
    assert await find("light.desk") == ({"automation.plain", "automation.built", "automation.own"}, [])
    assert await find("light.porch") == (set(), [])

    save("open", "{{ states[trigger.event.data.which].state == 'on' }}")
    assert await find("light.porch") == (
        set(),
        ["automation.open may read it through a name that a template works out."],
    )
    save("all", "{{ states | selectattr('state', 'eq', 'unavailable') | list | count > 0 }}")
    assert (await find("light.porch"))[0] == {"automation.all"}
