"""One change has one meaning, whether a request, a service call or a scene spells it."""

import re
from contextlib import suppress

import pytest

from ambient_bridge.approvals.effect_words import verb
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.actions import UNKNOWN_VALUE, Action
from ambient_bridge.home.devices.table import device_type, device_types
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.registries import HubInfo
from ambient_bridge.redaction import is_secret_key

INFO = HubInfo()
LIGHT = Entity("light.a", "on", {"supported_color_modes": ["hs", "color_temp"], "brightness": 128})
FAN = Entity("fan.a", "on", {"supported_features": 49, "percentage": 50})
GATE = Entity("cover.a", "open", {"supported_features": 15, "current_position": 50})
SLATS = Entity(
    "cover.b",
    "open",
    {
        "supported_features": 240,
        "current_tilt_position": 100,
        "open_tilt_position": 50,
        "closed_tilt_positions": [0, 100],
    },
)
THERMOSTAT = Entity("climate.a", "heat", {"supported_features": 385, "hvac_modes": ["off", "heat", "cool"]})
PLAYER = Entity("media_player.a", "paused", {"supported_features": 2**15 - 1})
LOCK = Entity("lock.a", "locked", {"supported_features": 1})
ALARM = Entity("alarm_control_panel.a", "armed_away", {"supported_features": 63})

# What these do depends on more than their target, so the table of services describes them.
UNSEEN = {
    *("camera.snapshot", "camera.record", "camera.play_stream", "image.snapshot", "media_player.join"),
    *("vacuum.send_command", "remote.send_command", "remote.learn_command", "remote.delete_command"),
    *("update.install", "update.skip", "update.clear_skipped", "device_tracker.see"),
}


def meaning(change):
    return {change.action, *change.same_as}, set(change.implies), dict(change.values)


def asked(entity, action, **values):
    return meaning(device_type(entity.domain).command(entity, Action(action), values, INFO).change)


def called(entity, service, **data):
    return [meaning(change) for change in device_type(entity.domain).interpret(entity, service, data, INFO)]


def staged(entity, state, **attributes):
    return [meaning(change) for change in device_type(entity.domain).towards(entity, state, attributes, INFO)]


def actions(meanings):
    return {action for names, _, _ in meanings for action in names}


@pytest.mark.parametrize(
    "spellings",
    [
        [
            asked(LIGHT, "set", brightness_percent=40),
            asked(LIGHT, "turn_on", brightness_percent=-10, relative=True),
            *called(LIGHT, "turn_on", brightness=102),
            *called(LIGHT, "turn_on", brightness_pct="40", transition=2),
            *staged(LIGHT, "on", brightness=102, color_mode="brightness", rgb_color=[1, 2, 3]),
        ],
        [
            asked(LIGHT, "turn_off"),
            asked(LIGHT, "toggle"),
            asked(LIGHT, "turn_on", brightness_percent=0, color="red"),
            *called(LIGHT, "turn_on", brightness=0),
            *called(LIGHT, "turn_on", white=0),
            *called(LIGHT, "turn_on", brightness_pct=0.1),
            *staged(LIGHT, "on", brightness=0),
            *staged(LIGHT, "off", brightness=200),
        ],
        [
            asked(LIGHT, "set", color="red"),
            *called(LIGHT, "turn_on", hs_color=[0, 100]),
            *called(LIGHT, "turn_on", color_name="Red"),
        ],
        [asked(FAN, "turn_off"), asked(FAN, "set", speed_percent=0), *called(FAN, "set_percentage", percentage=0)],
        [
            asked(GATE, "close"),
            asked(GATE, "open", position=0),
            *called(GATE, "set_cover_position", position=0),
            *staged(GATE, "open", current_position=0),
        ],
        [
            asked(GATE, "open"),
            asked(GATE, "close", position=100),
            *called(GATE, "open_cover"),
            *staged(GATE, "closed", current_position=100),
        ],
        [
            asked(THERMOSTAT, "turn_off"),
            asked(THERMOSTAT, "set", mode="off"),
            *called(THERMOSTAT, "set_hvac_mode", hvac_mode="off"),
            *staged(THERMOSTAT, "off"),
        ],
        [
            asked(THERMOSTAT, "turn_on", mode="cool", temperature=68, temperature_unit="F"),
            *called(THERMOSTAT, "set_temperature", hvac_mode="cool", temperature=20),
            *staged(THERMOSTAT, "cool", temperature=20),
        ],
        [asked(PLAYER, "set", volume_percent=29), *called(PLAYER, "volume_set", volume_level=0.29)],
        [asked(PLAYER, "unmute"), *called(PLAYER, "volume_mute", is_volume_muted=False)],
        [asked(LOCK, "open"), *called(LOCK, "open", code="1"), *staged(LOCK, "opening")],
    ],
)
def test_every_spelling_of_a_change_means_the_same(spellings):
    assert spellings == [spellings[0]] * len(spellings)


