"""The table of services, held against Home Assistant's source and against its own criteria."""

from collections import Counter
from fnmatch import fnmatchcase

import pytest
import yaml

from ambient_bridge.home.devices.table import device_type, device_types
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.registries import HubInfo
from ambient_bridge.home.services.table import (
    LIGHTING_PLATFORMS,
    ServiceClass,
    ServiceInfo,
    is_phone_command,
    service_info,
    service_rows,
)
from tests.realhub import install

ROWS = [row for rows in service_rows().values() for row in rows]


@pytest.fixture(scope="module")
def components():
    install.install()
    return next(install.VENV.glob("lib/python3*/site-packages/homeassistant/components"))


def services_of(components, domain):
    described = yaml.load((components / domain / "services.yaml").read_text(encoding="utf-8"), yaml.CSafeLoader)
    return [f"{domain}.{name}" for name in described if not name.startswith(".")]


def is_interpreted(service):
    domain, name = service.split(".")
    return device_type(domain).interpret(Entity(f"{domain}.any"), name, {}, HubInfo()) is not None


def test_every_core_row_names_a_service_of_home_assistant(components):
    missing = []
    for domain, rows in service_rows().items():
        names = [row.name for row in rows if row.is_core]
        if names and (components / domain / "services.yaml").exists():
            services = services_of(components, domain)
            names = [name for name in names if not any(fnmatchcase(service, name) for service in services)]
        missing += names
    # An older release lacks the newer services, but not most of them.
    assert len(missing) < len(ROWS) / 3 if install.OLDER_HUB else missing == []


def test_only_reloads_and_a_few_services_of_the_device_domains_are_opaque(components):
    opaque = set()
    for domain in {*device_types(), "lawn_mower"} - {"automation", "scene", "script"}:
        if (components / domain / "services.yaml").exists():
            for service in services_of(components, domain):
                if not is_interpreted(service) and service_info(service).service_class is ServiceClass.OPAQUE:
                    opaque.add(service)
    if install.OLDER_HUB:
        opaque -= {"vacuum.start_pause", "vacuum.turn_on", "vacuum.turn_off", "vacuum.toggle"}
    assert {service for service in opaque if not service.endswith(".reload")} == {
        "remote.send_command",
        "remote.learn_command",
        "remote.delete_command",
        "update.install",
    }


def test_the_lighting_platforms_have_scenes(components):
    with_scenes = {file.parent.name for file in components.glob("*/scene.py")}
    assert LIGHTING_PLATFORMS - with_scenes <= ({"sunricher_dali"} if install.OLDER_HUB else set())


def test_no_service_has_two_rows():
    assert [name for name, count in Counter(row.name for row in ROWS).items() if count > 1] == []


def test_a_row_on_a_target_names_domains_services_and_values_that_exist():
    values = {name for type in device_types().values() for name in getattr(type, "dials", ())}
    for row in ROWS:
        info = row.info
        if info.service_class is not ServiceClass.ON_TARGET:
            assert info == ServiceInfo(info.service_class, info.fires), row.name
            continue
        assert info.domains, row.name
        assert set(info.sets) <= values, row.name
        if info.like:
            assert info.domains == (info.like.partition(".")[0],), row.name
            assert info.like == "scene.turn_on" or is_interpreted(info.like), row.name


@pytest.mark.parametrize(
    "service",
    ["frontend.set_theme", "scene.delete", "ai_task.generate_data", "sonarr.get_queue", "browser_mod.notification"],
)
def test_what_moves_nothing_is_harmless(service):
    assert service_info(service).service_class is ServiceClass.HARMLESS


@pytest.mark.parametrize(
    "service",
    [
        *("mqtt.publish", "rest_command.report", "shell_command.tidy", "conversation.process", "esphome.gate_pulse"),
        *("zha.issue_zigbee_cluster_command", "zwave_js.set_lock_usercode", "remote.send_command", "script.reload"),
        *("homeassistant.restart", "alarmo.enable_user", "assist_satellite.start_conversation", "python_script.go"),
        *("made_up.get_things", "tts.made_up", "notify", ""),
    ],
)
def test_what_may_do_anything_or_is_not_listed_is_opaque(service):
    assert service_info(service) == ServiceInfo(ServiceClass.OPAQUE)


@pytest.mark.parametrize(
    ("service", "like"),
    [
        ("music_assistant.play_media", "media_player.play_media"),
        ("hue.activate_scene", "scene.turn_on"),
        ("alarmo.disarm", "alarm_control_panel.alarm_disarm"),
        ("vacuum.send_command", "vacuum.start"),
        ("dreame_vacuum.vacuum_clean_segment", "vacuum.start"),
        ("dreame_vacuum.vacuum_reset_consumable", None),
        ("nuki.lock_n_go", None),
    ],
)
def test_a_service_on_its_target_says_what_it_amounts_to(service, like):
    info = service_info(service)
    assert (info.service_class, info.like, info.incidental) == (ServiceClass.ON_TARGET, like, False)


def test_a_service_says_what_else_it_reaches():
    assert "group_members" in service_info("media_player.join").entity_keys
    assert "media_player_entity_id" in service_info("tts.speak").entity_keys
    assert "volume_percent" in service_info("heos.group_volume_set").sets
    assert "temperature" in service_info("hive.boost_heating_on").sets
    assert service_info("shopping_list.add_item").all_by_default


@pytest.mark.parametrize("service", ["tts.cloud_say", "notify.mobile_app_one", "notify.family", "camera.snapshot"])
def test_speech_messages_and_pictures_are_incidental(service):
    assert service_info(service).incidental


def test_whatever_may_raise_a_notice_says_so():
    for service in ("persistent_notification.dismiss", "notify.persistent_notification", "notify.family"):
        assert service_info(service).fires == ("persistent_notification",)
    assert service_info("notify.mobile_app_one").fires == ()


@pytest.mark.parametrize(
    ("service", "keys", "expected"),
    [
        ("browser_mod.popup", ["title", "content"], ServiceClass.HARMLESS),
        ("browser_mod.popup", ["content", "timeout_action"], ServiceClass.OPAQUE),
        ("browser_mod.popup", ["{{ key }}"], ServiceClass.OPAQUE),
        ("browser_mod.popup", None, ServiceClass.OPAQUE),
        ("adaptive_lighting.apply", ["lights"], ServiceClass.ON_TARGET),
        ("adaptive_lighting.apply", [], ServiceClass.OPAQUE),
        ("frontend.set_theme", ["{{ key }}"], ServiceClass.HARMLESS),
    ],
)
def test_some_data_makes_a_call_opaque(service, keys, expected):
    assert service_info(service, keys).service_class is expected


def test_a_phone_command_is_one_that_may_reach_beyond_the_phone():
    reaching = ["command_broadcast_intent", " command_activity\n", "command_webview", "command_made_up"]
    staying = ["command_dnd", "command_screen_on", "clear_notification", "TTS", "Tea is ready"]
    assert [message for message in [*reaching, *staying] if is_phone_command(message)] == reaching
