"""Figures that are easy to get wrong: overlapping meters, external statistics, units, modes and time zones."""

from datetime import UTC, datetime, timedelta

import pytest

from ambient_bridge.errors import ConfigurationError
from ambient_bridge.policy.loader import parse_policy
from ambient_bridge.policy.review import warnings
from tests.fixtures.recorded import MARCH, add_past, hiding, import_statistics, recorded, rising
from tests.realhub.install import OLDER_HUB
from tests.realhub.process import RealHub

HISTORY, STATISTICS, ENERGY = "ha_get_entity_history", "ha_get_statistics", "ha_get_energy"
A_DAY = {"start": "2025-03-02", "end": "2025-03-03"}
A_DAYS_USE = {"grid": 12, "sun": 4.8, "sold": 2.4, "charge": 1.2, "drain": 0.6, "panel": 24}
GRID = {"type": "grid", "stat_energy_from": "utility:grid", "cost_adjustment_day": 0}
SOLAR = {"type": "solar", "stat_energy_from": "utility:sun"}
BATTERY = {"type": "battery", "stat_energy_from": "utility:drain", "stat_energy_to": "utility:charge"}
BY_DIRECTION = {"type": "battery", "stat_energy_from_solar": "utility:charge", "stat_energy_to_home": "utility:drain"}
DAY_STAMPS = ["T00:00:00+00:00", "T05:00:00+00:00", "T07:00:00+00:00", "T20:00:00+00:00", "T19:00:00-08:00"]


def weather(number, stamp):
    """A template entity whose highs are 50 on 2 March, then 51 and 52."""
    days = [{"datetime": f"2025-03-0{2 + n}{stamp}", "temperature": 50 + n} for n in range(3)]
    now = {"condition": "sunny", "temperature": "45", "humidity": "50"}
    return {"name": f"Stamped {number}", **now, "forecast_daily": "{{ " + repr(days) + " }}"}


@pytest.fixture(scope="module")
def figures_hub(_home_assistant, tmp_path_factory):
    home = {"config": {"template": [{"weather": [weather(*each) for each in enumerate(DAY_STAMPS)]}]}}
    hub = RealHub(tmp_path_factory.mktemp("figures-hub"), home=None if OLDER_HUB else home).start()
    for name, used in A_DAYS_USE.items():
        import_statistics(hub, f"utility:{name}", "kWh", "energy", rising(lambda _, used=used: used / 24, range(96)))
    import_statistics(hub, "utility:gas", "CCF", "volume", rising(lambda _: 0.1, range(96)), name="Town Gas")
    for id, name in (("demo:water", "Water"), ("utility:cold", "Freezer Energy by the hour")):
        import_statistics(hub, id, "kWh", "energy", rising(lambda _: 1, range(96)), name=name)
    import_statistics(hub, "utility:wind", "°", None, [(0, {"mean": 350}), (1, {"mean": 10})], mean_type=2)
    import_statistics(hub, "utility:air", "°C", "temperature", [(h, {"mean": 5}) for h in (0, 23)], mean_type=1)
    midnights = [day * 24 - (day > 29) for day in range(37)]
    import_statistics(hub, "meter:daily", "kWh", "energy", rising(lambda _: 2.4, midnights))
    import_statistics(hub, "meter:monthly", "CCF", "volume", rising(lambda _: 70, [-28 * 24, 0]))
    import_statistics(hub, "meter:outage", "CCF", "volume", rising(lambda _: 1, [23, 24, 48, 49]))
    recorded(hub)
    yield hub
    hub.kill()


def between(start, seconds=None):
    """A window from a moment on."""
    end = {"end": (start + timedelta(seconds=seconds)).isoformat()} if seconds else {}
    return {"start": start.isoformat(), **end}


