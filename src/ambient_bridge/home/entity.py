"""One thing in the home at one moment."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ambient_bridge.home.kinds import Kind
from ambient_bridge.redaction import Json

UNAVAILABLE = "unavailable"
UNKNOWN = "unknown"
DISABLED = "disabled"

LARGEST = 1e15
"""No device measures more, and sums and products of numbers this large stay finite."""
# Home Assistant does not check what an integration reports. Some lamps count up to 256.
_RANGES = {
    "brightness": (0, 256),
    "volume_level": (0, 1),
    "percentage_step": (0.001, 100),
    **dict.fromkeys(("percentage", "current_position", "current_tilt_position", "open_tilt_position"), (0, 100)),
    **dict.fromkeys(("color_temp_kelvin", "min_color_temp_kelvin", "max_color_temp_kelvin"), (1, LARGEST)),
    **dict.fromkeys(("step", "target_temp_step", "target_humidity_step"), (0, LARGEST)),
}


def is_plausible(attribute: str | None, number: float) -> bool:
    """Tell whether this attribute, or with None a state, can truly have this value."""
    least, most = _RANGES.get(attribute or "", (-LARGEST, LARGEST))
    return least <= number <= most


class Context(NamedTuple):
    """What the hub links a change to: Home Assistant's own context. `user_id` never leaves the bridge."""

    id: str = ""
    user_id: str | None = None
    parent_id: str | None = None


@dataclass(frozen=True, slots=True)
class Entity:
    """An entity's state together with its registry entry.

    State and attributes are already allowlisted and redacted. Times are epoch seconds.
    """

    id: str
    state: str = UNKNOWN
    attributes: Mapping[str, Json] = field(default_factory=dict)
    changed_at: float = 0.0
    updated_at: float = 0.0
    context: Context = field(default_factory=Context)
    name: str = ""
    names: tuple[str, ...] = ()
    """Folded: the full name, the name without the device's, and the aliases."""
    aliases: tuple[str, ...] = ()
    kind: Kind = Kind.OTHER
    """Before the policy's `treat_as`: ask `VisibleHome.kind_of` or `Policy.kind_of` for the one in force."""
    device_class: str | None = None
    original_device_class: str | None = None
    area_id: str | None = None
    """Its own, else its device's, else that device's parent's."""
    floor_id: str | None = None
    device_id: str | None = None
    labels: frozenset[str] = frozenset()
    """Label IDs: its own, its device's and its area's."""
    own_labels: frozenset[str] = frozenset()
    members: tuple[str, ...] = ()
    """Of a group or a scene, hidden ones included: show only `VisibleHome.members`."""
    wraps: str | None = None
    """The switch that this entity shows as another type."""
    inverted: bool = False
    platform: str | None = None
    unique_id: str | None = None
    registry_id: str | None = None
    config_entry_id: str | None = None
    category: str | None = None
    """`config` or `diagnostic`."""
    hidden_in_hub: bool = False
    exposed: bool = False
    """To Assist."""
    joined: tuple[str, ...] = field(default=(), repr=False)
    """The other players that this one says it plays together with, hidden ones included: never show it."""
    precision: int | None = None
    """How many decimals the hub shows of a sensor's state."""
    inherits_area: bool = False
    """Its area is its device's, and not its own."""
    original_name: str | None = None
    """What its integration calls it."""

    @property
    def domain(self) -> str:
        """Return the part of its ID before the dot."""
        return self.id.partition(".")[0]

    @property
    def own_area_id(self) -> str | None:
        """Return the area that its own entry gives it."""
        return None if self.inherits_area else self.area_id

    @property
    def available(self) -> bool:
        """Tell whether a command can reach it. One whose state is `unknown` is available."""
        return self.state not in (UNAVAILABLE, DISABLED)

    @property
    def is_group(self) -> bool:
        """Tell whether it stands for its members. A scene has members too, but is no group."""
        return self.domain == "group" or (bool(self.members) and self.domain != "scene")

    @property
    def unit(self) -> str | None:
        """Return its unit of measurement, if it has one."""
        return self.text("unit_of_measurement")

    def text(self, attribute: str) -> str | None:
        """Return a text attribute, or None if it is missing or of another type."""
        value = self.attributes.get(attribute)
        return value if isinstance(value, str) else None

    def number(self, attribute: str) -> float | None:
        """Return a numeric attribute, or None if it is missing, of another type or beyond belief."""
        value = self.attributes.get(attribute)
        if isinstance(value, int | float) and not isinstance(value, bool) and is_plausible(attribute, value):
            return value
        return None

    def options(self, attribute: str) -> tuple[str, ...]:
        """Return the texts in a list attribute, or none if it is missing or of another type."""
        value = self.attributes.get(attribute)
        return tuple(item for item in value if isinstance(item, str)) if isinstance(value, list) else ()

    def supports(self, feature: int) -> bool:
        """Tell whether its `supported_features` have any of these bits."""
        return bool(int(self.number("supported_features") or 0) & feature)


def numeric(entity: Entity) -> float | None:
    """Return an entity's state, if that is a number that a device can measure."""
    try:
        value = float(entity.state)
    except ValueError:
        return None
    return value if is_plausible(None, value) else None
