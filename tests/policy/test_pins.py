"""The definitions behind a trust's `in`, on the real hub."""

from pathlib import Path

import pytest

from ambient_bridge.home.actions import Action
from ambient_bridge.home.caller import Caller, Scope
from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import Effect, RoutineVersion
from ambient_bridge.policy.rules import RuleType

FILE = Path("policy.toml")
ASKING = '[[allow]]\nkinds = ["switch", "script"]\n[[confirm]]\nkinds = "switch"\n'
TRUST = '[[trust]]\nname = "Mine"\nin = "script.outer"\n'
INNER = {"sequence": [{"action": "switch.turn_on", "target": {"entity_id": "switch.coffee_maker"}}]}
EDITED = INNER | {"mode": "queued"}


@pytest.fixture
def scripts(hub):
    scene = hub.save_scene("dim", {"name": "dim", "entities": {"light.study": "on"}})
    hub.save_script("inner", INNER)
    hub.save_script("outer", {"sequence": [{"action": "script.inner"}, {"scene": scene}, {"action": "script.outer"}]})
    FILE.write_text(ASKING + TRUST)


async def is_trusted(bridge):
    """Whether the step of the inner script would run at once, with both scripts as they are now."""
    context = await bridge.pipeline.plan_context(Caller("id", "me", Scope.CONTROL), to_write=True)
    entities, inside = context.home.whole.entities, []
    for id in ("script.outer", "script.inner"):
        inside.append(RoutineVersion(id, (await bridge.definitions.read(entities[id])).fingerprint))
    effect = Effect(entities["switch.coffee_maker"], Change(Action.TURN_ON), inside=tuple(inside))
    return context.decide(effect).decision == "allow"


async def test_the_pins_cover_the_scripts_and_scenes_that_are_called(hub, scripts, start_bridge):
    bridge = await start_bridge(hub, policy=FILE)
    [rule] = bridge.policy.bound(bridge.hub.home).of_type(RuleType.TRUST)
    assert list(rule.definitions) == ["script.outer", "scene.dim", "script.inner"]
    assert await is_trusted(bridge)


async def test_only_removing_the_rule_forgets_the_pins(hub, scripts, start_bridge, held):
    await start_bridge(hub, policy=FILE)
    await held.close()
    hub.save_script("inner", EDITED)
    bridge = await start_bridge(hub, policy=FILE)
    assert not await is_trusted(bridge)

    others = f'# Mine\n[[trust]]\nkinds = "fan"\n{TRUST.replace("Mine", "New")}{ASKING}'
    for text in (others, "[[broken", ASKING + TRUST, ASKING):
        FILE.write_text(text)
        assert not await is_trusted(bridge), text
    FILE.write_text(ASKING + TRUST)
    assert await is_trusted(bridge)


async def test_another_policy_file_on_the_same_data_renews_no_pin(hub, scripts, start_bridge, cli):
    cli.use(hub, policy=ASKING + TRUST)
    assert (await cli.beside("policy", "check", "-o", "json")).json["warnings"] == []
    hub.save_script("inner", EDITED)

    for text in (ASKING + TRUST, ASKING):
        Path("draft.toml").write_text(text)
        assert (await cli.beside("policy", "check", "draft.toml")).code == 0
    await start_bridge(hub, policy=Path("draft.toml"))

    assert not await is_trusted(await start_bridge(hub, policy=FILE.rename("moved.toml")))


async def test_check_tells_of_a_lapse_and_gives_the_line_that_ends_it(hub, scripts, start_bridge, cli):
    cli.use(hub, policy=ASKING + TRUST)
    await cli.beside("policy", "check")
    hub.save_script("inner", EDITED)

    [warning] = (await cli.beside("policy", "check", "-o", "json")).json["warnings"]
    assert warning.startswith('[[trust]] "Mine" has lapsed: script.inner has been edited')
    FILE.write_text(ASKING + TRUST + warning[warning.index("definitions = ") :])
    assert (await cli.beside("policy", "check", "-o", "json")).json["warnings"] == []
    assert await is_trusted(await start_bridge(hub, policy=FILE))


async def test_a_routine_that_is_made_after_the_rule_is_not_trusted(hub, start_bridge):
    bridge = await start_bridge(hub, policy=ASKING + TRUST)
    hub.save_script("inner", INNER)
    hub.save_script("outer", {"sequence": [{"action": "script.inner"}]})
    assert not await is_trusted(bridge)
    assert "script.outer is not pinned" in (await bridge.pipeline.trust_pins.lapses())[0]


async def test_nothing_is_pinned_until_the_definitions_can_be_read(hub, scripts, start_bridge):
    blind = await start_bridge(hub, policy=FILE, token=hub.user_token)
    assert await blind.pipeline.trust_pins.lapses() == ['[[trust]] "Mine" has lapsed: script.outer cannot be read']
    assert await is_trusted(await start_bridge(hub, policy=FILE))


async def test_a_fingerprint_outlives_the_hub_rewriting_and_reloading_its_files(hub, scripts, start_bridge):
    bridge, domains = await start_bridge(hub), ("script", "scene", "automation")
    ids = [id for domain in domains for id in bridge.hub.home.ids("domain", domain)]
    before = await bridge.pipeline.trust_pins.fingerprints(ids)

    hub.save_automation("other", {"alias": "other", "triggers": [], "actions": INNER["sequence"]})
    for domain in domains:
        hub.call(f"{domain}.reload")
    await bridge.hub.barrier()

    assert {"script.outer", "scene.dim", "automation.no_id_and_a_missing_light"} < before.keys()
    assert await bridge.pipeline.trust_pins.fingerprints(ids) == before


async def test_the_console_shows_a_trust_and_its_lapse(hub, scripts, serve, sign_in):
    served = await serve(hub, policy=FILE)
    hub.save_script("inner", EDITED)
    page = await (await sign_in(served)).text("/policy")
    assert "inside outer, until that is edited" in page
    assert "has lapsed: “inner” has been edited" in page
