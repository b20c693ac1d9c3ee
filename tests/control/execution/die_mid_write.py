"""Turn on the hallway light, and die by SIGKILL at the stage that the argument names."""

import asyncio
import os
import signal
import sys

from ambient_bridge.bridge import open_bridge
from ambient_bridge.control.execution import ledger
from ambient_bridge.control.planning.origin import Origin
from ambient_bridge.control.requests.control import ControlRequest
from ambient_bridge.home.caller import Caller, Scope
from ambient_bridge.hub import writer
from ambient_bridge.settings import load_settings

begin, send = ledger.begin, writer.send


def die_if(stage):
    if stage == sys.argv[1]:
        os.kill(os.getpid(), signal.SIGKILL)


def begin_and_die(*arguments):
    begin(*arguments)
    die_if("before recording")  # the rows are written, and not yet committed


async def send_and_die(*arguments):
    die_if("before sending")
    receipt = await send(*arguments)
    die_if("after sending")
    return receipt


async def main():
    ledger.begin, writer.send = begin_and_die, send_and_die
    async with open_bridge(load_settings()) as bridge:
        request = ControlRequest.parse({"action": "turn_on", "targets": ["light.hallway"], "op_id": "a"})
        await bridge.pipeline.submit(Origin(Caller("local:tester", "tester", Scope.CONTROL)), request)
        die_if("after recording")


if __name__ == "__main__":
    asyncio.run(main())
