import time
from dataclasses import replace
from pathlib import Path

import pytest
import time_machine
from structlog.testing import capture_logs

from ambient_bridge.errors import ConfigurationError
from ambient_bridge.home.caller import Caller
from ambient_bridge.policy.loader import shipped
from ambient_bridge.policy.reloader import PolicyReloader
from tests.policy.house import bound, house, thing

FILE = Path("policy.toml")
ME = Caller("id", "me")
ASKS = """
    [[allow]]
    kinds = "switch"
    [[confirm]]
    areas = "Kitchen"
    [[test]]
    name = "Freezer"
    entity = "switch.freezer"
    action = "turn_off"
    expect = "confirm_required"
"""


def reloader_of(text):
    FILE.write_text(text, encoding="utf-8")
    return PolicyReloader(FILE)


def hidden(text, client="me"):
    return reloader_of(text).view(house(), Caller("id", client)).hidden


def test_a_bad_file_at_the_start_is_an_error():
    with pytest.raises(ConfigurationError, match="alow"):
        reloader_of("[[alow]]")


def test_a_default_file_that_appears_is_followed_from_then_on():
    reloader = PolicyReloader(None, FILE)
    assert reloader.current().source == "the packaged everyday.toml"
    FILE.write_text("[[alow]]")
    assert (reloader.current().source, "alow" in reloader.problem) == ("the packaged everyday.toml", True)
    FILE.write_text(shipped("everyday").read_text())
    assert (reloader.current().source, reloader.problem) == ("policy.toml", None)
    FILE.write_text("max_entities = 7")
    assert reloader.current().max_entities == 7
    FILE.unlink()
    assert (reloader.current().max_entities, "no such policy file" in reloader.problem) == (7, True)


def test_every_edit_is_taken_however_soon_it_follows_the_last():
    reloader, home = reloader_of("max_entities = 1"), house()
    for most in range(2, 10):
        FILE.write_text(f"max_entities = {most}")
        assert reloader.bound(home).max_entities == most


def test_a_file_that_has_settled_is_not_read_again_until_it_changes(monkeypatch):
    reloader = reloader_of("max_entities = 1")
    with time_machine.travel(time.time() + 60):
        reloader.current()
        with monkeypatch.context() as patch:
            patch.delattr(Path, "read_text")
            assert reloader.current().max_entities == 1
        FILE.write_text("max_entities = 22")
        assert reloader.current().max_entities == 22


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "no such policy file"),
        ("", "it is empty"),
        ('[[deny]]\nkinds = ["lo', "not valid TOML"),
        ("[[dney]]", "dney"),
    ],
)
def test_a_bad_edit_keeps_the_last_good_policy_and_says_so_once(text, cause):
    reloader = reloader_of("max_entities = 7")
    FILE.unlink() if text is None else FILE.write_text(text)
    with capture_logs() as logs:
        assert reloader.current().max_entities == 7
        assert cause in reloader.problem
    assert [cause in line["problem"] for line in logs] == [True]
    FILE.write_text("max_entities = 7")
    assert reloader.problem is None


def test_an_edit_that_fails_a_test_on_an_entity_is_a_bad_edit():
    reloader, home = reloader_of(ASKS), house()
    good = reloader.bound(home)
    FILE.write_text(ASKS.replace("Kitchen", "Hall"))
    assert reloader.bound(home) is good
    assert (
        '"Freezer" expects confirm_required for turn_off on switch.freezer, but the rules give allow'
        in reloader.problem
    )


def test_an_edit_that_was_ahead_of_the_home_is_taken_once_the_home_catches_up():
    reloader, home = reloader_of(ASKS), house()
    before = reloader.bound(home).digest
    FILE.write_text(ASKS.replace("Kitchen", "Hall"))
    assert reloader.bound(home).digest == before
    home.put(thing("switch.freezer", "switch", "hall"))
    assert reloader.bound(home).digest != before
    assert reloader.problem is None


