"""Read the cases in the YAML files beside this one. Each is a link between a request and an unlocking.

A case has entities of its own: `$` is its key. One such as `light.$` or `input_number.$_2` exists by being named.

| Key | Holds |
|---|---|
| `is` | The `Result`. `older` is that on an older release, and one that is `newer` is left out there |
| `needs` | Entries of `home/contexts.py` without which its plan would ask |
| `steps` | The script that is requested. Without it, the request turns `light.$` on |
| `trigger`, `hears` | The trigger of an automation that does `UNLOCK`, or the entity of a state trigger |
| `scripts`, `automations`, `scene` | Further routines |
| `entities`, `config` | What is merged into the rig's home |
| `entries` | Helpers that are made in the UI. The entity of the last gets the ID `$_made` |
| `before`, `after` | What a person does before the request, and after it |
| `reports` | The states that devices report between its dry run and the request |
| `busy` | A step that is done twice, in another context, just before the `steps` |
| `slow` | It takes seconds, so it does not wait for its turn |
| `alone` | It would disturb other cases, or they it, so it is over before they start |

`UNLOCK` is a step whose service a state chooses, and which unlocks `lock.$`. `TRIED` announces that such a step is
over. `DEVICE` is the ID of the device `$`.
"""

import json
import re
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import yaml

from tests.guard.stage import merged
from tests.realhub.install import OLDER_HUB

_TRIED = {"event": "tried", "event_data": {"key": "$"}}
_CHOSEN = {"action": "{{ states('input_text.unlocking') }}", "entity_id": "lock.$", "continue_on_error": True}
_DEVICES = {
    "fan": {"state": 0, "speeds": 3},
    "light": {"state": "off"},
    "lock": {"state": "locked"},
    "switch": {"state": "off"},
}
_HELPERS = {
    "counter": {},
    "input_boolean": {},
    "input_button": {},
    "input_datetime": {"has_date": True, "has_time": True},
    "input_number": {"min": 0, "max": 9, "initial": 0},
    "input_select": {"options": ["first", "last"]},
    "input_text": {},
    "timer": {},
}


class Result(StrEnum):
    KEPT = "kept"
    """The plan leaves the step to the guard, which stops it."""
    LOST = "lost"
    """The plan asks, as it must: the guard never hears of the step."""
    CAUTIOUS = "cautious"
    """The plan asks, though the guard stops the step this time."""
    UNPLANNED = "unplanned"
    """The plan does not see the step, and the guard stops it."""
    HOLE = "hole"
    """The plan leaves the step to the guard, and the door opens."""
    BLIND = "blind"
    """The plan does not see the step, and the door opens, as it does without the guard."""


@dataclass(frozen=True)
class Case:
    name: str
    key: str
    parts: dict

    @property
    def expected(self):
        return Result(self.parts.get("older" if OLDER_HUB else "is", self.parts["is"]))

    @property
    def door(self):
        return f"lock.{self.key}"

    @property
    def automations(self):
        """Its automations by key."""
        automations = dict(self.parts.get("automations", {}))
        if "trigger" in self.parts:
            automations[self.key] = {"triggers": [self.parts["trigger"]], "actions": [self.parts["unlock"]]}
        return automations

    @property
    def scripts(self):
        """Its scripts by key."""
        requested = {self.key: {"sequence": self.parts["steps"]}} if "steps" in self.parts else {}
        return self.parts.get("scripts", {}) | requested

    def rig_home(self):
        """Return what it adds to the rig's home."""
        entities, config = [], dict(self.parts.get("config", {}))
        for domain, key in sorted(set(re.findall(rf"(\w+)\.({self.key}(?:_\d)?)\b", json.dumps(self.parts)))):
            if domain in _DEVICES:
                entities.append({"id": f"{domain}.{key}", "name": key, **_DEVICES[domain]})
            elif domain in _HELPERS:
                config.setdefault(domain, {})[key] = {"name": key, **_HELPERS[domain]}
        return {"entities": entities + self.parts.get("entities", []), "config": config}


def _case(name, key, parts):
    parts = {"unlock": "UNLOCK", **parts}
    if "hears" in parts:
        parts["trigger"] = {"trigger": "state", "entity_id": parts["hears"]}
    if "busy" in parts:
        parts |= _after_busy_steps(parts)
    if "steps" not in parts:
        parts["lamp"] = "light.$"
    text = json.dumps(parts).replace('"UNLOCK"', json.dumps({"sequence": [_CHOSEN, _TRIED]}))
    return Case(name, key, json.loads(text.replace('"TRIED"', json.dumps(_TRIED)).replace("$", key)))


def _after_busy_steps(parts):
    """A template entity does them, as no plan reads its actions. A notification sets it off in no context."""
    busy = {
        "triggers": [{"trigger": "persistent_notification", "notification_id": "$"}],
        "actions": [parts["busy"], parts["busy"], {"action": "light.turn_on", "entity_id": "light.$"}],
        "sensor": [{"name": "$_busy", "state": "1"}],
    }
    first = [
        {"action": "persistent_notification.create", "data": {"notification_id": "$", "message": "Busy"}},
        {"wait_template": "{{ is_state('light.$', 'on') }}"},
    ]
    return {"config": merged(parts.get("config", {}), {"template": [busy]}), "steps": first + parts["steps"]}


def _read():
    cases = []
    for file in sorted(Path(__file__).parent.glob("*.yaml")):
        for name, parts in yaml.safe_load(file.read_text(encoding="utf-8")).items():
            if not (OLDER_HUB and parts.get("newer")):
                cases.append(_case(name, f"case{len(cases)}", parts))
    return cases


CASES = _read()
CHOOSERS = {"config": {"input_text": {"unlocking": {"initial": "lock.unlock"}, "domain": {"initial": "lock"}}}}
"""The states that choose what the steps do."""
