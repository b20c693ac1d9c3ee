"""`ha_run_batch`: several requests in one call. Each is its own operation, and the limits count them together.

Operations that share an entity keep their order, and so does one that enables an automation with one that may set that
automation off. The rest are sent at once. An operation's `op_id` is by default the batch's, followed by `#1`, `#2` and
so on.
"""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

from pydantic import Field

from ambient_bridge.contract.arguments import MOST_LIST_ITEMS, Arguments
from ambient_bridge.contract.operations import Listed, OperationList, OperationReport, Status
from ambient_bridge.control.execution import ledger, outcome_wording, records
from ambient_bridge.control.pipeline import Pipeline
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.making import too_many
from ambient_bridge.control.planning.origin import Origin
from ambient_bridge.control.planning.plan import Plan
from ambient_bridge.control.planning.request import OpId, Request
from ambient_bridge.control.planning.timed_plans import make_timed_plan
from ambient_bridge.control.requests.table import request_types
from ambient_bridge.errors import BridgeError, InvalidArgument
from ambient_bridge.home.effects import Decision, strictest

TOOL = "ha_run_batch"

# A batch has the first of these that any of its operations has.
_STATUS_PRECEDENCE = (
    Status.PENDING,
    Status.SCHEDULED,
    Status.DONE,
    Status.DRY_RUN,
    Status.CANCELLED,
    Status.DECLINED,
    Status.EXPIRED,
    Status.DENIED,
)


class Part(Arguments):
    """One request of a batch: a tool and its arguments."""

    tool: Literal["ha_control", "ha_control_access", "ha_run_routine"]
    arguments: dict[str, Any] = Field(description="That tool's arguments")


class Batch(Arguments):
    """The arguments of `ha_run_batch`."""

    operations: list[Part] = Field(max_length=MOST_LIST_ITEMS)
    dry_run: bool = Field(False, description="Only plan it")
    op_id: OpId | None = Field(None, description="Your key: a repeat sends nothing")


async def run_batch(pipeline: Pipeline, origin: Origin, batch: Batch) -> OperationList:
    """Submit each request of the batch, and return their reports together. An error in one does not stop the others."""
    op_id = batch.op_id or records.new_op_id()
    try:
        requests = [_parse(part, number, op_id, batch.dry_run) for number, part in enumerate(batch.operations, 1)]
        plans, refusal = await _check_limits(pipeline, origin, requests)
        if not batch.dry_run:
            await _record_batch(pipeline, origin, batch, op_id, requests)
    except BridgeError as error:
        await pipeline.record_refusal(origin, TOOL, batch.model_dump(), error)
        raise

    async def run(request: Request, after: Sequence["asyncio.Task[Listed]"]) -> Listed:
        await asyncio.gather(*after)
        try:
            return listed(await pipeline.submit(replace(origin, progress=None), request, refusal))
        except BridgeError as error:
            return Listed.model_validate(error.as_json() | {"op_id": request.op_id})

    tasks: dict[asyncio.Task[Listed], frozenset[str]] = {}  # each with the keys that its plan locks
    for request, plan in zip(requests, plans, strict=True):
        held = plan.held if plan else frozenset()
        overlapping = [task for task, held_earlier in tasks.items() if held_earlier & held]
        tasks[pipeline.start(run(request, after=overlapping))] = held
    for done, task in enumerate(tasks, 1):
        await asyncio.wait([task])
        await origin.tell(done, len(tasks))
    return combined(batch.op_id if batch.dry_run else op_id, [task.result() for task in tasks])


def listed(report: OperationReport) -> Listed:
    """Return an operation's report as an item of a list of operations."""
    return Listed.model_validate(dict(report))


