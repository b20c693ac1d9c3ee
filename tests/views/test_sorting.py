"""A sorted search compares readings across units, and never across quantities."""

import pytest

from ambient_bridge.hub.energy import EnergyDashboard, EnergyRole
from ambient_bridge.views.search import Search, search
from tests.fixtures.recorded import hiding
from tests.realhub.install import OLDER_HUB
from tests.views.homes import home_of, said, thing


def sensor(name, state, unit, device_class=None, **fields):
    return thing(f"sensor.{name}", str(state), unit=unit, device_class=device_class, **fields)


def sorted_names(things, dashboard=None, **asked):
    answer = said(search(home_of(*things), Search(**asked), dashboard))
    return [row["entity_id"].partition(".")[2] for row in answer["entities"]], " ".join(answer["notes"])


@pytest.mark.parametrize(
    "rising",
    [
        [(-2, "kW"), (900, "mW"), (950, "W"), (1.2, "kW"), (5000, "BTU/h")],
        [(31, "°F"), (0, "°C"), (68, "°F"), (21, "°C"), (295, "K")],
        [(29, "inHg"), (1000, "hPa"), (15, "psi"), (1.1, "bar")],
        [(10, "km/h"), (7, "mph"), (7, "kn"), (4, "m/s")],
        [(3, "L"), (1, "gal"), (1, "ft³"), (1, "m³"), (1, "CCF")],
        [(1020, "MB"), (1000, "MiB"), (9, "Gbit")],
        [(90, "s"), (2, "min"), (1, "h")],
    ],
)
def test_readings_are_compared_across_units(rising):
    things = [sensor(f"s{9 - place}", *reading) for place, reading in enumerate(rising)]
    names = [entity.id.partition(".")[2] for entity in things]
    assert (sorted_names(things, sort="lowest")[0], sorted_names(things, sort="highest")[0]) == (names, names[::-1])


@pytest.mark.parametrize(("sort", "ranked"), [("highest", ["oven", "fridge"]), ("lowest", ["fridge", "oven"])])
def test_the_quantity_that_the_query_names_leads_and_what_has_no_number_is_last(sort, ranked):
    things = [
        sensor("dryer", "unavailable", "W", "power"),
        sensor("fridge", 80, "W", "power"),
        sensor("oven", 2, "kW", "power"),
        *(sensor(f"factor_{n}", 95, "%", "power_factor") for n in range(3)),
        thing("number.power_limit", "11000", unit="W", device_class="power"),
    ]
    names, notes = sorted_names(things, query="power", sort=sort)
    assert names == [*ranked, "factor_0", "factor_1", "factor_2", "power_limit", "dryer"]
    assert "2 of power, then 3 of power factor, then 1 of power (not sensors)" in notes
    assert "The last 1 report no number" in notes
    assert "a whole-home meter or solar may be among them" in notes


def test_a_difference_of_temperature_has_no_offset():
    things = [sensor("flow", 18, "°F", "temperature_delta"), sensor("loft", 5, "°C", "temperature_delta")]
    assert sorted_names(things, sort="highest")[0] == ["flow", "loft"]


def test_a_chips_own_heat_and_a_sum_of_sensors_outrank_nothing():
    warm = [sensor("chip", 70, "°C", "temperature", category="diagnostic"), sensor("den", 21, "°C", "temperature")]
    assert sorted_names(warm, sort="highest")[0] == ["den", "chip"]
    drawing = [sensor("all", 9, "W", members=("sensor.lamp",)), sensor("lamp", 8, "W")]
    assert sorted_names(drawing, sort="highest")[0] == ["lamp", "all"]


@pytest.mark.parametrize(
    ("channels", "order"), [({}, ["oven", "mains"]), ({"sensor.hob": ["device"]}, ["mains", "oven"])]
)
def test_power_beside_a_grid_meter_is_the_grids_unless_that_device_also_meters_appliances(channels, order):
    meters = [sensor(name, 1, "kWh", "energy", device_id="multi") for name in ("bought", "hob")]
    things = [*meters, sensor("mains", 3, "kW", "power", device_id="multi"), sensor("oven", 2, "kW", "power")]
    dashboard = EnergyDashboard({"sensor.bought": [EnergyRole.FROM_GRID], **channels})
    assert sorted_names(things, dashboard, query="power", sort="highest")[0] == order


async def test_what_uses_most_power_now_is_an_appliance_and_not_the_grid_or_the_sun(connect, hub):
    readings = {"mains": (5, "kW"), "roof": (4000, "W"), "safe": (3, "kW"), "oven": (2.1, "kW"), "kettle": (1900, "W")}
    for name, (state, unit) in readings.items():
        hub.set_state(f"sensor.{name}_draw", str(state), {"unit_of_measurement": unit, "device_class": "power"})
    rate, bought = {"stat_rate": "sensor.mains_draw"}, {"stat_energy_from": "sensor.house_energy"}
    grid = {"flow_from": [], "flow_to": [], "power": [rate]} if OLDER_HUB else bought | rate
    solar = {"type": "solar", "stat_energy_from": "sensor.freezer_energy", "stat_rate": "sensor.roof_draw"}
    hub.command("energy/save_prefs", energy_sources=[{"type": "grid", "cost_adjustment_day": 0, **grid}, solar])
    assistant = await connect(hub, policy=hiding("sensor.safe_draw"))
    answer = await assistant.call("ha_search_entities", query="power draw", sort="highest")
    assert [(row["entity_id"], row.get("role")) for row in answer["entities"]] == [
        ("sensor.oven_draw", None),
        ("sensor.kettle_draw", None),
        ("sensor.mains_draw", "grid"),
        ("sensor.roof_draw", "solar"),
    ]
    assert "sort" in (await assistant.error("ha_search_entities", sort="biggest"))["message"]
