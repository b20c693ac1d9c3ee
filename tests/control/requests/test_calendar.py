from datetime import date, timedelta

import pytest

from ambient_bridge.control.editing.revising.undo_data import CalendarUndo
from ambient_bridge.control.execution import executor
from tests.fixtures.writes import outcomes, sent

FAMILY = "calendar.family"
SOON = date.today() + timedelta(days=30)  # noqa: DTZ011
WIDE = {"start_date_time": "2020-01-01T00:00", "end_date_time": "2040-01-01T00:00"}


def stored(hub):
    reply = hub.call("calendar.get_events", entity_id=FAMILY, return_response=True, **WIDE)
    return reply["response"][FAMILY]["events"]


def written(hub):
    return [service for service, _ in sent(hub) if not service.endswith(("get_events", "get_items"))]


@pytest.fixture
async def assistant(quirky_hub, connect):
    return await connect(quirky_hub, token=quirky_hub.user_token)


async def edit(assistant, action, summary, **more):
    return await assistant.call("ha_edit_calendar", entity_id="Family", action=action, summary=summary, **more)


async def test_an_event_gets_the_times_that_were_meant(quirky_hub, assistant):
    cases = [
        ({"start": "2031-03-01T15:00"}, "2031-03-01T15:00:00+01:00", "2031-03-01T16:00:00+01:00"),
        ({"start": "2031-03-02T22:00", "end": "1:00"}, "2031-03-02T22:00:00+01:00", "2031-03-03T01:00:00+01:00"),
        ({"start": "2031-03-30T01:30"}, "2031-03-30T01:30:00+01:00", "2031-03-30T03:30:00+02:00"),
        ({"start": "2031-04-01"}, "2031-04-01", "2031-04-02"),
        ({"start": "2031-04-05", "end": "2031-04-07"}, "2031-04-05", "2031-04-08"),
    ]
    for times, _, _ in cases:
        assert outcomes(await edit(assistant, "add", "Dentist", **times)) == {FAMILY: "verified"}
    assert outcomes(await edit(assistant, "add", "dentist", start="2031-04-01")) == {FAMILY: "unchanged"}
    assert [(event["start"], event["end"]) for event in stored(quirky_hub)] == [case[1:] for case in cases]


async def test_an_event_that_makes_no_sense_is_refused_with_the_cause(quirky_hub, assistant):
    for given, cause in (
        ({}, "needs a start"),
        ({"start": "2031-03-30T02:30"}, "clocks skip it"),
        ({"start": "2031-03-02", "end": "2031-03-01"}, "after start"),
        ({"start": "2031-03-02", "end": "2031-03-02T10:00"}, "both be dates"),
        ({"start": "tomorrow", "summary": "{{ 1 }}"}, "template"),
        ({"start": "tomorrow", "summary": "Is camera.cellar hidden"}, "entity ID"),
        ({"start": "tomorrow", "entity_id": "calendar.calendar_1"}, "does not let anyone add"),
        ({"start": "tomorrow", "entity_id": "light.hallway"}, "not a calendar"),
    ):
        asked = {"entity_id": FAMILY, "action": "add", "summary": "Dentist"} | given
        assert cause in (await assistant.error("ha_edit_calendar", **asked))["message"]
    assert written(quirky_hub) == []


async def test_an_event_that_does_not_show_is_not_verified(assistant, monkeypatch):
    monkeypatch.setattr(executor, "VERIFY_SECONDS", 0.1)
    report = await assistant.call("ha_edit_calendar", entity_id="Forgetful", action="add", summary="X", start="today")
    assert outcomes(report) == {"calendar.forgetful": "unverified"}


async def test_one_occurrence_is_removed_and_both_edits_can_be_undone(quirky_hub, assistant):
    days = [str(SOON + timedelta(weeks=week)) for week in range(3)]
    event = {"summary": "Bins", "dtstart": days[0], "dtend": str(SOON + timedelta(1)), "location": "Kerb"}
    quirky_hub.command("calendar/event/create", entity_id=FAMILY, event=event | {"rrule": "FREQ=WEEKLY"})
    before = stored(quirky_hub)
    error = await assistant.error("ha_edit_calendar", entity_id=FAMILY, action="remove", summary="bins")
    assert (error["error"], error["candidates"]) == ("ambiguous", [f"Bins ({day} to {day})" for day in days])
    error = await assistant.error("ha_edit_calendar", entity_id=FAMILY, action="remove", summary="Bin")
    assert error["error"] == "not_found"

    removed = await edit(assistant, "remove", "bins", start=days[1])
    assert outcomes(removed) == {FAMILY: "verified"}
    assert [event["start"] for event in stored(quirky_hub)] == [days[0], days[2]]
    added = await edit(assistant, "add", "Dentist", start="tomorrow 15:00")
    for report in (removed, added):
        assert outcomes(await assistant.call("ha_undo", undo_op_id=report["op_id"])) == {FAMILY: "verified"}
    assert stored(quirky_hub) == before


async def test_undo_brings_back_one_of_two_identical_events_once(quirky_hub, assistant):
    event = {"summary": "Twin", "dtstart": str(SOON), "dtend": str(SOON + timedelta(1))}
    for _ in range(2):
        quirky_hub.command("calendar/event/create", entity_id=FAMILY, event=event)
    removed = await edit(assistant, "remove", "Twin")
    for outcome in ("verified", "unchanged"):
        assert outcomes(await assistant.call("ha_undo", undo_op_id=removed["op_id"])) == {FAMILY: outcome}
    assert [event["summary"] for event in stored(quirky_hub)] == ["Twin", "Twin"]


