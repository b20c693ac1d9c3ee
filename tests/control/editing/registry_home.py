"""A home as the rows of its registries, which is changed as the hub would change it and read by the real mirror."""

from copy import deepcopy
from dataclasses import fields
from types import SimpleNamespace

import yaml

from ambient_bridge.control.editing.comparing.loosening import compare
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.home.caller import Caller, Scope
from ambient_bridge.home.home import Home
from ambient_bridge.home.registry_changes import (
    KEEP,
    AreaCreation,
    AreaDeletion,
    DeviceUpdate,
    EntityUpdate,
    LabelCreation,
)
from ambient_bridge.home.routines.configuration import Configuration
from ambient_bridge.home.routines.index import Index
from ambient_bridge.hub import registries
from ambient_bridge.hub.mirror import Mirror
from ambient_bridge.hub.syntax.routines import parse_automation, parse_script
from ambient_bridge.planner.graph import Graph
from ambient_bridge.policy.binding import bind
from ambient_bridge.policy.loader import parse_policy
from tests.planner.paper_home import NOON

SERVICES = {f"{domain}.turn_{way}" for domain in ("light", "switch", "input_boolean") for way in ("on", "off")}
_STATES = {"automation": "on", "lock": "locked", "cover": "closed", "climate": "heat"}


class RegistryHome:
    def __init__(self, areas=("kitchen", "hall", "den"), labels=("night", "protected")):
        self.areas = {id: {"area_id": id, "name": id.title()} for id in areas}
        self.labels = {id: {"label_id": id, "name": id.title()} for id in labels}
        self.devices, self.entities, self.definitions, self.wiring = {}, {}, {}, {}
        self.services, self.remembered = set(SERVICES), {}

    def device(self, id, area=None, labels=(), **row):
        self.devices[id] = {"id": id, "name": id, "area_id": area, "labels": list(labels), **row}

    def entity(self, id, area=None, labels=(), device=None, attributes=None, **row):
        """Its registry ID, which outlives a new entity ID, is its first one with a dash for the dot."""
        place = {"area_id": area, "labels": list(labels), "device_id": device}
        own = {"id": id.replace(".", "-"), "unique_id": id.partition(".")[2], "attributes": attributes or {}}
        self.entities[id] = {**own, **place, **row}

    def routine(self, id, definition, **row):
        parse = parse_script if id.startswith("script.") else parse_automation
        self.entity(id, **row)
        self.definitions[self.entities[id]["id"]] = parse(yaml.safe_load(definition))

    def after(self, changes):
        home = RegistryHome()
        vars(home).update(vars(self))
        home.areas, home.labels, home.devices, home.entities = deepcopy(
            (self.areas, self.labels, self.devices, self.entities)
        )
        for change in sorted(changes, key=lambda change: "Deletion" in type(change).__name__):
            home._make(change)
        return home

    def graph(self):
        home = Home()
        home.areas, home.labels = registries.areas([*self.areas.values()]), registries.labels([*self.labels.values()])
        home.devices = registries.devices([*self.devices.values()])
        states = {
            id: {"s": _STATES.get(id.partition(".")[0], "off"), "a": row["attributes"]}
            for id, row in self.entities.items()
            if not row.get("disabled_by")
        }
        Mirror(home).load({id: registries.registration(row) for id, row in self.entities.items()}, states)
        defined = {
            id: self.definitions[row["id"]] for id, row in self.entities.items() if row["id"] in self.definitions
        }
        automations, scripts = (
            Index(
                {id: each for id, each in defined.items() if id.startswith(domain)},
                {id: "it is not given out" for id in self.entities if id.startswith(domain) and id not in defined},
            )
            for domain in ("automation.", "script.")
        )
        return Graph(home, Configuration(automations, scripts, Index(), self.wiring, frozenset(self.services)))

    def context(self, policy, client):
        graph, caller = self.graph(), Caller(client, client, Scope.MANAGE)

        async def get_graph(**_):
            return graph

        bound = bind(parse_policy(policy, "the test") if isinstance(policy, str) else policy, graph.home)
        view, definitions = bound.view(graph.home, caller), SimpleNamespace(graph=get_graph)
        return PlanContext(caller, view, bound, NOON, False, None, definitions, None, remembered=self.remembered)

    async def compare(self, policy, *changes, client="manager", undoing=None):
        """`undoing` is the comparison of the changes that these put back."""
        links = set().union(*undoing.links.values()) if undoing else set()
        return await compare(self.context(policy, client), changes, links)

    def _make(self, change):
        if isinstance(change, EntityUpdate | DeviceUpdate):
            self._update(change)
            return
        rows, key = (
            (self.areas, "area_id") if isinstance(change, AreaCreation | AreaDeletion) else (self.labels, "label_id")
        )
        if isinstance(change, AreaCreation | LabelCreation):
            rows.setdefault(change.id, {key: change.id, "name": change.name})
            return
        rows.pop(change.id, None)
        for row in (*self.entities.values(), *self.devices.values(), *self.areas.values()):
            if rows is self.labels:
                row["labels"] = [label for label in row.get("labels", ()) if label != change.id]
            elif row["area_id"] == change.id:
                row["area_id"] = None

    def _update(self, change):
        is_a_device = isinstance(change, DeviceUpdate)
        row = self.devices[change.device_id] if is_a_device else self.entities[change.entity_id]
        keys = {"name": "name_by_user" if is_a_device else "name", "hidden": "hidden_by", "disabled": "disabled_by"}
        for field in fields(change)[1:]:
            if (value := getattr(change, field.name)) is KEEP:
                continue
            if field.name != "new_entity_id":
                row[keys.get(field.name, field.name)] = sorted(value) if field.name in ("labels", "aliases") else value
            elif value not in self.entities:
                self.entities[value] = self.entities.pop(change.entity_id)
