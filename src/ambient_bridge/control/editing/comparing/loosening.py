"""Whether changes to the registries would let any client do or see what it cannot now.

Rules go by areas, labels and IDs, and so do the targets and triggers of routines. Every verdict and every hidden set is
compared for each client and each hour, and for whichever of the changes the hub may make.

Changes to the registries are sent one request at a time, so two approvals cannot loosen together what neither does
alone. A change that makes a rule stricter passes, but cannot be undone, since its undo would loosen the rule.
"""

from collections.abc import Hashable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from weakref import WeakKeyDictionary

from ambient_bridge.control.editing.comparing.baseline import Baseline
from ambient_bridge.control.editing.comparing.blind_spots import BlindSpots
from ambient_bridge.control.editing.comparing.copies import find_copies
from ambient_bridge.control.editing.comparing.ended_clients import without_ended_presets
from ambient_bridge.control.editing.comparing.findings import Caution, Findings, Loosening
from ambient_bridge.control.editing.comparing.route_changes import RouteComparison
from ambient_bridge.control.editing.comparing.rule_changes import RuleComparison
from ambient_bridge.control.editing.comparing.scenarios import Scenarios, TooManyCombinations
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.home.home import Home
from ambient_bridge.home.registry_changes import RegistryChange
from ambient_bridge.home.routines.configuration import Configuration
from ambient_bridge.planner.graph import Graph
from ambient_bridge.policy.binding import bind
from ambient_bridge.worker import in_worker


@dataclass(frozen=True, slots=True)
class RegistryComparison:
    """What some changes would mean for the policy. Each list is in the order of the changes."""

    loosenings: list[Loosening]
    """Why they must be denied. With none, no subset of them loosens anything."""
    cautions: list[Caution]
    """What the owner must be shown, and must approve, if they are not denied."""
    links: Mapping[int, Set[str]] = field(default_factory=dict)
    """By the position of a change, the fingerprints of what routines gain or lose by it. Its undo needs them."""
    reached_by: Mapping[int, Sequence[str]] = field(default_factory=dict)
    """By the position of a change, the names of the routines that gain a harmless target. Some may be hidden."""


_SENSORS = ("sensor.", "binary_sensor.")
_latest: WeakKeyDictionary[Graph, tuple[Hashable, RegistryComparison]] = WeakKeyDictionary()
"""The last comparison, with all that it rests on. A request is compared in its dry run, when it is made and when it is
approved, and mostly nothing changes in between."""


async def compare(
    context: PlanContext, changes: Sequence[RegistryChange], undone_links: Set[str] = frozenset()
) -> RegistryComparison:
    """Compare the home as it is with what these changes may make of it. The worker does so, on a copy.

    For an undo, `undone_links` are the `links` of the comparison that the undone request passed.
    """
    if not changes:
        return RegistryComparison([], [])
    context = replace(context, policy=await without_ended_presets(context))
    graph = await context.definitions.graph()
    key = (tuple(changes), frozenset(undone_links), _circumstances(context))
    if graph in _latest:
        latest_key, comparison = _latest[graph]
        if latest_key == key:
            return comparison
    copy = context.home.whole.copier()
    comparison = await in_worker(lambda: _compare(context, copy(), graph.configuration, changes, undone_links))
    _latest[graph] = key, comparison
    return comparison


def _circumstances(context: PlanContext) -> Hashable:
    """Return all that a comparison may rest on besides the graph. No plan goes by what a sensor reads just now."""
    home = context.home.whole
    policy = context.policy
    states = frozenset((id, entity.state) for id, entity in home.entities.items() if not id.startswith(_SENSORS))
    unavailable = frozenset(id for id in home.unavailable if not home.entities[id].available)
    ended = tuple(rule.has_expired(context.now) for rule in policy.rules)
    rules = (policy.meaning, repr(policy.examples), ended, repr(context.remembered))
    return context.caller, context.has_guard, context.now.date(), home.shape, rules, states, unavailable


def _compare(
    context: PlanContext,
    home: Home,
    configuration: Configuration,
    changes: Sequence[RegistryChange],
    undone_links: Set[str],
) -> RegistryComparison:
    # The home may have changed since the policy was bound.
    policy = bind(context.policy, home)
    context = replace(context, policy=policy, home=policy.view(home, context.caller))
    try:
        scenarios = Scenarios(home, policy, changes)
    except TooManyCombinations as error:
        reason = "too many of these changes bear on one entity to be compared, so send them in several requests"
        return RegistryComparison([Loosening(error.position, (), reason)], [])
    findings = Findings(scenarios, context.home.hidden)
    RuleComparison(scenarios, policy, configuration, context.now, findings).compare()
    baseline = Baseline(context, home, configuration, [entity.id for entity in scenarios.touched])
    routes = RouteComparison(baseline, scenarios, findings, undone_links)
    routes.compare()
    find_copies(baseline, scenarios, routes.links, findings)
    BlindSpots(baseline, scenarios, routes, findings).look()
    return RegistryComparison(findings.loosenings, findings.cautions, routes.links.fingerprints, findings.reached_by)
