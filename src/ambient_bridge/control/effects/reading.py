"""What the searches for one step share: each definition read once, and one bound on all their work."""

from dataclasses import dataclass, field

from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.errors import HubAdminRequired, Unsupported
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.routines.index import Index
from ambient_bridge.home.routines.model import Routine
from ambient_bridge.home.routines.naming import entity_id_of, groups_of
from ambient_bridge.hub.definitions import Unreadable

_MADE_OF_ANYTHING = ("template", "bayesian")


@dataclass(slots=True)
class Reading:
    context: PlanContext
    leads_left: int
    on_trial: list[object] = field(default_factory=list)
    """The questions that a search within a search is answering just now."""
    _routines: dict[str, Routine | str] = field(default_factory=dict)
    _listening: list[Index] | None = None

    async def routine(self, entity: Entity) -> Routine | str:
        """The definition as it is now, or why there is none to read."""
        if entity.id not in self._routines:
            self._routines[entity.id] = await self._read(entity)
        return self._routines[entity.id]

    async def listening(self) -> list[Index]:
        """The automations, and the scripts that are running, which may be waiting for something."""
        if self._listening is None:
            definitions, entities = self.context.definitions, self.context.home.whole.entities
            self._listening = [await definitions.automations()]
            if running := [entities[id] for id in sorted(definitions.running_scripts)]:
                read = {script.id: await self.routine(script) for script in running}
                known = {id: routine for id, routine in read.items() if isinstance(routine, Routine)}
                self._listening.append(
                    Index(known, dict.fromkeys(read.keys() - known, "a running script is unreadable"))
                )
        return self._listening

    async def why_deaf(self) -> str | None:
        """Why something that is listening could not be read."""
        entities = self.context.home.whole.entities
        unread = (item for index in await self.listening() for item in index.unread.items())
        return next((why for id, why in unread if id in entities and entities[id].state == "on"), None)

    async def watched_templates(self) -> list[Entity]:
        """The template entities behind a trigger. Nothing says what their states are made from."""
        home, definitions = self.context.home.whole, self.context.definitions
        ids = {entity_id_of(home, id) for index in await self.listening() for id in index.watched}
        ids |= (await definitions.followers()).keys()
        watched = [home.entities[id] for id in sorted(ids) if id in home.entities]
        return [entity for entity in watched if await definitions.platform_of(entity) in _MADE_OF_ANYTHING]

    async def followers(self, entity: Entity) -> list[Entity]:
        """The sensors that the hub works out from it, or from one of its groups, such as a threshold."""
        home = self.context.home.whole
        listened = any(index.listeners for index in await self.listening())
        if not (known := await self.context.definitions.followers() if listened else None):
            return []
        ids = (id for source in (entity, *groups_of(home, entity)) for id in known.get(source.id, ()))
        return [home.entities[id] for id in ids if id in home.entities]

    async def _read(self, entity: Entity) -> Routine | str:
        try:
            return await self.context.definitions.read(entity)
        except HubAdminRequired:
            return "has a definition that only an administrator's token may read"
        except (Unsupported, Unreadable):
            return "has no definition that Home Assistant gives out"
