"""Made-up homes for the views, which need no hub."""

from ambient_bridge.contract.answers import render
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.names import folded
from ambient_bridge.home.registries import Area, Device, Floor
from ambient_bridge.home.visible import VisibleHome

AREAS = {"kitchen": "Küche", "bedroom": "Bedroom", "study": "书房"}
DEVICES = {"printer": "Laser Printer", "multi": "Multisensor"}


def thing(id, state="off", name=None, *, unit=None, area_id=None, **fields):
    name = name or id.partition(".")[2].replace("_", " ").title()
    fields.setdefault("attributes", {"unit_of_measurement": unit} if unit else {})
    floor_id = "upstairs" if area_id == "bedroom" else None
    return Entity(id, state, name=name, names=folded(name), area_id=area_id, floor_id=floor_id, **fields)


def home_of(*entities, hidden=()):
    home = Home(entities)
    home.floors = {"upstairs": Floor("upstairs", "Upstairs", ("upstairs",))}
    home.areas = {
        id: Area(id, name, folded(name, id), floor_id="upstairs" if id == "bedroom" else None)
        for id, name in AREAS.items()
    }
    home.devices = {id: Device(id, name, folded(name)) for id, name in DEVICES.items()}
    return VisibleHome(home, frozenset(hidden))


def said(answer):
    return render(answer).data
