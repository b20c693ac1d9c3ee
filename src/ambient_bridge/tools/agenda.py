"""Tools that look ahead: the weather, calendars and to-do lists."""

import asyncio

from ambient_bridge.contract.answers import Paged
from ambient_bridge.contract.arguments import Name
from ambient_bridge.contract.windows import Window
from ambient_bridge.errors import HubError, InvalidArgument, NotFound
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.periods import DAY
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub import agenda as from_hub
from ambient_bridge.tools.tool import ToolCall, read_tool
from ambient_bridge.views.agenda import Agenda, agenda
from ambient_bridge.views.forecast import Forecast, Step, forecast, forecast_step
from ambient_bridge.views.gaps import Gaps
from ambient_bridge.views.selection import entity_of

_WEEK = 7 * DAY
_MOST_DAYS = 366
_MOST_SOURCES = 30


class Ahead(Paged, Window):
    entity_id: Name | None = None


class WeatherAhead(Ahead):
    type: Step | None = None


@read_tool("Weather forecast")
async def ha_get_forecast(call: ToolCall, asked: WeatherAhead) -> Forecast:
    """The weather now and its forecast. Here last looks ahead: 3d, today, tomorrow."""
    home = await call.home()
    entity = entity_of(home, asked.entity_id, "weather")
    if not entity.available:
        raise HubError(f"{entity.id} is unavailable.")
    period = asked.ahead(home.whole, _WEEK) if asked.has_window else None
    step = forecast_step(entity, asked.type, period)
    return forecast(home, entity, step, await from_hub.forecast(call.bridge.hub, entity.id, step), period, asked)


@read_tool("Calendar and to-do")
async def ha_get_agenda(call: ToolCall, asked: Ahead) -> Agenda:
    """Calendar events and open to-do items, from one entity or all. Here last looks ahead: 7d by default."""
    home, hub, gaps = await call.home(), call.bridge.hub, Gaps()
    period = asked.ahead(home.whole, _WEEK)
    if period.seconds > _MOST_DAYS * DAY:
        raise InvalidArgument(f"An agenda covers at most {_MOST_DAYS} days.", "Ask for a shorter window.")
    sources = _sources(home, asked.entity_id, gaps)
    calendars, lists = ([source.id for source in sources if source.domain == domain] for domain in ("calendar", "todo"))
    events, tasks = await asyncio.gather(
        asyncio.gather(*(gaps.attempt(id, from_hub.events(hub, id, period)) for id in calendars)),
        asyncio.gather(*(gaps.attempt(id, from_hub.open_tasks(hub, id)) for id in lists)),
    )
    by_calendar, by_list = dict(zip(calendars, events, strict=True)), dict(zip(lists, tasks, strict=True))
    return agenda(home, period, by_calendar, by_list, gaps.not_checked, asked)


def _sources(home: VisibleHome, reference: str | None, gaps: Gaps) -> list[Entity]:
    if reference:
        found = [entity_of(home, reference, "calendar", "todo")]
    elif not (found := home.having("domain", "calendar") + home.having("domain", "todo")):
        raise NotFound("This home has no calendar or to-do list.", "The owner can add one in Home Assistant.")
    if len(found) > _MOST_SOURCES:
        gaps.not_checked.append(f"{len(found) - _MOST_SOURCES} more calendars and lists: name one as entity_id.")
    gaps.not_checked += [f"{source.id}: it is unavailable." for source in found[:_MOST_SOURCES] if not source.available]
    return [source for source in found[:_MOST_SOURCES] if source.available]
