"""What a request to a whole room leaves alone, and what it says when nothing there can do it."""

import pytest

from tests.fixtures.writes import outcomes, sent


@pytest.fixture
async def assistant(quirky_hub, trusted):
    return await trusted(quirky_hub)


@pytest.mark.parametrize(
    ("arguments", "reached"),
    [
        ({"action": "pause"}, ["media_player.den_radio"]),
        ({"action": "play"}, ["media_player.den_radio"]),
        ({"action": "set", "volume_percent": 10, "relative": True}, ["media_player.den_radio"]),
        ({"action": "set", "volume_percent": 10}, ["media_player.den_radio", "media_player.den_speaker"]),
        ({"action": "set", "brightness_percent": 10, "relative": True}, ["light.den_lit"]),
        ({"action": "turn_on", "brightness_percent": 10}, ["light.den_dark", "light.den_lit"]),
        ({"action": "set", "speed_percent": 25, "relative": True}, []),
    ],
)
async def test_a_room_leaves_alone_what_the_request_is_not_meant_for(quirky_hub, assistant, arguments, reached):
    report = await assistant.call("ha_control", area="Den", **arguments)

    assert report["status"] == "done"
    assert sorted(entity_id for _, entity_id in sent(quirky_hub)) == reached
    assert {outcome for entity_id, outcome in outcomes(report).items() if entity_id not in reached} == {"skipped"}


async def test_play_resumes_what_was_paused_and_starts_nothing_else(quirky_hub, assistant):
    await assistant.call("ha_control", action="pause", area="Den")
    await assistant.call("ha_control", action="play", area="Den")

    assert {entity_id for _, entity_id in sent(quirky_hub)} == {"media_player.den_radio"}


async def test_the_only_player_that_is_on_is_the_one_meant(quirky_hub, assistant):
    quirky_hub.set_state("media_player.den_radio", "off")

    await assistant.call("ha_control", action="set", area="Den", volume_percent=-10, relative=True)

    assert sent(quirky_hub) == [("media_player.volume_set", "media_player.den_speaker")]


async def test_a_vacuum_in_its_dock_is_not_paused_with_the_rest(quirky_hub, assistant):
    report = await assistant.call("ha_control", action="pause", kind="vacuum")

    assert (report["status"], quirky_hub.calls()) == ("done", [])


async def test_by_name_a_step_reaches_what_is_off(quirky_hub, assistant):
    await assistant.call("ha_control", action="set", targets=["Den Dark"], brightness_percent=10, relative=True)

    assert quirky_hub.state("light.den_dark")["state"] == "on"


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ({"action": "turn_on", "kind": "vacuum"}, "unsupported", "start, pause, stop, dock"),
        ({"action": "turn_off", "kind": "blind"}, "unsupported", "open, close"),
        ({"action": "start", "area": "Den"}, "unsupported", "no vacuum"),
        ({"action": "start", "area": "Hallway"}, "unsupported", "no vacuum"),
        ({"action": "start", "area": "Den", "kind": "vacuum"}, "not_found", "no vacuum"),
        ({"action": "turn_on", "area": "Attic Room"}, "not_found", "nothing"),
        ({"action": "set", "area": "Den", "color": "red"}, "unsupported", "color"),
        ({"action": "set", "area": "Den", "brightness_percent": 101}, "invalid_argument", "up to 100"),
        ({"action": "open", "targets": ["light.ceilings"]}, "unsupported", "turn_on"),
        ({"action": "turn_on", "area": "Den", "kind": "fan", "exclude": ["Den Fan"]}, "invalid_argument", "exclude"),
    ],
)
async def test_a_request_that_nothing_can_do_is_an_error_and_no_denial(quirky_hub, assistant, arguments, code, words):
    error = await assistant.error("ha_control", **arguments)

    assert error["error"] == code
    assert words in f"{error['message']} {error['hint']}"
    assert quirky_hub.calls() == []
