import pytest

from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.names import fold
from ambient_bridge.home.visible import VisibleHome


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Büro", "buro"),
        ("Bu\u0308ro", "BÜRO"),
        ("Straße", "strasse"),
        ("Køkken", "kokken"),
        ("Kid’s  Room ", "kid's_room"),
        ("ＴＶ", "tv"),
    ],
)
def test_case_accents_form_and_spacing_do_not_matter(one, other):
    assert fold(one) == fold(other)


@pytest.mark.parametrize(("one", "other"), [("台灯", "太登"), ("ガス", "カス"), ("Lamp 1", "Lamp 11")])
def test_different_words_stay_different(one, other):
    assert fold(one) != fold(other)


def test_only_the_ids_of_hidden_entities_are_concealed():
    home = VisibleHome(Home([Entity("camera.door"), Entity("camera.door_2")]), frozenset({"camera.door"}))

    text = home.conceal("states.camera.door.state, camera.door_2 and CAMERA.DOOR")

    assert text == "states.something hidden.state, camera.door_2 and something hidden"
