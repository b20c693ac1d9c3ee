"""Calendar events in order of time, and then what is still to do."""

from collections.abc import Mapping

from ambient_bridge.contract.answers import Answer, Page, Paged
from ambient_bridge.contract.windows import Span
from ambient_bridge.home.periods import HOUR, Period
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.agenda import CalendarEvent, CalendarTime, Task


class EventRow(Answer):
    entity_id: str
    summary: str
    start: str
    end: str
    all_day: bool | None = None
    location: str | None = None
    description: str | None = None


class TaskRow(Answer):
    entity_id: str
    summary: str
    due: str | None = None
    description: str | None = None


class Agenda(Page):
    paged_lists = ("events", "todo")

    window: Span
    events: list[EventRow]
    todo: list[TaskRow]
    not_checked: list[str]


def agenda(
    home: VisibleHome,
    period: Period,
    events: Mapping[str, list[CalendarEvent]],
    tasks: Mapping[str, list[Task]],
    not_checked: list[str],
    asked: Paged,
) -> Agenda:
    """`events` and `tasks` are by entity ID. A task is listed whenever it is due."""
    planned = sorted(((id, event) for id in events for event in events[id]), key=lambda pair: pair[1].start.at)
    items: list[tuple[str, CalendarEvent | Task]] = [*planned, *((id, task) for id in tasks for task in tasks[id])]
    shown, page = asked.page(items, "name one calendar or list, or a shorter window")
    return Agenda(
        window=Span.of(home.whole, period),
        events=[_event_row(home, id, item) for id, item in shown if isinstance(item, CalendarEvent)],
        todo=[_task_row(home, id, item) for id, item in shown if isinstance(item, Task)],
        not_checked=[home.conceal(gap) for gap in sorted(not_checked)],
        **page,
    )


def _event_row(home: VisibleHome, entity_id: str, event: CalendarEvent) -> EventRow:
    # The hub ends an all-day event on the day after, which reads as one day too many.
    end = CalendarTime(max(event.end.at - HOUR, event.start.at), whole_day=True) if event.end.whole_day else event.end
    return EventRow(
        entity_id=entity_id,
        summary=home.conceal(event.summary),
        start=_written(home, event.start),
        end=_written(home, end),
        all_day=event.start.whole_day or None,
        location=home.conceal(event.location or ""),
        description=home.conceal(event.description or ""),
    )


def _task_row(home: VisibleHome, entity_id: str, task: Task) -> TaskRow:
    # A caller can write a summary, and would learn what is hidden from which of its words came back concealed.
    due = _written(home, task.due) if task.due else None
    return TaskRow(entity_id=entity_id, summary=task.summary, due=due, description=home.conceal(task.description or ""))


def _written(home: VisibleHome, when: CalendarTime) -> str:
    stamp = home.whole.stamp(when.at)
    return stamp.partition("T")[0] if when.whole_day else stamp
