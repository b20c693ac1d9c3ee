"""The tool that tells a caller what it may do. Rules are described and never named: a name may give away anything."""

from pydantic import Field

from ambient_bridge.contract.answers import Answer
from ambient_bridge.contract.arguments import NoArguments
from ambient_bridge.home.caller import Scope
from ambient_bridge.home.sounds import SPEAKER_DOMAINS
from ambient_bridge.policy.wording import permissions_for
from ambient_bridge.tools.tool import ToolCall, read_tool

_READ_ONLY = "The bridge is in read-only mode, so nothing can be changed. Only the owner can turn that off."
_READ_SCOPE = "This client may only read. Only the owner can give it more."
_SUSPENDED = "Every change is refused until the owner repairs the policy, on the console's Policy page."
_SOUNDS_ASK = (
    "Asks the owner before announce or play_address on any speaker, even where any action is allowed or trusted, "
    "unless that very action is listed as allowed or trusted."
)
_BY_RULES = (
    "Whatever is not allowed is denied; asks, denied and limits override allowed. What is trusted does not ask, "
    "unless it may open something guarded, or passes data of yours to a step that the bridge cannot see. "
    "A request is judged by all that it will really do, through groups, routines and automations. "
    "dry_run gives the verdict on one."
)


class Permissions(Answer):
    client: str
    mode: str
    scope: Scope
    summary: str
    allowed: list[str]
    asks: list[str]
    trusted: list[str] = Field(default_factory=list)
    denied: list[str]
    limits: list[str]
    services: list[str]
    max_entities: int | None = None
    max_writes_per_minute: int | None = None


@read_tool("My permissions")
async def ha_get_permissions(call: ToolCall, _: NoArguments) -> Permissions:
    """What you may do at once, what needs the owner's approval, and what is denied."""
    home, caller, read_only = await call.home(), call.caller, call.bridge.settings.read_only
    policy = call.bridge.policy.bound(home.whole)
    rules = permissions_for(policy, caller, home, read_only=read_only)
    barred = _READ_ONLY if read_only else None if caller.scope.covers(Scope.CONTROL) else _READ_SCOPE
    has_a_speaker = any(home.ids("domain", domain) for domain in SPEAKER_DOMAINS)
    return Permissions(
        client=caller.name,
        mode="read_only" if read_only else "control",
        scope=caller.scope,
        summary=barred or (_SUSPENDED if policy.missing else _BY_RULES),
        allowed=list(rules.allowed),
        asks=[*rules.asks, _SOUNDS_ASK] if has_a_speaker and not barred else list(rules.asks),
        trusted=list(rules.trusted),
        denied=list(rules.denied),
        limits=list(rules.limits),
        services=list(rules.services),
        max_entities=None if barred else policy.max_entities,
        max_writes_per_minute=None if barred else policy.max_writes_per_minute,
    )
