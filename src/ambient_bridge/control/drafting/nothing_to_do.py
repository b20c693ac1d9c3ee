"""Why a request to a place, a kind or a group leaves nothing to do. That is the caller's mistake, and no denial."""

from collections.abc import Iterable, Sequence

from ambient_bridge.control.drafting.targets import TargetResolver
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.errors import BridgeError, InvalidArgument, NotFound, Unsupported
from ambient_bridge.home.actions import Action
from ambient_bridge.home.devices.table import device_type
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import GUARDED, Kind
from ambient_bridge.home.subjects import require_entity

# The kind that a caller has in mind with each of these actions.
_MEANT_FOR = {
    **dict.fromkeys((Action.START, Action.DOCK), Kind.VACUUM),
    **dict.fromkeys((Action.OPEN, Action.CLOSE), Kind.BLIND),
    **dict.fromkeys((Action.PLAY, Action.NEXT, Action.PREVIOUS, Action.MUTE, Action.UNMUTE), Kind.MEDIA),
}


def require_something_to_do(
    resolver: TargetResolver, steps: Sequence[Step], reached: Iterable[Entity], kind: Kind | None = None
) -> None:
    """Raise an error that says what would work, unless a step is left for the policy to judge.

    `steps` are the resolver's, and `reached` is all that the request looked at. A guarded device that was passed over
    stays a denial.
    """
    for step in steps:
        if not step.skip or _is_guarded_from(resolver, require_entity(step.effect.subject)):
            return
    controllable = [entity for entity in reached if resolver.home.kind_of(entity) in resolver.kinds]
    if not controllable:
        what = f"no {kind}" if kind else "nothing"
        raise NotFound(f"There is {what} there for this tool to act on.", "ha_search_entities shows what is where.")
    raise _error_about_values(resolver, controllable) or _error_about_action(resolver, controllable)


def _is_guarded_from(resolver: TargetResolver, entity: Entity) -> bool:
    """Tell whether it is a guarded device that takes the action, but not through this tool."""
    kind = resolver.home.kind_of(entity)
    return kind in GUARDED and kind not in resolver.kinds and resolver.takes_action(entity)


def _error_about_values(resolver: TargetResolver, entities: Iterable[Entity]) -> BridgeError | None:
    """Return the error that blames the request's values, if they are at fault.

    A device that has the value and refuses it says more than one that lacks it.
    """
    lacking = None
    for entity in filter(resolver.takes_action, entities):
        try:
            device_type(entity.domain).command(entity, resolver.action, resolver.values, resolver.home.whole.info)
        except InvalidArgument as error:
            return error
        except Unsupported as error:
            lacking = lacking or Unsupported(f"Nothing there can do that: {error.message}", error.hint)
    return lacking


def _error_about_action(resolver: TargetResolver, entities: Iterable[Entity]) -> Unsupported:
    """Return the error that says that nothing there takes the action, and what each kind does take."""
    home = resolver.home
    taken: dict[Kind, dict[Action, None]] = {}
    for entity in entities:
        actions = device_type(entity.domain).offers(entity, home.whole.info).actions
        taken.setdefault(home.kind_of(entity), {}).update(dict.fromkeys(actions))
    message = f"Nothing there takes {resolver.action}."
    meant = _MEANT_FOR.get(resolver.action)
    if meant in resolver.kinds and meant not in taken:
        message += f" There is no {meant} there."
    hints = [f"The kind {kind} takes: {', '.join(actions)}." for kind, actions in taken.items() if actions]
    return Unsupported(message, " ".join(hints))
