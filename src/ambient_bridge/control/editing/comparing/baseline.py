"""The home and the policy as they are today, by which every scenario is judged."""

from collections.abc import Sequence
from dataclasses import replace

from ambient_bridge.control.editing.comparing.clients import ClientAtTime, callers_of, clients_over_time
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.home.effects import Decision, Effect, Verdict
from ambient_bridge.home.home import Home
from ambient_bridge.home.routines.configuration import Configuration


class Baseline:
    """What all the planners of one comparison share: the home and the policy as they are now, and the count of work."""

    def __init__(self, context: PlanContext, home: Home, configuration: Configuration, touched: Sequence[str]) -> None:
        """`touched` are the IDs of the entities whose entry, or whose device's, is changed."""
        self.touched = touched
        self.everyone = clients_over_time(context.policy, callers_of(context.policy), context.now)
        self.context = context
        self.home = home
        self.configuration = configuration
        self._contexts: dict[ClientAtTime, PlanContext] = {}
        self.work = 0

    def context_for(self, client: ClientAtTime) -> PlanContext:
        """Return the context in which this client would make a request."""
        if client not in self._contexts:
            policy = client.its_policy(self.context.policy)
            caller = client.caller
            view = policy.view(self.home, caller)
            self._contexts[client] = replace(
                self.context, caller=caller, home=view, policy=policy, now=client.now, read_only=False
            )
        return self._contexts[client]

    def decide(self, client: ClientAtTime, effect: Effect) -> Verdict:
        """Judge an effect on an entity of today."""
        return self.context_for(client).decide(effect)

    def allows(self, client: ClientAtTime, effect: Effect) -> bool:
        """Tell whether this client may have the effect without asking."""
        return self.decide(client, effect).decision is Decision.ALLOW

    def denies(self, client: ClientAtTime, effect: Effect) -> bool:
        """Tell whether this client may not have the effect even with approval."""
        return self.decide(client, effect).decision is Decision.DENY


def as_request(effect: Effect) -> Effect:
    """Return the same change as a client would ask for it, outside any routine."""
    return Effect(effect.subject, effect.change)
