from datetime import datetime
from zoneinfo import ZoneInfo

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
