"""Put each open approval on the owner's phone once, take the answer from its buttons, and clear it afterwards.

A button's event is no proof of a tap: any user of the hub can fire one. It counts only with an action ID that the
bridge made up for that one notification, and only from the user whose phone was told.
"""

import asyncio
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from functools import partial
from typing import NamedTuple, Protocol

import structlog

from ambient_bridge.approvals import notifications, phone_trial
from ambient_bridge.approvals.console_address import owner_link
from ambient_bridge.approvals.effect_words import legible
from ambient_bridge.approvals.endings import Ending, ending_of
from ambient_bridge.approvals.notice import news_of, notice_for, passed_by
from ambient_bridge.approvals.operation import WAITING, Operation
from ambient_bridge.approvals.operations import Operations
from ambient_bridge.approvals.phone_check import PhoneCheck, PhoneStatus, check_phone
from ambient_bridge.approvals.phone_choice import phone_in_force
from ambient_bridge.approvals.remembering import Remember
from ambient_bridge.contract.operations import OperationReport
from ambient_bridge.errors import BridgeError, HubError, HubUnauthorized, HubUnreachable, InvalidArgument
from ambient_bridge.home.home import Home
from ambient_bridge.hub import phones
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.notifications import clear_from_phone, show_on_phone
from ambient_bridge.hub.phones import NotificationButton, Tap
from ambient_bridge.hub.receipts import Delivery
from ambient_bridge.store.database import Database
from ambient_bridge.tasks import in_background

APPROVER = "phone"
_ACTION_PREFIX = "abn_"
_POLL_SECONDS = 1
"""Other processes on the database cannot wake this one."""
_MOST_TAPS_WAITING = 100

log = structlog.get_logger()


class AnswerHandler(Protocol):
    """What the notifier calls with the owner's answer. The pipeline, which this package cannot import, provides it."""

    def __call__(
        self,
        approval_id: str,
        /,
        *,
        approve: bool,
        approver: str,
        approver_name: str | None = ...,
        remember: Remember = ...,
    ) -> Awaitable[Operation]:
        """Approve or decline a pending operation, and return it as it then stands."""


class _Unsettled(NamedTuple):
    """An approved operation whose outcome may still change."""

    service: str
    """The notify service of the phone that approved it."""
    news: str
    """Its outcome in words, when it was last looked at."""


