"""The Routes page's card for each device. They are drawn one at a time, as a large home has thousands of rows."""

from collections.abc import Sequence
from functools import partial

from markupsafe import Markup

from ambient_bridge.approvals.effect_words import name_in, verb
from ambient_bridge.console.rendering import render
from ambient_bridge.control.analysis.clients import Whose, joined
from ambient_bridge.control.analysis.route_groups import grouped
from ambient_bridge.control.analysis.routes import UNSEEN, Route
from ambient_bridge.control.planning.pace import give_way
from ambient_bridge.home.actions import Action
from ambient_bridge.home.effects import Decision
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import GUARDED
from ambient_bridge.home.visible import VisibleHome

_MOST_DEVICES = 200


async def route_cards(routes: Sequence[Route], home: VisibleHome) -> tuple[list[Markup], int]:
    """Return the HTML of each card that fits on the page, and the number of devices that do not."""
    by_device: dict[str, list[Route]] = {}
    for route in routes:
        by_device.setdefault(route.device.id, []).append(route)
    devices = sorted(by_device.values(), key=lambda ways: _is_only_denied(ways[0].device, home))
    cards = []
    for ways in devices[:_MOST_DEVICES]:
        await give_way()
        shown = {"device": ways[0].device, "count": len(ways), "groups": grouped(ways), "unasked": _unasked(ways)}
        shown["deferred"] = sum(route.deferred for route in ways)
        helpers = {"home": home.whole, "unseen": UNSEEN, "verb": verb, "name": partial(name_in, home.whole)}
        await give_way()
        cards.append(Markup(render("route_card.html", shown | helpers)))
    return cards, len(devices) - len(cards)


def _is_only_denied(device: Entity, home: VisibleHome) -> bool:
    """A wide `deny` can cover thousands of lights, which must not push a lock off the page."""
    return device is not UNSEEN and home.kind_of(device) not in GUARDED


def _unasked(routes: Sequence[Route]) -> dict[Whose | None, list[Action]]:
    """What is done to the device without asking, by who may do it, and first what every client may."""
    allowed: dict[Action, list[Whose | None]] = {}
    for route in routes:
        if route.decision is Decision.ALLOW and not route.deferred:
            allowed.setdefault(route.does, []).append(route.clients)
    by_clients: dict[Whose | None, list[Action]] = {}
    for action, clients in allowed.items():
        by_clients.setdefault(joined(clients), []).append(action)
    return dict(sorted(by_clients.items(), key=lambda item: item[0] is not None))
