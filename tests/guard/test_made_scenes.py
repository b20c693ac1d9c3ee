"""A scene that a request makes may be turned on by anybody later, in another context. So making it is what counts."""

import pytest

from tests.guard.words import choose, outcomes_of
from tests.planner.house import LOCK

CHOSEN_SERVICE = "{{ states('input_text.service') }}"


def scene_of(entity_id, state):
    return {"scene_id": "made_by_request", "entities": {entity_id: state}}


@pytest.fixture
def scene_is_made(guarded):
    def look():
        return guarded.hub.state("scene.made_by_request") is not None

    yield look
    if look():
        guarded.hub.call("scene.delete", entity_id="scene.made_by_request")


@pytest.mark.parametrize("through_a_script", [False, True])
async def test_a_chosen_step_makes_a_scene_that_unlocks_only_once_approved(guarded, scene_is_made, through_a_script):
    making = {"action": "scene.create", "data": scene_of(LOCK, "unlocked")}
    if through_a_script:
        choose(guarded.hub, guarded.script(making, key="inner"), "")
        script = guarded.script({"action": CHOSEN_SERVICE})
    else:
        choose(guarded.hub, "scene.create", "")
        script = guarded.script(making | {"action": CHOSEN_SERVICE})
    report = await guarded.run(script)
    assert not scene_is_made()
    assert outcomes_of(report, LOCK) == ["stopped"]
    await guarded.assistant.approve(await guarded.run(script))
    assert scene_is_made()


async def test_a_harmless_scene_is_made_and_its_members_are_not_reported_as_changed(guarded, scene_is_made):
    choose(guarded.hub, "scene.create", "")
    report = await guarded.run(guarded.script({"action": CHOSEN_SERVICE, "data": scene_of("light.study", "on")}))
    assert scene_is_made()
    assert outcomes_of(report, "light.study") == []
