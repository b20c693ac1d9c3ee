"""A scene, a script or an automation, whichever way it was spelled. Templates stay text and are never rendered."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from ambient_bridge.home.templates.parsing import is_template as is_template
from ambient_bridge.redaction import Json

ANY = "*"
MQTT_MESSAGE = "(mqtt message)"
"""In place of an event's type: what `mqtt.publish` sends and an MQTT trigger hears."""
DEFINED = ("scene", "script", "automation")
"""The domains whose entities have a definition."""


class By(StrEnum):
    """The ways in which a definition can name something."""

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
    VALUE = "value"
    """A whole value that has the form of an entity ID, in a place where it may as well be something else."""
    ACTION = "action"
    """The `domain.service` that is called."""


SWEEPING = (By.DEVICE, By.AREA, By.FLOOR, By.LABEL)
"""The names that take in every entity of a device, a place or a label."""

TARGET_KEYS = {
    "entity_id": By.ID,
    "device_id": By.DEVICE,
    "area_id": By.AREA,
    "floor_id": By.FLOOR,
    "label_id": By.LABEL,
}


class Name(NamedTuple):
    """Something that a definition names, and the way in which it does."""

    by: By
    value: str


@dataclass(frozen=True, slots=True)
class Target:
    """What a service call is aimed at, as far as that is written without templates."""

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
class WrittenCall:
    """The parts of a service call that may hold templates, as the owner wrote them."""

    service: str
    arguments: tuple[Json, ...] = field(default=(), repr=False)
    """Mappings, or templates that give one, which are merged in this order: the data, and then the target."""
    target_keys: frozenset[str] = frozenset()
    """The keys that may come from its target, and not from its data."""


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
    written: WrittenCall | None = None
    """None for the action of a device whose integration chooses what it does."""

    @property
    def domain(self) -> str:
        """Return the service's domain, which is empty where the service is not known."""
        return (self.service or "").partition(".")[0]

    @property
    def name(self) -> str:
        """Return the service's name without its domain."""
        return (self.service or "").partition(".")[2]


@dataclass(frozen=True, slots=True)
class BusEvent:
    """An event on Home Assistant's bus that a step fires or a trigger listens for."""

    type: str
    facts: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The part of its data that is known, as text."""
    names: frozenset[Name] = frozenset()
    data: tuple[Json, ...] = field(default=(), repr=False)
    """Of a step that fires it: the mappings that are merged into its data, templates and all."""


@dataclass(frozen=True, slots=True)
class Trigger:
    """One trigger of an automation, or one that a step waits for."""

    path: str
    platform: str
    names: frozenset[Name] = frozenset()
    """All that it refers to, in its templates too."""
    enabled: bool = True
    to: frozenset[str] | None = None
    """The only states that fire it. None for any."""
    not_to: frozenset[str] = frozenset()
    domains: frozenset[str] | None = None
    """The only domains that it takes from a device, a place or a label. None for any."""
    events: tuple[BusEvent, ...] = ()
    """What it listens for, with the data that it insists on. A templated type is `ANY`."""
    watches: frozenset[Name] = frozenset()
    """What it names outside its templates."""
    id: str = ""
    """The value of `trigger.id` in the run that it starts."""
    index: int = 0
    source: Mapping[str, Json] = field(default_factory=dict, repr=False, compare=False)
    """As it was written."""


class ConditionType(StrEnum):
    """The types of condition that the planner can decide, and `OTHER` for the rest."""

    AND = "and"
    OR = "or"
    NOT = "not"
    TEMPLATE = "template"
    TRIGGER = "trigger"
    STATE = "state"
    NUMERIC_STATE = "numeric_state"
    OTHER = "other"
    """Nothing is known of it but the entities that it names."""


@dataclass(frozen=True, slots=True)
class RoutineCondition:
    """One condition. Those that are switched off are left out, as Home Assistant passes over them."""

    type: ConditionType
    parts: tuple["RoutineCondition", ...] = ()
    """Of `and`, `or` and `not`."""
    source: Json = field(default=None, repr=False)
    """The template of a template condition, or all of an `OTHER` one, which may hold templates."""
    names: tuple[Name, ...] = ()
    """All that it names outside its templates."""
    values: frozenset[str] = frozenset()
    """The states, or the trigger IDs, for which it holds."""
    above: float | None = None
    below: float | None = None
    any_entity: bool = False
    """One of the entities is enough."""
    lasting: bool = False
    """The state must also have lasted for a time."""


class Form(StrEnum):
    """What sort of step an instruction is."""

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
class Loop:
    """How often a `repeat` runs. It has one of these, as it was written."""

    count: Json = None
    for_each: Json = None
    while_: tuple[RoutineCondition, ...] | None = None
    until: tuple[RoutineCondition, ...] | None = None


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
    duration: Json = field(default=None, repr=False)
    """Of a delay, or the timeout of a wait, as it was written."""
    reads: frozenset[Name] = frozenset()
    """What its conditions, data and templates name, its branches apart."""
    branches: tuple[tuple["Instruction", ...], ...] = ()
    conditions: tuple[tuple[RoutineCondition, ...], ...] = ()
    """For each branch of a `choose` or an `if`, what must hold for it to be taken. A condition step has one entry."""
    loop: Loop | None = None
    variables: Mapping[str, Json] = field(default_factory=dict, repr=False)
    """What a `variables` step assigns, in order."""
    responses: frozenset[str] = frozenset()
    """The variables that it sets to what only the run will show, such as a `response_variable`."""
    enabled_by: str | None = None
    """The template that decides whether it is enabled."""
    continues_on_error: bool = False


@dataclass(frozen=True, slots=True)
class Routine:
    """The parsed definition of a script, an automation or a scene. Its `fingerprint` changes when it is edited."""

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
    conditions: tuple[RoutineCondition, ...] = ()
    """Of an automation."""
    defaults: Mapping[str, Json] = field(default_factory=dict, repr=False)
    """Its own variables, in order. One that a run is given is not worked out."""
    fields: frozenset[str] = frozenset()
    """The variables that a script asks its callers for."""
