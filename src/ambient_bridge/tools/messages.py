"""Notifications, notes, to-do items and calendar events."""

from ambient_bridge.contract.operations import OperationReport
from ambient_bridge.control.requests.calendar import CalendarRequest
from ambient_bridge.control.requests.note import NoteRequest
from ambient_bridge.control.requests.notification import NotificationRequest
from ambient_bridge.control.requests.notify_when import NotifyWhenRequest
from ambient_bridge.control.requests.todo import TodoRequest
from ambient_bridge.tools.tool import ToolCall, write_tool


@write_tool("Send a notification", destructive=True, open_world=True)
async def ha_send_notification(call: ToolCall, request: NotificationRequest) -> OperationReport:
    """Send a plain-text notification to a phone or to Home Assistant."""
    return await call.bridge.pipeline.submit(call.origin, request)


@write_tool("Notify when a state comes", destructive=True, open_world=True)
async def ha_notify_when(call: ToolCall, request: NotifyWhenRequest) -> OperationReport:
    """Send one notification when an entity next comes into a state, or goes above or below a number."""
    return await call.bridge.pipeline.submit(call.origin, request)


@write_tool("Add a logbook note", destructive=False)
async def ha_add_note(call: ToolCall, request: NoteRequest) -> OperationReport:
    """Write a note, such as "too cold in here", in the logbook of an entity or an area."""
    return await call.bridge.pipeline.submit(call.origin, request)


@write_tool("Edit a to-do list", destructive=True)
async def ha_edit_todo(call: ToolCall, request: TodoRequest) -> OperationReport:
    """Add, complete or remove one item of a to-do or shopping list."""
    return await call.bridge.pipeline.submit(call.origin, request)


@write_tool("Edit a calendar", destructive=True)
async def ha_edit_calendar(call: ToolCall, request: CalendarRequest) -> OperationReport:
    """Add or remove one calendar event."""
    return await call.bridge.pipeline.submit(call.origin, request)
