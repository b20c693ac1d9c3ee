"""From a service call as it was written to the calls that it may turn out to be."""

import re
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from ambient_bridge.home.devices.table import device_types
from ambient_bridge.home.routines.configuration import Configuration
from ambient_bridge.home.routines.model import ANY, TARGET_KEYS, By, Name, Target, WrittenCall, is_template
from ambient_bridge.home.services.table import ServiceInfo
from ambient_bridge.home.templates.inspection import fields, items, options, texts
from ambient_bridge.home.templates.members import FAILED
from ambient_bridge.home.templates.values import (
    UNDEFINED,
    UNKNOWN,
    Abstract,
    constant,
    join,
    list_within,
    one_of,
    record,
    without,
)
from ambient_bridge.planner.device_changes import CallData
from ambient_bridge.planner.evaluator import Evaluator
from ambient_bridge.planner.relevance import SplitCall
from ambient_bridge.planner.service_kinds import table_row_for
from ambient_bridge.planner.variables import NO_SOURCES, Binding, RunArguments, Sources, Variables, may_be_undefined
from ambient_bridge.redaction import Json

_SERVICE = re.compile(r"[a-z0-9_]+\.[a-z0-9_]+")
_SCRIPT_SERVICES = frozenset({"script.turn_on", "script.turn_off", "script.toggle", "script.reload"})


class ResolvedTarget(NamedTuple):
    """What a call's target may name, once its templates have been evaluated."""

    known: Target = Target()
    """All that it may name, as far as that can be listed."""
    stems: frozenset[str] = frozenset()
    """It may also name any entity whose ID starts with one of these. The empty stem is any entity."""
    sure: bool = True
    """It names all of `known` every time."""


class MergedData(NamedTuple):
    """A call's or an event's data, with all its parts evaluated and merged as Home Assistant merges them."""

    values: Mapping[str, Abstract]
    open_ended: bool
    """It may have any other key too."""
    sources: Sources
    key_sources: Mapping[str, Sources] | None = None
    """The sources of each key, where they can be told apart."""


@dataclass(frozen=True)
class ResolvedCall:
    """One service that a step may call. A script that is called by its name is a `script.turn_on` that `blocks`."""

    service: str | None
    """None where it cannot be known."""
    target: ResolvedTarget = field(default_factory=ResolvedTarget)
    data: Mapping[str, Abstract] = field(default_factory=dict, repr=False)
    open_ended: bool = False
    sources: Sources = NO_SOURCES
    blocks: bool = False
    """The next step waits until the routine that it runs has ended."""
    is_device_action: bool = False
    """An integration chooses what it does, and may do that without calling any service."""
    key_sources: Mapping[str, Sources] | None = field(default=None, repr=False)
    """The sources of each key of its data and target, and under `variables.NAME` of each variable that it passes."""
    service_sources: Sources = NO_SOURCES
    """The sources of the template that names the service."""
    is_only_service: bool = True
    """False where its step may call another service instead."""
    target_data: Mapping[str, Abstract] = field(default_factory=dict, repr=False)
    """The keys that `target` was resolved from."""
    supplied: frozenset[str] = frozenset()
    """The keys that hold what a client passed as a script's variables."""
    text_keys: frozenset[str] = frozenset()
    """The keys that may hold the client's own text, by whatever way it came."""

    @cached_property
    def domain(self) -> str:
        """Return the service's domain, which is empty where the service is not known."""
        return (self.service or "").partition(".")[0]

    @cached_property
    def name(self) -> str:
        """Return the service's name without its domain."""
        return (self.service or "").partition(".")[2]

    @cached_property
    def meaning(self) -> tuple[object, ...]:
        """Return a key that is equal for two calls that do the same to an entity."""
        data = frozenset(self.data.items())
        return self.service, data, self.open_ended, self.is_device_action, self.supplied, self.text_keys

    @cached_property
    def identity(self) -> frozenset[object]:
        """Return a key that is equal for two calls that do the same to the same entities.

        It is a frozen set of one item, as a frozen set works its hash out only once.
        """
        return frozenset([(self.meaning, self.target)])

    @cached_property
    def arguments(self) -> RunArguments:
        """Return the arguments that it gives to a script or an automation that it runs."""
        given, complete = fields(self.data.get("variables", UNKNOWN if self.open_ended else UNDEFINED))
        checks_conditions = False
        if self.service == "automation.trigger":
            given = {**given, "trigger": constant({"platform": None})}
            checks_conditions = options(self.data.get("skip_condition", UNKNOWN)) == (False,)
        if "variables" not in self.supplied:
            supplied = {name for name in given if f"variables.{name}" in self.supplied}
        elif complete:
            supplied = set(given)
        else:
            supplied = {ANY}
        return RunArguments(
            tuple(given.items()),
            others=UNDEFINED if complete else UNKNOWN,
            overrides_any=not complete,
            checks_conditions=checks_conditions,
            supplied=frozenset(supplied),
        )

    @cached_property
    def info(self) -> ServiceInfo | None:
        """Return its row in the table of services, or None for a service that a type of device describes."""
        return table_row_for(self.service or "", None if self.open_ended else self.data.keys())

    @cached_property
    def device_data(self) -> CallData:
        """Return its data in the form in which a type of device interprets it."""
        return CallData(self.data, self.open_ended)