def test_a_change_in_the_home_that_loosens_a_tested_verdict_stops_writes_and_a_stricter_one_does_not():
    reloader, home = reloader_of(ASKS + '[[deny]]\nareas = "Hall"'), house()
    assert reloader.bound(home).missing == ()
    home.put(thing("switch.freezer", "switch", "nursery"))
    assert reloader.bound(home).missing == ('[[test]] "Freezer" no longer passes',)
    home.put(thing("switch.freezer", "switch", "hall"))
    assert reloader.bound(home).missing == ()


@pytest.mark.parametrize("head", ["[[deny]]", "[[confirm]]", "[[hide]]", "[[limit]]\nvalue = { max = 1 }"])
@pytest.mark.parametrize(
    ("key", "noun"), [("entities", "entity"), ("areas", "area"), ("floors", "floor"), ("labels", "label")]
)
def test_a_protection_that_names_what_the_hub_lacks_is_missing_unless_optional(head, key, noun):
    text = f'{head}\nname = "Mine"\n{key} = "lock.gone"\n'
    [missing] = bound(text).missing
    assert missing.endswith(f'"Mine" names the {noun} "lock.gone", which Home Assistant does not have')
    assert bound(text + "optional = true").missing == ()


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ('[treat_as]\n"light.gone" = "gate"', 1),
        ('[treat_as]\n"light.gone" = { kind = "gate", optional = true }', 0),
        ('[[allow]]\nkinds = "switch"\nexcept = "switch.renamed"', 1),
        ('[[allow]]\nentities = "switch.renamed"', 0),
        ('[[deny]]\nexcept = "switch.renamed"', 0),
        ('[[deny]]\nentities = ["camera.old", "notify.mobile_app_phone"]', 0),
    ],
)
def test_only_a_name_that_protects_can_be_missing(text, count):
    assert len(bound(text).missing) == count


@pytest.mark.parametrize(
    ("keys", "ids"),
    [
        ('kinds = "camera"', {"camera.cot", "camera.old"}),
        ('kinds = "camera"\nfloors = "Upstairs"', {"camera.cot"}),
        ('floors = "Downstairs"\nexcept = "group.all"', {"climate.hall"}),
        ('areas = "Hall"', {"lock.front", "climate.hall"}),
        ('labels = "Critical"', {"switch.freezer"}),
        ('entities = "switch.night_plug"', {"switch.night_plug", "light.night_light"}),
        ('kinds = "light"\nareas = "nursery"', {"light.nursery", "switch.night_plug", "light.night_light"}),
        ('entities = "group.plugs"', {"group.plugs", "switch.freezer", "switch.night_plug", "light.night_light"}),
        ('kinds = "switch"', {"group.plugs", "switch.freezer", "switch.night_plug", "light.night_light"}),
        ('entities = "light.kitchen"', {"light.kitchen"}),
        ('areas = "Kitchen"\nunexposed = true', {"switch.freezer"}),
        ('kinds = "camera"\n[treat_as]\n"camera.cot" = "other"\n"lock.front" = "camera"', {"camera.old", "lock.front"}),
    ],
)
def test_a_hide_takes_away_what_it_names_and_what_would_repeat_its_state(keys, ids):
    assert hidden(f"[[hide]]\n{keys}") == ids


def test_unexposed_leaves_only_what_assist_sees():
    assert [entity.id for entity in reloader_of("[[hide]]\nunexposed = true").view(house(), ME)] == ["light.kitchen"]


def test_a_hide_for_some_clients_adds_to_those_for_all():
    text = '[[hide]]\nentities = "camera.cot"\n[[hide]]\nkinds = "lock"\nclients = "Kids"'
    assert (hidden(text, "KIDS"), hidden(text, "parents")) == ({"camera.cot", "lock.front"}, {"camera.cot"})


def test_what_is_hidden_is_worked_out_again_only_when_the_home_changes_shape():
    reloader, home = reloader_of('[[hide]]\nkinds = "camera"'), house()
    before = reloader.view(home, ME).hidden
    home.report(replace(home.entities["light.kitchen"], state="on"))
    assert reloader.view(home, ME).hidden is before
    home.put(thing("camera.new", "camera"))
    assert reloader.view(home, ME).hidden == before | {"camera.new"}
