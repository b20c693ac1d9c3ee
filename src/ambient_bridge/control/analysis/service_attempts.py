"""Every request that a client could make through `ha_call_action`, of the services that the policy grants it."""

from collections.abc import Iterator, Set
from dataclasses import dataclass

from ambient_bridge.control.analysis.attempts import Attempt
from ambient_bridge.control.drafting.targets import leaves
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.requests.call_action import CallActionRequest
from ambient_bridge.errors import InvalidArgument, NotFound
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.services.table import ServiceClass
from ambient_bridge.planner.service_kinds import GENERIC, table_row_for
from ambient_bridge.policy.rules import RuleType

# A position is judged by the way it goes, so both ends are tried.
_POSITION_KEYS = {
    "cover.set_cover_position": "position",
    "cover.set_cover_tilt_position": "tilt_position",
    "valve.set_valve_position": "position",
}


@dataclass(frozen=True, slots=True)
class GrantedService:
    """A service of the hub that some `allow` names for one client."""

    name: str
    domains: frozenset[str]
    """The domains of the entities that it can move."""
    entity_ids: frozenset[str]
    """Further entities, which the rules that grant it name."""
    is_opaque: bool
    """The bridge cannot see what a call of it does."""

    def takes(self, entity: Entity) -> bool:
        """Return whether a call aimed at this entity may move it."""
        is_its_own = self.is_opaque and entity.platform == self.name.partition(".")[0]
        return is_its_own or entity.domain in self.domains or entity.id in self.entity_ids


async def granted_services(context: PlanContext) -> list[GrantedService]:
    """Return the services that the hub has and that the context's client may be allowed to call."""
    named: dict[str, set[str]] = {}
    for rule in context.policy.of_type(RuleType.ALLOW):
        if rule.applies_to(context.caller.name):
            for service in rule.services or ():
                named.setdefault(service, set()).update(rule.reach.entities)
    if not named:
        return []
    on_hub = (await context.definitions.graph()).configuration.services
    return [_granted_service(service, named[service], on_hub) for service in sorted(named.keys() & on_hub)]


def _granted_service(service: str, named_ids: Set[str], on_hub: Set[str]) -> GrantedService:
    """Work out what one service can move. `named_ids` are the entities in the rules that grant it."""
    domain, _, name = service.partition(".")
    row = table_row_for(service, None)
    if service in GENERIC:
        domains = frozenset(other.partition(".")[0] for other in on_hub if other.endswith(f".{name}"))
    elif row and row.service_class is ServiceClass.HARMLESS:
        domains = frozenset()
    elif row and row.domains:
        domains = frozenset(row.domains)
    else:
        domains = frozenset({domain})
    is_opaque = row is not None and row.service_class is ServiceClass.OPAQUE and domain != "script"
    entity_ids = frozenset(named_ids) if is_opaque else frozenset()
    return GrantedService(service, domains, entity_ids, is_opaque)


async def aimed_at(context: PlanContext, service: GrantedService, entity: Entity) -> list[Attempt]:
    """Return the calls of the service with this entity or group as their target."""
    if not any(service.takes(member) for member, _ in leaves(context.home, entity)):
        return []
    return await _attempts(context, service, entity.id, _requests(service, [entity.id]))


async def with_no_target(context: PlanContext, service: GrantedService) -> list[Attempt]:
    """Return the bare call, by which a script runs, an event is fired or a command is sent."""
    if table_row_for(service.name, None) is None:
        return []
    return await _attempts(context, service, service.name, _requests(service, None))


def _requests(service: GrantedService, targets: list[str] | None) -> Iterator[CallActionRequest]:
    """Yield the call with no data or, for a service that sets a position, one call for each end."""
    position_key = _POSITION_KEYS.get(service.name)
    payloads = [{position_key: 100}, {position_key: 0}] if position_key else [None]
    for data in payloads:
        yield CallActionRequest.model_validate({"service": service.name, "targets": targets, "data": data})


async def _attempts(
    context: PlanContext, service: GrantedService, entry: str, requests: Iterator[CallActionRequest]
) -> list[Attempt]:
    attempts = []
    for request in requests:
        try:
            steps = await request.granted_steps(context)
        except (InvalidArgument, NotFound):
            continue
        attempts.append(Attempt(entry, steps[0].effect.change.action, steps, service.name))
    return attempts
