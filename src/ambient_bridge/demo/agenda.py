"""The forecast, the calendar and the shopping list: the services that answer with data."""

import secrets
from datetime import datetime, timedelta

from ambient_bridge.demo.house import House, LogbookCause, Refusal, as_list
from ambient_bridge.demo.recording import Json

# Days from today, hour, and what happens.
_EVENTS = ((0, 20, "Film night"), (1, 7, "Recycling collection"), (3, 10, "Boiler service"))


def answer(house: House, service: str, data: Json) -> Json:
    midnight = datetime.now(house.zone).replace(hour=0, minute=0, second=0, microsecond=0)
    if service == "get_items":
        wanted = as_list(data.get("status"))
        return {"items": [item for item in house.recording["todo"] if not wanted or item["status"] in wanted]}
    if service == "get_events":
        return {"events": _events(house, midnight, data)}
    if data["type"] != "daily":
        raise Refusal("home_assistant_error", f"The weather entity has no {data['type']} forecast")
    days = enumerate(house.recording["forecast"])
    return {"forecast": [day | {"datetime": (midnight + timedelta(n, hours=12)).isoformat()} for n, day in days]}


def _events(house: House, midnight: datetime, data: Json) -> list[Json]:
    def moment(text: str) -> datetime:
        parsed = datetime.fromisoformat(text)
        return parsed if parsed.tzinfo else parsed.replace(tzinfo=house.zone)

    start = moment(data["start_date_time"]) if "start_date_time" in data else datetime.now(house.zone)
    end = moment(data["end_date_time"]) if "end_date_time" in data else start + timedelta(**data["duration"])
    hour = timedelta(hours=1)
    planned = [(midnight + timedelta(days, hours=at), summary) for days, at, summary in _EVENTS]
    return [
        {"start": begins.isoformat(), "end": (begins + hour).isoformat(), "summary": summary}
        for begins, summary in planned
        if start - hour < begins < end
    ]


def edit_list(house: House, entity_id: str, service: str, data: Json, cause: LogbookCause) -> None:
    items: list[Json] = house.recording["todo"]
    if service == "add_item":
        items.append({"summary": data["item"], "uid": secrets.token_hex(16), "status": "needs_action"})
    elif service == "remove_completed_items":
        items[:] = [item for item in items if item["status"] != "completed"]
    else:
        for name in as_list(data["item"]):
            item = next((item for item in items if name in (item["uid"], item["summary"])), None)
            if item is None:
                raise Refusal("service_validation_error", f"Unable to find to-do list item: {name}")
            item |= {"status": data.get("status", item["status"]), "summary": data.get("rename", item["summary"])}
            if service == "remove_item":
                items.remove(item)
    house.set(entity_id, cause, str(sum(item["status"] == "needs_action" for item in items)))
