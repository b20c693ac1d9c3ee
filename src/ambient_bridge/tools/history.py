"""Tools about what has happened: states, the logbook, statistics and energy."""

from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.policy.rules import Rule, RuleType
from ambient_bridge.tools.tool import ToolCall, read_tool
from ambient_bridge.views.past.changes import ChangesArguments, RecentChanges, recent_changes
from ambient_bridge.views.past.energy import Energy, EnergyArguments, energy
from ambient_bridge.views.past.history import History, HistoryArguments, entity_history
from ambient_bridge.views.past.logbook import Logbook, LogbookArguments, logbook
from ambient_bridge.views.past.statistics import Statistics, StatisticsArguments, statistics


@read_tool("Entity history", charted=True, looks_back=True)
async def ha_get_entity_history(call: ToolCall, asked: HistoryArguments) -> History:
    """One entity's recent changes, newest first, with min, max and mean, or when and how long it was in each state.
    How long heating ran: attribute=hvac_action."""
    answer, call.chart = await entity_history(call.bridge.hub, await call.past(), asked)
    return answer


@read_tool("Logbook", looks_back=True)
async def ha_get_logbook(call: ToolCall, asked: LogbookArguments) -> Logbook:
    """What happened, newest first: state changes, automation runs and notes."""
    return await logbook(call.bridge.hub, await call.past(), call.caller.name, asked)


@read_tool("Recent changes", looks_back=True)
async def ha_get_recent_changes(call: ToolCall, asked: ChangesArguments) -> RecentChanges:
    """What changed from what, across many entities, newest first."""
    return await recent_changes(call.bridge.hub, await call.past(), asked)


@read_tool("Statistics", charted=True, looks_back=True)
async def ha_get_statistics(call: ToolCall, asked: StatisticsArguments) -> Statistics:
    """One sensor or imported statistic over days or months: the amount a meter used, or min, max and mean. Default 7d;
    28 days by weekday."""
    home = await call.past()
    answer, call.chart = await statistics(call.bridge.hub, home, asked, _hide_rules(call, home))
    return answer


@read_tool("Energy use", charted=True, looks_back=True)
async def ha_get_energy(call: ToolCall, asked: EnergyArguments) -> Energy:
    """kWh by meter, largest first, the whole home's, gas, water and what they cost. Default 7d."""
    home = await call.past()
    answer, call.chart = await energy(call.bridge.hub, home, asked, _hide_rules(call, home))
    return answer


def _hide_rules(call: ToolCall, home: VisibleHome) -> list[Rule]:
    rules = call.bridge.policy.bound(home.whole).of_type(RuleType.HIDE)
    return [rule for rule in rules if rule.applies_to(call.caller.name)]
