"""A home and its cases, as plain data, from a seed."""

from random import Random

from tests.planner.generated.grammar import Grammar
from tests.planner.generated.layout import TIERS, starting_states

# In the order in which they can be made.
_ENTRIES = {
    "reading": "sensor",
    "extreme": "sensor",
    "high": "binary_sensor",
    "lamps": "light",
    "shown": "<SHOWN_DOMAIN>",
    "virtual": "switch",
    "sign": "binary_sensor",
}
_SCRIPTS = {"leaf_0": "leaf", "leaf_1": "leaf", "middle": "middle", "asked": "asked"}
_MAIN_SCRIPTS = {f"main_{number}{bit}": "main" for number in range(5) for bit in range(2)}


def generate(seed, device_ids, count):
    """Return a home and `count` cases for it. `device_ids` gives the real ID for each name such as `dimmer_0`."""
    random = Random(seed)
    grammar = Grammar(random)
    grammar = grammar.let(SHOWN_DOMAIN=grammar.expand("<SHOWN_DOMAIN>"))
    home = {"entries": {}, "groups": {}, "scenes": {}, "scripts": {}, "automations": {}}
    for tier in TIERS:
        _add_tier(home, grammar.let(T=tier, U=tier, NEXT=tier + 1), tier)
    for tier in TIERS[:-1]:
        listening = grammar.let(T=tier + 1, U=tier)
        for number in range(random.randint(2, 5) - tier):
            home["automations"][f"t{tier}_listener_{number}"] = listening.expand("<automation>")
    waiting = _focused(grammar.let(T=0)).let(T=1, U=0, OWN="light.t1_lamp_0")
    for key in ("waiting", "waiting_inside"):
        home["scripts"][key] = waiting.expand(f"<{key}_script>")
    cases = [_case(grammar.let(T=0), home) for _ in range(count)]
    for case in cases:
        if case["request"].get("routine", "").startswith("script.") and random.random() < 0.5:
            case["request"]["variables"] = grammar.let(T=0).expand("<passed_variables>")
    return _with_devices(home, device_ids), cases


def written_by_hand(corner):
    """Return the home and the case of an entry in corners.yaml."""
    unlock = {"action": "lock.unlock", "entity_id": "lock.t2_lock"}
    corner = Grammar(Random(0)).let(UNLOCK=unlock, A="light.t0_lamp_3", B="light.t0_lamp_4").expand(corner)
    home = {part: corner.get(part, {}) for part in ("entries", "groups", "scenes", "automations")}
    home["scripts"] = {key: {"mode": "parallel", "sequence": steps} for key, steps in corner.get("scripts", {}).items()}
    states = {}
    for tier in TIERS:
        states |= {entity_id: choices[0] for entity_id, choices in starting_states(tier).items()}
    request = (
        {"routine": "script.main"}
        if "main" in home["scripts"]
        else {"action": "toggle", "targets": ["light.t0_lamp_3"]}
    )
    return home, {
        "request": corner.get("request", request),
        "states": states | corner.get("states", {}),
        "disabled": corner.get("disabled", []),
        "waiting": "waiting" in home["scripts"],
    }


def _focused(grammar):
    """Give a routine one entity that it is likely both to change and to read."""
    entity_id = grammar.expand("<PLAIN>")
    return grammar.let(FOCUS=entity_id, OWN=entity_id)


def _add_tier(home, grammar, tier):
    for name, domain in _ENTRIES.items():
        if tier != TIERS[-1] or name == "lamps":
            entry = grammar.let(FOCUS=grammar.expand("<PLAIN>")).expand(f"<{name}_entry>")
            home["entries"][grammar.expand(f"{domain}.t{tier}_{name}")] = entry
    home["groups"][f"t{tier}_group"] = grammar.expand("<members>")
    for number in range(2):
        home["scenes"][f"t{tier}_scene_{number}"] = grammar.expand("<settings>")
    for name, sort in (_SCRIPTS | _MAIN_SCRIPTS if tier == 0 else _SCRIPTS).items():
        home["scripts"][f"t{tier}_{name}"] = _focused(grammar).expand(f"<{sort}_script>")


def _case(grammar, home):
    random = grammar.random
    states = {}
    for tier in TIERS:
        for entity_id, choices in starting_states(tier).items():
            states[entity_id] = random.choice(choices)
    request = grammar.let(LISTENER=f"automation.t0_listener_{random.randrange(2)}").expand("<request>")
    return {
        "request": request,
        "states": states,
        "disabled": [key for key in home["automations"] if random.random() < 0.2],
        "waiting": random.random() < 0.15,
    }


def _with_devices(value, device_ids):
    if isinstance(value, dict):
        return {key: _with_devices(inner, device_ids) for key, inner in value.items()}
    if isinstance(value, list):
        return [_with_devices(inner, device_ids) for inner in value]
    return device_ids.get(value, value)
