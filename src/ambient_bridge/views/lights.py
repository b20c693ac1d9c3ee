"""The lights that report on."""

from ambient_bridge.contract.answers import Answer, Page, Paged
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.views.entity import brightness_percent
from ambient_bridge.views.selection import each, narrowed, singly


class LightRow(Answer):
    entity_id: str
    name: str
    area: str | None = None
    brightness_percent: int | None = None
    since: str


class LightsOn(Page):
    lights: list[LightRow]
    not_reporting: int | None = None


def lit(home: VisibleHome, lights: set[str]) -> list[Entity]:
    return singly(light for light in each(home, lights) if light.state == "on")


def lights_on(home: VisibleHome, within: set[str] | None, asked: Paged) -> LightsOn:
    ids = narrowed(home.ids("domain", "light"), within)
    lights, page = asked.page(lit(home, ids), "name an area or a floor")
    rows = [
        LightRow(
            entity_id=light.id,
            name=home.conceal(light.name),
            area=home.area_name(light),
            brightness_percent=brightness_percent(light),
            since=home.whole.stamp(light.changed_at),
        )
        for light in lights
    ]
    return LightsOn(lights=rows, not_reporting=len(ids & home.whole.unavailable) or None, **page)
