"""Schedule an unlocking for a second, and die by SIGKILL at the stage of its sending that the argument names."""

import asyncio
import os
import signal
import sys

from ambient_bridge.bridge import open_bridge
from ambient_bridge.control.execution import put_backs
from ambient_bridge.control.planning.origin import Origin
from ambient_bridge.control.requests.access import AccessRequest
from ambient_bridge.home.caller import Caller, Scope
from ambient_bridge.hub import writer
from ambient_bridge.settings import load_settings

enter, send = put_backs.enter, writer.send


def die_if(stage):
    if stage == sys.argv[1]:
        os.kill(os.getpid(), signal.SIGKILL)


def enter_and_die(*arguments):
    enter(*arguments)
    die_if("before recording")  # the rows are written, and not yet committed


async def send_and_die(hub, call):
    die_if(f"before {call.service}")
    receipt = await send(hub, call)
    die_if(f"after {call.service}")
    return receipt


async def main():
    put_backs.enter, writer.send = enter_and_die, send_and_die
    arguments = {"action": "unlock", "targets": ["lock.main_entrance"], "delay": "1s", "duration": "1s", "op_id": "a"}
    async with open_bridge(load_settings()) as bridge, bridge.pipeline.timekeeper.running():
        origin = Origin(Caller("local:tester", "tester", Scope.CONTROL))
        asked = await bridge.pipeline.submit(origin, AccessRequest.parse(arguments))
        await bridge.pipeline.answer(asked.approval.id, approve=True, approver="owner")
        await asyncio.sleep(60)


if __name__ == "__main__":
    asyncio.run(main())
