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
from ambient_bridge.home.phones import NOTIFY_SERVICE, phone_behind
from ambient_bridge.home.phrases import capital
from ambient_bridge.home.sounds import notifier_speaks
from ambient_bridge.home.subjects import NotifyService, as_entity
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
    tool: ClassVar[str] = "ha_send_notification"

    message: str = Field(max_length=1000)
    title: str | None = Field(None, max_length=100)
    targets: list[Name] | None = Field(None, description="notify entities or services. Default: the owner")

    async def draft(self, context: PlanContext) -> Sequence[Step]:
        self._require_plain_words()
        if not self.targets and "targets" in self.blank_lists:
            raise InvalidArgument("targets holds a blank name.", "Name the recipients, or leave targets out.")
        references = self.targets or [await _the_owner(context)]
        try:
            steps = {step.effect.subject.id: step for name in references for step in await self._steps(context, name)}
        except NotFound as error:
            # The default is no name of the client's, and may be that of a hidden phone.
            message = error.message if self.targets else "This client has no default recipient."
            raise await self._with_the_way_on(context, message) from None
        await self._require_a_pause(context)
        return list(steps.values())

    def _require_plain_words(self) -> None:
        require_plain("message", self.message, lines=True)
        require_plain("title", self.title or "")
        if _PHONE_COMMAND.fullmatch(anyascii(self.message).strip()):
            raise InvalidArgument("A phone could take that message as a command.", "Write it as a sentence.")
        if _LIKE_AN_APPROVAL.search(anyascii(f"{self.title or ''}\n{self.message}")):
            raise InvalidArgument(
                "The message could be mistaken for one of the bridge's approvals.",
                "The bridge tells the owner of those itself. Otherwise, say it without the words approve and approval.",
            )

    async def _require_a_pause(self, context: PlanContext) -> None:
        now = context.now.timestamp()
        sent = await context.operations.sent_between(now - 60, now + 60)
        own = [one for one in sent if one.tool in _NOTIFYING_TOOLS and one.caller.name == context.caller.name]
        if len(own) >= MOST_A_MINUTE and not self.dry_run:
            raise RateLimited(f"A client may send {MOST_A_MINUTE} notifications a minute.")

    async def _steps(self, context: PlanContext, reference: str) -> list[Step]:
        home, service = context.home, reference.strip().lower()
        service = service if "." in service else f"notify.{service}"
        is_service = NOTIFY_SERVICE.fullmatch(service) and service not in _NO_RECIPIENT and not home.get(service)
        if is_service and await has_service(context.hub, service):
            phone = phone_behind(home.whole, service)
            if service not in home.hidden and not (phone and phone.id in home.hidden):
                name = "Home Assistant" if service == IN_THE_HUB else service
                recipient = phone or NotifyService.of(service, name)
                return [self._step(context, Effect(recipient, Change(Action.NOTIFY)), service)]
        found = list(leaves(home, home.entity(reference, domains=("notify",))))
        if other := next((entity for entity, _ in found if entity.domain != "notify"), None):
            raise InvalidArgument(f"{other.id} takes no notifications.", "Name a notify entity, or leave targets out.")
        effects = (Effect(to, Change(Action.NOTIFY), tuple(group.id for group in path), path) for to, path in found)
        return [self._step(context, effect, None) for effect in effects]

    async def _with_the_way_on(self, context: PlanContext, message: str) -> NotFound:
        """Offer only the recipients that this client would not be denied."""
        candidates = [IN_THE_HUB] if await self._may_notify(context, IN_THE_HUB) else []
        for entity in context.home.having("domain", "notify"):
            if len(candidates) < _MOST_CANDIDATES and await self._may_notify(context, entity.id):
                candidates.append(context.home.describe(entity))
        ways = ["name one of the candidates in targets"] if candidates else []
        if await self._may_notify(context, await _the_owner(context)):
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
        sender = re.sub(r"[<>\[\]{}&]", "", context.caller.name)
        title = f"{sender}: {self.title}" if self.title else f"Message from {sender}"
        data: dict[str, Json] = {"title": title, "message": self.message}
        if not service and not as_entity(effect.subject).supports(TITLE):
            data = {"message": f"{title}\n{self.message}"}
        call = ServiceCall(service or "notify.send_message", None if service else effect.subject.id, data)
        text = f"{title}\n{self.message}"
        if notifier_speaks(effect.subject):
            require_showable("message", text)
            change = Change(Action.ANNOUNCE, {"message": text}, same_as=frozenset({Action.NOTIFY}))
            effect = replace(effect, change=change)
        lines = redact_text(text).splitlines()
        return Step(effect, (Move(call),), detail="\n".join(map(legible, lines)))


async def _the_owner(context: PlanContext) -> str:
    phone = await phone_in_force(context.hub.settings)
    return phone.service if phone else IN_THE_HUB