@pytest.mark.skipif(OLDER_HUB, reason="older releases describe the grid and batteries otherwise")
@pytest.mark.parametrize(
    ("sources", "used"),
    [
        ([GRID | {"stat_energy_to": "utility:sun"}, SOLAR], 12),
        ([SOLAR, GRID | {"stat_energy_to": "utility:sun"}], 12),
        ([GRID | {"stat_energy_to": "utility:sold"}, SOLAR, BATTERY], 13.8),
        ([GRID, SOLAR, BATTERY | {"stat_energy_to": "utility:sun"}], 12.6),
        ([GRID, SOLAR, BY_DIRECTION], 16.2),
        ([GRID, BY_DIRECTION], 12.6),
        ([GRID, BY_DIRECTION | {"stat_energy_to_grid": "utility:sold"}], 12.6),
        ([SOLAR, BATTERY], 4.2),
        ([GRID, SOLAR, {"type": "home", "stat_energy_to": "utility:panel"}], 24),
        ([GRID, SOLAR, {"type": "home", "stat_energy_to": "utility:gone"}], 16.8),
        ([GRID | {"stat_energy_to": "utility:panel"}], None),
        ([SOLAR], None),
    ],
)
async def test_the_whole_home_is_summed_as_the_dashboard_sums_it(connect, figures_hub, sources, used):
    devices = [{"stat_consumption": "utility:grid"}]
    figures_hub.command("energy/save_prefs", energy_sources=sources, device_consumption=devices)
    answer = await (await connect(figures_hub)).call(ENERGY, **A_DAY)
    assert answer.get("whole_home", {}).get("used") == used
    assert ("No total" in str(answer["notes"])) == (used is None)


@pytest.mark.skipif(OLDER_HUB, reason="older releases describe the grid otherwise")
async def test_energy_gives_every_role_of_a_meter_and_lists_gas_apart(connect, figures_hub):
    gas = {"type": "gas", "stat_energy_from": "utility:gas"}
    figures_hub.command("energy/save_prefs", energy_sources=[SOLAR, GRID | {"stat_energy_to": "utility:sun"}, gas])
    answer = await (await connect(figures_hub)).call(ENERGY, **A_DAY)
    [sun] = [meter for meter in answer["meters"] if meter["entity_id"] == "utility:sun"]
    assert (sun["role"], sun["other_roles"]) == ("solar", ["to_grid"])
    assert [(row["entity_id"], row["used"], row["unit"]) for row in answer["gas"]] == [("utility:gas", 2.4, "CCF")]


async def test_an_external_statistic_is_found_by_its_id_or_name(connect, figures_hub, set_clock):
    set_clock("2025-03-03T15:20+01:00")
    assistant = await connect(figures_hub)
    for reference in ("utility:gas", "town gas"):
        answer = await assistant.call(STATISTICS, entity_id=reference, last="24h")
        assert (answer["entity_id"], answer["used"], answer["unit"]) == ("utility:gas", 2.4, "CCF")
    assert "utility:gas (Town Gas)" in (await assistant.error(STATISTICS, entity_id="gas bill"))["candidates"]


@pytest.mark.parametrize(
    ("policy", "hidden", "shown"),
    [
        ("version = 1\n[[hide]]\nunexposed = true", "utility:grid", None),
        ("version = 1\n[[hide]]\nkinds = ['sensor']", "utility:grid", None),
        ("version = 1\n[[hide]]\nunexposed = true\nclients = ['guest']", None, "utility:grid"),
        (hiding("weather.demo_weather_north", "lock.front_door"), "demo:water", "utility:grid"),
        (hiding("sensor.freezer_energy"), "utility:cold", "utility:grid"),
        (hiding("Utility:Sun"), "utility:sun", "utility:grid"),
        ("version = 1\n[[hide]]\nkinds = ['sensor']\nexcept = ['utility:grid']", "utility:sun", "utility:grid"),
    ],
)
async def test_a_hidden_external_statistic_is_like_one_that_never_was(connect, figures_hub, policy, hidden, shown):
    assistant = await connect(figures_hub, policy=policy)
    listed = (await assistant.raw(ENERGY, **A_DAY)).model_dump_json()
    if shown:
        assert shown in listed
        assert (await assistant.call(STATISTICS, entity_id=shown, **A_DAY))["used"] == 12
    if hidden:
        refusal, other = [await assistant.error(STATISTICS, entity_id=id) for id in (hidden, hidden + "x")]
        assert (refusal["error"], refusal["hint"]) == (other["error"], other["hint"])
        assert hidden not in listed + str(refusal.get("candidates")) + str(other.get("candidates"))


@pytest.mark.parametrize(
    ("more", "shown"), [("", True), ("[[hide]]\nentities = ['weather.demo_weather_north']", False)]
)
async def test_an_except_shows_a_statistic_whose_integration_only_that_rule_hides(connect, figures_hub, more, shown):
    policy = hiding("weather.demo_weather_south") + f"except = ['demo:water']\n{more}"
    listed = await (await connect(figures_hub, policy=policy)).call(ENERGY, **A_DAY)
    assert ("demo:water" in str(listed)) == shown