def test_whatever_is_not_sure_to_lower_a_cover_opens_it():
    def way(position, state="open", **attributes):
        gate = Entity("cover.a", state, {"supported_features": 15, **attributes})
        return asked(gate, "set", position=position)[0] - {"set"}

    assert way(30, current_position=50) == {"close"}
    assert way(60, current_position=50) == way(30) == {"open"}
    assert way(30, "closing", current_position=50) == way(30, current_position=50, assumed_state=True) == {"open"}
    assert actions(called(GATE, "set_cover_position", position=30)) == {"open", "close", "set"}


def test_slats_that_are_shut_at_both_ends_open_in_between():
    assert "open" in asked(SLATS, "set", tilt=50)[0]
    assert "close" in asked(SLATS, "set", tilt=100)[0]
    assert called(SLATS, "open_cover_tilt") == [({"open", "set"}, set(), {"tilt": 50})]


def test_drawing_the_latch_also_unlocks():
    assert asked(LOCK, "open") == ({"open"}, {"unlock"}, {})


@pytest.mark.parametrize("service", ["alarm_arm_home", "alarm_arm_custom_bypass", "alarm_trigger"])
def test_a_routine_that_weakens_the_alarm_also_disarms(service):
    assert [implied for _, implied, _ in called(ALARM, service)] == [{"disarm"}]


def test_setting_the_alarm_off_has_its_own_word_and_every_older_rule_still_holds():
    (change,) = device_type(ALARM.domain).interpret(ALARM, "alarm_trigger", {}, INFO)
    assert verb(change.action) == "Set off"
    assert [meaning(change)] == staged(ALARM, "triggered") == [({"trigger", "turn_on"}, {"disarm"}, {})]


@pytest.mark.parametrize(
    ("data", "is_known"),
    [
        ({"media_content_type": "SPOTIFY"}, True),
        ({"media_content_type": "custom"}, False),
        ({"media": {"media_content_type": "routine"}}, False),
        ({"media_content_type": "{{ type }}"}, False),
        ({"media": "{{ media }}"}, False),
        ({"{{ key }}": 1}, False),
    ],
)
def test_what_an_echo_plays_may_be_a_request_to_alexa(data, is_known):
    echo = Entity("media_player.echo", platform="alexa_media")
    assert (device_type(echo.domain).interpret(echo, "play_media", data, INFO) is not None) == is_known
    assert actions(called(PLAYER, "play_media", **data)) == {"play"}


@pytest.mark.parametrize(
    "data", [{"brightness_pct": "{{ level }}"}, {"brightness_step_pct": -10}, {"profile": "x"}, {"{{ key }}": 1}]
)
def test_a_brightness_that_cannot_be_known_may_be_off(data):
    (on, _, values), off = called(LIGHT, "turn_on", **data)
    assert (on, values["brightness_percent"], off) == ({"turn_on", "set"}, UNKNOWN_VALUE, asked(LIGHT, "turn_off"))


def test_a_fan_that_is_turned_on_at_no_speed_may_do_either():
    assert actions(staged(FAN, "on", percentage=0, preset_mode="auto")) == {"turn_off", "turn_on", "set"}


