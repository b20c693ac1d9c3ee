"""Wait on the mirror until an entity reports something. It costs the hub nothing."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Annotated, Self

from pydantic import Field, model_validator

from ambient_bridge.contract.answers import Answer
from ambient_bridge.contract.arguments import Arguments, EntityName, Name
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.state_conditions import StateCondition
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.home.whereabouts import present_state

# How soon a lost hub, or an entity that went or was hidden, ends the wait. A change ends it at once.
_LOOK_AGAIN_SECONDS = 0.5


class Condition(Arguments):
    entity_id: EntityName
    state: Name | None = None
    above: float | None = None
    below: float | None = None
    timeout_seconds: Annotated[float, Field(ge=0, le=45)] = 30

    @model_validator(mode="after")
    def _can_hold(self) -> Self:
        StateCondition(self.state, self.above, self.below).require_possible()
        return self

    def holds(self, home: VisibleHome, entity: Entity) -> bool:
        return StateCondition(self.state, self.above, self.below).holds(home, entity)


class Waited(Answer):
    met: bool
    entity_id: str
    state: str
    unit: str | None = None
    waited_seconds: float


async def wait_for(look: Callable[[], Awaitable[VisibleHome]], asked: Condition) -> Waited:
    """A state that holds only for an instant is still seen. `look` gives the home as it is now, or raises."""
    home, loop = await look(), asyncio.get_running_loop()
    entity, started = home.entity(asked.entity_id), loop.time()
    condition = StateCondition(asked.state, asked.above, asked.below).for_entity(home, entity)
    seen: asyncio.Future[Entity] = loop.create_future()

    def notice(_: Entity | None, after: Entity | None) -> None:
        if after and after.id == entity.id and not seen.done() and condition.holds(home, after):
            seen.set_result(after)

    notice(None, entity)
    stop_watching = home.whole.watch(notice)
    try:
        while not seen.done() and (left := started + asked.timeout_seconds - loop.time()) > 0:
            await asyncio.wait([seen], timeout=min(left, _LOOK_AGAIN_SECONDS))
            home = await look()
            entity = home.entity(entity.id)
    finally:
        stop_watching()
    return Waited(
        met=seen.done(),
        entity_id=entity.id,
        state=present_state(home, seen.result() if seen.done() else entity),
        unit=entity.unit,
        waited_seconds=round(loop.time() - started, 1),
    )