async def test_an_edit_that_was_stored_without_its_count_of_copies_is_undone_once(quirky_hub, assistant, monkeypatch):
    to_json = CalendarUndo.to_json

    def without_copies(undo):
        return {key: value for key, value in to_json(undo).items() if key != "copies"}

    monkeypatch.setattr(CalendarUndo, "to_json", without_copies)
    added = await edit(assistant, "add", "Dentist", start=str(SOON))
    removed = await edit(assistant, "remove", "Dentist")
    for report, outcome, count in (
        (removed, "verified", 1),
        (removed, "unchanged", 1),
        (added, "verified", 0),
        (added, "skipped", 0),
    ):
        assert outcomes(await assistant.call("ha_undo", undo_op_id=report["op_id"])) == {FAMILY: outcome}
        assert len(stored(quirky_hub)) == count


@pytest.mark.parametrize(
    "trigger", [{"trigger": "calendar", "event": "start"}, {"trigger": "state", "to": "on"}], ids=["calendar", "state"]
)
async def test_an_event_that_may_unlock_a_door_waits_for_the_owner(quirky_hub, connect, trigger):
    unlock = {"action": "lock.unlock", "target": {"entity_id": "lock.main_entrance"}}
    quirky_hub.save_automation("cleaner", {"triggers": [trigger | {"entity_id": FAMILY}], "actions": [unlock]})
    assistant = await connect(quirky_hub)
    report = await edit(assistant, "add", "Cleaner", start="tomorrow 10:00")
    assert (report["status"], stored(quirky_hub)) == ("pending", [])
    assert "may unlock Main Entrance" in report["summary"]
    assert outcomes(await assistant.approve(report))[FAMILY] == "verified"


async def test_no_trust_covers_a_summary_that_reaches_a_call_which_cannot_be_seen(quirky_hub, connect):
    call = {"action": "shell_command.run", "data": {"what": "{{ trigger.calendar_event.summary }}"}}
    trigger = {"trigger": "calendar", "event": "start", "entity_id": FAMILY}
    quirky_hub.save_automation("run", {"triggers": [trigger], "actions": [call]})
    policy = """
        version = 1
        allow = [{kinds = ["calendar"]}]
        trust = [{services = ["shell_command.run"]}]
    """
    assistant = await connect(quirky_hub, policy=policy)
    for start in ("tomorrow", "tomorrow 10:00"):
        report = await edit(assistant, "add", "Anything", start=start, dry_run=True)
        assert report["decision"] == "confirm_required"
        assert "the assistant supplies the data" in report["effects"][0]["reason"]


async def test_an_item_is_due_when_it_was_asked_to_be_as_far_as_its_list_keeps_that(quirky_hub, assistant):
    async def add(entity_id, due):
        report = await assistant.call("ha_edit_todo", entity_id=entity_id, action="add", item="Tax", due=due)
        return outcomes(report)[entity_id]

    assert await add("todo.chores", "2031-05-01") == "verified"
    assert await add("todo.chores", "2031-05-01") == "unchanged"
    assert await add("todo.chores", "2031-05-31") == "verified"
    assert await add("todo.errands", "2031-05-01T17:00") == "verified"
    due = {row["entity_id"]: row["due"] for row in (await assistant.call("ha_get_agenda"))["todo"]}
    assert due == {"todo.chores": "2031-05-31", "todo.errands": "2031-05-01T17:00:00+02:00"}
    for entity_id, action, cause in (
        ("todo.chores", "add", "no time of day"),
        ("todo.shopping_list", "add", "no due dates"),
        ("todo.chores", "complete", "takes no due"),
    ):
        error = await assistant.error("ha_edit_todo", entity_id=entity_id, action=action, item="Tax", due="today 9:00")
        assert cause in error["message"]
    assert written(quirky_hub) == ["todo.add_item", "todo.update_item", "todo.add_item"]


async def test_an_event_is_judged_as_a_condition_and_for_the_hour_when_it_begins(quirky_hub, connect):
    assistant = await connect(quirky_hub)
    on_it = {"entity_id": FAMILY, "state": "on"}
    unlock = {"action": "lock.unlock", "target": {"entity_id": "lock.main_entrance"}}
    gated = {"triggers": [{"trigger": "time", "at": "10:00"}], "conditions": [{"condition": "state", **on_it}]}
    quirky_hub.save_automation("cleaner", gated | {"actions": [unlock]})
    assert (await edit(assistant, "add", "Cleaner", start="tomorrow", dry_run=True))["decision"] == "confirm_required"

    light = {"action": "light.turn_on", "target": {"entity_id": "light.hallway"}}
    quirky_hub.save_automation("cleaner", {"triggers": [{"trigger": "state", "entity_id": FAMILY}], "actions": [light]})
    hour = (assistant.bridge.hub.home.now().hour + 6) % 24
    policy = f"""
        version = 1
        allow = [{{kinds = ["calendar"]}}]
        confirm = [{{kinds = ["light"], between = "{hour}:00-{hour}:30"}}]
    """
    strict = await connect(quirky_hub, policy=policy)
    assert (await edit(strict, "add", "Cleaner", start="tomorrow", dry_run=True))["decision"] == "confirm_required"
