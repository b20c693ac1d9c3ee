import pytest

from ambient_bridge.mcp_server.chart import CHART_RESULT_KEY
from tests.fixtures.recorded import hiding

TOOL, METER = "ha_get_statistics", "sensor.march_energy"
WEDNESDAY = "2025-03-19T15:20+01:00"


@pytest.fixture
async def assistant(connect, storied_hub):
    return await connect(storied_hub)


def span(start, end):
    return {"start": f"2025-{start}:00:00+01:00", "end": f"2025-{end}:00:00+01:00"}


async def test_this_week_on_a_wednesday_is_set_against_the_same_span_of_last_week(assistant, set_clock):
    set_clock(WEDNESDAY)
    answer = await assistant.call(TOOL, entity_id=METER, last="this week", compare_previous=True)
    assert (answer["window"], answer["used"]) == (span("03-17T00", "03-19T15"), 126)
    assert answer["previous"] == {"window": span("03-10T00", "03-12T15"), "used": 63}
    assert (answer["change"], answer["change_percent"]) == (63, 100)
    assert answer["notes"] == ["The running hour is not counted yet."]


async def test_seven_days_are_168_finished_hours(assistant, set_clock):
    set_clock(WEDNESDAY)
    answer = await assistant.call(TOOL, entity_id=METER, last="7d", compare_previous=True)
    assert (answer["window"], answer["used"]) == (span("03-12T15", "03-19T15"), 168 + 63)
    assert answer["previous"] == {"window": span("03-05T15", "03-12T15"), "used": 168}


async def test_an_hour_that_the_hub_has_not_summed_up_yet_is_left_out_of_both_periods(assistant, set_clock):
    set_clock("2025-04-05T02:00:05+02:00")
    answer = await assistant.call(TOOL, entity_id=METER, last="24h", compare_previous=True)
    assert (answer["window"]["end"], answer["used"], answer["change"]) == ("2025-04-05T01:00:00+02:00", 24, 0)


async def test_yesterday_has_23_hours_when_the_clocks_go_forward(assistant, set_clock):
    set_clock("2025-03-31T09:00+02:00")
    answer = await assistant.call(TOOL, entity_id=METER, last="yesterday", compare_previous=True)
    assert (answer["used"], answer["previous"]["used"]) == (23, 24)
    assert answer["notes"] == ["The two periods differ in length."]


async def test_a_month_that_ends_at_midnight_takes_in_no_extra_day(assistant, set_clock):
    set_clock("2025-04-03T09:00+02:00")
    answer = await assistant.call(TOOL, entity_id=METER, last="last month", bucket="day", limit=100)
    assert answer["used"] == sum(row["used"] for row in answer["buckets"]) == 31 * 24 - 1 + 168
    assert answer["buckets"][-2:] == [
        {"start": "2025-03-30T00:00:00+01:00", "used": 23},
        {"start": "2025-03-31T00:00:00+02:00", "used": 24},
    ]


async def test_buckets_cut_by_the_window_are_marked_and_the_total_covers_every_page(assistant):
    asked = {"entity_id": METER, "start": "2025-03-05T18:00", "end": "2025-03-25T06:00", "bucket": "week"}
    answer = await assistant.call(TOOL, **asked, limit=3)
    assert [(row["used"], row.get("partial")) for row in answer["buckets"]] == [(102, True), (168, None), (336, None)]
    assert (answer["used"], answer["total"]) == (102 + 168 + 336 + 30, 4)


async def test_a_period_that_statistics_only_partly_cover_is_marked_and_not_compared(assistant):
    answer = await assistant.call(TOOL, entity_id=METER, start="2025-03-03", end="2025-03-10", compare_previous=True)
    assert answer["previous"] == {"window": span("03-01T00", "03-03T00"), "used": 48, "partial": True}
    assert "change" not in answer
    assert "only 2 days of the previous period" in answer["notes"][0]


async def test_no_statistics_in_the_window_is_not_an_amount_of_zero(assistant):
    answer = await assistant.call(TOOL, entity_id=METER, start="2024-01-01", end="2024-02-01")
    assert "used" not in answer
    assert answer["notes"] == ["The hub has no statistics for this window."]


async def test_a_measurement_has_min_max_and_mean_and_owns_up_to_gaps(assistant):
    answer = await assistant.call(TOOL, entity_id="March Attic", start="2025-03-01", last="6h")
    assert (answer["min"], answer["mean"], answer["max"], answer["unit"]) == (9, 12.5, 17, "°C")
    assert answer["notes"] == ["Nothing was recorded for 2 hours of this window."]


async def test_directions_are_averaged_round_the_circle(assistant):
    assert (await assistant.call(TOOL, entity_id="March Wind", start="2025-03-01", last="2h"))["mean"] == 5


async def test_what_statistics_cannot_answer_is_refused_with_a_way_on(assistant):
    lamp = await assistant.error(TOOL, entity_id="light.hallway")
    assert (lamp["error"], lamp["hint"]) == ("unsupported", "ha_get_entity_history has its recent states.")
    assert "93 days" in (await assistant.error(TOOL, entity_id=METER, last="1y", bucket="hour"))["message"]


async def test_the_chart_lays_the_previous_period_over_the_same_days(assistant, set_clock):
    set_clock(WEDNESDAY)
    result = await assistant.raw(TOOL, entity_id=METER, last="this week", compare_previous=True, bucket="day")
    assert [point[2:] for point in result.meta[CHART_RESULT_KEY]["points"]] == [[48, 24], [48, 24], [30, 15]]


async def test_meters_come_in_one_unit_largest_first_with_no_total_without_a_dashboard(connect, still_hub):
    answer = await (await connect(still_hub)).call("ha_get_energy", last="2d", end="yesterday", compare_previous=True)
    assert [(row["name"], row["used"], row["previous"]) for row in answer["meters"]] == [
        ("House Energy", 24, 24),
        ("Freezer Energy", 2.4, 2.4),
    ]
    assert answer["unit"] == "kWh"
    assert "whole_home" not in answer
    assert "Do not add them up" in str(answer["notes"])


async def test_the_total_is_the_balance_of_the_dashboards_sources(assistant):
    answer = await assistant.call("ha_get_energy", start="2025-03-02", end="2025-03-03", compare_previous=True)
    assert answer["whole_home"] == {"used": 24 + 12 - 6, "previous": 30, "change_percent": 0}
    assert [(row["role"], row["used"], row.get("partial")) for row in answer["meters"]] == [
        ("from_grid", 24, None),
        ("solar", 12, None),
        ("to_grid", 6, None),
        ("device", 2.4, True),
    ]


async def test_a_hidden_meter_is_in_no_row_total_or_chart(connect, storied_hub):
    assistant = await connect(storied_hub, policy=hiding("sensor.march_solar"))
    result = await assistant.raw("ha_get_energy", start="2025-03-02", end="2025-03-03")
    assert "solar" not in result.model_dump_json().lower()
    assert "whole_home" not in result.structured_content
    assert result.structured_content["total"] == 3


@pytest.mark.parametrize(("end", "hours"), [("2025-03-31", 30 * 24 - 1), ("2025-03-31T06:00", 30 * 24 + 5)])
async def test_a_long_window_read_by_the_day_ends_where_it_was_asked_to(assistant, end, hours):
    answer = await assistant.call(TOOL, entity_id=METER, start="2023-01-01T07:00", end=end)
    assert (answer["used"], answer["window"]["start"]) == (hours + 168, "2025-03-01T00:00:00+01:00")
