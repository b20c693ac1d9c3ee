"""The routes to one door fit a screen, and none is lost on the way."""

import re

from ambient_bridge.control.analysis.route_groups import MOST_GROUPS, grouped
from ambient_bridge.control.analysis.routes import Route
from ambient_bridge.home.actions import Action
from ambient_bridge.home.effects import Decision
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home

DOOR = Entity("lock.door")
DIRECT = Route(DOOR, DOOR.id, Action.UNLOCK, (), Action.UNLOCK, Decision.CONFIRM)


def lamps(count, via, does=Action.UNLOCK, decision=Decision.CONFIRM):
    return [Route(DOOR, f"light.l{n}", Action.TURN_ON, via(n), does, decision) for n in range(count)]


def home_of(routes):
    home = Home()
    for route in routes:
        home.entities[route.entry] = Entity(route.entry)
    return home


def test_a_few_routes_keep_a_line_each_with_the_allowed_first_and_the_locking_last():
    unlocking = lamps(1, lambda _: ("automation.let_in",), Action.UNLOCK, Decision.ALLOW)
    locking = lamps(2, lambda _: ("automation.lock_up",), Action.LOCK, Decision.ALLOW)
    routes = [*unlocking, DIRECT, *locking]
    assert [group.routes for group in grouped([DIRECT, *locking, *unlocking])] == [(route,) for route in routes]


def test_entries_that_share_a_path_are_counted():
    routes = lamps(61, lambda _: ("automation.x",))
    home = home_of([DIRECT, *routes])
    direct, folded = grouped([DIRECT, *routes])
    assert direct.describe_entries(home) == DOOR.id
    assert (folded.describe_entries(home), folded.via) == ("any of 61 lights", ("automation.x",))


def test_paths_that_end_alike_show_only_their_end():
    [group] = grouped(lamps(40, lambda n: (f"automation.a{n}", "script.let_in")))
    assert (group.via, group.has_one_path) == (("script.let_in",), False)


def test_what_asks_is_lumped_together_at_last_and_an_allowed_opening_never_is():
    asking = lamps(100, lambda n: (f"automation.a{n}",))
    assert len(grouped([DIRECT, *asking])) <= MOST_GROUPS

    locking = lamps(30, lambda n: (f"automation.b{n}",), Action.LOCK, Decision.ALLOW)
    unlocking = lamps(1, lambda n: (f"automation.b{n}",), Action.UNLOCK, Decision.ALLOW)
    routes = [DIRECT, *asking, *locking, *unlocking]
    groups = grouped(routes)
    assert [group.routes for group in groups[:2]] == [(route,) for route in (*unlocking, DIRECT)]
    assert groups[-1].routes == tuple(locking)
    assert len(groups) <= MOST_GROUPS
    assert sorted((route for group in groups for route in group.routes), key=routes.index) == routes


def test_the_routines_that_open_a_door_are_named_and_those_that_lock_it_are_counted():
    def runs(word, does, decision):
        return [Route(DOOR, f"script.{word}{n}", Action.RUN, (), does, decision) for n in range(20)]

    opening, locking = runs("open", Action.UNLOCK, Decision.CONFIRM), runs("shut", Action.LOCK, Decision.ALLOW)
    routes = [DIRECT, *opening, *locking, *lamps(25, lambda n: (f"automation.a{n}",))]
    home, groups = home_of(routes), grouped(routes)

    lines = [" ".join([group.describe_entries(home), group.describe_middle() or "", *group.via]) for group in groups]

    words = set(re.findall(r"\w+\.\w+", " ".join(lines)))
    assert words >= {route.entry for route in opening} | {f"automation.a{n}" for n in range(25)}
    assert (lines[-1].strip(), len(lines)) == ("any of 20 scripts", MOST_GROUPS - 2)
