"""Words and short cuts for the tests of the guard."""

import asyncio

from tests.planner.cases.owner import EVERYDAY
from tests.planner.house import House, on_state

NOOK_LIT = on_state("binary_sensor.nook_lit", to="on")
"""A trigger that `light.nook` fires by a way that no plan shows."""
CHOSEN = {"action": "{{ states('input_text.service') }}", "target": {"entity_id": "{{ states('input_text.target') }}"}}


async def under(hub, connect, rules):
    """Return the home with the guard, under the everyday policy and these rules."""
    hub.add_guard()
    return House(hub, await connect(hub, policy=EVERYDAY + rules))


def choose(hub, service, target):
    """Decide, by hand, what the step `CHOSEN` does."""
    hub.call("input_text.set_value", entity_id="input_text.service", value=service)
    hub.call("input_text.set_value", entity_id="input_text.target", value=target)


def state(hub, entity_id):
    return hub.state(entity_id)["state"]


def notices(hub):
    """The messages among the hub's own notifications."""
    return [notice["message"] for notice in hub.command("persistent_notification/get")]


def outcomes_of(report, entity_id):
    return [effect.get("outcome") for effect in report["effects"] if effect["entity_id"] == entity_id]


async def by_hand(hub, service, entity_id, **data):
    """Make a person's call without holding up a bridge that runs in the test's own loop."""
    await asyncio.to_thread(hub.call, service, entity_id=entity_id, **data)


async def reaches(hub, entity_id, wanted, timeout=10):
    await asyncio.to_thread(hub.wait_for_state, entity_id, wanted, timeout)


async def eventually(look, timeout=15):
    """Return the first true result of an async function."""
    async with asyncio.timeout(timeout):
        while not (found := await look()):
            await asyncio.sleep(0.05)
    return found


async def once_told(assistant, report, entity_id, outcome):
    """Return the operation once it gives this outcome for an entity."""

    async def look():
        now = await assistant.call("ha_get_operations", op_id=report["op_id"])
        return now if outcome in outcomes_of(now, entity_id) else None

    return await eventually(look)
