"""Several requests in one call. Each is its own operation; the limits count them together."""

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


class Part(Arguments):
    tool: Literal["ha_control", "ha_control_access", "ha_run_routine"]
    arguments: dict[str, Any] = Field(description="That tool's arguments")


class Batch(Arguments):
    operations: list[Part] = Field(max_length=MOST_LIST_ITEMS)
    dry_run: bool = Field(False, description="Only plan it")
    op_id: OpId | None = Field(None, description="Your key: a repeat sends nothing")


async def run_batch(pipeline: Pipeline, origin: Origin, batch: Batch) -> OperationList:
    op_id = batch.op_id or records.new_op_id()
    try:
        requests = [_request(part, number, op_id, batch.dry_run) for number, part in enumerate(batch.operations, 1)]
        plans, refusal = await _weigh(pipeline, origin, requests)
        if not batch.dry_run:
            await _enter(pipeline, origin, batch, op_id, requests)
    except BridgeError as error:
        await pipeline.record_refusal(origin, TOOL, batch.model_dump(), error)
        raise
    tasks: list[asyncio.Task[Listed]] = []

    async def run(request: Request, after: Sequence["asyncio.Task[Listed]"]) -> Listed:
        await asyncio.gather(*after)
        try:
            return listed(await pipeline.submit(replace(origin, progress=None), request, refusal))
        except BridgeError as error:
            return Listed.model_validate(error.as_json() | {"op_id": request.op_id})

    # Those that share an entity keep their order, and the rest go at once.
    held = [plan.held if plan else frozenset() for plan in plans]
    for request, own in zip(requests, held, strict=True):
        tasks.append(pipeline.start(run(request, [task for task, ids in zip(tasks, held, strict=False) if ids & own])))
    for done, task in enumerate(tasks, 1):
        await asyncio.wait([task])
        await origin.tell(done, len(tasks))
    return combined(batch.op_id if batch.dry_run else op_id, [task.result() for task in tasks])


def listed(report: OperationReport) -> Listed:
    return Listed.model_validate(dict(report))


def combined(op_id: str | None, parts: Sequence[Listed]) -> OperationList:
    statuses = {part.status for part in parts}
    order: tuple[Status, ...] = (Status.PENDING, Status.SCHEDULED, Status.DONE, Status.DRY_RUN)
    order += (Status.CANCELLED, Status.DECLINED, Status.EXPIRED, Status.DENIED)
    tally = Counter(_standing(part) for part in parts)
    return OperationList(
        op_id=op_id,
        decision=strictest(part.decision or Decision.DENY for part in parts),
        status=next((status for status in order if status in statuses), Status.DENIED),
        summary=f"Of {len(parts)} in the batch: {', '.join(f'{count} {word}' for word, count in tally.items())}.",
        operations=list(parts),
    )


def _standing(part: Listed) -> str:
    if part.status is Status.DONE:
        return outcome_wording.standing(part.effects or ())
    return {Status.DRY_RUN: "planned", None: "in error"}.get(part.status) or str(part.status)


def _request(part: Part, number: int, batch_id: str, dry_run: bool) -> Request:
    """One misspelt argument stops the whole batch, as its parts may depend on each other."""
    try:
        request = request_types()[part.tool].parse(part.arguments)
    except InvalidArgument as error:
        raise InvalidArgument(f"Operation {number}: {error.message}", error.hint) from None
    dry_run = dry_run or request.dry_run
    op_id = request.op_id or (None if dry_run else f"{batch_id}#{number}")
    return request.model_copy(update={"dry_run": dry_run, "op_id": op_id})


async def _weigh(
    pipeline: Pipeline, origin: Origin, requests: Sequence[Request]
) -> tuple[list[Plan | None], str | None]:
    on_record = [await _on_record(pipeline, origin, request) for request in requests]
    if all(on_record):
        return [None] * len(requests), None
    context = await pipeline.plan_context(origin.caller)
    plans = [
        None if old else await _try_plan(context, request) for request, old in zip(requests, on_record, strict=True)
    ]
    going = [plan for plan in plans if plan and plan.decision is not Decision.DENY]
    if sum(plan.weight for plan in going) > context.policy.max_entities:
        return plans, too_many(context.policy.max_entities, "The batch")
    now = (plan for plan in going if not (plan.is_for_later or plan.request.dry_run))
    weight = sum(plan.weight for plan in now if plan.decision is Decision.ALLOW)
    rate = context.policy.max_writes_per_minute
    await pipeline.database.read(lambda db: ledger.check_rate(db, origin.caller.name, weight, rate))
    return plans, None


async def _on_record(pipeline: Pipeline, origin: Origin, request: Request) -> bool:
    return bool(
        not request.dry_run and request.op_id and await pipeline.operations.get(origin.caller.id, request.op_id)
    )


async def _try_plan(context: PlanContext, request: Request) -> Plan | None:
    """None for one that will give its error when it is submitted."""
    try:
        return await make_timed_plan(context, request, request.timing(context))
    except BridgeError:
        return None


async def _enter(pipeline: Pipeline, origin: Origin, batch: Batch, op_id: str, requests: Sequence[Request]) -> None:
    arguments = batch.model_dump(mode="json", include={"operations"})
    parts = [request.op_id for request in requests if request.op_id and not request.dry_run]
    operation = records.parent_operation(origin.caller, op_id, TOOL, arguments, "A batch.", parts)
    try:
        await pipeline.database.write(lambda db: ledger.enter(db, operation, None))
    except ledger.AlreadyOnRecord as repeat:
        records.require_same(repeat.operation, TOOL, arguments)
