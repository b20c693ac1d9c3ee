"""See a write through: wait for the owner if asked to, print the result, and give the exit code."""

from ambient_bridge.cli import output, reports
from ambient_bridge.cli.invocation import Exit
from ambient_bridge.cli.shell.client import Data, ToolClient
from ambient_bridge.contract.operations import OperationList, Status

_LONGEST_WAIT_SECONDS = 45


async def conclude(client: ToolClient, data: Data, *, wait: bool) -> Exit:
    if wait and data["status"] == Status.PENDING:
        if not output.wants_json():
            reports.show(_parsed(data))
        output.note("Waiting for the owner's answer. Ctrl-C stops waiting, and leaves the request open.")
        query = {"op_id": data["op_id"], "wait_seconds": _LONGEST_WAIT_SECONDS}
        while data["status"] == Status.PENDING:
            data = (await client.call("ha_get_operations", query)).data
    report = _parsed(data)
    if output.wants_json():
        output.print_json(data)
    else:
        reports.show(report)
    for part in () if output.wants_json() else report.operations or ():
        output.line()
        reports.show(part)
    codes = [reports.exit_code(part) for part in report.operations or [report]]
    return max(codes, key=[Exit.OK, Exit.UNCONFIRMED, Exit.PENDING, Exit.DENIED, Exit.FAILED, Exit.ERROR].index)


def _parsed(data: Data) -> OperationList:
    return OperationList.model_validate(data, extra="ignore")
