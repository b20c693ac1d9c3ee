from dataclasses import replace
from datetime import datetime
from unittest.mock import AsyncMock
from zoneinfo import ZoneInfo

import pytest

from ambient_bridge.contract.answers import Paged
from ambient_bridge.home.periods import Period
from ambient_bridge.home.registries import HubInfo
from ambient_bridge.hub.agenda import CalendarEvent, CalendarTime
from ambient_bridge.views.agenda import agenda
from tests.views.homes import home_of

NORTH, SOUTH = "weather.demo_weather_north", "weather.demo_weather_south"


async def test_a_forecast_is_the_hubs_own_and_works_in_read_only_mode(connect, hub):
    assistant = await connect(hub, read_only=True, scope="read")
    answer = await assistant.call("ha_get_forecast", entity_id=SOUTH)
    days = hub.call("weather.get_forecasts", entity_id=SOUTH, type="daily", return_response=True)["response"][SOUTH]
    assert [(day["condition"], day["temperature_low"]) for day in answer["forecast"]] == [
        (day["condition"], day["templow"]) for day in days["forecast"]
    ]
    assert (answer["now"]["temperature"], answer["units"]["temperature"]) == (21.6, "°C")
    assert [call["service"] for call in hub.calls()] == ["get_forecasts"]


async def test_the_step_follows_the_window_and_what_the_entity_offers(connect, hub):
    assistant = await connect(hub)
    assert (await assistant.call("ha_get_forecast", entity_id=NORTH, last="today"))["type"] == "hourly"
    assert (await assistant.call("ha_get_forecast", entity_id=NORTH, last="5d"))["type"] == "daily"
    beyond = await assistant.call("ha_get_forecast", entity_id=SOUTH, start="2100-01-01")
    assert (beyond["forecast"], "runs from" in beyond["hint"]) == ([], True)
    assert (await assistant.error("ha_get_forecast", entity_id=SOUTH, type="hourly"))["hint"] == "It offers: daily."
    assert (await assistant.error("ha_get_forecast"))["error"] == "ambiguous"


@pytest.fixture
def forecast_for(connect, hub, set_clock, monkeypatch):
    """Ask at noon on 10 June in some zone. The weather service gives these stamps highs of 50, 51 and so on."""

    async def ask(zone, step, stamps, **window):
        assistant = await connect(hub)
        link = assistant.bridge.hub
        link.home.info = replace(link.home.info, zone=ZoneInfo(zone))
        set_clock(datetime(2026, 6, 10, 12, tzinfo=ZoneInfo(zone)).isoformat())
        rows = [{"datetime": f"2026-06-{stamp}", "temperature": 50 + n} for n, stamp in enumerate(stamps)]
        if step == "twice_daily":
            rows = [row | {"is_daytime": n % 2 == 0} for n, row in enumerate(rows)]
        monkeypatch.setattr(link, "query_service", AsyncMock(return_value={"forecast": rows}))
        return await assistant.call("ha_get_forecast", entity_id=NORTH, type=step, **window)

    return ask


@pytest.mark.parametrize(
    ("zone", "stamps"),
    [
        ("America/Los_Angeles", ["10T00:00Z", "11T00:00Z", "12T00:00Z"]),
        ("America/Los_Angeles", ["10T19:00Z", "11T00:00Z", "12T00:00Z"]),
        ("America/Los_Angeles", ["10T07:00Z", "11T07:00Z", "12T07:00Z"]),
        ("America/Los_Angeles", ["10T17:00-07:00", "11T17:00-07:00", "12T17:00-07:00"]),
        ("America/Los_Angeles", ["11T00:00Z", "11T19:00Z", "12T19:00Z"]),
        ("America/Los_Angeles", ["10", "11", "12"]),
        ("America/Los_Angeles", ["10T04:00Z", "11T04:00Z", "12T04:00Z"]),
        ("America/Los_Angeles", ["10T19:00Z", "11T06:00Z", "12T07:00Z"]),
        ("America/Los_Angeles", ["10T10:00Z", "11T10:00Z", "12T10:00Z"]),
        ("America/Los_Angeles", ["11T01:00Z", "12T01:00Z", "13T01:00Z"]),
        ("America/Los_Angeles", ["11T05:00Z", "12T05:00Z", "13T05:00Z"]),
        ("Europe/London", ["09T22:00Z", "10T22:00Z", "11T22:00Z"]),
        ("Europe/Berlin", ["09T16:00Z", "10T16:00Z", "11T16:00Z"]),
        ("Asia/Dubai", ["09T18:30Z", "10T18:30Z", "11T18:30Z"]),
        ("Asia/Tokyo", ["10T00:00Z", "11T00:00Z", "12T00:00Z"]),
        ("Asia/Tokyo", ["09T15:00Z", "10T15:00Z", "11T15:00Z"]),
        ("Pacific/Tongatapu", ["09T23:00Z", "10T23:00Z", "11T23:00Z"]),
        ("Europe/London", ["10T00:00+02:00", "11T00:00+02:00", "12T00:00+02:00"]),
    ],
)
async def test_tomorrow_is_tomorrow_however_the_days_are_stamped(forecast_for, zone, stamps):
    [day] = (await forecast_for(zone, "daily", stamps, last="tomorrow"))["forecast"]
    assert (day["temperature"], day["at"][:10]) == (51, "2026-06-11")