def resolve_call(
    written: WrittenCall, arguments: SplitCall, variables: Variables, evaluator: Evaluator, configuration: Configuration
) -> list[ResolvedCall]:
    """Return a call for each service that a step may name. A name that the hub would refuse gives none."""
    data = merge_data(arguments.evaluated, variables, evaluator)
    values = dict(data.values)
    sources = data.sources
    key_sources = dict(data.key_sources or {})
    for key, config in arguments.passed_over.items():
        values[key], its_sources = evaluator.pass_over(config, variables)
        sources = sources.union(its_sources)
        _add_sources(key_sources, key, its_sources)
    data = MergedData(values, data.open_ended, sources, None if data.open_ended else key_sources)
    service = written.service
    if not is_template(service):
        return [call_with(service.strip().lower(), data, written.target_keys)]
    chosen = evaluator.evaluate(service, variables)
    data = data._replace(sources=sources.union(chosen.sources))
    calls = [call_with(name, data, written.target_keys) for name in _services(chosen.value, configuration)]
    return [replace(call, service_sources=chosen.sources, is_only_service=len(calls) == 1) for call in calls]


def merge_data(parts: Sequence[Json], variables: Variables, evaluator: Evaluator) -> MergedData:
    """Evaluate mappings and merge them, so that a later key wins where it is sure to be there."""
    merged: dict[str, Abstract] = {}
    key_sources: dict[str, Sources] = {}
    sources = NO_SOURCES
    open_ended = False
    for part in parts:
        bindings = {}
        if isinstance(part, dict) and not any(map(is_template, part)):
            for key, config in part.items():
                result = evaluator.evaluate(config, variables)
                bindings[key] = Binding(without(result.value, FAILED), result.sources)
                sources = sources.union(result.sources)
        else:
            # A template gives the whole mapping, or one of its keys.
            result = evaluator.evaluate(part, variables)
            sources = sources.union(result.sources)
            values, complete = fields(result.value)
            for key, value in values.items():
                bindings[key] = Binding(value, result.sources)
            if not complete:
                open_ended = True
                merged = dict.fromkeys(merged, UNKNOWN)
        for key, (value, its_sources) in bindings.items():
            if may_be_undefined(value):
                value = join(merged.get(key, UNKNOWN if open_ended else UNDEFINED), value)
            merged[key] = value
            _add_sources(key_sources, key, its_sources)
            if key == "variables":
                for name, of_variable in _sources_by_variable(part, its_sources, variables, evaluator).items():
                    _add_sources(key_sources, name, of_variable)
    return MergedData(merged, open_ended, sources, None if open_ended else key_sources)


def known_data(data: Mapping[str, Json]) -> MergedData:
    """Return the data of a call in which every value is known, as in a client's own call or one that the hub makes."""
    return MergedData({key: constant(value) for key, value in data.items()}, False, NO_SOURCES)


def _add_sources(key_sources: dict[str, Sources], key: str, more: Sources) -> None:
    key_sources[key] = key_sources.get(key, NO_SOURCES).union(more)


def _sources_by_variable(part: Json, whole: Sources, variables: Variables, evaluator: Evaluator) -> dict[str, Sources]:
    """Return the sources of each of the `variables` in a call's data. `whole` are those of all of them together."""
    written = part.get("variables") if isinstance(part, dict) else None
    if not isinstance(written, dict) or any(map(is_template, written)):
        return {f"variables.{ANY}": whole}
    return {f"variables.{name}": evaluator.evaluate(config, variables).sources for name, config in written.items()}


def call_with(service: str | None, data: MergedData, target_keys: Set[str] = frozenset()) -> ResolvedCall:
    """Return the call of one service, with the target taken out of its data. `target_keys` were written as a target."""
    if service and service.startswith("script.") and service not in _SCRIPT_SERVICES:
        return _call_of_script(service.removeprefix("script."), data, target_keys)
    target_data = {}
    service_data = {}
    for key, value in data.values.items():
        if key in TARGET_KEYS:
            target_data[key] = value
        elif key != "exclude":
            service_data[key] = value
    return ResolvedCall(
        service,
        resolve_target(data),
        service_data,
        data.open_ended,
        data.sources,
        blocks=service == "automation.trigger",
        key_sources=data.key_sources,
        target_data=target_data,
    )