async def test_hiding_a_statistic_stops_no_write_and_only_hide_may_name_one(connect, figures_hub):
    text = hiding("utility:gas") + "[[allow]]\nkinds = ['light']"
    assistant = await connect(figures_hub, policy=text)
    answer = await assistant.call("ha_control", action="turn_on", targets=["light.desk"], dry_run=True)
    assert answer["decision"] == "allow"
    assert warnings(parse_policy(text, "test"), assistant.bridge.hub.home) == []
    with pytest.raises(ConfigurationError, match="not an entity ID"):
        parse_policy(text.replace("hide", "deny"), "test")


async def test_a_name_that_fits_nothing_gets_the_external_statistics_as_candidates(connect, figures_hub):
    assistant = await connect(figures_hub)
    refusal = await assistant.error(STATISTICS, entity_id="heating fuel")
    assert "demo:water (Water)" in refusal["candidates"]
    assert "external statistics" in refusal["hint"]


@pytest.mark.parametrize(
    ("today", "last", "used", "start", "end"),
    [
        ("03-19", "yesterday", 2.4, "03-18", "03-19"),
        ("03-19", "last week", 16.8, "03-10", "03-17"),
        ("03-31", "yesterday", 2.4, "03-30", "03-31"),
        ("04-07", "yesterday", 2.4, "04-06", "04-07"),
    ],
)
async def test_one_reading_a_day_covers_its_day(connect, figures_hub, set_clock, today, last, used, start, end):
    set_clock(f"2025-{today}T15:20+01:00")
    assistant, window = await connect(figures_hub), {"last": last, "compare_previous": True}
    answer = await assistant.call(STATISTICS, entity_id="meter:daily", bucket="day", **window)
    assert [answer["window"][side][5:16] for side in ("start", "end")] == [f"{start}T00:00", f"{end}T00:00"]
    assert (answer["used"], answer["change_percent"], "partial" in str(answer)) == (used, 0, False)
    [meter] = (await assistant.call(ENERGY, **window))["meters"]
    assert (meter["used"], meter["change_percent"]) == (used, 0)


async def test_part_of_a_day_is_not_compared_with_a_whole_one(connect, figures_hub, set_clock):
    set_clock("2025-03-19T15:20+01:00")
    answer = await (await connect(figures_hub)).call(
        STATISTICS, entity_id="meter:daily", last="today", compare_previous=True
    )
    assert (answer["window"]["end"][:16], "change" in answer) == ("2025-03-19T15:00", False)
    assert "cover 1 day, more than the previous period" in answer["notes"][-1]


async def test_a_monthly_reading_covers_its_month_and_an_outage_covers_nothing(connect, figures_hub, set_clock):
    set_clock("2025-04-10T12:00+02:00")
    assistant = await connect(figures_hub)
    month = await assistant.call(STATISTICS, entity_id="meter:monthly", last="last month", compare_previous=True)
    assert (month["used"], month["change_percent"], month["window"]["end"][:16]) == (70, 0, "2025-04-01T00:00")
    assert (await assistant.call(STATISTICS, entity_id="meter:outage", **A_DAY))["partial"]


@pytest.mark.skipif(OLDER_HUB, reason="older releases describe the grid otherwise")
async def test_a_late_grid_meter_is_named_unless_it_is_hidden(connect, figures_hub, set_clock):
    set_clock("2025-03-07T15:20+01:00")
    figures_hub.command("energy/save_prefs", energy_sources=[GRID, SOLAR | {"stat_energy_from": "meter:daily"}])
    answer = await (await connect(figures_hub)).call(ENERGY, last="24h")
    assert "No total: the grid meter utility:grid has no statistics for this window yet." in answer["notes"]
    answer = await (await connect(figures_hub, policy=hiding("utility:grid"))).call(ENERGY, last="24h")
    assert "grid" not in str(answer)


@pytest.mark.skipif(OLDER_HUB, reason="older releases describe template weather otherwise")
async def test_the_days_of_a_real_weather_entity_are_the_homes(connect, figures_hub, set_clock):
    set_clock("2025-03-02T09:00-08:00")
    figures_hub.command("config/core/update", time_zone="America/Los_Angeles")
    try:
        assistant = await connect(figures_hub)
        for number, stamp in enumerate(DAY_STAMPS):
            answer = await assistant.call("ha_get_forecast", entity_id=f"weather.stamped_{number}", last="today")
            assert [day["temperature"] for day in answer["forecast"]] == [50], stamp
    finally:
        figures_hub.command("config/core/update", time_zone="Europe/Berlin")


async def test_a_change_of_direction_goes_the_short_way_round(connect, figures_hub):
    window = between(MARCH + timedelta(hours=1), 3600)
    answer = await (await connect(figures_hub)).call(
        STATISTICS, entity_id="utility:wind", compare_previous=True, **window
    )
    assert answer["change"] == 20