def combined(op_id: str | None, parts: Sequence[Listed]) -> OperationList:
    """Return the report of a batch, made from those of its operations. One that ended in an error counts as denied."""
    counts = Counter(_summary_word(part) for part in parts)
    tally = ", ".join(f"{count} {word}" for word, count in counts.items())
    return OperationList(
        op_id=op_id,
        decision=strictest(part.decision or Decision.DENY for part in parts),
        status=_status_of(parts),
        summary=f"Of {len(parts)} in the batch: {tally}.",
        operations=list(parts),
    )


def _status_of(parts: Sequence[Listed]) -> Status:
    statuses = {part.status for part in parts}
    for status in _STATUS_PRECEDENCE:
        if status in statuses:
            return status
    return Status.DENIED


def _summary_word(part: Listed) -> str:
    """Return the word under which the batch's summary counts an operation."""
    if part.status is Status.DONE:
        return outcome_wording.standing(part.effects or ())
    if part.status is Status.DRY_RUN:
        return "planned"
    if part.status is None:
        return "in error"
    return str(part.status)


def _parse(part: Part, number: int, batch_id: str, dry_run: bool) -> Request:
    """Return a part as a request.

    One misspelt argument stops the whole batch, as its parts may depend on each other.
    """
    try:
        request = request_types()[part.tool].parse(part.arguments)
    except InvalidArgument as error:
        raise InvalidArgument(f"Operation {number}: {error.message}", error.hint) from None
    dry_run = dry_run or request.dry_run
    op_id = request.op_id
    if not op_id and not dry_run:
        op_id = f"{batch_id}#{number}"
    return request.model_copy(update={"dry_run": dry_run, "op_id": op_id})


async def _check_limits(
    pipeline: Pipeline, origin: Origin, requests: Sequence[Request]
) -> tuple[list[Plan | None], str | None]:
    """Plan the requests, and return their plans with the reason to deny them all if together they pass `max_entities`.

    A request that is on record already, or that cannot be planned, has no plan. Raises `RateLimited` if those that
    would be sent now pass `max_writes_per_minute`.
    """
    on_record = [await _is_on_record(pipeline, origin, request) for request in requests]
    if all(on_record):
        return [None] * len(requests), None
    context = await pipeline.plan_context(origin.caller)
    plans: list[Plan | None] = []
    for request, is_repeat in zip(requests, on_record, strict=True):
        plans.append(None if is_repeat else await _try_plan(context, request))

    total_weight = 0
    weight_now = 0
    for plan in plans:
        if plan is None or plan.decision is Decision.DENY:
            continue
        total_weight += plan.weight
        if plan.decision is Decision.ALLOW and not plan.is_for_later and not plan.request.dry_run:
            weight_now += plan.weight
    if total_weight > context.policy.max_entities:
        return plans, too_many(context.policy.max_entities, "The batch")
    rate = context.policy.max_writes_per_minute
    await pipeline.database.read(lambda db: ledger.check_rate(db, origin.caller.name, weight_now, rate))
    return plans, None


async def _is_on_record(pipeline: Pipeline, origin: Origin, request: Request) -> bool:
    if request.dry_run or not request.op_id:
        return False
    return await pipeline.operations.get(origin.caller.id, request.op_id) is not None


async def _try_plan(context: PlanContext, request: Request) -> Plan | None:
    """Return the request's plan, or None if it has an error, which it will raise again when it is submitted."""
    try:
        return await make_timed_plan(context, request, request.timing(context))
    except BridgeError:
        return None


async def _record_batch(
    pipeline: Pipeline, origin: Origin, batch: Batch, op_id: str, requests: Sequence[Request]
) -> None:
    """Record the batch itself, so that its `op_id` leads to its operations and cannot serve another request."""
    arguments = batch.model_dump(mode="json", include={"operations"})
    parts = [request.op_id for request in requests if request.op_id and not request.dry_run]
    operation = records.parent_operation(origin.caller, op_id, TOOL, arguments, "A batch.", parts)
    try:
        await pipeline.database.write(lambda db: ledger.enter(db, operation, None))
    except ledger.AlreadyOnRecord as repeat:
        records.require_same(repeat.operation, TOOL, arguments)
