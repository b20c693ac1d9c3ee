"""Ask the owner inside the client, for callers whose prompts the owner trusts.

The answer goes to the same stored approval as one from the console or the phone, and the first of them wins. A request
that needs a code, a diff or a hidden name is never asked here.
"""

import asyncio
import secrets
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

import mcp_types as types
from cachetools import TTLCache
from mcp.shared.exceptions import MCPError

from ambient_bridge.approvals.effect_grouping import with_rooms_joined
from ambient_bridge.approvals.effect_words import effect_lines, legible
from ambient_bridge.approvals.operation import APPROVAL_SECONDS, Operation, Stage
from ambient_bridge.bridge import Bridge
from ambient_bridge.control.planning.origin import Origin
from ambient_bridge.errors import BridgeError, InvalidArgument
from ambient_bridge.home.effects import Decision
from ambient_bridge.mcp_server.json_replies import takes_only_json
from ambient_bridge.mcp_server.peers import Context, is_modern
from ambient_bridge.tasks import cancel_and_wait
from ambient_bridge.tools.catalogue import Reply, failure, invoke

_FORM = {
    "type": "object",
    "properties": {"approve": {"type": "boolean", "title": "Approve", "default": False}},
    "required": ["approve"],
}
_MOST_UNASKED_LINES = 8


@dataclass(frozen=True, slots=True)
class _Round:
    caller_id: str
    op_id: str
    approval_ids: tuple[str, ...]


class Elicitation:
    def __init__(self, bridge: Bridge) -> None:
        self._bridge, self._pipeline = bridge, bridge.pipeline
        # The SDK's sealed state can be sent twice. These keys work once.
        self._rounds: TTLCache[str, _Round] = TTLCache(1000, 2 * APPROVAL_SECONDS)

    async def ask(self, context: Context, origin: Origin, pending: Reply) -> Reply | types.InputRequiredResult:
        op_id = pending.data.get("op_id")
        if not (origin.caller.trusts_prompts and isinstance(op_id, str) and _can_prompt(context)):
            return pending
        if not (askable := await self._askable(origin, op_id)):
            return pending
        if is_modern(context):
            state = secrets.token_urlsafe(32)
            self._rounds[state] = _Round(origin.caller.id, op_id, tuple(askable))
            forms = {id: types.ElicitRequest(params=self._form(operation)) for id, operation in askable.items()}
            return types.InputRequiredResult(input_requests=dict(forms), request_state=state)
        for approval_id, operation in askable.items():
            await self._record(origin, approval_id, await self._prompt(context, operation))
        return await self._standing(origin, op_id)

    async def resume(self, origin: Origin, state: str, responses: Mapping[str, object]) -> Reply:
        """The modern era's second call. It answers what was asked and never makes a request of its own."""
        round = self._rounds.get(state)
        if not round or round.caller_id != origin.caller.id:
            message = "That prompt is unknown, has expired or was already answered. Nothing was sent."
            return failure(InvalidArgument(message, "ha_get_operations shows how the request stands."))
        del self._rounds[state]
        for approval_id in round.approval_ids:
            await self._record(origin, approval_id, responses.get(approval_id))
        return await self._standing(origin, round.op_id)

    async def _askable(self, origin: Origin, op_id: str) -> dict[str, Operation]:
        stored = self._pipeline.operations
        whole = await stored.get(origin.caller.id, op_id)
        parts = [await stored.get(origin.caller.id, id) for id in whole.parts] if whole else []
        return {
            operation.approval_id: operation
            for operation in (whole, *parts)
            if operation and operation.stage is Stage.PENDING and operation.approval_id and operation.question
            if not (operation.question.owner_only or operation.question.codes)
        }

    def _form(self, operation: Operation) -> types.ElicitRequestFormParams:
        assert operation.question
        effects = with_rooms_joined(effect for effect in operation.report.effects if not effect.outcome)
        asked = [effect for effect in effects if effect.decision is Decision.CONFIRM]
        others = [effect for effect in effects if effect.decision is not Decision.CONFIRM]
        home = self._bridge.policy.view(self._bridge.hub.home, operation.caller)
        lines = [f"- {line}" for line in effect_lines(asked + others[:_MOST_UNASKED_LINES], home)]
        if (more := len(others) - _MOST_UNASKED_LINES) > 0:
            lines.append(f"- and {more} more that the policy allows")
        if detail := operation.question.detail:
            lines += ["", *map(legible, detail.split("\n"))]
        message = "\n".join([legible(operation.question.caller_title), "", *lines])
        return types.ElicitRequestFormParams(message=message, requested_schema=_FORM)

    async def _prompt(self, context: Context, operation: Operation) -> types.ElicitResult | None:
        """The prompt is withdrawn when the request is answered elsewhere or lapses."""
        form = self._form(operation)
        seconds = (operation.expires_at or 0) - time.time()
        prompt = asyncio.create_task(context.session.elicit_form(form.message, _FORM, context.request_id))
        elsewhere = asyncio.create_task(self._pipeline.settled(operation.caller, operation.op_id, seconds))
        try:
            await asyncio.wait([prompt, elsewhere], return_when=asyncio.FIRST_COMPLETED)
        finally:
            await cancel_and_wait([prompt, elsewhere])
        with suppress(MCPError, ValueError):
            return None if prompt.cancelled() else prompt.result()
        return None

    async def _record(self, origin: Origin, approval_id: str, response: object) -> None:
        """A prompt that was dismissed leaves the request open for the console and the phone."""
        if isinstance(response, types.ElicitResult) and response.action != "cancel":
            approve = response.action == "accept" and (response.content or {}).get("approve") is True
            with suppress(BridgeError):  # it was answered elsewhere, or it stays pending: its standing says which
                await self._pipeline.answer(approval_id, approve=approve, approver=f"prompt in {origin.caller.name}")

    async def _standing(self, origin: Origin, op_id: str) -> Reply:
        return await invoke(self._bridge, origin, "ha_get_operations", {"op_id": op_id})


def _can_prompt(context: Context) -> bool:
    capabilities = context.session.client_capabilities
    modes = capabilities.elicitation if capabilities else None
    has_forms = modes is not None and (modes.form is not None or modes.url is None)
    if not has_forms or is_modern(context):
        return has_forms
    # A legacy prompt is a request of the server's own, on the stream that answers the call.
    return context.session.can_send_request and not (context.request and takes_only_json(context.request.scope))
