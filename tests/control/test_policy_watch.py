"""The owner is told when a name in the policy is gone."""

import asyncio

import pytest

from ambient_bridge.control.policy_edits import watch
from ambient_bridge.errors import HubUnreachable
from ambient_bridge.policy.binding import bind
from ambient_bridge.policy.loader import parse_policy

POLICY = '[[allow]]\nkinds = "light"\n[[deny]]\nentities = "switch.freezer"\n'
GONE = '[[deny]]\nareas = "Loft"\n'


@pytest.fixture
def rounds(monkeypatch):
    """Make the watch quick. `await rounds()` waits until it has looked at the policy several times more."""
    for name, seconds in (("CHECK_SECONDS", 0.01), ("SETTLE_SECONDS", 0), ("START_UP_SECONDS", 3600)):
        monkeypatch.setattr(watch, name, seconds)
    looks, look = asyncio.Semaphore(0), watch.broken_protections

    def counted_look(*arguments):
        looks.release()
        return look(*arguments)

    async def rounds():
        nonlocal looks
        looks = asyncio.Semaphore(0)
        for _ in range(6):
            await looks.acquire()

    monkeypatch.setattr(watch, "broken_protections", counted_look)
    return rounds


def shown(hub):
    notes = hub.command("persistent_notification/get")
    return [note["message"] for note in notes if note["notification_id"] == "ambient-bridge-policy"]


async def test_each_fault_is_told_once_even_across_a_restart_and_cleared_when_fixed(hub, serve, register_phone, rounds):
    phone = register_phone(hub.owner_token)
    served = await serve(hub, policy=POLICY, approval_notify_service=phone.service)
    hub.update_entity("switch.freezer", new_entity_id="switch.chest")
    push = await phone.push()
    assert "the entity “switch.freezer”" in push["message"]
    assert "may be visible" not in push["message"]
    assert push["data"]["url"] == f"{served.url}/policy/repair"
    [message] = shown(hub)
    assert message.endswith(f"[Repair the policy]({served.url}/policy/repair)")

    await served.stop()
    twice = POLICY + '[[hide]]\nentities = "switch.freezer"\n'
    served = await serve(hub, policy=twice, approval_notify_service=phone.service)
    await rounds()
    assert phone.pushes.empty()
    served.settings.policy_file.write_text(POLICY + GONE)
    assert (await phone.push())["message"].startswith("Your policy names the area “Loft”")
    hiding = bind(parse_policy(twice, ""), served.bridge.hub.home)
    assert "may be visible" in watch.broken_protections(hiding, served.bridge.hub.home)[0].sentence

    served.settings.policy_file.write_text(POLICY.replace("freezer", "chest"))
    assert (await phone.push())["message"] == "clear_notification"
    assert shown(hub) == []


async def test_nothing_is_told_while_the_hub_has_only_just_started(hub, start_bridge, rounds):
    bridge = await start_bridge(hub, policy=GONE)
    bridge.hub.problem = HubUnreachable("Home Assistant is still starting.")
    watching = asyncio.create_task(watch.watch_policy(bridge.database, bridge.hub, bridge.policy))
    await asyncio.sleep(0)  # one turn of the loop, in which the watch finds the hub starting
    bridge.hub.problem = None
    await rounds()
    watching.cancel()
    await asyncio.wait([watching])
    assert hub.calls() == []


async def test_a_read_only_bridge_sends_nothing(hub, start_bridge, rounds):
    bridge = await start_bridge(hub, policy=GONE, read_only=True)
    watching = asyncio.create_task(watch.watch_policy(bridge.database, bridge.hub, bridge.policy))
    await rounds()
    watching.cancel()
    await asyncio.wait([watching])
    assert hub.calls() == []
