"""The routes to one door fit a screen, and none is lost on the way."""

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


def test_a_few_routes_keep_a_line_each_with_the_allowed_first():
    locking = lamps(2, lambda _: ("automation.lock_up",), Action.LOCK, Decision.ALLOW)
    assert [group.entries for group in grouped([DIRECT, *locking])] == [["light.l0"], ["light.l1"], [DOOR.id]]


def test_entries_that_share_a_path_are_counted():
    routes = lamps(61, lambda _: ("automation.x",))
    home = Home()
    for route in routes:
        home.entities[route.entry] = Entity(route.entry)
    direct, folded = grouped([DIRECT, *routes])
    assert direct.describe_entries(home) == DOOR.id
    assert (folded.describe_entries(home), folded.via) == ("any of 61 lights", ("automation.x",))


def test_paths_that_end_alike_show_only_their_end():
    [group] = grouped(lamps(40, lambda n: (f"automation.a{n}", "script.let_in")))
    assert (group.via, group.has_one_path) == (("script.let_in",), False)


def test_what_asks_is_lumped_together_at_last_and_what_is_allowed_never_is():
    asking = lamps(100, lambda n: (f"automation.a{n}",))
    assert len(grouped([DIRECT, *asking])) <= MOST_GROUPS

    locking = lamps(30, lambda n: (f"automation.b{n}",), Action.LOCK, Decision.ALLOW)
    unlocking = lamps(1, lambda n: (f"automation.b{n}",), Action.UNLOCK, Decision.ALLOW)
    routes = [DIRECT, *asking, *locking, *unlocking]
    groups = grouped(routes)
    assert [group.routes for group in groups[:32]] == [(route,) for route in (*locking, *unlocking, DIRECT)]
    assert sorted((route for group in groups for route in group.routes), key=routes.index) == routes
