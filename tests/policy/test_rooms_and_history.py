"""The keys `except_areas`, `history` and `knock_ons = false`."""

from dataclasses import replace

import pytest

from ambient_bridge.errors import ConfigurationError, Forbidden
from ambient_bridge.home.caller import Caller
from ambient_bridge.home.names import folded
from ambient_bridge.home.registries import Area
from ambient_bridge.home.routines.redacting import redact_definition
from ambient_bridge.home.visible import SOMETHING_HIDDEN
from ambient_bridge.policy.review import warnings
from ambient_bridge.policy.trust import pin_key
from ambient_bridge.policy.wording import describe_rule
from tests.policy.house import bound, decision, house, thing

ME = Caller("id", "tester")
ASK = "confirm_required"
LIGHTS = '[[allow]]\nkinds = ["light", "switch", "script"]\n'


def test_except_areas_leaves_out_those_areas_and_no_other_place():
    policy, home = f'{LIGHTS}[[deny]]\nexcept_areas = "Küche"', house()
    home.areas["attic"] = Area("attic", "Attic", ("attic",))
    home.put(thing("light.attic", "light", "attic"))
    assert decision(policy, "turn_on", "light.kitchen", home=home) == "allow"
    assert decision(policy, "turn_on", "light.attic", home=home) == "deny"
    assert decision(policy, "run", "script.bedtime", home=home) == "deny"


def test_an_excepted_area_that_is_gone_stops_writes_only_where_it_protected():
    assert bound(f'{LIGHTS}except_areas = "Cellar"').missing != ()
    restricting = bound(f'{LIGHTS}[[deny]]\nname = "x"\nexcept_areas = "Cellar"')
    assert restricting.missing == ()
    assert '[[deny]] "x" names the area "Cellar", which Home Assistant does not have' in warnings(restricting, house())


def test_an_excepted_id_stays_with_its_area_when_another_takes_the_name():
    policy, home = f'{LIGHTS}[[deny]]\nexcept_areas = "kitchen"', house()
    home.areas["kitchen"] = replace(home.areas["kitchen"], name="Annex", names=folded("kitchen", "Annex"))
    home.areas["nursery"] = replace(home.areas["nursery"], name="Kitchen", names=folded("nursery", "Kitchen"))
    assert decision(policy, "turn_on", "light.kitchen", home=home) == "allow"
    assert decision(policy, "turn_on", "light.nursery", home=home) == "deny"


def test_a_switch_is_where_the_light_is_that_shows_it():
    home = house()
    home.put(thing("switch.night_plug", "switch", "hall"))
    view = bound('[[hide]]\nexcept_areas = "nursery"', home).view(home, ME)
    assert view.get("light.night_light")
    assert (list(view.areas), list(view.floors)) == (["nursery"], ["first"])
    assert view.area_name(view.get("switch.night_plug")) is None


def test_a_definition_names_no_place_outside_the_excepted_areas():
    home = house()
    view = bound('[[hide]]\nexcept_areas = "nursery"', home).view(home, ME)
    target = {"area_id": ["nursery", "hall"], "floor_id": "ground"}
    assert redact_definition(target, view) == {"area_id": ["nursery", SOMETHING_HIDDEN], "floor_id": SOMETHING_HIDDEN}


def test_excepted_areas_count_in_a_pin_key():
    plain, narrowed = (
        bound(f'[[trust]]\nin = "script.bedtime"\n{more}').rules[0] for more in ("", 'except_areas = "a"')
    )
    assert pin_key(plain) != pin_key(narrowed)


@pytest.mark.parametrize("type", ["deny", "confirm", "hide"])
def test_a_rule_can_leave_knock_ons_alone(type):
    policy = f'{LIGHTS}[[{type}]]\nexcept_areas = "Kitchen"\n'
    sparing = f"{policy}knock_ons = false"
    assert decision(policy, "turn_on", "light.nursery", knock_on=True) == ASK
    assert decision(sparing, "turn_on", "light.nursery", knock_on=True) == "allow"
    assert decision(sparing, "turn_on", "light.nursery") == ("deny" if type == "deny" else ASK)
    assert decision(sparing, "unlock", "lock.front", knock_on=True) == ASK
    assert decision(f'{sparing}\n[[hide]]\nkinds = "light"', "turn_on", "light.nursery", knock_on=True) == ASK


def test_hiding_the_history_of_some_things_keeps_their_present():
    home = house()
    policy = bound('[[hide]]\nkinds = "lock"\nhistory = true', home)
    view = policy.view(home, ME)
    assert not policy.hides_all_history_from(ME)
    assert view.entity("Front").id == "lock.front"
    assert view.past().get("lock.front") is None
    assert view.past().entity("light.kitchen").id == "light.kitchen"
    with pytest.raises(Forbidden, match=r"The history of lock\.front is hidden"):
        view.past().entity("Front")
    assert describe_rule(policy.rules[0]) == "Hides the history of anything of kind lock."


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[[deny]]\nhistory = true", 'unknown key "history"'),
        ("[[hide]]\nhistory = false", "does not say what to hide"),
        ("[[hide]]\nknock_ons = false", "does not say what to hide"),
        ("[[deny]]\nknock_ons = true", "can only be false"),
        ("[[deny]]\nexcept_areas = []", "is an empty list"),
    ],
)
def test_a_misuse_of_these_keys_is_refused(text, cause):
    with pytest.raises(ConfigurationError, match=cause):
        bound(text)
