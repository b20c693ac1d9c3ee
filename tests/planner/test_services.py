"""What a plan makes of the rows in the table of services."""

import pytest

from tests.planner.paper_home import UNLOCK, PaperHome, entity

ASK = "confirm_required"
UNKNOWN = "\"{{ states('sensor.weather') }}\""
ENTITIES = [
    entity("media_player.den", "playing", platform="sonos", attributes={"supported_features": 2**20 - 1}),
    *(entity(id, platform="variable") for id in ("variable.mood", "variable.guest", "sensor.visitor")),
]


def plan(service, data, automations="[]"):
    scripts = f"{{main: {{sequence: [{{action: {service}, data: {{{data}}}}}]}}}}"
    return PaperHome(automations, scripts, entities=ENTITIES).plan("run", "script.main")


@pytest.mark.parametrize(
    ("service", "data", "decision"),
    [
        ("sonos.restore", "with_group: true", "allow"),
        ("snapcast.restore", "", "allow"),
        ("monoprice.restore", "", "allow"),
        ("alexa_media.restore_volume", "", "allow"),
        ("ps4.send_command", f"command: {UNKNOWN}", "allow"),
        ("heos.group_volume_down", "", "allow"),
        ("heos.group_volume_up", "", ASK),
        ("heos.group_volume_set", "volume_level: 1", ASK),
        ("webostv.button", "button: HOME", "allow"),
        ("webostv.button", "button: VOLUMEUP", ASK),
        ("webostv.button", f"button: {UNKNOWN}", ASK),
        ("webostv.button", f"{UNKNOWN}: HOME", ASK),
        ("webostv.command", "command: system.launcher/open", ASK),
        ("vizio.update_setting", "setting_name: eq", "allow"),
        ("vizio.update_setting", "setting_name: Volume", ASK),
        ("sonos.update_alarm", "alarm_id: 1, enabled: false", "allow"),
        ("sonos.update_alarm", "alarm_id: 1, volume: 1", ASK),
        ("spotcast.start", "uri: song", "allow"),
        ("spotcast.start", "uri: song, start_volume: 100", ASK),
        ("chime_tts.say", "message: Tea", "allow"),
        ("chime_tts.say", f"message: Tea, volume_level: {UNKNOWN}", ASK),
        ("chime_tts.say", "message: Tea, post_script: script.other", ASK),
        ("denonavr.get_command", "command: /goform/x", ASK),
        ("music_assistant.play_announcement", "url: chime", ASK),
    ],
)
def test_only_a_call_that_may_set_a_new_volume_meets_the_limit_on_it(service, data, decision):
    assert plan(service, f"entity_id: media_player.den, {data}").decision == decision


@pytest.mark.parametrize(
    ("service", "data", "moved"),
    [
        ("sonos.unjoin", "", {"media_player.den"}),
        ("sonos.join", "master: media_player.den", {"media_player.den"}),
        ("media_player.sonos_restore", "entity_id: media_player.den", {"media_player.den"}),
        ("light.lifx_set_state", "entity_id: light.a", {"light.a"}),
        ("blink.blink_update", "", set()),
    ],
)
def test_a_former_name_is_judged_by_what_it_did(service, data, moved):
    found = plan(service, data)
    assert (found.decision, {id for id, _ in found.moves}) == ("allow", moved)


@pytest.mark.parametrize(
    ("service", "data", "decision"),
    [
        ("variable.set_variable", "variable: mood", "allow"),
        ("variable.set_variable", "variable: guest", ASK),
        ("variable.set_variable", "variable: visitor", ASK),
        ("variable.set_variable", f"variable: {UNKNOWN}", ASK),
        ("variable.set_variable", f"{UNKNOWN}: guest", ASK),
        ("variable.set_entity", "entity: variable.mood", "allow"),
        ("variable.set_entity", "entity: sensor.visitor", ASK),
    ],
)
def test_setting_a_variable_sets_off_what_listens_to_that_variable(service, data, decision):
    opener = f"[{{triggers: [{{trigger: state, entity_id: [variable.guest, sensor.visitor]}}], actions: [{UNLOCK}]}}]"
    assert plan(service, f"{data}, value: 1", opener).decision == decision
