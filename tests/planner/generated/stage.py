"""Put a generated home on the real hub, set a case up, and see what really moves."""

import yaml

from tests.planner.cases.owner import add_entry
from tests.planner.generated.layout import TIERS
from tests.realhub.client import CommandError

# Longer than any delay or `for` in the grammar. The hub keeps the time, so a busy machine does not cut it short.
_QUIET = {"delay": {"milliseconds": 12}}
# A routine whose ID holds this word may be left running.
_WAITING = "waiting"


class Stage:
    def __init__(self, hub, socket):
        self.hub, self._socket, self._home = hub, socket, {"entries": {}, "groups": {}}
        self._running = set()
        socket.command("subscribe_events", event_type="state_changed")

    def device_ids(self):
        """Return the IDs of the devices, by the names that the grammar has for them."""
        entries = (self.hub.command("config/entity_registry/get", entity_id=f"light.t{tier}_lamp_0") for tier in TIERS)
        return {f"dimmer_{tier}": entry["device_id"] for tier, entry in enumerate(entries)}

    def install(self, home):
        """Replace the home that is on the hub, leaving alone what is the same in both."""
        self._halt()
        self._install_entries(home["entries"])
        for key in self._home["groups"].keys() - home["groups"].keys():
            self._call("group.remove", object_id=key)
        for key, members in home["groups"].items():
            self._call("group.set", object_id=key, entities=members)
        files = {
            "scene": [{"id": key, "name": key, "entities": states} for key, states in home["scenes"].items()],
            "script": home["scripts"],
            "automation": [{"id": key, "alias": key, **config} for key, config in home["automations"].items()],
        }
        for domain, content in files.items():
            if home[f"{domain}s"] != self._home.get(f"{domain}s"):
                text = yaml.dump(content, Dumper=yaml.CSafeDumper, sort_keys=False)
                (self.hub.folder / f"{domain}s.yaml").write_text(text, encoding="utf-8")
                self._call(f"{domain}.reload")
        self._home = home

    def unloaded(self):
        """Return the routines that Home Assistant refused."""
        states = {state["entity_id"]: state["state"] for state in self._socket.command("get_states")}
        wanted = [f"{domain}.{key}" for domain in ("script", "automation") for key in self._home[f"{domain}s"]]
        return [entity_id for entity_id in wanted if states.get(entity_id, "unavailable") == "unavailable"]

    def arrange(self, case):
        """Bring the home into the state in which the case starts, and let it come to rest."""
        self._halt()
        for tier in TIERS:
            self._call("scene.delete", entity_id=f"scene.t{tier}_made", may_fail=True)
        self._call("scene.apply", entities=case["states"])
        self._settle()
        enabled = [f"automation.{key}" for key in self._home["automations"] if key not in case["disabled"]]
        if enabled:
            self._call("automation.turn_on", entity_id=enabled)
            self._settle()  # one that watches an automation is set off by that
        if case["waiting"]:
            self._call("script.turn_on", entity_id=f"script.{_WAITING}")
            self._settle()
        self._socket.command("get_config")
        self._take_changes()

    def changes_after(self, calls):
        """Make a plan's calls, and return the data of every `state_changed` until the home is still."""
        for call in calls:
            self._call(call.service, entity_id=call.entity_id, may_fail=True, **call.data)
        return self._settle()

    def _halt(self):
        self._call("automation.turn_off", entity_id="all")
        self._call("script.turn_off", entity_id="all")

    def _call(self, service, may_fail=False, **data):
        domain, name = service.split(".")
        try:
            self._socket.command("call_service", domain=domain, service=name, service_data=data)
        except CommandError:
            if not may_fail:
                raise

    def _settle(self):
        changes = self._take_changes()
        while len(changes) < 5000:
            self._socket.command("execute_script", sequence=[_QUIET])
            latest = self._take_changes()
            changes += latest
            busy = self._running | {change["entity_id"] for change in latest}
            if all(_WAITING in entity_id for entity_id in busy):
                return changes
        raise AssertionError("The home does not come to rest.")

    def _take_changes(self):
        changes = [event["data"] for event in self._socket.events]
        self._socket.events.clear()
        for change in changes:
            self._running.discard(change["entity_id"])
            if change["new_state"] and change["new_state"]["attributes"].get("current"):
                self._running.add(change["entity_id"])
        return changes

    def _install_entries(self, entries):
        installed = self._home["entries"]
        for entity_id in reversed(installed):
            if entries.get(entity_id) != installed[entity_id]:
                entry = self._socket.command("config/entity_registry/get", entity_id=entity_id)
                self.hub.rest("DELETE", f"/api/config/config_entries/entry/{entry['config_entry_id']}")
        for entity_id, (handler, *answers) in entries.items():
            if entries[entity_id] != installed.get(entity_id):
                if handler != "switch_as_x":
                    answers[-1] = {"name": entity_id.split(".")[1], **answers[-1]}
                made = add_entry(self.hub, handler, *answers)
                if made != entity_id:
                    self._socket.command("config/entity_registry/update", entity_id=made, new_entity_id=entity_id)
