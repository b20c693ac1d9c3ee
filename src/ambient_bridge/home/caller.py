"""Who is asking."""

from dataclasses import dataclass
from enum import StrEnum

STDIO = "stdio"
CLI = "cli"
LONGEST_NAME = 60


class Scope(StrEnum):
    """How much a caller may do at most, whatever the policy allows. Each scope includes those before it."""

    READ = "read"
    CONTROL = "control"
    MANAGE = "manage"

    def covers(self, needed: "Scope") -> bool:
        """Tell whether this scope includes the one that is needed."""
        order = list(Scope)
        return order.index(self) >= order.index(needed)


@dataclass(frozen=True, slots=True)
class Caller:
    """The token, connection or local command that makes a request."""

    id: str
    """A token's or a connection's ID, or `stdio` or `cli`. Operations and approvals belong to it."""
    name: str
    """Chosen by the owner, never by the client. Policy rules and rate limits go by it."""
    scope: Scope = Scope.READ
    trusts_prompts: bool = False
    """Whether the owner accepts an answer to an MCP prompt from this client as their own."""
