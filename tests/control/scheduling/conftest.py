import asyncio
import time
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
import time_machine

from tests.fixtures.servers import until

BERLIN = ZoneInfo("Europe/Berlin")


class Clock:
    """The wall clock of the bridges in this process. The hub keeps the real one."""

    def __init__(self, traveller):
        self._traveller, self.bridges = traveller, []

    def move(self, seconds):
        self._traveller.shift(seconds)
        for bridge in self.bridges:
            bridge.pipeline.start(asyncio.sleep(0))  # its end wakes the timekeeper, which saves waiting a second

    def set(self, moment):
        self.move(datetime.fromisoformat(moment).timestamp() - time.time())

    def to_next(self, hour):
        tomorrow = datetime.now(BERLIN) + timedelta(days=1)
        self.set(tomorrow.replace(hour=hour, minute=0, second=0, microsecond=0).isoformat())


@pytest.fixture
def clock():
    with time_machine.travel(time.time()) as traveller:
        yield Clock(traveller)


@pytest.fixture
def keep_time(held, start_bridge, connect, clock):
    """`await keep_time(hub, policy=...)` gives an assistant on a bridge that keeps the time as a server does."""

    async def keep_time(hub, **options):
        bridge = await start_bridge(hub, **options)
        await held.enter(bridge.pipeline.timekeeper.running())
        clock.bridges.append(bridge)
        return await connect(bridge)

    return keep_time


@pytest.fixture
def ended():
    async def ended(assistant, op_id):
        """The operation, once it no longer waits."""

        async def look():
            report = await assistant.call("ha_get_operations", op_id=op_id)
            return report if report["status"] not in ("scheduled", "watching") else None

        return await until(look, 20)

    return ended


@pytest.fixture
def alert():
    async def alert(hub):
        """The first notification that the owner is given in Home Assistant."""

        async def look():
            calls = [call for call in hub.calls() if call["domain"] == "persistent_notification"]
            return calls[0]["service_data"] if calls else None

        return await until(look, 20)

    return alert