class Notifier:
    """Keeps the phone's notifications in step with the pending approvals, and acts on their buttons."""

    def __init__(
        self,
        database: Database,
        hub: Hub,
        *,
        pending: Callable[[], Awaitable[list[Operation]]],
        changed: Callable[[], Awaitable[object]],
        answer: AnswerHandler,
        summarise: Callable[[OperationReport, Home], str] = lambda report, _: report.summary,
    ) -> None:
        """`pending` lists the operations that wait for the owner, and `changed` returns when that may have changed."""
        self._database = database
        self._hub = hub
        self._pending = pending
        self._changed = changed
        self._answer = answer
        self._summarise = summarise
        self._taps: asyncio.Queue[Tap] = asyncio.Queue(_MOST_TAPS_WAITING)
        self._last_warning = ""
        self._unsettled: dict[str, _Unsettled] = {}
        """By approval ID."""

    @asynccontextmanager
    async def running(self) -> AsyncIterator["Notifier"]:
        """Notify and listen for taps while the context lasts. The owner may choose another phone meanwhile."""
        phones.on_tap(self._hub, self._queue_tap)
        async with in_background(self._keep_phone_current(), self._handle_taps(), insist=True):
            yield self

    async def _keep_phone_current(self) -> None:
        while True:
            change = asyncio.ensure_future(self._changed())
            try:
                with self._logging_failures():
                    await self._sweep()
                await asyncio.wait([change], timeout=_POLL_SECONDS)
            finally:
                change.cancel()

    async def _sweep(self) -> None:
        await self._tell_later_outcomes()
        await self._clear_finished()
        await self._show_new()

    async def _clear_finished(self) -> None:
        if not await self._database.read(notifications.any_finished):
            return
        await self._hub.current()  # raises while the hub is down, so that nothing is forgotten uncleared
        for approval_id, service in await self._database.write(notifications.take_finished):
            await clear_from_phone(self._hub, service, _tag(approval_id))

    async def _show_new(self) -> None:
        if not await phone_in_force(self._hub.settings, self._database):
            return
        pending = {operation.approval_id: operation for operation in await self._pending() if operation.approval_id}
        shown = await self._database.read(notifications.shown)
        new = [approval_id for approval_id in pending if approval_id not in shown]
        if not new:
            return
        phone = await check_phone(self._hub, self._database)
        if phone.reach is not PhoneStatus.BUTTONS:
            self._warn(f"{phone.message} {phone.fix}")
        if phone.service:
            for approval_id in new:
                await self._show(approval_id, pending[approval_id], phone)

    async def _show(self, approval_id: str, operation: Operation, phone: PhoneCheck) -> None:
        """Send an approval's notification, unless another process has claimed it first."""
        link = self._link(approval_id)
        has_buttons = phone.reach is PhoneStatus.BUTTONS
        notice = notice_for(operation, self._hub.home, buttons=has_buttons, linked=link is not None)
        approve = decline = always = hour = None
        if notice.approvable:
            approve = _action_id()
        if has_buttons:
            decline = _action_id()
        if notice.rememberable:
            always = _action_id()
            hour = _action_id()
        is_claimed = await self._database.write(
            lambda db: notifications.claim(db, approval_id, phone.service, approve, decline, hour=hour, always=always)
        )
        if not is_claimed:
            return
        # Android shows the first three, and iOS all of them.
        titles = {"Approve": approve, "Decline": decline, "Always": always, "For an hour": hour}
        buttons = [NotificationButton(title, action_id) for title, action_id in titles.items() if action_id]
        delivery = await show_on_phone(
            self._hub, phone.service, _tag(approval_id), notice.title, notice.message, link=link, buttons=buttons
        )
        if delivery is Delivery.NOT_SENT:
            await self._database.write(lambda connection: notifications.release(connection, approval_id))
        elif delivery is not Delivery.ACCEPTED:
            log.warning("An approval may not have reached the phone", service=phone.service, approval=approval_id)

    def _queue_tap(self, tap: Tap) -> None:
        if tap.action_id.startswith(_ACTION_PREFIX) and not self._taps.full():
            self._taps.put_nowait(tap)

    async def _handle_taps(self) -> None:
        while True:
            tap = await self._taps.get()
            with self._logging_failures():
                await self._handle_tap(tap)

    async def _handle_tap(self, tap: Tap) -> None:
        """Act on a tap, if it is on a button that the bridge made and comes from the user of the phone."""
        is_test = await self._database.read(partial(phone_trial.awaits, action_id=tap.action_id))
        if not is_test and not await self._database.read(partial(notifications.button, action_id=tap.action_id)):
            return
        phone = await check_phone(self._hub, self._database)
        counts = phone.reach is PhoneStatus.BUTTONS and tap.user_id == phone.user_id
        if is_test:
            await self._database.write(partial(phone_trial.record_tap, action_id=tap.action_id, counts=counts))
        elif not counts:
            log.warning("An answer to an approval was ignored: it did not come from the user of the phone")
        else:
            remember = await self._database.read(partial(notifications.remember_of, action_id=tap.action_id))
            pressed = await self._database.write(partial(notifications.press, action_id=tap.action_id))
            if pressed:
                approval_id, approve = pressed
                await self._carry_out(approval_id, approve, remember, phone)

    async def _carry_out(self, approval_id: str, approve: bool, remember: Remember, phone: PhoneCheck) -> None:
        """Pass the answer on, and tell the phone unless all simply went as asked.

        Someone who pressed Approve and hears no more will believe that it was done.
        """
        service = phone.service
        try:
            operation = await self._answer(
                approval_id, approve=approve, approver=APPROVER, approver_name=phone.holder, remember=remember
            )
        except BridgeError as error:
            await self._tell(approval_id, service, error.message)
            return
        is_plainly_done = not passed_by(operation) and ending_of(operation) in (Ending.DONE, Ending.UNCHANGED, *WAITING)
        if approve and (operation.remembered or not is_plainly_done):
            await self._tell(approval_id, service, self._news(operation))
        if operation.watched:
            self._unsettled[approval_id] = _Unsettled(service, self._news(operation))

    async def _tell_later_outcomes(self) -> None:
        """Replace what the phone was told, once a slow device or a long script has come further."""
        for approval_id, (service, earlier_news) in list(self._unsettled.items()):
            operation = await Operations(self._database).by_approval(approval_id)
            if operation is None:
                del self._unsettled[approval_id]
                continue
            news = self._news(operation)
            if news != earlier_news:
                await self._hub.current()
                await self._tell(approval_id, service, news)
                self._unsettled[approval_id] = _Unsettled(service, news)
            if not operation.watched:
                del self._unsettled[approval_id]

    def _news(self, operation: Operation) -> str:
        home = self._hub.home
        return news_of(operation, self._summarise(operation.owner_report, home), home)

    async def _tell(self, approval_id: str, service: str, news: str) -> None:
        tag = f"{_tag(approval_id)}-outcome"
        link = self._link(approval_id)
        await show_on_phone(self._hub, service, tag, "About your answer", legible(news), link=link)

    def _link(self, approval_id: str) -> str | None:
        return owner_link(self._hub.settings, f"/approvals/{approval_id}")

    @contextmanager
    def _logging_failures(self) -> Iterator[None]:
        try:
            yield
        except (HubUnreachable, HubUnauthorized):
            pass  # the connection reports that itself
        except BridgeError as error:
            self._warn(f"Approvals cannot reach the phone. {error.message}")
        except Exception:  # the next approval must still get through
            log.exception("The approval notifier failed")

    def _warn(self, message: str) -> None:
        if message != self._last_warning:
            self._last_warning = message
            log.warning(message)


async def send_test(hub: Hub, database: Database) -> None:
    """Send the phone in force a notification whose button does nothing but report back. Raises if it is not sent."""
    phone = await check_phone(hub, database)
    if not phone.service:
        raise InvalidArgument(f"No test was sent. {phone.message}", "Choose a phone first.")
    action_id = None
    buttons = []
    message = "Requests that need your say will arrive like this."
    if phone.reach is PhoneStatus.BUTTONS:
        action_id = _action_id()
        buttons = [NotificationButton("It works", action_id)]
        message += " Press “It works” to finish the test."
    await database.write(partial(phone_trial.start, service=phone.service, action_id=action_id))
    link = owner_link(hub.settings, "/phone")
    delivery = await show_on_phone(
        hub, phone.service, _tag("test"), "A test from Ambient Bridge", message, link=link, buttons=buttons
    )
    if delivery is not Delivery.ACCEPTED:
        await database.write(phone_trial.forget)
        raise HubError(
            "Home Assistant could not pass the test on to the phone.",
            "Open the Home Assistant app on the phone, check that it is signed in, and try again.",
        )


def _tag(approval_id: str) -> str:
    return f"ambient-bridge-{approval_id}"


def _action_id() -> str:
    return f"{_ACTION_PREFIX}{secrets.token_hex(24)}"
