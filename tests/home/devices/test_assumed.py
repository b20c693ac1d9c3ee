"""An assumed state is known for one, whatever wraps it."""

import pytest

from ambient_bridge.home.devices.assumed import is_assumed
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home

HOME = Home(
    [
        Entity("switch.radio", attributes={"assumed_state": True}, registry_id="a1"),
        Entity("switch.wired"),
        Entity("cover.by_id", wraps="switch.radio"),
        Entity("lock.by_uuid", wraps="a1"),
        Entity("lock.wired", wraps="switch.wired"),
        Entity("lock.orphan", wraps="switch.gone"),
        Entity("lock.both", members=("lock.wired", "lock.by_uuid")),
        Entity("group.outer", members=("lock.both",)),
        Entity("group.loop", members=("group.loop", "lock.wired")),
        Entity("scene.night", members=("switch.radio",)),
    ]
)


@pytest.mark.parametrize("entity_id", ["switch.radio", "cover.by_id", "lock.by_uuid", "lock.both", "group.outer"])
def test_a_state_made_from_an_assumed_one_is_assumed(entity_id):
    assert is_assumed(HOME, HOME.entities[entity_id])


@pytest.mark.parametrize("entity_id", ["switch.wired", "lock.wired", "lock.orphan", "group.loop", "scene.night"])
def test_any_other_state_is_reported(entity_id):
    assert not is_assumed(HOME, HOME.entities[entity_id])
