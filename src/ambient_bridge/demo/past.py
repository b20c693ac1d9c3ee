"""Answer the recorder's commands. Statistics are computed from each sensor's shape, for the last 60 days."""

import itertools
import math
import time
from datetime import datetime, timedelta
from statistics import fmean

from ambient_bridge.demo.house import MADE_UNDER, House
from ambient_bridge.demo.recording import Json, epoch

_HOUR, _HOURS_KEPT = 3600, 60 * 24
_WATT_HOURS = {"Wh": 1, "kWh": 1e3, "MWh": 1e6}
_COLUMNS = ("mean", "min", "max", "last_reset", "state", "sum", "change")


def _window(message: Json) -> tuple[float, float]:
    start, end = message.get("start_time"), message.get("end_time")
    return epoch(start) if start else 0, epoch(end) if end else time.time()


def history(house: House, message: Json) -> Json:
    start, end = _window(message)
    reply = {}
    for entity_id in message["entity_ids"]:
        changes = house.history.get(entity_id, [])
        before = [(start, state) for when, state in changes if when <= start][-1:]
        if not message.get("include_start_time_state", True):
            before = []
        rows: list[Json] = [{"s": s, "lu": when} for when, s in before + [c for c in changes if start < c[0] < end]]
        if rows and not message.get("no_attributes"):
            for row in rows[:1] if message.get("minimal_response") else rows:
                row["a"] = house.states[entity_id].attributes
        if rows:
            reply[entity_id] = rows
    return reply


def logbook(house: House, message: Json) -> list[Json]:
    start, end = _window(message)
    rows = [row for row in house.logbook if start < row["when"] < end]
    if wanted := house.targets({"entity_id": message.get("entity_ids"), "device_id": message.get("device_ids")}):
        rows = [row for row in rows if row.get("entity_id") in wanted]
    rows = [row for row in rows if message.get("context_id") in (None, row.get("context_id"), row.get(MADE_UNDER))]
    return [{key: value for key, value in row.items() if key != MADE_UNDER} for row in rows]


def statistics(house: House, message: Json) -> Json:
    period, (start, end) = message["period"], _window(message)
    if period == "5minute":
        return {}
    if period != "hour":  # longer periods widen to whole ones, in the home's time
        start, end = _bucket(house, period, start)[0], _bucket(house, period, end)[1]
    reply = {}
    for statistic_id in message["statistic_ids"]:
        hours = _hours(house, statistic_id, start, end, message.get("units"))
        rows = []
        for (begins, ends), group in itertools.groupby(hours, lambda hour: _bucket(house, period, hour["start"])):
            totals = _totals(list(group))
            columns = {column: totals.get(column) for column in message.get("types") or _COLUMNS}
            rows.append({"start": int(begins * 1000), "end": int(ends * 1000), **columns})
        if rows:
            reply[statistic_id] = rows
    return reply


def _hours(house: House, statistic_id: str, start: float, end: float, units: Json | None) -> list[Json]:
    if not (series := house.recording["statistics"].get(statistic_id)):
        return []
    shape, unit = series["shape"], series["metadata"]["statistics_unit_of_measurement"]
    first = int(house.recording["recorded_at"] // _HOUR - _HOURS_KEPT) * _HOUR
    finished = range(first, int(time.time() // _HOUR) * _HOUR, _HOUR)
    hours = [(count, hour) for count, hour in enumerate(finished, 1) if start <= hour < end]
    if "per_hour" in shape:
        step = shape["per_hour"] * _WATT_HOURS[unit] / _WATT_HOURS[(units or {}).get("energy", unit)]
        return [{"start": hour, "sum": count * step, "change": step} for count, hour in hours]
    return [{"start": hour, "mean": shape["mean"] + 2 * math.sin(hour % 86400 * math.tau / 86400)} for _, hour in hours]


def _totals(hours: list[Json]) -> Json:
    if not hours:
        return {}
    if "sum" in hours[0]:
        return {"state": hours[-1]["sum"], "sum": hours[-1]["sum"], "change": sum(hour["change"] for hour in hours)}
    means = [hour["mean"] for hour in hours]
    return {"mean": fmean(means), "min": min(means) - 0.5, "max": max(means) + 0.5}


def _bucket(house: House, period: str, moment: float) -> tuple[float, float]:
    if period == "hour":
        return moment // _HOUR * _HOUR, (moment // _HOUR + 1) * _HOUR
    day = datetime.fromtimestamp(moment, house.zone).replace(hour=0, minute=0, second=0, microsecond=0)
    monday, month = day - timedelta(day.weekday()), day.replace(day=1)
    start, end = {
        "day": (day, day + timedelta(1)),
        "week": (monday, monday + timedelta(7)),
        "month": (month, (month + timedelta(31)).replace(day=1)),
    }[period]
    return start.timestamp(), end.timestamp()