async def test_a_day_with_a_gap_in_a_measurement_is_partial(connect, figures_hub):
    asked = {"entity_id": "utility:air", "bucket": "day", **between(MARCH, 86400)}
    assert (await (await connect(figures_hub)).call(STATISTICS, **asked))["buckets"][0]["partial"]


async def test_a_day_is_one_bucket_where_midnight_falls_on_a_half_hour(connect, figures_hub):
    figures_hub.command("config/core/update", time_zone="Asia/Kolkata")
    try:
        answer = await (await connect(figures_hub)).call(STATISTICS, entity_id="utility:grid", bucket="day", **A_DAY)
    finally:
        figures_hub.command("config/core/update", time_zone="Europe/Berlin")
    assert answer["buckets"] == [{"start": "2025-03-02T00:00:00+05:30", "used": 12}]


def report_past(hub, entity_id, rows):
    """Record `(seconds, state, attributes)` rows from an hour ago, and return that moment."""
    start = datetime.now(UTC).replace(microsecond=0) - timedelta(hours=1)
    hub.set_state(entity_id, *rows[-1][1:])
    recorded(hub)
    add_past(hub, entity_id, [(start.timestamp() + seconds, *rest) for seconds, *rest in rows])
    return start


@pytest.mark.parametrize(
    ("entity_id", "mode", "attribute", "action"),
    [("climate.study", "heat", "hvac_action", "heating"), ("humidifier.study", "on", "action", "drying")],
)
async def test_the_time_that_it_ran_is_given_beside_the_mode(connect, figures_hub, entity_id, mode, attribute, action):
    doing = [(-5, "idle", 19), (3, action, 19), (4, action, 20), (5, "idle", 20)]
    rows = [(at, mode, {attribute: word, "current_temperature": warmth}) for at, word, warmth in doing]
    start = report_past(figures_hub, entity_id, rows)
    answer = await (await connect(figures_hub)).call(HISTORY, entity_id=entity_id, **between(start, 10))
    summary = answer["summary"]
    assert summary["states"] == [{"state": mode, "seconds": 10, "times": 0}]
    assert [(row["state"], row["seconds"], row["times"]) for row in summary["actions"]] == [
        ("idle", 8, 1),
        (action, 2, 1),
    ]


async def test_a_thermostat_that_reports_no_action_says_that_its_states_are_modes(connect, figures_hub):
    start = report_past(figures_hub, "climate.plain", [(-5, "heat", {})])
    answer = await (await connect(figures_hub)).call(HISTORY, entity_id="climate.plain", **between(start, 10))
    assert ("actions" in answer["summary"], "are modes" in answer["notes"][0]) == (False, True)


@pytest.mark.parametrize("earlier_rows", [1, 2500])
async def test_states_in_two_units_are_never_mixed(connect, figures_hub, earlier_rows):
    entity_id, watts, kilowatts = (
        f"sensor.oven_{earlier_rows}",
        *({"unit_of_measurement": unit} for unit in ("W", "kW")),
    )
    rows = [(n / 300 - 5, 2000 + n % 2, watts) for n in range(earlier_rows)] + [(10, 2, kilowatts), (15, 4, kilowatts)]
    start = report_past(figures_hub, entity_id, rows)
    assistant = await connect(figures_hub)
    across, before = [
        await assistant.call(HISTORY, entity_id=entity_id, **between(start - timedelta(seconds=6), n)) for n in (26, 15)
    ]
    assert (across["unit"], across["summary"]["max"], across["summary"]["mean"]) == ("kW", 4, 3)
    assert "may be in W" in across["notes"][0]
    assert (before["unit"], before["summary"]["min"]) == ("W", 2000)
    recent = await assistant.call(
        "ha_get_recent_changes", entity_id=entity_id, **between(start - timedelta(seconds=6), 26)
    )
    rows = recent["changes"] + recent["first_records"]
    assert {(row["state"], row["unit"]) for row in rows} - {("2001", "W")} == {("4", "kW"), ("2", "kW"), ("2000", "W")}


async def test_the_mean_of_recorded_directions_goes_round_the_circle(connect, figures_hub):
    vane = {"unit_of_measurement": "°", "state_class": "measurement_angle"}
    start = report_past(figures_hub, "sensor.vane", [(-5, 350, vane), (5, 20, vane)])
    answer = await (await connect(figures_hub)).call(HISTORY, entity_id="sensor.vane", **between(start, 10))
    assert answer["summary"]["mean"] == 5
