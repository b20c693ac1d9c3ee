"""Gathering routes by the door that they lead to."""

from ambient_bridge.control.analysis.door_routes import by_door
from ambient_bridge.control.analysis.routes import UNSEEN, Route
from ambient_bridge.home.actions import Action
from ambient_bridge.home.effects import Decision
from ambient_bridge.home.home import Home
from ambient_bridge.home.visible import VisibleHome


def test_routes_into_the_unseen_keep_the_device_by_which_the_console_knows_them():
    route = Route(UNSEEN, "script.anything", Action.RUN, (), Action.RUN_UNSEEN, Decision.CONFIRM)
    [door] = by_door([route], VisibleHome(Home()))
    assert door.device is UNSEEN


def test_a_program_can_read_the_unseen_as_it_reads_any_other_routes_device():
    assert (UNSEEN.state, UNSEEN.device_class, UNSEEN.available) == ("unknown", None, True)
