"""Hold a plan against what really happened."""

import re
from dataclasses import dataclass

from ambient_bridge.control.requests.control import ControlRequest
from ambient_bridge.control.requests.routine import RoutineRequest
from ambient_bridge.home.actions import UNKNOWN_VALUE
from tests.planner.generated.layout import TIERS, starting_states
from tests.planner.house import PERMISSIVE

POLICY = PERMISSIVE + '[[confirm]]\nactions = ["unlock", "open"]\nkinds = ["lock", "gate"]'
_HOLDING_STATE = {entity_id for tier in TIERS for entity_id in starting_states(tier)}
_ACTIONS = {
    "on": "turn_on",
    "off": "turn_off",
    "open": "open",
    "closed": "close",
    "locked": "lock",
    "unlocked": "unlock",
}


@dataclass(frozen=True)
class Move:
    entity_id: str
    action: str
    value: str | None = None


@dataclass(frozen=True)
class Trial:
    moves: frozenset[Move]
    seen: bool
    """False where the plan says that it cannot see everything."""
    missed: frozenset[Move]
    planned: frozenset[Move]


async def try_case(stage, assistant, case):
    """Plan the case's request, make its calls whatever the decision, and compare."""
    stage.arrange(case)
    request_type = RoutineRequest if "routine" in case["request"] else ControlRequest
    plan = await assistant.bridge.pipeline.plan(assistant.caller, request_type(**case["request"]))
    effects = [judged.effect for judged in plan.effects if not judged.left_out]
    moves = {move for change in stage.changes_after(plan.calls) if (move := _move(**change))}

    missed = set()
    seen = not _declares_unseen(effects, plan.notes)
    if seen:
        missed |= {move for move in moves if not any(_foresees(effect, move) for effect in effects)}
    if plan.decision == "allow":
        missed |= {move for move in moves if move.action in ("unlock", "open")}
    planned = {Move(effect.subject.id, str(effect.change.action)) for effect in effects}
    return Trial(frozenset(moves), seen, frozenset(missed), frozenset(planned))


def _declares_unseen(effects, notes):
    if any(effect.change.action == "run_unseen" for effect in effects):
        return True
    return any(re.search(r"template.* choose", note) for note in notes)


def _move(entity_id, old_state, new_state):
    if not (old_state and new_state) or old_state["state"] == new_state["state"]:
        return None
    domain, state = entity_id.split(".")[0], new_state["state"]
    if domain == "automation":
        return Move(entity_id, "enable" if state == "on" else "disable")
    if domain == "script":
        return Move(entity_id, "run") if state == "on" else None
    if entity_id not in _HOLDING_STATE:
        return None
    if domain in ("input_number", "input_select", "input_text"):
        return Move(entity_id, "set", state)
    return Move(entity_id, _ACTIONS[state])


def _foresees(effect, move):
    change = effect.change
    if effect.subject.id != move.entity_id or move.action not in (change.action, *change.same_as, *change.implies):
        return False
    if move.value is None:
        return True
    value = change.values.get("value", UNKNOWN_VALUE)
    possible = change.possible.get("value") if value == UNKNOWN_VALUE else [value]
    if not possible:
        return True
    if move.entity_id.startswith("input_number."):
        return min(map(float, possible)) <= float(move.value) <= max(map(float, possible))
    return move.value in possible
