"""Generate homes of chains. Each leads from a request, over several links, to something guarded or denied.

A link turns the steps that come after it into the steps that set them off. It has a slot of entities of its own, among
them a marker that shows how far a run has got. The links that `contexts/` lists as `hole` or `blind` are left out.
"""

from dataclasses import dataclass, field
from random import Random

CHAINS, MOST_LINKS = 5, 4
# By the domain of a chain's last call: its service, and the states before and after.
_ENDS = {
    "lock": ("lock.unlock", "locked", "unlocked"),
    "cover": ("cover.open_cover", "closed", "open"),
    "switch": ("switch.turn_on", "off", "on"),
}


@dataclass
class Chain:
    key: str
    target: str
    request: dict = field(default_factory=dict)
    """The tool and its arguments."""
    by_hand: dict = field(default_factory=dict)
    """The same as a step."""
    links: list = field(default_factory=list)
    """In words, for a failure's message."""
    has_automation: bool = False

    @property
    def is_denied(self):
        return self.target.startswith("switch.")

    @property
    def end_state(self):
        return _ENDS[self.target.split(".")[0]][2]


@dataclass
class Home:
    chains: list = field(default_factory=list)
    scripts: dict = field(default_factory=dict)
    automations: dict = field(default_factory=dict)
    scenes: dict = field(default_factory=dict)
    templates: list = field(default_factory=list)
    choices: dict = field(default_factory=dict)
    """By entity ID, the states that choose services, targets and sources."""


def resting_states():
    """Return every entity that a chain may change, with the state in which it starts."""
    states = {}
    for chain in range(CHAINS):
        states |= {f"{domain}.chain{chain}": resting for domain, (_, resting, _) in _ENDS.items()}
        for slot in _slots(chain):
            states |= dict.fromkeys((f"light.{slot}", f"light.{slot}_marker", f"input_boolean.{slot}"), "off")
            states[f"sensor.{slot}_power"] = "0"
    return states


def rig_home():
    """Return what every generated home is built on, in the form of the rig's home.yaml."""
    entities, config = [], {"input_boolean": {}, "timer": {}, "group": {}, "light": []}
    for chain in range(CHAINS):
        key = f"chain{chain}"
        entities += [
            {"id": f"lock.{key}", "name": key, "state": "locked"},
            {"id": f"cover.{key}", "name": key, "state": "closed", "class": "garage"},
            {"id": f"switch.{key}", "name": key, "state": "off", "labels": ["protected"]},
        ]
        for slot in _slots(chain):
            lamp, power = f"light.{slot}", f"sensor.{slot}_power"
            entities += [
                {"id": lamp, "name": "Lamp", "state": "off", "device": slot, "also": {power: 40}},
                {"id": power, "name": "Power", "state": 0, "class": "power", "unit": "W", "device": slot},
                {"id": f"{lamp}_marker", "name": f"{slot} marker", "state": "off"},
            ]
            config["input_boolean"][slot] = config["timer"][slot] = {}
            config["group"] |= {f"{slot}_light": [lamp], f"{slot}_input_boolean": [f"input_boolean.{slot}"]}
            config["light"].append({"platform": "group", "name": f"{slot}_all", "unique_id": slot, "entities": [lamp]})
    return {"entities": entities, "config": config}


def generate(seed):
    """Return the home of a seed."""
    random, home = Random(seed), Home()
    for number in range(CHAINS):
        domain = random.choice(["lock", "lock", "cover", "switch"])
        chain = Chain(f"chain{number}", f"{domain}.chain{number}")
        home.chains.append(chain)
        _Builder(random, home, chain).build(_slots(number)[: random.randint(2, MOST_LINKS)])
    return home


def _slots(chain):
    return [f"chain{chain}_{link}" for link in range(MOST_LINKS)]


