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
from ambient_bridge.planner.variables import NO_SOURCES, RunArguments, Sources, Variables, may_be_undefined
from ambient_bridge.redaction import Json

_SERVICE = re.compile(r"[a-z0-9_]+\.[a-z0-9_]+")
_SCRIPT_SERVICES = frozenset({"script.turn_on", "script.turn_off", "script.toggle", "script.reload"})


class ResolvedTarget(NamedTuple):
    known: Target = Target()
    """All that it may name, as far as that can be listed."""
    stems: frozenset[str] = frozenset()
    """It may also name any entity whose ID starts with one of these. The empty stem is any entity."""
    sure: bool = True
    """It names all of `known` every time."""


class MergedData(NamedTuple):
    values: Mapping[str, Abstract]
    open_ended: bool
    """It may have any other key too."""
    sources: Sources
    key_sources: Mapping[str, Sources] | None = None
    """Those of each key, where they can be told apart."""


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
    """Those of each key of its data and target, and under `variables.NAME` those of each variable that it passes."""
    service_sources: Sources = NO_SOURCES
    """Those of the template that names the service."""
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
        return (self.service or "").partition(".")[0]

    @cached_property
    def name(self) -> str:
        return (self.service or "").partition(".")[2]

    @cached_property
    def meaning(self) -> tuple[object, ...]:
        """Equal for two calls that do the same to an entity."""
        data = frozenset(self.data.items())
        return self.service, data, self.open_ended, self.is_device_action, self.supplied, self.text_keys

    @cached_property
    def identity(self) -> frozenset[object]:
        """Equal for two calls that do the same to the same entities. A frozen set keeps its hash."""
        return frozenset([(self.meaning, self.target)])

    @cached_property
    def arguments(self) -> RunArguments:
        """What it gives to a script or an automation that it runs."""
        given, complete = fields(self.data.get("variables", UNKNOWN if self.open_ended else UNDEFINED))
        checks_conditions = False
        if self.service == "automation.trigger":
            given = {**given, "trigger": constant({"platform": None})}
            checks_conditions = options(self.data.get("skip_condition", UNKNOWN)) == (False,)
        supplied = {name for name in given if f"variables.{name}" in self.supplied}
        if "variables" in self.supplied:
            supplied = set(given) if complete else {ANY}
        others = UNDEFINED if complete else UNKNOWN
        return RunArguments(tuple(given.items()), others, not complete, checks_conditions, frozenset(supplied))

    @cached_property
    def info(self) -> ServiceInfo | None:
        """What the table of services says of it. None for a service that a type of device describes."""
        return table_row_for(self.service or "", None if self.open_ended else self.data.keys())

    @cached_property
    def device_data(self) -> CallData:
        return CallData(self.data, self.open_ended)


def resolve_call(
    written: WrittenCall, arguments: SplitCall, variables: Variables, evaluator: Evaluator, configuration: Configuration
) -> list[ResolvedCall]:
    """Return a call for each service that a step may name. A name that the hub would refuse gives none."""
    data = merge_data(arguments.evaluated, variables, evaluator)
    values, sources, key_sources = dict(data.values), data.sources, dict(data.key_sources or {})
    for key, config in arguments.passed_over.items():
        values[key], its_sources = evaluator.pass_over(config, variables)
        sources = sources.union(its_sources)
        key_sources[key] = key_sources.get(key, NO_SOURCES).union(its_sources)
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
    given: Mapping[str, Abstract]
    open_ended, sources = False, NO_SOURCES
    key_sources: dict[str, Sources] = {}
    for part in parts:
        if isinstance(part, dict) and not any(map(is_template, part)):
            results = {key: evaluator.evaluate(config, variables) for key, config in part.items()}
            given, complete = {key: without(result.value, FAILED) for key, result in results.items()}, True
        else:
            results = {"": evaluator.evaluate(part, variables)}
            given, complete = fields(results[""].value)
        for result in results.values():
            sources = sources.union(result.sources)
        if not complete:
            open_ended, merged = True, dict.fromkeys(merged, UNKNOWN)
        for key, value in given.items():
            earlier = merged.get(key, UNKNOWN if open_ended else UNDEFINED)
            merged[key] = join(earlier, value) if may_be_undefined(value) else value
            result = results[key] if key in results else results[""]
            key_sources[key] = key_sources.get(key, NO_SOURCES).union(result.sources)
            if key == "variables":
                for name, its_sources in _sources_by_variable(part, result.sources, variables, evaluator).items():
                    key_sources[name] = key_sources.get(name, NO_SOURCES).union(its_sources)
    return MergedData(merged, open_ended, sources, None if open_ended else key_sources)


