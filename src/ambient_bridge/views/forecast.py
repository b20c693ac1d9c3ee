"""The weather now and to come, in the units of the entity that reports it."""

from itertools import zip_longest
from typing import Literal, TypeAlias

from ambient_bridge.contract.answers import Answer, Page, Paged
from ambient_bridge.contract.windows import Span
from ambient_bridge.errors import Unsupported
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.periods import DAY, HOUR, Period, calendar
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.agenda import ForecastPeriod

Step: TypeAlias = Literal["daily", "twice_daily", "hourly"]

_FEATURES: dict[Step, int] = {"daily": 1, "twice_daily": 4, "hourly": 2}
_SECONDS: dict[Step, tuple[float, float]] = {"twice_daily": (DAY / 2, DAY), "hourly": (HOUR, 6 * HOUR)}
"""The usual length of a row, and the longest: many hourly forecasts go on in steps of three or six hours."""
_NOW = ("temperature", "humidity", "wind_speed")
_UNITS = ("temperature", "precipitation", "wind_speed")


class WeatherRow(Answer):
    at: str | None = None
    is_daytime: bool | None = None
    condition: str | None = None
    temperature: float | None = None
    temperature_low: float | None = None
    precipitation: float | None = None
    precipitation_probability: float | None = None
    wind_speed: float | None = None
    humidity: float | None = None


class Forecast(Page):
    entity_id: str
    name: str
    units: dict[str, str]
    now: WeatherRow
    type: str
    window: Span | None = None
    forecast: list[WeatherRow]


def forecast_step(entity: Entity, wanted: Step | None, period: Period | None) -> Step:
    """Unless one is named: hourly for a window of a day or so, and otherwise the coarsest that there is."""
    offered = [step for step, feature in _FEATURES.items() if entity.supports(feature)]
    if not offered or (wanted and wanted not in offered):
        hint = f"It offers: {', '.join(offered)}." if offered else "ha_get_entity gives the weather now."
        raise Unsupported(f"{entity.id} has no {f'{wanted} ' if wanted else ''}forecast.", hint)
    return wanted or ("hourly" if period and period.seconds <= DAY + HOUR and "hourly" in offered else offered[0])


def forecast(
    home: VisibleHome, entity: Entity, step: Step, outlooks: list[ForecastPeriod], period: Period | None, asked: Paged
) -> Forecast:
    """Return the rows that touch the period."""
    ordered = sorted(outlooks, key=lambda outlook: outlook.at)
    spans = [(o, _covered(home, o, following, step)) for o, following in zip_longest(ordered, ordered[1:])]
    inside = [(o, span) for o, span in spans if period is None or (span.start < period.end and span.end > period.start)]
    shown, page = asked.page(inside, "ask for a shorter window")
    ends_early = bool(spans and period and spans[-1][1].end < period.end and not page["truncated"])
    if spans and (ends_early or not inside):
        reach = Span.of(home.whole, Period(spans[0][1].start, spans[-1][1].end))
        page["hint"] = f"The forecast runs from {reach.start} to {reach.end}."
    return Forecast(
        entity_id=entity.id,
        name=home.conceal(entity.name),
        units={name: unit for name in _UNITS if (unit := entity.text(f"{name}_unit"))},
        now=WeatherRow.model_validate({"condition": entity.state} | {name: entity.number(name) for name in _NOW}),
        type=step,
        window=Span.of(home.whole, Period(shown[0][1].start, shown[-1][1].end)) if shown else None,
        forecast=[_row(home, outlook) for outlook, _ in shown],
        **page,
    )


def _row(home: VisibleHome, outlook: ForecastPeriod) -> WeatherRow:
    at = home.whole.stamp(outlook.at)
    return WeatherRow(at=at, is_daytime=outlook.is_daytime, condition=outlook.condition, **outlook.measures)


def _covered(home: VisibleHome, outlook: ForecastPeriod, following: ForecastPeriod | None, step: Step) -> Period:
    if step == "daily" or outlook.is_dated:
        return calendar("day", outlook.at, home.whole.info.zone)
    usual, longest = _SECONDS[step]
    if following and 0 < following.at - outlook.at <= longest:
        return Period(outlook.at, following.at)
    return Period(outlook.at, outlook.at + usual)
