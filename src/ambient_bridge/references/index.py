"""Every referrer in the home, looked up by what it names, and what one caller is told of the gaps in them."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from ambient_bridge.home.phrases import some_of
from ambient_bridge.home.routines.model import Name
from ambient_bridge.home.routines.walk import Mention
from ambient_bridge.home.templates.evaluate import Environment
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.references.dashboards import dashboard_referrer, energy_referrer
from ambient_bridge.references.entities import disabled_referrer, entity_referrer
from ambient_bridge.references.library import Library
from ambient_bridge.references.model import Gap, Reason, Referrer, ReferrerType
from ambient_bridge.references.routines import routine_referrer

_MOST_NAMED = 5
_NO_DASHBOARDS = "Dashboards are not searched for a client that is kept to some areas."


class ReferenceIndex:
    """It holds hidden referrers too, as a visible one may reach an entity through them. An `await` outdates it."""

    def __init__(self, library: Library, home: VisibleHome) -> None:
        self.library, self.home = library, home
        ranks = {sort: rank for rank, sort in enumerate(ReferrerType)}
        self.referrers = sorted(filter(None, self._read()), key=lambda each: (ranks[each.sort], each.id))
        self._mentions: dict[Name, list[tuple[Referrer, Mention]]] = defaultdict(list)
        for referrer in self.referrers:
            for mention in referrer.mentions:
                self._mentions[mention.name].append((referrer, mention))

    def naming(self, name: Name) -> list[tuple[Referrer, Mention]]:
        """Return the places that have this name."""
        return self._mentions.get(name, [])

    def is_visible(self, referrer: Referrer) -> bool:
        """Tell whether the caller may know of a referrer."""
        if referrer.sort is ReferrerType.DASHBOARD:
            return not self.home.hides_dashboard(referrer.id)
        return referrer.entity is None or referrer.id not in self.home.hidden

    def unchecked(self, matters: Callable[[Referrer, Gap], bool]) -> list[str]:
        """Return a sentence for each reason why a search may have missed something, given which gaps matter to it."""
        ids: dict[Reason, dict[str, None]] = defaultdict(dict)
        for referrer in filter(self.is_visible, self.referrers):
            for gap in referrer.gaps:
                if matters(referrer, gap):
                    ids[gap.reason][self.home.conceal(referrer.id)] = None
        sentences = [f"{reason}: {some_of(list(ids[reason]), _MOST_NAMED)}." for reason in Reason if reason in ids]
        if self.home.only_areas is not None:
            return [*sentences, _NO_DASHBOARDS]
        return [*sentences, *self.library.unread]

    def _read(self) -> Iterator[Referrer | None]:
        library, home = self.library, self.home.whole
        environment = Environment(home)
        routines = {**library.automations.routines, **library.scripts.routines}
        for entity in home.entities.values():
            if entity.id in routines:
                yield routine_referrer(entity, routines[entity.id], environment)
            elif entity.domain in (ReferrerType.AUTOMATION, ReferrerType.SCRIPT):
                reason = Reason.NOT_LOADED if library.is_admin else Reason.NEEDS_ADMIN
                yield Referrer.of(ReferrerType(entity.domain), entity, [Gap(reason)])
            else:
                yield entity_referrer(entity, library.wiring.get(entity.id), environment, library.is_admin)
        yield from map(disabled_referrer, home.disabled.values())
        # A dashboard belongs to no area, and its titles and its layout tell of all of them.
        if self.home.only_areas is None:
            yield from (dashboard_referrer(*dashboard, environment) for dashboard in library.dashboards)
            yield energy_referrer(library.energy)
