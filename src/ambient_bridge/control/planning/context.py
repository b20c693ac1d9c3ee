"""All that a request is planned against."""

from dataclasses import dataclass, field
from datetime import datetime

from ambient_bridge.access.tokens import Tokens
from ambient_bridge.approvals.operations import Operations
from ambient_bridge.control.planning.read_versions import ReadVersions
from ambient_bridge.home.caller import Caller
from ambient_bridge.home.effects import Effect, Verdict
from ambient_bridge.home.remembered import RememberedRoutes
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.definitions import Definitions
from ambient_bridge.policy.decide import decide
from ambient_bridge.policy.rules import Policy


@dataclass(frozen=True, slots=True)
class PlanContext:
    caller: Caller
    home: VisibleHome
    """Names resolve here. Effects are judged on `home.whole`."""
    policy: Policy
    """With its names bound to this home."""
    now: datetime
    """When planning began: the home is at least as new as this. With `is_ahead`, when the plan would be sent."""
    read_only: bool
    hub: Hub
    definitions: Definitions
    operations: Operations
    checked_routines: set[str] = field(default_factory=set, compare=False)
    """Those whose cached definitions have been found, in this context, to be what the hub has."""
    shows_names: bool = field(default=True, kw_only=True)
    """False where only a plan's decision is used. A rename then costs the planner none of its work."""
    has_guard: bool = field(default=False, kw_only=True)
    """The guard is in the hub, and will ask about each call that keeps the context of a write."""
    remembered: RememberedRoutes = field(default_factory=dict, kw_only=True)
    is_ahead: bool = field(default=False, kw_only=True)
    """The plan is for later, so a device that is out of reach or busy just now is judged as if it were not."""
    read_versions: ReadVersions = field(default_factory=ReadVersions, kw_only=True, compare=False)
    tokens: Tokens | None = field(default=None, kw_only=True, compare=False)
    """Without it, no client is known to have ended."""

    def decide(self, effect: Effect) -> Verdict:
        return decide(self.policy, effect, self.caller, self.now, read_only=self.read_only)
