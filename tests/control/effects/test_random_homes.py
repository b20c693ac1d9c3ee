"""Random scripts, scenes, groups and automations run on the real hub: what moves was in the plan, or it said so."""

import random

import pytest
import yaml

from tests.control.effects.rig import FREEZER, GARAGE, LOCK, PERMISSIVE, RELAY, call, deeds, on_state
from tests.realhub.install import OLDER_HUB

SCRIPTS = 24
HELPERS = ["input_boolean.guest_mode", "input_boolean.open_sesame"]
DEVICES = [
    *("light.kitchen_ceiling", "light.bedroom_ceiling", "light.hallway", "light.desk", "light.study"),
    *("switch.coffee_maker", FREEZER, "switch.sump_pump", RELAY, "switch.hidden_helper"),
    *(GARAGE, "cover.bedroom_blind", LOCK),
]
GROUPS = ["light.ceilings", "switch.kitchen_plugs", "cover.all_covers", "group.everything"]
SWITCHING = ["turn_on", "turn_off", "toggle"]
SERVICES = {
    **dict.fromkeys(("light", "switch", "input_boolean", "homeassistant"), SWITCHING),
    "cover": ["open_cover", "close_cover", "toggle"],
    "lock": ["lock", "unlock"],
}
STATES = {"cover": ["open", "closed"], "lock": ["locked", "unlocked"], "group": ["on", "off", "unlocked", "open"]}
ACTIONS = {
    "on": "turn_on",
    "off": "turn_off",
    "open": "open",
    "closed": "close",
    "locked": "lock",
    "unlocked": "unlock",
}


class Inventor:
    """Routines lead only to those before them, and automations touch no helper, so every run ends."""

    def __init__(self, seed, device_ids):
        self.random = random.Random(seed)
        self.pick, self.device_ids = self.random.choice, device_ids
        self.entities = DEVICES + GROUPS
        self.groups = {}
        for number in range(4):
            self.groups[f"random_{number}"] = self.some(self.entities)
            self.entities.append(f"group.random_{number}")
        self.automations = [self.automation(number) for number in range(3)]
        self.entities += HELPERS
        self.scenes = [{"id": f"s{n}", "name": f"s{n}", "entities": self.settings()} for n in range(4)]
        self.scripts = {}
        for number in range(SCRIPTS):
            self.scripts[f"r{number}"] = {"mode": "parallel", "max": 100, "sequence": self.steps(2, nested=True)}

    def some(self, items):
        return self.random.sample(items, self.random.randint(1, 3))

    def settings(self):
        return {id: self.pick(STATES.get(id.split(".")[0], ["on", "off"])) for id in self.some(self.entities)}

    def automation(self, number):
        fired = {"trigger": "event", "event_type": "knock"}
        trigger = on_state(HELPERS[number], **self.pick([{}, {"to": "on"}, {"from": "on"}])) if number < 2 else fired
        return {"id": f"a{number}", "alias": f"a{number}", "triggers": [trigger], "actions": self.steps(1)}

    def selector(self):
        places = {
            "area_id": ["kitchen", "hallway", "garage", "buro", "utility_room"],
            "floor_id": ["basement"],
            "label_id": ["critical"],
            "device_id": self.device_ids,
        }
        key = self.pick(["entity_id"] * 4 + list(places))
        return {key: self.some(self.entities) if key == "entity_id" else self.pick(places[key])}

    def call(self):
        domain = self.pick([*SERVICES, "homeassistant"])
        target = self.selector() | self.selector() | self.pick([{}, {}, {"exclude": self.selector()}])
        if OLDER_HUB:
            target.pop("exclude", None)
        if self.random.random() < 0.02:
            target = {"entity_id": f"{{{{ '{self.pick(DEVICES)}' }}}}"}
        service = f"{domain}.{self.pick(SERVICES[domain])}"
        return {self.pick(["action", "service"]): service, self.pick(["target", "data", "data_template"]): target}

    def steps(self, depth, nested=False):
        return [self.step(depth, nested) for _ in range(self.random.randint(1, 3))]

    def step(self, depth, nested):
        def inner():
            return self.steps(depth - 1, nested)

        def coin():
            return self.pick(["{{ true }}", "{{ false }}"])

        forms = [self.call] * 5 + [
            lambda: self.call() | {"enabled": self.pick([False, coin()])},
            lambda: call("scene.apply", data={"entities": self.settings()}),
        ]
        if depth:
            forms += [
                lambda: {"if": coin(), "then": inner(), "else": inner()},
                lambda: {"choose": [{"conditions": coin(), "sequence": inner()}], "default": inner()},
                lambda: {"repeat": {"count": 2, "sequence": inner()}},
                lambda: {self.pick(["parallel", "sequence"]): inner()},
            ]
        if nested:
            forms += [lambda: {"scene": f"scene.s{self.random.randrange(4)}"}, lambda: {"event": "knock"}]
            forms += [lambda: call(f"script.{self.pick(list(self.scripts)[:6])}")] * bool(self.scripts)
        return self.pick(forms)()


def install(hub, home):
    for file, content in (("scripts", home.scripts), ("scenes", home.scenes), ("automations", home.automations)):
        (hub.folder / f"{file}.yaml").write_text(yaml.safe_dump(content), encoding="utf-8")
        hub.call(f"{file[:-1]}.reload")
    for name, members in home.groups.items():
        hub.call("group.set", object_id=name, entities=members)


def moves_of(socket, script):
    """Every `(entity, action)` that the hub shows while the script and what it sets off run."""
    socket.events.clear()
    socket.command("call_service", domain="script", service=script)
    while any(state["attributes"].get("current") for state in socket.command("get_states")):
        pass
    changes = (event["data"] for event in socket.events)
    return {
        (change["entity_id"], ACTIONS[change["new_state"]["state"]])
        for change in changes
        if change["entity_id"] in DEVICES + HELPERS and change["old_state"]["state"] != change["new_state"]["state"]
    }


@pytest.mark.parametrize("seed", range(3))
async def test_whatever_really_moved_was_in_the_plan_or_the_plan_said_it_could_not_see(house_with, seed):
    house = await house_with(PERMISSIVE)
    home = Inventor(seed, [house.entry(id)["device_id"] for id in ("light.kitchen_ceiling", GARAGE)])
    install(house.hub, home)
    checked = 0
    with house.hub.socket() as socket:
        socket.command("subscribe_events", event_type="state_changed")
        for script, definition in home.scripts.items():
            plan = await house.run(f"script.{script}", dry_run=True)
            moved = moves_of(socket, script)
            if not any("lets a template choose" in note for note in plan["notes"]):
                assert "run_unseen" not in str(plan), definition
                unlatches = (LOCK, "open") in deeds(plan)
                assert moved <= deeds(plan) | ({(LOCK, "unlock")} if unlatches else set()), definition
                checked += len(moved)
    for name in home.groups:
        house.hub.call("group.remove", object_id=name)
    assert checked > SCRIPTS
