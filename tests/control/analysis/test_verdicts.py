"""The verdicts in a read are those that a write would get at that moment, whichever way they are worked out."""

from datetime import UTC, datetime

import pytest
import time_machine

from ambient_bridge.policy.loader import shipped

EVERYDAY = shipped("everyday").read_text(encoding="utf-8")
ALLOWED = 'allow = [{ kinds = ["light", "fan", "switch", "lock", "automation"] }]\n'
LAMP, ASKS = "light.study", "confirm_required"
UNLOCK = [{"action": "lock.unlock", "target": {"entity_id": "lock.main_entrance"}}]


async def shown(assistant, entity_id=LAMP):
    entity = await assistant.call("ha_get_entity", entity_id=entity_id)
    return {row["action"]: row["decision"] for row in entity["actions"]}


async def on_and_off(assistant):
    verdicts = await shown(assistant)
    return verdicts["turn_on"], verdicts["turn_off"]


@pytest.mark.parametrize(
    "policy",
    [
        EVERYDAY,
        ALLOWED + 'deny = [{ labels = "Critical" }]\nconfirm = [{ areas = "Bedroom" }]',
        ALLOWED + 'deny = [{ actions = "turn_off", areas = "Kitchen" }]\nconfirm = [{ actions = "pulse" }]',
    ],
    ids=["everyday", "by place", "by action"],
)
async def test_every_light_fan_and_switch_shows_what_a_dry_run_decides(connect, hub, policy):
    assistant = await connect(hub, policy=policy)
    home = await assistant.bridge.visible(assistant.caller)
    seen = set()
    for entity in [entity for kind in ("light", "fan", "switch") for entity in home.having("kind", kind)]:
        verdicts = await shown(assistant, entity.id) if entity.available and not entity.is_group else {}
        for action in sorted(verdicts.keys() & {"turn_on", "turn_off", "toggle", "pulse"}):
            report = await assistant.call("ha_control", action=action, targets=[entity.id], dry_run=True)
            assert verdicts[action] == report["decision"], (entity.id, action)
            seen.add(report["decision"])
    assert {"allow", ASKS} <= seen


@pytest.mark.parametrize(
    "trigger",
    [
        {"trigger": "state", "entity_id": LAMP, "to": "off"},
        {"trigger": "template", "value_template": f"{{{{ is_state('{LAMP}', 'off') }}}}"},
        {"trigger": "event", "event_type": "call_service", "event_data": {"domain": "light", "service": "turn_off"}},
    ],
    ids=["state", "template", "call"],
)
async def test_a_verdict_follows_an_automation_as_it_is_saved_and_disabled(connect, hub, trigger):
    assistant = await connect(hub)
    hub.call("light.turn_on", entity_id=LAMP)
    assert await on_and_off(assistant) == ("allow", "allow")
    automation = hub.save_automation("dark", {"alias": "Dark", "triggers": [trigger], "actions": UNLOCK})
    assert await on_and_off(assistant) == ("allow", ASKS)
    hub.call("automation.turn_off", entity_id=automation)
    assert await on_and_off(assistant) == ("allow", "allow")
    hub.call("automation.turn_on", entity_id=automation)
    assert await on_and_off(assistant) == ("allow", ASKS)


async def test_a_verdict_follows_the_labels_the_policy_and_the_clock(connect, hub, tmp_path):
    assistant = await connect(hub, policy=ALLOWED + 'deny = [{ labels = "Critical" }]')
    assert set((await shown(assistant)).values()) == {"allow"}
    hub.update_entity(LAMP, labels=["critical"])
    assert set((await shown(assistant)).values()) == {"deny"}
    (tmp_path / "policy.toml").write_text(ALLOWED + 'confirm = [{ between = "20:00-06:00" }]', encoding="utf-8")
    for hour, decision in ((12, "allow"), (23, ASKS)):
        with time_machine.travel(datetime.now(UTC).replace(hour=hour)):
            assert set((await shown(assistant)).values()) == {decision}


async def test_a_verdict_follows_a_script_that_starts_to_wait_for_the_light(connect, hub):
    wait = {"wait_for_trigger": [{"trigger": "state", "entity_id": LAMP, "to": "on"}]}
    script = hub.save_script("lurk", {"sequence": [wait, *UNLOCK]})
    assistant = await connect(hub)
    assert await on_and_off(assistant) == ("allow", "allow")
    hub.call("script.turn_on", entity_id=script)
    hub.wait_for_state(script, "on")
    assert await on_and_off(assistant) == (ASKS, "allow")
    hub.call("script.turn_off", entity_id=script)


async def test_a_policy_that_has_lost_a_protection_denies_every_action(connect, hub):
    assistant = await connect(hub, policy=ALLOWED + 'deny = [{ entities = "lock.gone" }]')
    assert set((await shown(assistant)).values()) == {"deny"}
