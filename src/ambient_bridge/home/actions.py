"""What can be done to a thing, in the words that tools, policy rules and the audit log share.

A new action also goes into the arguments of `control/requests/control.py` or `access.py`, and into `docs/policy.md`. If
its name does not read as a verb, give it words in `approvals/effect_words.py`.
"""

from collections.abc import Mapping
from enum import StrEnum
from typing import TypeAlias

from ambient_bridge.home.kinds import Kind


class Action(StrEnum):
    """Something that is done to a subject. One action may stand for several of Home Assistant's services."""

    TURN_ON = "turn_on"
    TURN_OFF = "turn_off"
    TOGGLE = "toggle"  # only ever asked for: it is resolved before it is judged
    PULSE = "pulse"
    SET = "set"
    OPEN = "open"
    CLOSE = "close"
    STOP = "stop"
    PLAY = "play"
    PAUSE = "pause"
    NEXT = "next"
    PREVIOUS = "previous"
    MUTE = "mute"
    UNMUTE = "unmute"
    ANNOUNCE = "announce"  # speaking words that the client supplies
    PLAY_ADDRESS = "play_address"  # playing from an address that the client supplies
    START = "start"
    DOCK = "dock"
    LOCK = "lock"
    UNLOCK = "unlock"
    ARM_HOME = "arm_home"
    ARM_AWAY = "arm_away"
    ARM_NIGHT = "arm_night"
    DISARM = "disarm"
    TRIGGER = "trigger"  # setting an alarm off, which only a routine can do
    RUN = "run"
    ENABLE = "enable"
    DISABLE = "disable"
    RUN_UNSEEN = "run_unseen"
    NOTIFY = "notify"
    NOTE = "note"
    EDIT_TODO = "edit_todo"
    EDIT_CALENDAR = "edit_calendar"
    CREATE = "create"
    CHANGE = "change"
    DELETE = "delete"


MANAGING = frozenset({Action.CREATE, Action.CHANGE, Action.DELETE})
SECURING = frozenset({Action.LOCK, Action.CLOSE, Action.ARM_HOME, Action.ARM_AWAY, Action.ARM_NIGHT})
ON_OTHER = frozenset({Action.SET, Action.RUN})
"""The actions by which a rule catches a call on something of the kind `other`. They catch those of `ALSO_OTHER` too."""
# A voice assistant may obey a speaker, so these ask until a rule spells them out.
CLIENT_SOUNDS = frozenset({Action.ANNOUNCE, Action.PLAY_ADDRESS})

# Whatever is done to a stand-in is judged as this, since nobody can tell which of its actions is the one that opens.
OPENING: Mapping[Kind, Action] = {
    Kind.LOCK: Action.UNLOCK,
    Kind.GATE: Action.OPEN,
    Kind.ALARM: Action.DISARM,
    Kind.VALVE: Action.OPEN,
    Kind.SIREN: Action.TURN_ON,
}

TEMPERATURES = ("temperature", "temperature_low", "temperature_high")
NUMERIC_VALUES = (
    *("brightness_percent", "color_temperature_kelvin", "position", "tilt", "speed_percent"),
    *(*TEMPERATURES, "humidity", "volume_percent", "value"),
)

Value: TypeAlias = float | str | bool
Values: TypeAlias = Mapping[str, Value]
"""Keyed by the tools' value names. In a `Change` or an `Effect` they are absolute, temperatures are in the home's
unit and come with `temperature_unit` ("C" or "F"), and a value that cannot be known (a template) is `UNKNOWN_VALUE`."""

UNKNOWN_VALUE = "(unknown)"
