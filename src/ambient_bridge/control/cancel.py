"""`ha_cancel`: a client calls off one of its own operations. That sends nothing, so the policy has no say."""

import sqlite3
from collections.abc import Sequence
from functools import partial

from pydantic import Field

from ambient_bridge.approvals import operations
from ambient_bridge.approvals.operation import Operation
from ambient_bridge.contract.arguments import Arguments
from ambient_bridge.contract.operations import Listed, OperationList, OperationReport, Status
from ambient_bridge.control.execution import ledger, records, request_wording
from ambient_bridge.control.pipeline import Pipeline
from ambient_bridge.control.planning.origin import Origin
from ambient_bridge.control.planning.request import OpId
from ambient_bridge.control.scheduling.cancelling import cancel_for_client, to_cancel
from ambient_bridge.errors import BridgeError, StorageError
from ambient_bridge.home.caller import Caller
from ambient_bridge.home.effects import Decision
from ambient_bridge.home.phrases import counted

TOOL = "ha_cancel"


class Cancellation(Arguments):
    """The arguments of `ha_cancel`."""

    cancel_op_id: OpId
    dry_run: bool = Field(False, description="Only say what it would cancel")
    op_id: OpId | None = None


async def cancel(pipeline: Pipeline, origin: Origin, asked: Cancellation) -> OperationList:
    """Cancel the operation and return it. Where the ID stands for several, as a batch's does, they are listed."""
    try:
        if asked.dry_run:
            cancelled = await pipeline.database.read(partial(to_cancel, caller=origin.caller, op_id=asked.cancel_op_id))
        else:
            cancelled = await pipeline.cancel(partial(_cancel_once, caller=origin.caller, asked=asked))
    except StorageError:
        raise
    except BridgeError as error:
        await pipeline.record_refusal(origin, TOOL, asked.model_dump(), error)
        raise
    reports = [pipeline.report_for(origin, operation) for operation in cancelled]
    if len(reports) == 1 and not asked.dry_run:
        return OperationList.model_validate(dict(reports[0]))
    return _as_list(asked, reports)


def _as_list(asked: Cancellation, reports: Sequence[OperationReport]) -> OperationList:
    """Return the answer that lists what was cancelled, or what a dry run would cancel."""
    descriptions = []
    items = []
    for report in reports:
        descriptions.append(request_wording.request_words(report.effects) + request_wording.when_words(report.schedule))
        items.append(Listed(op_id=report.op_id, decision=report.decision, status=report.status))
    verb = "Would cancel" if asked.dry_run else "Cancelled"
    return OperationList(
        op_id=asked.cancel_op_id,
        decision=Decision.ALLOW,
        status=Status.DRY_RUN if asked.dry_run else Status.CANCELLED,
        summary=f"{verb} {counted(len(reports), 'request')}: {'; '.join(descriptions)}.",
        operations=items,
    )


def _cancel_once(connection: sqlite3.Connection, caller: Caller, asked: Cancellation) -> list[Operation]:
    """Cancel the operations and return them.

    The cancellation's own `op_id` goes on record as a batch of what it cancelled, so that a repeat cancels nothing
    more.
    """
    arguments = {"cancel_op_id": asked.cancel_op_id}
    earlier = operations.find(connection, caller.id, asked.op_id) if asked.op_id else None
    if earlier:
        records.require_same(earlier, TOOL, arguments)
        parts = (operations.find(connection, caller.id, op_id) for op_id in earlier.parts)
        return [part for part in parts if part]
    cancelled = cancel_for_client(connection, caller, asked.cancel_op_id)
    if asked.op_id:
        op_ids = [operation.op_id for operation in cancelled]
        parent = records.parent_operation(
            caller, asked.op_id, TOOL, arguments, f"Cancelled {asked.cancel_op_id}.", op_ids
        )
        ledger.enter(connection, parent, None)
    return cancelled