def _sources_by_variable(part: Json, whole: Sources, variables: Variables, evaluator: Evaluator) -> dict[str, Sources]:
    """Return the sources of each of the `variables` in a call's data. `whole` are those of all of them together."""
    written = part.get("variables") if isinstance(part, dict) else None
    if not isinstance(written, dict) or any(map(is_template, written)):
        return {f"variables.{ANY}": whole}
    return {f"variables.{name}": evaluator.evaluate(config, variables).sources for name, config in written.items()}


def call_with(service: str | None, data: MergedData, target_keys: Set[str] = frozenset()) -> ResolvedCall:
    """Return the call of one service, with the target taken out of its data. `target_keys` were written as a target."""
    if service and service.startswith("script.") and service not in _SCRIPT_SERVICES:
        script = ResolvedTarget(Target((Name(By.SCRIPT_KEY, service.removeprefix("script.")),)))
        as_lists = {key: _as_the_hub_lists_it(key, data.values[key]) for key in target_keys & data.values.keys()}
        variables = record({**data.values, **as_lists}, complete=not data.open_ended)
        by_name = data.key_sources and {f"variables.{key}": sources for key, sources in data.key_sources.items()}
        passed = {"variables": variables}
        return ResolvedCall("script.turn_on", script, passed, sources=data.sources, blocks=True, key_sources=by_name)
    rest = {key: value for key, value in data.values.items() if key not in TARGET_KEYS and key != "exclude"}
    blocks = service == "automation.trigger"
    target = resolve_target(data)
    aimed = {key: value for key, value in data.values.items() if key in TARGET_KEYS}
    return ResolvedCall(
        service, target, rest, data.open_ended, data.sources, blocks, key_sources=data.key_sources, target_data=aimed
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
    """A script gets a key of its target as a list of plain IDs, and sometimes as it was written."""
    names, stems = _named_by(key, value)
    if stems or (key == "entity_id" and any("." not in name.value for name in names)):
        return UNKNOWN
    ids = [name.value for name in names]
    return join(value, constant(ids) if _is_fixed(value) else list_within(one_of(ids)))


def _is_fixed(value: Abstract) -> bool:
    return len(options(value) or ()) == 1 and not may_be_undefined(value)


def _named_by(key: str, value: Abstract) -> tuple[list[Name], set[str]]:
    found = texts(value)
    if key != "entity_id":
        return [Name(TARGET_KEYS[key], text) for text in sorted(found.exact)], {""} if found.stems else set()
    in_order = [text for item in items(value) or (value,) for text in sorted(texts(item).exact)]
    ids = [part.strip().lower() for text in in_order for part in text.split(",")]
    stems = {stem.lower() if "." in stem else "" for stem in found.stems}
    return [Name(By.ALL, ANY) if id == "all" else Name(By.ID, id) for id in ids if id], stems


def _excluded(data: MergedData) -> tuple[Name, ...]:
    """Only an exclusion that is sure to hold may take anything out."""
    exclude = data.values.get("exclude")
    if exclude is None or data.open_ended or not _is_fixed(exclude):
        return ()
    names = []
    for key, value in fields(exclude)[0].items():
        if key in TARGET_KEYS:
            names += [name for name in _named_by(key, value)[0] if name.by is not By.ALL]
    return tuple(names)


def _services(value: Abstract, configuration: Configuration) -> Iterator[str | None]:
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
        else:
            yield stem if stem.startswith("notify.") else None


def _is_missing(service: str, configuration: Configuration) -> bool:
    """The services of a type of device do not come and go, so `light.turn_unavailable` will not be there later."""
    domain = service.partition(".")[0]
    is_fixed = domain == "homeassistant" or (domain in device_types() and domain not in ("script", "notify"))
    return is_fixed and service not in configuration.services
