"""Costs, gas and water, figures by weekday and by hour of the day, and statistics whose sensor is gone."""

from collections import defaultdict
from datetime import timedelta
from statistics import fmean
from zoneinfo import ZoneInfo

import pytest

from ambient_bridge.home.periods import HOUR, Period
from ambient_bridge.hub.statistics import StatisticRow
from ambient_bridge.views.past.cycles import in_phases
from tests.fixtures.recorded import MARCH, hiding, import_statistics, recorded, rising
from tests.realhub.install import OLDER_HUB

ENERGY, STATISTICS = "ha_get_energy", "ha_get_statistics"
BERLIN = ZoneInfo("Europe/Berlin")
A_DAY = {"start": "2025-03-02", "end": "2025-03-03"}
FOUR_DAYS, ALL_HOURS = range(96), range(35 * 24)
PRICES = ("entity_energy_price", "number_energy_price")


def uneven(hour):
    return 1 + hour * 7 % 11 / 4


METERS = {
    "bill:day": ("kWh", "energy", 1, FOUR_DAYS),
    "bill:day_cost": ("EUR", None, 0.3, FOUR_DAYS),
    "bill:night": ("Wh", "energy", 500, FOUR_DAYS),
    "bill:night_cost": ("€", None, 0.1, FOUR_DAYS),
    "bill:late_cost": ("EUR", None, 0.1, range(36, 96)),
    "bill:foreign_cost": ("CHF", None, 0.1, FOUR_DAYS),
    "bill:sold": ("kWh", "energy", 0.5, FOUR_DAYS),
    "bill:earned": ("EUR", None, 0.05, FOUR_DAYS),
    "bill:gas": ("m³", "volume", 0.25, FOUR_DAYS),
    "bill:gas_cost": ("EUR", None, 0.5, FOUR_DAYS),
    "bill:water": ("L", "volume", 10, FOUR_DAYS),
    "bill:daily": ("kWh", "energy", 7, range(0, 28 * 24, 24)),
    "sensor.old_meter": ("kWh", "energy", 2, FOUR_DAYS),
}
DAY = {"stat_energy_from": "bill:day", "stat_cost": "bill:day_cost"}
NIGHT = {"stat_energy_from": "bill:night", "stat_cost": "bill:night_cost"}
SOLD = {"stat_energy_to": "bill:sold", "stat_compensation": "bill:earned"}
GAS = {"type": "gas", "stat_energy_from": "bill:gas", "stat_cost": "bill:gas_cost"}
WATER = {"type": "water", "stat_energy_from": "bill:water"}


def clear(hub, *ids):
    hub.command("recorder/clear_statistics", statistic_ids=list(ids))


@pytest.fixture(scope="module", autouse=True)
def _statistics(shared_hub):
    for id, (unit, unit_class, step, hours) in METERS.items():
        import_statistics(shared_hub, id, unit, unit_class, rising(lambda _, step=step: step, hours), name=id[5:])
    import_statistics(shared_hub, "bill:uneven", "kWh", "energy", rising(uneven), name="House")
    warmth = [(hour, {"mean": uneven(hour), "min": 0, "max": hour}) for hour in ALL_HOURS]
    import_statistics(shared_hub, "bill:warmth", "°C", "temperature", warmth, mean_type=1)
    recorded(shared_hub)
    yield
    clear(shared_hub, *METERS, "bill:uneven", "bill:warmth")


def set_up(hub, bought, sold=(), others=()):
    """Save the dashboard, with the grid in the shape that this release of the hub takes."""
    grid = {"type": "grid", "cost_adjustment_day": 0}
    if OLDER_HUB:
        unpriced = dict.fromkeys(PRICES)
        flows = {"flow_from": [unpriced | flow for flow in bought], "flow_to": [unpriced | flow for flow in sold]}
        grids = [grid | flows]
    else:
        exports = [{key + "_export" * (key in PRICES): value for key, value in flow.items()} for flow in sold]
        grids = [grid | flow | dict(*exports[place : place + 1]) for place, flow in enumerate(bought)]
    hub.command("energy/save_prefs", energy_sources=[*grids, *others])


