"""Tools that answer a question about the whole home from the mirror alone."""

from dataclasses import replace
from typing import Annotated

from pydantic import Field

from ambient_bridge.contract.answers import Paged
from ambient_bridge.contract.arguments import Arguments, Name, NoArguments, Place
from ambient_bridge.tools.tool import ToolCall, read_tool
from ambient_bridge.views.batteries import LowBatteries, low_batteries
from ambient_bridge.views.domains import DomainSummary, domain_summary
from ambient_bridge.views.lights import LightsOn, lights_on
from ambient_bridge.views.openings import OpeningFilter, Openings, openings
from ambient_bridge.views.outages import Unavailable, unavailable
from ambient_bridge.views.selection import select
from ambient_bridge.views.summary import HomeSummary, home_summary
from ambient_bridge.views.tolerance import Tolerance


class OneDomain(Arguments):
    domain: Name | None = None


class PlaceFilter(Paged, Place):
    pass


class OutageFilter(PlaceFilter):
    domain: Name | None = None
    minimum_minutes: Annotated[float, Field(ge=0)] = 0


class BatteryFilter(PlaceFilter):
    threshold: Annotated[float, Field(ge=0, le=100, description="Percent")] | None = None


@read_tool("Home summary")
async def ha_get_home_summary(call: ToolCall, _: NoArguments) -> HomeSummary:
    """The home at a glance, and whether it is secure: doors, windows, locks, alarm, people, lights, climate."""
    return home_summary(await call.home(), Tolerance.of(call.bridge.settings))


@read_tool("Domain summary")
async def ha_domain_summary(call: ToolCall, asked: OneDomain) -> DomainSummary:
    """Count the entities of a domain, such as light, by state. With no domain: which domains there are."""
    return domain_summary(await call.home(), asked.domain)


@read_tool("Find unavailable entities")
async def ha_find_unavailable_entities(call: ToolCall, asked: OutageFilter) -> Unavailable:
    """What is offline and since when, by device. Unknown states are counted apart."""
    home = await call.home()
    within = select(home, domain=asked.domain, area=asked.area, floor=asked.floor)
    return unavailable(home, Tolerance.of(call.bridge.settings), within, asked.minimum_minutes, asked)


@read_tool("Find low batteries")
async def ha_find_low_batteries(call: ToolCall, asked: BatteryFilter) -> LowBatteries:
    """Batteries at or under a threshold, emptiest first, and devices that flag a low battery."""
    home, tolerance = await call.home(), Tolerance.of(call.bridge.settings)
    if asked.threshold is not None:
        tolerance = replace(tolerance, battery_percent=asked.threshold)
    return low_batteries(home, tolerance, home.place(asked.area, asked.floor), asked)


@read_tool("Doors and windows")
async def ha_get_openings(call: ToolCall, asked: OpeningFilter) -> Openings:
    """Which doors, windows, garage doors and gates are open, and since when."""
    return openings(await call.home(), asked)


@read_tool("Lights that are on")
async def ha_get_lights_on(call: ToolCall, asked: PlaceFilter) -> LightsOn:
    """Which lights are on, and how bright."""
    home = await call.home()
    return lights_on(home, home.place(asked.area, asked.floor), asked)
