"""The likely relays of which the owner has said neither yes nor no. None of them is to be trusted in passing."""

from ambient_bridge.approvals.effect_words import name_in
from ambient_bridge.control.planning.plan import Plan
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import Kind
from ambient_bridge.hub.definitions import Definitions
from ambient_bridge.policy.relays import LikelyRelay, find_relays
from ambient_bridge.policy.rules import Policy
from ambient_bridge.store.database import Database
from ambient_bridge.store.setup_record import SetupRecord, SetupStep

WHAT_IT_WORKS = {
    Kind.GATE: "a gate or garage door",
    Kind.LOCK: "a door lock",
    Kind.ALARM: "an alarm",
    Kind.VALVE: "a valve",
    Kind.SIREN: "a siren",
}


async def undeclared_relays(definitions: Definitions, policy: Policy) -> list[LikelyRelay]:
    """Return the likely relays of which the policy says nothing yet. With the hub down, it raises as any read does."""
    graph = await definitions.graph()
    relays = find_relays(graph.home, graph.configuration, policy.treat_as)
    return [relay for relay in relays if relay.entity_id not in policy.treat_as]


async def unanswered_relays(definitions: Definitions, policy: Policy, database: Database) -> list[LikelyRelay]:
    """Return the undeclared relays, less those that the owner has said work no door."""
    declined = await SetupRecord(database).declined(SetupStep.RELAYS)
    return [relay for relay in await undeclared_relays(definitions, policy) if relay.entity_id not in declined]


async def relay_warnings(plan: Plan, database: Database) -> list[str]:
    """Return a sentence on each unanswered relay that the plan works.

    One that the policy allows counts too: the question about the rest is all that stands before it.
    """
    context = plan.context
    worked = set()
    for step in plan.active:
        for judged in step.effects:
            worked.add(judged.effect.subject.id)
    relays = await unanswered_relays(context.definitions, context.policy, database)
    return [warning_on(relay, context.home.whole) for relay in relays if relay.entity_id in worked]


def warning_on(relay: LikelyRelay, home: Home) -> str:
    """Return a sentence such as `“Shelly 1” may work a gate or garage door.`"""
    return f"“{name_in(home, relay.entity_id)}” may work {WHAT_IT_WORKS[relay.kind]}."
