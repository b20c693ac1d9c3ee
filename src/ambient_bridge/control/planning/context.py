"""The context that a request is planned in."""

from dataclasses import dataclass, field
from datetime import datetime

from ambient_bridge.access.tokens import Tokens
from ambient_bridge.approvals.operations import Operations
from ambient_bridge.control.planning.read_versions import ReadVersions
from ambient_bridge.control.planning.steps import Step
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
    """All that a request is planned against: who asks, the home as they may see it, the policy and the time."""

    caller: Caller
    home: VisibleHome
    """The home without what is hidden from the caller. Names are looked up here, and effects in `home.whole`."""
    policy: Policy
    """The policy in force, with the names in its rules resolved in this home."""
    now: datetime
    """When planning began: the home is at least as new as this. With `is_ahead`, when the plan would be sent."""
    read_only: bool
    hub: Hub
    definitions: Definitions
    operations: Operations
    checked_routines: set[str] = field(default_factory=set, compare=False)
    """The IDs of the routines whose cached definitions have already been checked against the hub."""
    shows_names: bool = field(default=True, kw_only=True)
    """False where only a plan's decision is used. The planner then keeps its cached work across a rename."""
    has_guard: bool = field(default=False, kw_only=True)
    """The guard is in the hub, and will ask about each call that keeps the context of a write."""
    remembered: RememberedRoutes = field(default_factory=dict, kw_only=True)
    """What earlier requests were seen to lead to, although their plans did not show it."""
    is_ahead: bool = field(default=False, kw_only=True)
    """The plan is for later, so a device that is out of reach or busy just now is judged as if it were not."""
    read_versions: ReadVersions = field(default_factory=ReadVersions, kw_only=True, compare=False)
    tokens: Tokens | None = field(default=None, kw_only=True, compare=False)
    """The clients' tokens. Without them, no client is known to have been revoked or to have expired."""

    def decide(self, effect: Effect) -> Verdict:
        """Return the policy's verdict on one effect, for this caller at this time."""
        return decide(self.policy, effect, self.caller, self.now, read_only=self.read_only)

    def lacks_code(self, step: Step) -> bool:
        """Tell whether the step's device needs a code that is not in the settings, so the owner has to type it."""
        if step.effect.subject.id in self.hub.settings.device_codes:
            return False
        return any(move.needs_code for move in step.moves)
