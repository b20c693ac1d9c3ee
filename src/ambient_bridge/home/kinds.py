"""What a thing is, for policy's purposes. A kind comes from domain, class and device, never from a display name.

A new kind goes into `EVERYDAY` for `ha_control` to work it, or into `GUARDED` and `actions.OPENING` for
`ha_control_access`. It needs its words in `kind_words.py` and `naming/english.py`, its actions in `policy/overlap.py`,
and a place in the shipped policies and in `docs/policy.md`.
"""

from enum import StrEnum


class Kind(StrEnum):
    """What policy rules call a thing. `cover` has two kinds, and several domains may share one."""

    LIGHT = "light"
    SWITCH = "switch"
    FAN = "fan"
    BLIND = "blind"
    CLIMATE = "climate"
    WATER_HEATER = "water_heater"
    HUMIDIFIER = "humidifier"
    MEDIA = "media"
    VACUUM = "vacuum"
    LAWN_MOWER = "lawn_mower"
    HELPER = "helper"
    LOCK = "lock"
    GATE = "gate"
    ALARM = "alarm"
    VALVE = "valve"
    SIREN = "siren"
    SCENE = "scene"
    SCRIPT = "script"
    AUTOMATION = "automation"
    BUTTON = "button"
    TODO = "todo"
    CALENDAR = "calendar"
    NOTIFICATION = "notification"
    CAMERA = "camera"
    PERSON = "person"
    TRACKER = "tracker"
    SENSOR = "sensor"
    OTHER = "other"
    DASHBOARD = "dashboard"
    """No entity has this kind. It is that of a `DashboardSubject`, so that rules can speak of dashboards."""


GUARDED = frozenset({Kind.LOCK, Kind.GATE, Kind.ALARM, Kind.VALVE, Kind.SIREN})
ROUTINES = frozenset({Kind.SCENE, Kind.SCRIPT, Kind.AUTOMATION, Kind.BUTTON})
EVERYDAY = frozenset(
    {Kind.LIGHT, Kind.SWITCH, Kind.FAN, Kind.BLIND, Kind.CLIMATE, Kind.WATER_HEATER, Kind.HUMIDIFIER, Kind.MEDIA}
    | {Kind.VACUUM, Kind.LAWN_MOWER, Kind.HELPER}
)
ALSO_OTHER = (Kind.LAWN_MOWER, Kind.CALENDAR)
"""Policy files speak of these as `other` too, so what such a rule restricts holds for them."""

# A stand-in on the same device as one of these takes its kind, since many of them open that way.
LENDS_ITS_KIND = (Kind.LOCK, Kind.ALARM, Kind.GATE)
STAND_IN_DOMAINS = frozenset({"switch", "button", "select", "number", "text"})
