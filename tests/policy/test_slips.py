import json
from datetime import UTC, datetime

import pytest

from ambient_bridge.home.actions import Action
from ambient_bridge.home.caller import Caller, Scope
from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import Effect
from ambient_bridge.policy.decide import decide
from ambient_bridge.policy.loader import parse_policy
from ambient_bridge.policy.review import warnings
from ambient_bridge.policy.slips import slips
from tests.policy.house import bound, house

LIGHTS = '[[allow]]\nkinds = "light"\n'
LISTS = ["kids, guest", "kids;guest", "Kids | Guest", "kids/guest", "kids and guest", "kids\nguest", "kids，guest"]
LISTS += ["[kids, guest]", "['kids', 'guest']", "kids & guest"]


def answer(text, client):
    effect = Effect(house().entities["light.kitchen"], Change(Action.TURN_ON))
    caller = Caller("id", client, Scope.CONTROL)
    return decide(bound(text), effect, caller, datetime.now(UTC), read_only=False).decision


def slips_in(text, clients=("kids", "guest")):
    return slips(parse_policy(text, ""), house(), clients)


@pytest.mark.parametrize("names", LISTS)
def test_a_list_typed_as_one_client_restricts_each_and_grants_none(names):
    clients = f"clients = {json.dumps(names)}"
    for client in ("kids", "guest"):
        assert answer(f"{LIGHTS}[[deny]]\n{clients}", client) == "deny"
        assert answer(f"{LIGHTS}[[confirm]]\n{clients}", client) == "confirm_required"
        assert answer(f"{LIGHTS}{clients}", client) == "deny"
        assert "light.kitchen" in bound(f"[[hide]]\n{clients}").hidden_from(Caller("id", client))
    assert answer(f"{LIGHTS}[[deny]]\n{clients}", "parents") == "allow"


@pytest.mark.parametrize("names", [*LISTS, "kids guest"])
def test_a_list_typed_as_one_client_is_named_once_with_its_remedy(names):
    text = f"[[deny]]\nclients = [{json.dumps(names)}]"
    [slip] = slips_in(text)
    assert slip.lower().endswith('write clients = ["kids", "guest"]')
    assert warnings(parse_policy(text, ""), house(), ["kids", "guest"]) == []


@pytest.mark.parametrize("name", ["Smith, John", "Mum and Dad", "kids guest", "*"])
def test_a_client_may_really_have_such_a_name(name):
    text = f'{LIGHTS}clients = "{name}"'
    assert slips_in(text, [name, "kids", "guest"]) == []
    assert answer(text, name) == "allow"


@pytest.mark.parametrize("name", ["Mum and Dad", "kids tablet", "later"])
def test_a_client_with_no_token_yet_is_no_slip(name):
    assert slips_in(f'[[deny]]\nclients = "{name}"') == []


def test_a_list_typed_as_one_place_hides_each_even_if_optional():
    text = '[[hide]]\nareas = "Kitchen, Nursery"\noptional = true'
    assert {"light.kitchen", "camera.cot"} <= bound(text).hidden_from(Caller("id", "any"))
    assert slips_in(text)[0].endswith('write areas = ["Kitchen", "Nursery"]')
    assert answer(f'{LIGHTS}areas = "Kitchen, Nursery"', "any") == "deny"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[[deny]]\nclients = "*"', "there are no wildcards"),
        ('[[hide]]\nclients = "_"', "1 to 60 printable characters"),
        (f'[[deny]]\nclients = "{"x" * 61}"', "1 to 60 printable characters"),
        ('[[limit]]\nmode = "heat, off"', 'write mode = ["heat", "off"]'),
        ("[[limit]]\ncolor_temperature_kelvin = { min = 2.700 }", "write 2700"),
        ('[[test]]\nclient = "kids, guest"\nkind = "lock"\naction = "lock"\nexpect = "deny"', "takes one client"),
    ],
)
def test_a_value_that_can_never_be_as_meant_is_a_slip(text, cause):
    [slip] = slips_in(text)
    assert cause in slip