@pytest.mark.parametrize("clock", ["20:00Z", "19:00-07:00", "23:41:07Z"])
async def test_a_forecast_that_still_begins_with_yesterday_keeps_its_days(forecast_for, clock):
    stamps = [f"{day}T{clock}" for day in ("09", "10", "11")]
    [day] = (await forecast_for("America/Los_Angeles", "daily", stamps, last="today"))["forecast"]
    assert day["temperature"] == 51


@pytest.mark.parametrize(
    ("stamps", "highs"),
    [
        (["10T12:00Z", "11T00:00Z", "11T12:00Z", "12T00:00Z", "12T12:00Z"], [51, 52, 53]),
        (["10T14:00-05:00", "10T18:00-05:00", "11T06:00-05:00"], [51, 52]),
        (["10T00:00Z", "10T00:00Z", "11T00:00Z", "11T00:00Z", "12T00:00Z"], [52, 53]),
    ],
)
async def test_half_days_end_where_the_next_begins_and_tell_day_from_night(forecast_for, stamps, highs):
    rows = (await forecast_for("America/Chicago", "twice_daily", stamps, last="tomorrow"))["forecast"]
    assert [(row["temperature"], row["is_daytime"]) for row in rows] == [(high, high % 2 == 0) for high in highs]


async def test_a_three_hourly_row_covers_its_hours_and_an_early_end_is_told(forecast_for):
    answer = await forecast_for("UTC", "hourly", ["10T12:00Z", "10T15:00Z"], start="13:30", end="20:00")
    assert [row["temperature"] for row in answer["forecast"]] == [50, 51]
    assert "to 2026-06-10T16:00" in answer["hint"]


async def test_an_agenda_looks_ahead_lists_open_items_and_works_in_read_only_mode(connect, hub):
    for item in ("Milk", "Eggs"):
        hub.call("todo.add_item", entity_id="todo.shopping_list", item=item)
    hub.call("todo.update_item", entity_id="todo.shopping_list", item="Eggs", status="completed")
    assistant = await connect(hub, read_only=True, scope="read")
    answer = await assistant.call("ha_get_agenda")
    assert answer["events"][-1]["summary"] == "Future Event"
    assert [task["summary"] for task in answer["todo"]] == ["Milk"]
    assert (await assistant.call("ha_get_agenda", entity_id="Shopping list"))["events"] == []
    assert (await assistant.error("ha_get_agenda", last="400d"))["error"] == "invalid_argument"
    assert (await assistant.error("ha_get_agenda", entity_id="light.desk"))["error"] == "invalid_argument"


async def test_a_calendar_that_cannot_be_read_is_named_and_the_rest_are_given(connect, hub):
    hub.set_state("calendar.calendar_2", "unavailable")
    hub.set_state("calendar.phantom", "off", {})
    answer = await (await connect(hub)).call("ha_get_agenda")
    assert [gap.partition(":")[0] for gap in answer["not_checked"]] == ["calendar.calendar_2", "calendar.phantom"]
    assert [event["summary"] for event in answer["events"]] == ["Future Event"]


def test_an_all_day_event_ends_on_its_last_day():
    home, zone = home_of(), ZoneInfo("Europe/Berlin")
    home.whole.info = HubInfo(zone=zone)
    start, end = (CalendarTime(datetime(2026, 3, day, tzinfo=zone).timestamp(), whole_day=True) for day in (28, 30))
    events = {"calendar.a": [CalendarEvent("Trip", start, end, None, None)]}
    [row] = agenda(home, Period(start.at, end.at), events, {}, [], Paged()).events
    assert (row.start, row.end, row.all_day) == ("2026-03-28", "2026-03-29", True)