def test_a_toggle_in_a_routine_is_each_of_its_actions():
    assert actions(called(LIGHT, "toggle")) == {"turn_on", "turn_off"}
    assert actions(called(GATE, "toggle")) == {"open", "close", "stop"}
    assert actions(called(PLAYER, "volume_mute", is_volume_muted="{{ x }}")) == {"mute", "unmute"}


def test_a_scene_that_cannot_be_read_may_do_anything():
    assert actions(staged(LOCK, None)) == {"lock", "unlock", "open"}
    assert "disarm" in actions(staged(ALARM, None))
    assert actions(staged(THERMOSTAT, None)) == {"turn_on", "turn_off", "set"}
    assert staged(THERMOSTAT, None)[0][2]["temperature"] == UNKNOWN_VALUE


def test_turning_a_thermostat_on_does_not_say_which_mode_it_takes():
    assert asked(THERMOSTAT, "turn_on")[2] == {"mode": UNKNOWN_VALUE}


def test_a_fan_with_three_speeds_has_arrived_at_the_next_one_up():
    def at(percentage):
        return Entity("fan.a", "on", {**FAN.attributes, "percentage_step": 100 / 3, "percentage": percentage})

    goal = device_type("fan").command(at(33), Action.SET, {"speed_percent": 50}, INFO).change.goal
    assert [goal.reached(at(percentage)) for percentage in (33, 50, 66, 100)] == [False, True, True, False]


@pytest.mark.parametrize(
    ("domain", "classes", "kind"),
    [
        ("cover", ("blind", "shade"), Kind.BLIND),
        ("cover", ("blind", "garage"), Kind.GATE),
        ("cover", ("garage", "blind"), Kind.GATE),
        ("cover", ("blind", None), Kind.GATE),
        ("cover", ("window", "window"), Kind.GATE),
        ("cover", (None, None), Kind.GATE),
        ("input_number", (None, None), Kind.HELPER),
        ("number", (None, None), Kind.SWITCH),
        ("select", (None, None), Kind.SWITCH),
        ("input_button", (None, None), Kind.BUTTON),
    ],
)
def test_a_kind_comes_from_the_domain_and_both_classes(domain, classes, kind):
    assert device_type(domain).kind_of(domain, *classes) is kind


def test_no_allowlist_admits_a_secret_an_address_a_place_or_another_entity():
    private = re.compile(r"picture|url|entity|members|trackers|user|changed_by|location|content_id|azimuth|elevation")
    admitted = {attribute for type in device_types().values() for attribute in type.attributes}
    assert len(admitted) > 50
    assert [attribute for attribute in admitted if is_secret_key(attribute) or private.search(attribute)] == []


def test_every_service_that_the_hub_has_for_these_domains_is_understood(hub):
    services = hub.command("get_services")
    unknown = {
        f"{domain}.{name}"
        for domain in services.keys() & device_types().keys() - {"scene", "script", "automation", "notify"}
        for name in services[domain].keys() - {"reload"}
        if device_type(domain).interpret(Entity(f"{domain}.a"), name, {}, INFO) is None
    }
    assert unknown <= UNSEEN and "media_player.join" in unknown


async def test_a_routine_making_a_commands_calls_is_judged_for_all_that_the_command_does(hub, start_bridge):
    home, checked = await (await start_bridge(hub)).hub.current(), 0
    for entity in home.entities.values():
        type = device_type(entity.domain)
        offer = type.offers(entity, INFO)
        if entity.domain in ("scene", "script", "automation", "todo", "notify"):
            continue
        requests = [(action, {}) for action in offer.actions if action not in (Action.SET, Action.PULSE)]
        for name, accepts in offer.values.items():
            tried = (*accepts.choices, accepts.minimum, accepts.maximum, 20)
            requests += [(Action.SET, {name: value}) for value in tried if value is not None]
        for action, values in requests:
            with suppress(InvalidArgument):
                command = type.command(entity, action, values, INFO)
                calls = [(move.call.service.partition(".")[2], move.call.data) for move in command.moves]
                seen = [meaning(change) for call in calls for change in type.interpret(entity, *call, INFO)]
                assert meaning(command.change)[0] <= actions(seen), (entity.id, action, values)
                checked += 1
    assert checked > 400
