"""A made-up home with look-alike names, and the way to ask what a target reaches in it."""

from ambient_bridge.control.drafting.targets import TargetResolver
from ambient_bridge.errors import BridgeError
from ambient_bridge.home.actions import Action
from ambient_bridge.home.devices.table import device_type
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import EVERYDAY
from ambient_bridge.home.names import folded
from ambient_bridge.home.registries import Area, Device, Floor, HubInfo, Label
from ambient_bridge.home.visible import VisibleHome

UPSTAIRS = ("Bedroom", "Master Bedroom", "Bedroom 2")


def thing(id, name, area=None, device=None, *, device_class=None, state="off", aliases=(), **fields):
    domain = id.partition(".")[0]
    fields.setdefault("attributes", {"supported_features": 2**15 - 1})
    return Entity(
        id,
        state,
        name=name,
        names=folded(name, *aliases),
        area_id=area,
        floor_id="upstairs" if area in UPSTAIRS else None,
        device_id=device,
        device_class=device_class,
        kind=device_type(domain).kind_of(domain, device_class, device_class),
        **fields,
    )


def home_of(*entities, hidden=(), areas=(), language="en", type_names=()):
    """An area's, a device's and a label's ID is its name."""
    home = Home(entities)
    home.info = HubInfo(language=language, type_names=type_names)
    home.floors = {"upstairs": Floor("upstairs", "Upstairs", ("upstairs",))}
    home.areas = {name: Area(name, name, folded(name)) for name in (*areas, *home.values("area"))}
    home.devices = {name: Device(name, name, folded(name)) for name in home.values("device")}
    home.labels = {name: Label(name, name, folded(name)) for name in home.values("label")}
    return VisibleHome(home, frozenset(hidden))


def reach(home, target, action="turn_on", *, kinds=EVERYDAY, area=None, kind=None, **values):
    """The IDs that would be sent to, joined by spaces, or the error's code."""
    try:
        steps = TargetResolver(home, kinds, Action(action), values).by_name([target], home.place(area, None), kind)
    except BridgeError as error:
        return error.code
    return " ".join(sorted(step.effect.subject.id for step in steps if not step.skip))


THINGS = (
    thing("light.counter", "Counter", "Kitchen"),
    thing("light.kitchen_ceiling", "Ceiling", "Kitchen"),
    thing("light.status", "Status LED", "Kitchen", category="config"),
    thing("switch.kettle", "Kettle", "Kitchen", device_class="outlet"),
    thing("switch.fairy", "Fairy Lights", "Kitchen"),
    thing("light.bedroom_ceiling", "Ceiling", "Bedroom"),
    thing("fan.bedroom", "Breeze", "Bedroom"),
    thing("light.master", "Master Bedroom Light", "Master Bedroom"),
    thing("light.lamp_2", "Lamp 1", "Bedroom 2"),
    thing("light.floor", "Floor Lamp", "Living Room"),
    thing("light.fan", "Fan Light", "Living Room"),
    thing("fan.living", "Whirl", "Living Room"),
    thing("cover.left", "Left", "Living Room", device_class="curtain"),
    thing("cover.right", "Right", "Living Room", device_class="curtain"),
    thing("cover.awning", "Terrace", "Living Room", device_class="awning"),
    thing("cover.patio", "Patio", "Living Room", device_class="door"),
    thing("climate.living", "Nest", "Living Room", attributes={"supported_features": 1, "hvac_modes": ["heat"]}),
    thing("sensor.living", "Probe", "Living Room", device_class="temperature"),
    thing("light.toms", "Tom's Night Light", "Attic", labels=frozenset({"Night"})),
    thing("switch.heater", "Heater", "Attic", labels=frozenset({"Night"})),
    thing("vacuum.robo", "Roborock S7", device="Roborock S7", state="docked"),
    thing("switch.mop", "Roborock S7 Mop Drying", device="Roborock S7"),
    thing("sensor.robo", "Roborock S7 Battery", device="Roborock S7", device_class="battery", category="diagnostic"),
    thing("sensor.washer", "Miele Washer", device="Miele Washer"),
    thing("switch.beep", "Miele Washer Beep", device="Miele Washer", category="config"),
    thing("lock.front", "Front Door"),
    thing("lock.rear", "Rear Door Lock"),
    thing("binary_sensor.rear", "Rear Door", device_class="door"),
    thing("binary_sensor.skylight", "Skylight", device_class="window"),
    thing("cover.skylight", "Skylight Blind", device_class="blind"),
    thing("todo.groceries", "Groceries"),
    thing("todo.chores", "Chores"),
    thing("script.out", "Garden Lights Off"),
    thing("script.night", "Good Night"),
    thing("light.steh", "Stehlampe"),
)
