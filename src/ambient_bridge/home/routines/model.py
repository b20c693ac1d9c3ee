"""A scene, a script or an automation, whichever way it was spelled. Templates stay text and are never rendered."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from ambient_bridge.redaction import Json

ANY = "*"
DEFINED = ("scene", "script", "automation")
"""The domains whose entities have a definition."""


class By(StrEnum):
    ID = "id"
    """An entity ID, or an entity's registry UUID."""
    DEVICE = "device"
    AREA = "area"
    FLOOR = "floor"
    LABEL = "label"
    ALL = "all"
    """Every entity of a domain, or of `ANY` domain."""
    SCRIPT_KEY = "script_key"
    """A script called as a service. Its key outlives a change of its entity ID."""
    TEMPLATE = "template"
    """An entity whose state a template reads."""
    TEXT = "text"
    """Text that may be an entity ID, the folded name of a place or label, `domain.*` or `ANY`."""


class Name(NamedTuple):
    by: By
    value: str


@dataclass(frozen=True, slots=True)
class Target:
    names: tuple[Name, ...] = ()
    excluded: tuple[Name, ...] = ()
    templated: bool = False
    """A template may add anything to `names`."""


@dataclass(frozen=True, slots=True)
class Setting:
    """One member of a scene."""

    entity_id: str
    state: str | None = None
    """None when it cannot be known."""
    attributes: Mapping[str, Json] = field(default_factory=dict, repr=False)


@dataclass(frozen=True, slots=True)
class Call:
    """A service call. A device action and a `scene:` step are read as the call that they make."""

    service: str | None
    """`domain.service`, or None when a template or an integration chooses it."""
    target: Target = Target()
    data: Mapping[str, Json] = field(default_factory=dict, repr=False)
    """Unredacted, without the target's keys."""
    open_ended: bool = False
    """A template may add any key to `data`."""
    settings: tuple[Setting, ...] = ()
    """Of `scene.apply` and `scene.create`."""

    @property
    def domain(self) -> str:
        return (self.service or "").partition(".")[0]

    @property
    def name(self) -> str:
        return (self.service or "").partition(".")[2]


@dataclass(frozen=True, slots=True)
class BusEvent:
    type: str
    facts: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The part of its data that is known, as text."""
    names: frozenset[Name] = frozenset()


@dataclass(frozen=True, slots=True)
class Trigger:
    path: str
    platform: str
    names: frozenset[Name] = frozenset()
    enabled: bool = True
    to: frozenset[str] | None = None
    """The only states that fire it. None for any."""
    not_to: frozenset[str] = frozenset()
    domains: frozenset[str] | None = None
    """The only domains that it takes from a device, a place or a label. None for any."""
    events: tuple[BusEvent, ...] = ()
    """What it listens for, with the data that it insists on. A templated type is `ANY`."""


class Form(StrEnum):
    CALL = "call"
    EVENT = "event"
    CONDITION = "condition"
    DELAY = "delay"
    WAIT = "wait"
    STOP = "stop"
    VARIABLES = "variables"
    RESPONSE = "response"
    BRANCH = "branch"
    """`choose`, `if` and `repeat`: any of its branches may or may not run."""
    BLOCK = "block"
    """`sequence` and `parallel`: all of its branches run."""
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class Instruction:
    """One step of a script or an automation."""

    path: str
    """As a trace has it, such as `action/0/choose/1/sequence/0`."""
    form: Form
    enabled: bool | None = True
    """None when a template decides."""
    call: Call | None = None
    event: BusEvent | None = None
    awaits: tuple[Trigger, ...] = ()
    seconds: float = 0
    """Of a delay that no template decides."""
    reads: frozenset[Name] = frozenset()
    """What its conditions, data and templates name, its branches apart."""
    branches: tuple[tuple["Instruction", ...], ...] = ()


@dataclass(frozen=True, slots=True)
class Routine:
    fingerprint: str
    source: Mapping[str, Json] = field(default_factory=dict, repr=False)
    """As the hub has loaded it, secrets included: show only `redact_definition` of it."""
    triggers: tuple[Trigger, ...] = ()
    checks: frozenset[Name] = frozenset()
    """What an automation's conditions name."""
    variables: frozenset[Name] = frozenset()
    instructions: tuple[Instruction, ...] = ()
    settings: tuple[Setting, ...] = ()
    """Of a scene."""


def is_template(value: object) -> bool:
    return isinstance(value, str) and ("{{" in value or "{%" in value or "{#" in value)