async def test_the_cost_is_what_was_bought_less_what_was_sold_with_gas_and_water_beside_it(connect, hub):
    set_up(hub, [DAY, NIGHT], [SOLD], [GAS, WATER])
    answer = await (await connect(hub)).call(ENERGY, **A_DAY)
    assert answer["cost"] == {
        "currency": "EUR",
        "total": {"amount": pytest.approx(24 * (0.3 + 0.1 - 0.05 + 0.5)), "partial": True},
        "electricity": {"amount": pytest.approx(24 * (0.3 + 0.1 - 0.05))},
        "export_compensation": {"amount": 1.2},
        "gas": {"amount": 12},
    }
    assert "The cost of bill:water is not known: the energy dashboard has no price for it." in answer["notes"]
    rows = {row["entity_id"]: row for row in answer["meters"]}
    assert (rows["bill:night"]["cost"], rows["bill:sold"]["compensation"]) == ({"amount": 2.4}, {"amount": 1.2})
    utilities = [(row["used"], row["unit"], row.get("cost")) for row in (*answer["gas"], *answer["water"])]
    assert utilities == [(6, "m³", {"amount": 12}), (240, "L", None)]


@pytest.mark.parametrize(
    ("night_cost", "amount", "why"),
    [
        (None, 7.2, "has no price for it"),
        ("bill:late_cost", 7.2 + 1.2, "is recorded for 12 hours, and the window is 1 day"),
        ("bill:foreign_cost", 7.2, "it is in CHF"),
        ("bill:gone", 7.2, "leaves out part"),
    ],
)
async def test_a_cost_that_covers_only_part_says_so_and_is_not_compared(connect, hub, night_cost, amount, why):
    set_up(hub, [DAY, NIGHT | {"stat_cost": night_cost}])
    answer = await (await connect(hub)).call(ENERGY, **A_DAY, compare_previous=True)
    assert answer["cost"]["electricity"] == {"amount": pytest.approx(amount), "previous": 7.2, "partial": True}
    assert why in str(answer["notes"])


async def test_a_cost_that_is_missing_is_not_zero_and_compensation_alone_is_no_cost(connect, hub):
    assistant = await connect(hub)
    set_up(hub, [DAY | {"stat_cost": None}])
    answer = await assistant.call(ENERGY, **A_DAY)
    assert ("cost" in answer, "has no prices" in answer["notes"][-1]) == (False, True)
    set_up(hub, [DAY | {"stat_cost": None}], [SOLD])
    assert (await assistant.call(ENERGY, **A_DAY))["cost"] == {
        "currency": "EUR",
        "export_compensation": {"amount": 1.2},
    }
    set_up(hub, [DAY])
    answer = await assistant.call(ENERGY, start="2025-03-20", end="2025-03-21")
    assert ("cost" in answer, "none is recorded for this window" in answer["notes"][-1]) == (False, True)


async def test_a_price_is_followed_to_the_cost_sensor_that_the_hub_makes(connect, hub):
    meters = bought, sold = "sensor.priced_in", "sensor.priced_out"
    for meter in meters:
        hub.set_state(meter, "0", {"unit_of_measurement": "kWh", "state_class": "total_increasing"})
    by_entity = {"stat_energy_from": bought, "entity_energy_price": "sensor.tariff"}
    set_up(hub, [by_entity], [{"stat_energy_to": sold, "number_energy_price": 0.08}])
    cost, earned = map(hub.command("energy/info")["cost_sensors"].get, meters)
    try:
        for meter in meters:
            import_statistics(hub, meter, "kWh", "energy", rising(lambda _: 1, FOUR_DAYS))
        import_statistics(hub, cost, "EUR", None, rising(lambda hour: 0.4 * (hour < 48), FOUR_DAYS))
        import_statistics(hub, earned, "EUR", None, rising(lambda _: 0.08, FOUR_DAYS))
        recorded(hub)
        assistant = await connect(hub)
        answer = await assistant.call(ENERGY, **A_DAY, compare_previous=True)
        assert answer["cost"]["electricity"] == {"amount": 7.68, "previous": 7.68, "change_percent": 0}
        unpriced = await assistant.call(ENERGY, start="2025-03-03", end="2025-03-04")
        assert ("electricity" in unpriced["cost"], "gave no price" in str(unpriced["notes"])) == (False, True)
    finally:
        clear(hub, *meters, cost, earned)


@pytest.mark.parametrize("hidden", ["bill:night", "bill:night_cost"])
async def test_a_hidden_meter_or_cost_is_in_no_sum_and_is_not_named(connect, hub, hidden):
    set_up(hub, [DAY, NIGHT])
    answer = await (await connect(hub, policy=hiding(hidden))).call(ENERGY, **A_DAY)
    assert answer["cost"]["electricity"] == {"amount": 7.2, "partial": True}
    assert hidden not in str(answer)


