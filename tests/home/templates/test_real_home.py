"""On a real hub, seen through the mirror: registries, groups and states are within what is worked out for them."""

import pytest

from ambient_bridge.home.templates import inspection
from ambient_bridge.home.templates.evaluate import Environment, evaluate, state_of
from ambient_bridge.home.templates.values import UNKNOWN, constant
from tests.home.templates.within import is_within

LOOK_UPS = """
    area_id area_name area_entities area_devices floor_id floor_name floor_areas floor_entities device_id
    device_entities label_id label_entities label_areas label_devices integration_entities
"""


@pytest.fixture
async def environment(still_hub, start_bridge):
    return Environment((await start_bridge(still_hub)).hub.home)


def rendered(hub, expression, names):
    """Return what the hub gives for an expression with each of these as `name`."""
    template = (
        f"[{{% for name in names %}}{{{{ ({expression}) | to_json }}}}{{{{ ',' if not loop.last }}}}{{% endfor %}}]"
    )
    return zip(
        names, hub.rest("POST", "/api/template", {"template": template, "variables": {"names": names}}), strict=True
    )


async def test_each_registry_function_holds_what_the_hub_gives(still_hub, environment):
    home = environment.home
    places = [*home.areas.values(), *home.floors.values(), *home.labels.values(), *list(home.devices.values())[:40]]
    names = [text for place in places for text in (place.id, place.name, place.name.upper())]
    names += [alias for area in home.areas.values() for alias in area.aliases]
    names += [*sorted(home.ids("domain", "light")), *home.disabled, "demo", "group", "nowhere"]
    for function in LOOK_UPS.split():
        template = f"{{{{ [{function}(name)] }}}}"
        for_any = evaluate(template, {"name": UNKNOWN}, environment).value
        results = dict(rendered(still_hub, f"[{function}(name)]", names))
        for name, real in results.items():
            assert is_within(real, evaluate(template, {"name": constant(name)}, environment).value), (function, name)
            assert is_within(real, for_any), (function, name)


async def test_the_entities_of_a_room_come_out_as_just_those(still_hub, environment):
    ((_, real),) = rendered(still_hub, "area_entities(name) | select('match', 'light') | list", ["Kitchen"])
    found = evaluate("{{ area_entities('Kitchen') | select('match', 'light') | list }}", {}, environment)
    assert real
    assert inspection.texts(found.value) == inspection.Texts(frozenset(real))


async def test_every_entity_has_a_state_attributes_and_members_that_it_can_have(still_hub, environment):
    for expression in (
        "expand(name) | map(attribute='entity_id') | list",
        *(f"[state_attr(name, '{key}')]" for key in ("device_class", "options", "min", "brightness", "volume_level")),
        "[states(name)]",
    ):
        for name, real in rendered(still_hub, expression, sorted(environment.home.entities)):
            found = evaluate(f"{{{{ {expression} }}}}", {"name": constant(name)}, environment)
            assert is_within(real, found.value), (expression, name)
    assert state_of("lock.front_door", environment) is not UNKNOWN
