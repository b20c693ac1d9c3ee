"""The cache of definitions, and the parser on whatever it is given."""

import asyncio

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from ambient_bridge.errors import HubError
from ambient_bridge.home.routines.index import Index
from ambient_bridge.home.routines.model import Form
from ambient_bridge.home.routines.redacting import redact_definition
from ambient_bridge.home.routines.walk import walk
from ambient_bridge.hub import cached, edits
from ambient_bridge.hub.syntax.routines import parse_automation, parse_scene, parse_script

PARTY = "automation.party_mode_opens_the_door"
KEYS = """action actions service target data data_template entity_id area_id exclude device_id domain type if then else
    choose sequence default parallel repeat event event_data event_type scene entities snapshot_entities state enabled
    trigger triggers platform to from wait_template wait_for_trigger variables condition conditions"""
WORDS = ["scene.apply", "script.a", "light.a", "all", "{{ states('a.b') }}", "state", "event", "device", "light", ""]
ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(WORDS),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=5),
    max_leaves=15,
)


@given(ANYTHING)
def test_any_json_is_read_without_an_error(value):
    config = dict.fromkeys(("triggers", "actions", "sequence", "entities", "variables"), value)
    routines = {parse.__name__: parse(config) for parse in (parse_automation, parse_script, parse_scene)}
    index = Index(routines)
    assert {id for found in index.mentions.values() for id, _ in found} <= routines.keys()
    assert {found.routine_id for each in index.listeners.values() for found in each} <= routines.keys()
    assert redact_definition(config).keys() == config.keys()


def test_steps_nested_too_deeply_are_unknown_and_shortened():
    step = {"action": "lock.unlock", "entity_id": "lock.a"}
    for _ in range(200):
        step = {"sequence": [step]}
    assert [walked.instruction.form for walked in walk(parse_script(step))][-1] is Form.UNKNOWN
    assert "[shortened]" in str(redact_definition(step))


@pytest.fixture
async def counted(hub, start_bridge, monkeypatch):
    """A bridge, and the commands that it sends."""
    bridge, asked = await start_bridge(hub), []
    query = bridge.hub.query
    monkeypatch.setattr(
        bridge.hub, "query", lambda command, **fields: asked.append(command) or query(command, **fields)
    )
    return bridge, asked


async def test_automations_are_read_once_until_one_is_edited(hub, counted):
    bridge, asked = counted
    first, second = await asyncio.gather(bridge.definitions.automations(), bridge.definitions.automations())
    hub.call("automation.turn_off", entity_id=PARTY)
    await bridge.hub.barrier()
    assert first is second is await bridge.definitions.automations()
    assert len(asked) == len(first.routines) == 4

    hub.save_automation("party", {"alias": "Party", "triggers": [], "actions": [{"delay": 1}]})
    await bridge.hub.barrier()
    assert (await bridge.definitions.automations()).routines[PARTY].source["actions"] == [{"delay": 1}]


async def test_a_new_connection_drops_the_cache(counted):
    bridge, _ = counted
    first = await bridge.definitions.automations()
    bridge.hub.connections += 1
    assert await bridge.definitions.automations() is not first


async def test_a_cache_that_has_only_aged_is_served_while_it_is_read_again(hub, start_bridge, monkeypatch):
    now = [0]
    cache = cached.TTLCache
    monkeypatch.setattr(cached, "TTLCache", lambda size, ttl: cache(size, ttl, timer=lambda: now[0]))
    bridge = await start_bridge(hub)
    first = await bridge.definitions.automations()
    now[0] += cached.TTL_SECONDS + 1
    assert await bridge.definitions.automations() is first
    async with asyncio.timeout(30):
        while await bridge.definitions.automations() is first:
            await bridge.hub.barrier()


async def test_a_token_that_is_no_administrators_asks_for_no_definition(hub, start_bridge):
    bridge = await start_bridge(hub, token=hub.user_token)
    index = await bridge.definitions.automations()
    assert (index.routines, len(index.unread)) == ({}, 4)
    assert {s.state for s in (await bridge.definitions.read(bridge.hub.home.entities["scene.evening"])).settings} == {
        None
    }
    assert not bridge.hub.rest.rejected


async def test_a_scene_whose_id_leads_to_a_webhook_is_known_by_its_members_and_stops_no_plan(hub, start_bridge):
    id = "../../../webhook/door"
    scenes = [{"id": id, "name": "Odd", "entities": {"light.porch": "on"}}]
    (hub.folder / "scenes.yaml").write_text(yaml.safe_dump(scenes), encoding="utf-8")
    hub.call("scene.reload")
    bridge = await start_bridge(hub)

    configuration = (await bridge.definitions.graph()).configuration

    assert [setting.entity_id for setting in configuration.routine("scene.odd").settings] == ["light.porch"]
    assert await bridge.definitions.as_written(bridge.hub.home.entities["scene.odd"]) is None
    with pytest.raises(HubError, match="looks like a path"):
        await edits.stored_routine(bridge.hub, id, "scene")
