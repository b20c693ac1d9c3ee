from datetime import datetime, timedelta

import pytest

from ambient_bridge.mcp_server.chart import CHART_RESULT_KEY
from ambient_bridge.views.past.charts import MOST_POINTS
from tests.fixtures.recorded import recorded

TOOL = "ha_get_entity_history"


def length(window):
    return datetime.fromisoformat(window["end"]) - datetime.fromisoformat(window["start"])


async def test_the_state_carried_into_the_window_is_no_transition(connect, still_hub):
    history = await (await connect(still_hub)).call(TOOL, entity_id="Entrance Door", last="3h")
    assert [(row["state"], row.get("duration_seconds")) for row in history["changes"]] == [("off", None), ("on", 600)]
    assert length(history["window"]) == timedelta(hours=3)
    closed, opened = history["summary"]["states"]
    assert closed == {"state": "off", "seconds": 3 * 3600 - 600, "times": 1}
    last_at = history["changes"][1]["at"]
    assert opened == {"state": "on", "seconds": 600, "times": 1, "last_at": last_at, "last_for": "10 minutes"}
    assert history["notes"] == []


async def test_a_state_cut_by_the_window_has_no_duration(connect, still_hub):
    assistant = await connect(still_hub)
    opened = (await assistant.call(TOOL, entity_id="Entrance Door"))["changes"][1]["at"]
    during = (datetime.fromisoformat(opened) + timedelta(minutes=4)).isoformat()
    after = await assistant.call(TOOL, entity_id="Entrance Door", start=during)
    before = await assistant.call(TOOL, entity_id="Entrance Door", last="30m", end=during)
    assert before["changes"] == [{"at": opened, "state": "on"}]
    assert [row["state"] for row in after["changes"]] == ["off"]
    assert "last_for" not in str([after, before])


async def test_the_mean_is_weighted_by_time_and_skips_the_outage(connect, still_hub):
    assistant = await connect(still_hub)
    coldest = (await assistant.call(TOOL, entity_id="sensor.bedroom_temperature"))["summary"]["min_at"]
    history = await assistant.call(TOOL, entity_id="sensor.bedroom_temperature", start=coldest, last="420m")
    summary = history["summary"]
    assert summary["mean"] == round((10 * 17.2 + 340 * 17.4 + 60 * 18.9) / 410, 2)
    assert (summary["min"], summary["no_value_seconds"], history["unit"]) == (17.2, 600, "°C")


async def test_a_week_of_history_is_the_whole_week(connect, storied_hub):
    history = await (await connect(storied_hub)).call(TOOL, entity_id="sensor.ten_days", last="7d")
    assert [row["state"] for row in history["changes"]] == list("01234567")
    assert (length(history["window"]), history["summary"]["first"], history["notes"]) == (timedelta(7), "8", [])


async def test_thirty_days_asked_and_ten_kept_states_the_span_covered(connect, storied_hub):
    assistant = await connect(storied_hub, history_max_lookback_hours=1000)
    history = await assistant.call(TOOL, entity_id="sensor.ten_days", last="30d")
    assert timedelta(9, hours=23) <= length(history["window"]) < timedelta(11)
    assert "Records begin" in history["notes"][0]
    assert "ha_get_statistics" in history["notes"][0]


@pytest.mark.parametrize("tool", [TOOL, "ha_get_logbook", "ha_get_recent_changes"])
async def test_a_window_past_the_limit_is_cut_and_says_so(connect, storied_hub, tool):
    answer = await (await connect(storied_hub)).call(tool, entity_id="sensor.ten_days", last="30d")
    assert length(answer["window"]) == timedelta(7)
    assert "HISTORY_MAX_LOOKBACK_HOURS" in answer["notes"][0]


async def test_the_default_window_is_the_owners_and_widens_only_when_nothing_changed(connect, storied_hub):
    assistant = await connect(storied_hub, history_default_lookback_hours=48)
    assert length((await assistant.call(TOOL, entity_id="sensor.ten_days"))["window"]) == timedelta(2)
    assert (await assistant.call(TOOL, entity_id="Loft Hatch"))["summary"]["states"][1]["last_for"] == "25 minutes"
    assert (await assistant.call(TOOL, entity_id="Loft Hatch", last="48h"))["changes"] == []


async def test_a_window_before_any_record_is_empty_and_says_why(connect, still_hub):
    result = await (await connect(still_hub)).raw(TOOL, entity_id="light.hallway", start="2020-01-01", end="2020-01-02")
    assert "summary" not in result.structured_content
    assert "no record" in result.structured_content["notes"][0]
    assert CHART_RESULT_KEY not in (result.meta or {})


async def test_the_summary_covers_rows_beyond_the_page_and_the_limit(connect, storied_hub):
    assistant = await connect(storied_hub, history_max_events=150)
    first = await assistant.call(TOOL, entity_id="sensor.chatty", last="5d", limit=100)
    second = await assistant.call(TOOL, entity_id="sensor.chatty", last="5d", limit=100, cursor=first["next_cursor"])
    assert (first["summary"]["min"], first["summary"]["max"], first["total"]) == (-40, 9000, 1200)
    assert (len(second["changes"]), second["truncated"], second.get("next_cursor")) == (50, True, None)
    assert "HISTORY_MAX_EVENTS" in second["hint"]


async def test_a_change_between_pages_shifts_nothing(connect, hub):
    for value in range(4):
        hub.set_state("sensor.car_battery_voltage", 20 + value)
    recorded(hub)
    assistant = await connect(hub)
    first = await assistant.call(TOOL, entity_id="Car Battery", last="1h", limit=2)
    hub.set_state("sensor.car_battery_voltage", 99)
    recorded(hub)
    second = await assistant.call(TOOL, entity_id="Car Battery", last="1h", limit=2, cursor=first["next_cursor"])
    assert [row["state"] for row in first["changes"] + second["changes"]] == ["23", "22", "21", "20"]


async def test_the_chart_is_thinned_keeping_extremes_and_gaps_and_stays_out_of_the_text(connect, storied_hub):
    result = await (await connect(storied_hub)).raw(TOOL, entity_id="sensor.chatty", last="5d")
    points = result.meta[CHART_RESULT_KEY]["points"]
    assert 100 < len(points) <= MOST_POINTS
    assert {9000, -40, None} <= {value for _, value in points}
    assert points == sorted(points, key=lambda point: point[0])
    assert "points" not in result.content[0].text + str(result.structured_content)


async def test_a_change_that_the_recorder_has_not_written_yet_is_there(connect, hub):
    recorded(hub)
    hub.call("recorder.disable")
    try:
        hub.set_state("light.study", "on")
        history = await (await connect(hub)).call(TOOL, entity_id="light.study")
    finally:
        hub.call("recorder.enable")
    assert history["changes"][0]["state"] == history["summary"]["last"] == "on"
