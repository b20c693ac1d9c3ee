"""Words and short cuts for the tests of effects."""

import re
from dataclasses import dataclass

from ambient_bridge.policy.loader import shipped
from tests.fixtures.bridges import Assistant
from tests.fixtures.hubs import RealHub

LOCK, GARAGE, RELAY, FREEZER = "lock.main_entrance", "cover.main_garage", "switch.garage_relay", "switch.freezer"
PARTY = "automation.party_mode_opens_the_door"
UNLOCK = {"action": "lock.unlock", "target": {"entity_id": LOCK}}
LIGHT_ON = {"action": "light.turn_on", "target": {"entity_id": "light.study"}}

# Without its trust in knock-ons, so that a switch shows whether an automation was followed.
CAREFUL = (
    re.sub(r"\[\[trust]]\n(.+\n)+", "", shipped("everyday").read_text()).replace(
        "max_writes_per_minute = 60", "max_writes_per_minute = 10000"
    )
    + '\n[[deny]]\nname = "Critical"\nlabels = ["Critical"]\n'
)
PERMISSIVE = """
version = 1
max_entities = 500
max_writes_per_minute = 10000
[[allow]]
name = "Anything"
kinds = ["light", "switch", "fan", "blind", "climate", "water_heater", "humidifier", "media", "vacuum", "helper",
         "lock", "gate", "alarm", "valve", "siren", "scene", "script", "automation", "button", "todo"]
"""


def call(service, entity_id=None, **rest):
    return {"action": service, **({"target": {"entity_id": entity_id}} if entity_id else {}), **rest}


def on_state(entity_id, **rest):
    return {"trigger": "state", "entity_id": entity_id, **rest}


def deeds(report):
    return {(effect["entity_id"], effect.get("action")) for effect in report["effects"]}


def effect_on(report, entity_id):
    (effect,) = (effect for effect in report["effects"] if effect["entity_id"] == entity_id)
    return effect


@dataclass
class House:
    hub: RealHub
    assistant: Assistant

    def script(self, *steps, key="probe", **rest):
        return self.hub.save_script(key, {"sequence": list(steps), **rest})

    def automation(self, trigger, *steps, key="probe", **rest):
        return self.hub.save_automation(key, {"alias": key, "triggers": [trigger], "actions": list(steps), **rest})

    def wrap(self, switch, domain, invert=False):
        """Show a switch as another type, as the hub's own dialogue does."""
        before = set(self.states())
        flow = self.hub.rest("POST", "/api/config/config_entries/flow", {"handler": "switch_as_x"})
        answers = {"entity_id": switch, "target_domain": domain, "invert": invert}
        self.hub.rest("POST", f"/api/config/config_entries/flow/{flow['flow_id']}", answers)
        (wrapper,) = set(self.states()) - before
        return wrapper

    def entry(self, entity_id):
        return self.hub.command("config/entity_registry/get", entity_id=entity_id)

    def states(self):
        return {state["entity_id"]: state["state"] for state in self.hub.command("get_states")}

    async def run(self, routine, **arguments):
        return await self.assistant.call("ha_run_routine", routine=routine, **arguments)

    async def plan(self, *steps, **rest):
        return await self.run(self.script(*steps, **rest), dry_run=True)

    async def control(self, action, target, **arguments):
        return await self.assistant.call("ha_control", action=action, targets=[target], **arguments)

    async def decision(self, action, target, **arguments):
        return (await self.control(action, target, dry_run=True, **arguments))["decision"]