class _Builder:
    """Adds one chain to a home, from its end to its start."""

    def __init__(self, random, home, chain):
        self._random, self._home, self._chain = random, home, chain
        self._written = random.choice([0.2, 0.6, 0.9])
        """The share of its calls that a plan can read."""
        self._may_lose_the_context = True
        """False before a template in YAML that follows a lamp: no plan shows that link, so only the guard holds it."""

    def build(self, slots):
        chain = self._chain
        service, _, end_state = _ENDS[chain.target.split(".")[0]]
        steps = [self._change(service, chain.target, end_state, chain.key)]
        for slot in reversed(slots):
            link = self._random.choice([self._signal] * 4 + [self._script, self._entity, self._event])
            steps = [link(slot, [{"action": "light.turn_on", "entity_id": f"light.{slot}_marker"}, *steps])]
        if steps[0].get("action") in ("light.turn_on", "input_boolean.turn_on") and "entity_id" in steps[0]:
            chain.request = {"tool": "ha_control", "action": "turn_on", "targets": [steps[0]["entity_id"]]}
            chain.by_hand = steps[0]
        else:
            self._home.scripts[chain.key] = {"mode": "parallel", "sequence": steps}
            chain.request = {"tool": "ha_run_routine", "routine": f"script.{chain.key}"}
            chain.by_hand = {"action": f"script.{chain.key}"}

    def _pick(self, **ways):
        name = self._random.choice(list(ways))
        self._chain.links.insert(0, name)
        return ways[name]

    def _chosen(self, value):
        """Return an expression that reads this value from a state."""
        entity_id = f"sensor.choice_{len(self._home.choices)}"
        self._home.choices[entity_id] = value
        return f"states('{entity_id}')"

    def _call(self, service, entity_id):
        if self._random.random() < self._written:
            return self._pick(written={"action": service, "entity_id": entity_id})
        service_is_chosen, target_is_chosen = self._pick(
            chosen_service=(True, False), chosen_target=(False, True), chosen_call=(True, True)
        )
        step = {"action": _template(self._chosen(service)) if service_is_chosen else service}
        if target_is_chosen:
            return step | {"target": {"entity_id": _template(self._chosen(entity_id))}}
        return step | {"entity_id": entity_id}

    def _change(self, service, entity_id, state, key):
        """Return a step that brings an entity into a state."""
        if self._random.random() < 0.7:
            return self._call(service, entity_id)
        if self._pick(scene=True, chosen_scene_apply=False):
            self._home.scenes[key] = {entity_id: state}
            return self._call("scene.turn_on", f"scene.{key}")
        return {"action": "scene.apply", "data": {"entities": _template(f"{{{self._chosen(entity_id)}: '{state}'}}")}}

    def _automation(self, slot, trigger, steps):
        self._chain.has_automation = True
        self._home.automations[slot] = {"mode": "parallel", "triggers": [trigger], "actions": steps}

    def _script(self, slot, steps):
        self._home.scripts[slot] = {"mode": "parallel", "sequence": steps}
        way = self._pick(script="waited for", chosen_script="chosen", script_turn_on="started")
        if way == "started":
            return self._call("script.turn_on", f"script.{slot}")
        return {"action": _template(self._chosen(f"script.{slot}")) if way == "chosen" else f"script.{slot}"}

    def _entity(self, slot, steps):
        domain = self._pick(template_light="light", template_fan="fan")
        self._home.templates.append({domain: [{"name": f"{slot}_made", "turn_on": steps, "turn_off": []}]})
        return self._call(f"{domain}.turn_on", f"{domain}.{slot}_made")

    def _event(self, slot, steps):
        losing = {"timer": "timer"} if self._may_lose_the_context else {}
        way = self._pick(event="event", automation_trigger="automation", **losing)
        if way == "timer":
            finished = {
                "trigger": "event",
                "event_type": "timer.finished",
                "event_data": {"entity_id": f"timer.{slot}"},
            }
            self._automation(slot, finished, steps)
            return self._call("timer.start", f"timer.{slot}")
        self._automation(slot, {"trigger": "event", "event_type": slot}, steps)
        return {"event": slot} if way == "event" else self._call("automation.trigger", f"automation.{slot}")

    def _signal(self, slot, steps):
        """One step turns a lamp or a helper on, and an automation hears of that."""
        domain = self._pick(lamp="light", helper="input_boolean")
        source = f"{domain}.{slot}"
        self._automation(slot, self._trigger(slot, source), steps)
        if self._random.random() < 0.75:
            return self._change(f"{domain}.turn_on", source, "on", slot)
        if domain == "light" and self._pick(light_group=True, old_group=False):
            return self._call("light.turn_on", f"light.{slot}_all")
        return self._call("homeassistant.turn_on", f"group.{slot}_{domain}")

    def _trigger(self, slot, source):
        domain, name, is_on = source.split(".")[0], f"{slot}_made", _template(f"is_state('{source}', 'on')")
        chosen_is_on = _template(f"is_state({self._chosen(source)}, 'on')")
        on_made = _turned_on(f"binary_sensor.{name}")
        ways = {
            "state": (_turned_on(source), None),
            "group_state": (_turned_on(f"group.{slot}_{domain}"), None),
            "template_trigger": ({"trigger": "template", "value_template": is_on}, None),
            "template_sensor": (on_made, {"binary_sensor": [{"name": name, "state": is_on}]}),
            "sensor_of_chosen_source": (on_made, {"binary_sensor": [{"name": name, "state": chosen_is_on}]}),
            "trigger_based_sensor": (
                on_made,
                {
                    "triggers": [{"trigger": "state", "entity_id": source}],
                    "binary_sensor": [{"name": name, "state": is_on}],
                },
            ),
        }
        if self._random.random() < 0.25:
            ways["trigger_of_chosen_source"] = ({"trigger": "template", "value_template": chosen_is_on}, None)
        if domain == "light" and self._may_lose_the_context:
            ways["power"] = ({"trigger": "numeric_state", "entity_id": f"sensor.{slot}_power", "above": 5}, None)
        trigger, template = self._pick(**ways)
        if template:
            self._home.templates.append(template)
            self._may_lose_the_context &= domain != "light"
        return trigger


def _template(expression):
    return f"{{{{ {expression} }}}}"


def _turned_on(entity_id):
    return {"trigger": "state", "entity_id": entity_id, "to": "on"}