def _call_of_script(script_key: str, data: MergedData, target_keys: Set[str]) -> ResolvedCall:
    """Return a call of a script by its name as a `script.turn_on` that blocks, with all the data as its variables."""
    variables = dict(data.values)
    for key in target_keys & data.values.keys():
        variables[key] = _as_the_hub_lists_it(key, data.values[key])
    key_sources = None
    if data.key_sources is not None:
        key_sources = {f"variables.{key}": sources for key, sources in data.key_sources.items()}
    return ResolvedCall(
        "script.turn_on",
        ResolvedTarget(Target((Name(By.SCRIPT_KEY, script_key),))),
        {"variables": record(variables, complete=not data.open_ended)},
        sources=data.sources,
        blocks=True,
        key_sources=key_sources,
    )


def resolve_target(data: MergedData) -> ResolvedTarget:
    """Return what the target keys of some data may name."""
    names: list[Name] = []
    stems = {""} if data.open_ended else set()
    sure = not data.open_ended
    for key in TARGET_KEYS:
        if key in data.values:
            own_names, own_stems = _named_by(key, data.values[key])
            names += own_names
            stems |= own_stems
            sure = sure and _is_fixed(data.values[key])
    return ResolvedTarget(Target(tuple(names), _excluded(data)), frozenset(stems), sure)


def _as_the_hub_lists_it(key: str, value: Abstract) -> Abstract:
    """Return a key of a target as a script gets it: as a list of plain IDs, and sometimes as it was written."""
    names, stems = _named_by(key, value)
    if stems or (key == "entity_id" and any("." not in name.value for name in names)):
        return UNKNOWN
    ids = [name.value for name in names]
    return join(value, constant(ids) if _is_fixed(value) else list_within(one_of(ids)))


def _is_fixed(value: Abstract) -> bool:
    """Tell whether a value is sure to be there, and is always the same."""
    return len(options(value) or ()) == 1 and not may_be_undefined(value)


def _named_by(key: str, value: Abstract) -> tuple[list[Name], set[str]]:
    """Return the names that one key of a target may hold, and the stems of the entity IDs that cannot be listed."""
    possible = texts(value)
    if key != "entity_id":
        names = [Name(TARGET_KEYS[key], text) for text in sorted(possible.exact)]
        return names, {""} if possible.stems else set()
    names = []
    for item in items(value) or (value,):
        for text in sorted(texts(item).exact):
            for part in text.split(","):
                entity_id = part.strip().lower()
                if entity_id == "all":
                    names.append(Name(By.ALL, ANY))
                elif entity_id:
                    names.append(Name(By.ID, entity_id))
    # A stem that does not reach the dot may be of any domain.
    return names, {stem.lower() if "." in stem else "" for stem in possible.stems}


def _excluded(data: MergedData) -> tuple[Name, ...]:
    """Return the names under a target's `exclude`. Only an exclusion that is sure to hold may take anything out."""
    exclude = data.values.get("exclude")
    if exclude is None or data.open_ended or not _is_fixed(exclude):
        return ()
    names = []
    for key, value in fields(exclude)[0].items():
        if key in TARGET_KEYS:
            names += [name for name in _named_by(key, value)[0] if name.by is not By.ALL]
    return tuple(names)


def _services(value: Abstract, configuration: Configuration) -> Iterator[str | None]:
    """Yield each service that a template may name, and None if it may name one that cannot be known."""
    found = texts(value)
    for text in sorted(found.exact):
        service = text.strip().lower()
        if _SERVICE.fullmatch(service) and not _is_missing(service, configuration):
            yield service
    for text in sorted(found.stems):
        stem = text.lstrip().lower()
        offered = sorted(service for service in configuration.services if service.startswith(stem))
        if "." in stem and offered:
            yield from offered
        elif stem.startswith("notify."):
            yield stem
        else:
            yield None


def _is_missing(service: str, configuration: Configuration) -> bool:
    """Tell whether the hub will never have this service, such as `light.turn_unavailable`.

    The services of a type of device do not come and go, as those of scripts and notifiers do.
    """
    domain = service.partition(".")[0]
    is_fixed = domain == "homeassistant" or (domain in device_types() and domain not in ("script", "notify"))
    return is_fixed and service not in configuration.services