def by_hand(label, hours):
    """The figures of `uneven`, under each weekday or hour on Berlin's clocks and then under each day or hour."""
    found = defaultdict(lambda: defaultdict(list))
    for hour in hours:
        moment = (MARCH + timedelta(hours=hour)).astimezone(BERLIN)
        found[moment.strftime(label)][moment.date()].append(uneven(hour))
    return found


async def test_a_meter_by_weekday_is_the_mean_of_whole_days_across_a_change_of_the_clocks(connect, hub):
    asked = {"entity_id": "bill:uneven", "start": "2025-03-09T18:00", "end": "2025-04-01T09:00", "bucket": "weekday"}
    answer = await (await connect(hub)).call(STATISTICS, **asked)
    days = {name: list(map(sum, own.values())) for name, own in by_hand("%A", range(9 * 24, 31 * 24 - 1)).items()}
    assert [(row["weekday"], row["count"], row["mean"], row["min"], row["max"]) for row in answer["buckets"]] == [
        (name, len(own), pytest.approx(fmean(own), abs=0.001), min(own), max(own)) for name, own in days.items()
    ]
    assert "leave out 2 days" in answer["notes"][-1]


async def test_hours_of_the_day_are_the_homes_and_a_measurement_has_min_max_and_mean(connect, hub):
    assistant, window = await connect(hub), {"start": "2025-03-28", "end": "2025-04-02", "bucket": "hour_of_day"}
    expected = [
        (name, len(own), pytest.approx(fmean(value for [value] in own.values()), abs=0.01))
        for name, own in by_hand("%H:%M", range(27 * 24, 32 * 24 - 1)).items()
    ]
    assert expected[2][:2] == ("02:00", 4)
    for id in ("bill:uneven", "bill:warmth"):
        buckets = (await assistant.call(STATISTICS, entity_id=id, **window))["buckets"]
        assert [(row["hour"], row["count"], row["mean"]) for row in buckets] == expected
    assert (buckets[0]["min"], buckets[0]["max"]) == (0, 31 * 24 - 1)


async def test_weekdays_default_to_four_weeks_and_daily_readings_have_no_hours(connect, hub, set_clock):
    assistant = await connect(hub)
    set_clock("2025-03-29T15:20+01:00")
    weekly = await assistant.call(STATISTICS, entity_id="bill:daily", bucket="weekday")
    assert [(row["count"], row["mean"]) for row in weekly["buckets"]] == [(4, 7)] * 7
    hourly = await assistant.call(STATISTICS, entity_id="bill:daily", bucket="hour_of_day")
    assert (hourly["buckets"], "no figures by hour_of_day" in hourly["notes"][-1]) == ([], True)
    too_long = await assistant.error(STATISTICS, entity_id="bill:uneven", bucket="hour_of_day", last="2y")
    assert "400 days" in too_long["message"]


def test_the_reading_after_a_gap_is_not_that_hours_use_and_a_repeated_hour_comes_twice():
    midnight = int(MARCH.replace(month=10, day=25, hour=22).timestamp())
    rows = [StatisticRow(midnight + n * HOUR, midnight + (n + 1) * HOUR, 1, None, None, None) for n in (0, 1, 2, 3, 6)]
    phases = in_phases(rows, Period(midnight, midnight + 7 * HOUR), "hour_of_day", BERLIN, is_meter=True)
    assert [(phase.name, len(phase.whole)) for phase in phases] == [
        ("00:00", 1),
        ("01:00", 1),
        ("02:00", 2),
        ("05:00", 0),
    ]


async def test_a_statistic_with_no_entity_is_found_by_id_or_by_its_whole_name(connect, hub):
    assistant = await connect(hub)
    for reference, id in (("sensor.old_meter",) * 2, ("Old meter", "sensor.old_meter"), ("house", "bill:uneven")):
        assert (await assistant.call(STATISTICS, entity_id=reference, **A_DAY))["entity_id"] == id
    assert "sensor.old_meter" not in str(await assistant.call(ENERGY, **A_DAY))
    set_up(hub, [{"stat_energy_from": "sensor.old_meter"}])
    assert (await assistant.call(ENERGY, **A_DAY))["whole_home"] == {"used": 48}


@pytest.mark.parametrize("keys", ["areas = ['Kitchen']", "classes = ['energy']", "entities = ['sensor.old_meter']"])
async def test_a_removed_sensor_is_hidden_by_any_rule_that_may_have_hidden_it(connect, hub, keys):
    assistant = await connect(hub, policy=f"version = 1\n[[hide]]\noptional = true\n{keys}\n")
    error = await assistant.error(STATISTICS, entity_id="Old meter")
    assert (error["error"], "sensor.old_meter" in str(error)) == ("not_found", False)
