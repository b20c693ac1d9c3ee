"""`ha_send_notification`: plain text, under the client's name, so that it cannot pass for the bridge's own."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from anyascii import anyascii
from pydantic import Field

from ambient_bridge.approvals.effect_words import legible
from ambient_bridge.approvals.phone_choice import phone_in_force
from ambient_bridge.contract.arguments import Name
from ambient_bridge.control.drafting.plain_text import require_plain, require_showable
from ambient_bridge.control.drafting.targets import leaves
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.request import Request
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.errors import Ambiguous, InvalidArgument, NotFound, RateLimited
from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change, Move, ServiceCall
from ambient_bridge.home.devices.notify import TITLE
from ambient_bridge.home.effects import Decision, Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.phones import NOTIFY_SERVICE, phone_behind
from ambient_bridge.home.phrases import capital
from ambient_bridge.home.sounds import notifier_speaks
from ambient_bridge.home.subjects import NotifyService
from ambient_bridge.hub.phones import has_service
from ambient_bridge.redaction import Json, redact_text

MOST_A_MINUTE = 5
IN_THE_HUB = "notify.persistent_notification"

_NOTIFYING_TOOLS = ("ha_send_notification", "ha_notify_when")
_MOST_CANDIDATES = 11
_NOBODY_TO_NOTIFY = "Give the message to your user instead. Only the owner can let this client notify someone."
# Nobody can tell whom `notify.notify` reaches, so no rule about a recipient could hold.
_NO_RECIPIENT = ("notify.notify", "notify.send_message")
# The companion apps obey a message that is one of their keywords. All but one have an underscore.
_PHONE_COMMAND = re.compile(r"command_.*|tts|[a-z0-9]+(?:_[a-z0-9]+)+", re.IGNORECASE | re.DOTALL)
_LIKE_AN_APPROVAL = re.compile(r"\bapprov(?:e|als?)\b|\basks to:|ambient[\W_]*bridge", re.IGNORECASE)


class NotificationRequest(Request):
    """The arguments of `ha_send_notification`."""

    tool: ClassVar[str] = "ha_send_notification"

    message: str = Field(max_length=1000)
    title: str | None = Field(None, max_length=100)
    targets: list[Name] | None = Field(None, description="notify entities or services. Default: the owner")

    async def draft(self, context: PlanContext) -> Sequence[Step]:
        """Return one step for each recipient, who by default is the owner."""
        self._require_plain_words()
        if not self.targets and "targets" in self.blank_lists:
            raise InvalidArgument("targets holds a blank name.", "Name the recipients, or leave targets out.")
        references = self.targets or [await _default_recipient(context)]
        steps: dict[str, Step] = {}
        try:
            for reference in references:
                for step in await self._steps(context, reference):
                    steps[step.effect.subject.id] = step
        except NotFound as error:
            # The default is no name of the client's, and may be that of a hidden phone.
            message = error.message if self.targets else "This client has no default recipient."
            raise await self._unknown_recipient(context, message) from None
        await self._require_within_rate(context)
        return list(steps.values())

    def _require_plain_words(self) -> None:
        """Refuse markup, a command for a phone, and words that could pass for one of the bridge's approvals."""
        require_plain("message", self.message, lines=True)
        require_plain("title", self.title or "")
        if _PHONE_COMMAND.fullmatch(anyascii(self.message).strip()):
            raise InvalidArgument("A phone could take that message as a command.", "Write it as a sentence.")
        if _LIKE_AN_APPROVAL.search(anyascii(f"{self.title or ''}\n{self.message}")):
            raise InvalidArgument(
                "The message could be mistaken for one of the bridge's approvals.",
                "The bridge tells the owner of those itself. Otherwise, say it without the words approve and approval.",
            )

    async def _require_within_rate(self, context: PlanContext) -> None:
        """Raise `RateLimited` if this client has sent its share of notifications in the last minute."""
        now = context.now.timestamp()
        sent = await context.operations.sent_between(now - 60, now + 60)
        senders = [operation.caller.name for operation in sent if operation.tool in _NOTIFYING_TOOLS]
        if senders.count(context.caller.name) >= MOST_A_MINUTE and not self.dry_run:
            raise RateLimited(f"A client may send {MOST_A_MINUTE} notifications a minute.")

    async def _steps(self, context: PlanContext, reference: str) -> list[Step]:
        """Return the steps for one name, which may be a notify service, a notify entity or a group of those."""
        home = context.home
        service = reference.strip().lower()
        if "." not in service:
            service = f"notify.{service}"
        is_service = NOTIFY_SERVICE.fullmatch(service) and service not in _NO_RECIPIENT and not home.get(service)
        if is_service and await has_service(context.hub, service):
            phone = phone_behind(home.whole, service)
            if service not in home.hidden and not (phone and phone.id in home.hidden):
                name = "Home Assistant" if service == IN_THE_HUB else service
                recipient = phone or NotifyService.of(service, name)
                return [self._step(context, Effect(recipient, Change(Action.NOTIFY)), service)]

        members = list(leaves(home, home.entity(reference, domains=("notify",))))
        effects = []
        for entity, path in members:
            if entity.domain != "notify":
                hint = "Name a notify entity, or leave targets out."
                raise InvalidArgument(f"{entity.id} takes no notifications.", hint)
            effects.append(Effect(entity, Change(Action.NOTIFY), tuple(group.id for group in path), path))
        return [self._step(context, effect, None) for effect in effects]

    async def _unknown_recipient(self, context: PlanContext, message: str) -> NotFound:
        """Return the error for an unknown recipient. It offers only those that this client would not be denied."""
        candidates = []
        if await self._may_notify(context, IN_THE_HUB):
            candidates.append(IN_THE_HUB)
        for entity in context.home.having("domain", "notify"):
            if len(candidates) < _MOST_CANDIDATES and await self._may_notify(context, entity.id):
                candidates.append(context.home.describe(entity))
        ways = []
        if candidates:
            ways.append("name one of the candidates in targets")
        if await self._may_notify(context, await _default_recipient(context)):
            ways.append("leave targets out")
        hint = capital(", or ".join(ways)) + "." if ways else _NOBODY_TO_NOTIFY
        return NotFound(message, hint, candidates=candidates)

    async def _may_notify(self, context: PlanContext, reference: str) -> bool:
        try:
            steps = await self._steps(context, reference)
        except (NotFound, Ambiguous, InvalidArgument):
            return False
        return all(context.decide(step.effect).decision is not Decision.DENY for step in steps)

    def _step(self, context: PlanContext, effect: Effect, service: str | None) -> Step:
        """Return the step that notifies one recipient, by its `service`, or without one, as a notify entity."""
        sender = re.sub(r"[<>\[\]{}&]", "", context.caller.name)
        title = f"{sender}: {self.title}" if self.title else f"Message from {sender}"
        text = f"{title}\n{self.message}"
        data: dict[str, Json] = {"title": title, "message": self.message}
        recipient = effect.subject
        if service:
            call = ServiceCall(service, data=data)
        elif isinstance(recipient, Entity) and recipient.supports(TITLE):
            call = ServiceCall("notify.send_message", recipient.id, data)
        else:
            call = ServiceCall("notify.send_message", recipient.id, {"message": text})
        if notifier_speaks(recipient):
            require_showable("message", text)
            change = Change(Action.ANNOUNCE, {"message": text}, same_as=frozenset({Action.NOTIFY}))
            effect = replace(effect, change=change)
        lines = redact_text(text).splitlines()
        return Step(effect, (Move(call),), detail="\n".join(map(legible, lines)))


async def _default_recipient(context: PlanContext) -> str:
    """Return the notify service of the owner's phone, or without one, that of Home Assistant's own notifications."""
    phone = await phone_in_force(context.hub.settings)
    return phone.service if phone else IN_THE_HUB
