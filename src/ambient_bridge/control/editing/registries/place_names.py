"""Which area or label a caller means by a name, and the ID that the hub will give to one that is missing."""

from ambient_bridge.control.editing.registries.places import PlaceRegistry
from ambient_bridge.control.editing.revising.editable import Revision
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.errors import NotFound
from ambient_bridge.home.names import fold
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.registry_rows import numbered, slug_of


class PlaceNames:
    """The areas or the labels, for the length of one request."""

    def __init__(self, context: PlanContext, places: PlaceRegistry) -> None:
        self._context = context
        self._places = places
        self._seen = places.seen_in(context.home)
        self._new: dict[str, Revision] = {}

    @property
    def creations(self) -> list[Revision]:
        """Return the revisions that create the missing ones, in the order on which their IDs depend."""
        return list(self._new.values())

    def existing(self, name: str) -> str:
        """Return the ID of the one that has this ID, name or alias. Raises `NotFound` or `Ambiguous`."""
        home = self._context.home
        try:
            if self._places.key == "area":
                return home.area(name).id
            return home.label(name).id
        except NotFound:
            # To the hub, `Livingroom` is the name `Living Room`, and it would refuse to create it.
            for place in self._seen.values():
                if _unspaced(place.name) == _unspaced(name):
                    return place.id
            raise

    async def existing_or_new(self, name: str) -> str:
        """Return the ID of the one with this name, which is created if need be.

        A caller that is kept to some rooms creates none, or it could tell which other names exist.
        """
        new = self._new.get(_unspaced(name))
        if new:
            return new.id
        try:
            return self.existing(name)
        except NotFound:
            if self._context.home.only_areas is not None:
                raise
        id = await self._free_id(name)
        self._new[_unspaced(name)] = Revision(self._places, id, None, {"name": name})
        return id

    async def _free_id(self, name: str) -> str:
        slug = await slug_of(self._context.hub, name)
        taken = {*self._places.seen_in(VisibleHome(self._context.home.whole)), *(new.id for new in self.creations)}
        return next(id for id in numbered(slug) if id not in taken)


def _unspaced(name: str) -> str:
    return fold(name).replace(" ", "")
