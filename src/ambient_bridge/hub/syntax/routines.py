"""Whole definitions and their steps. Any JSON gives a `Routine`: a step that is not understood is `UNKNOWN`."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ambient_bridge.home.devices.dials import as_number
from ambient_bridge.home.routines.model import BusEvent, By, Call, Form, Instruction, Name, Routine, Target
from ambient_bridge.hub.syntax.calls import parse_call, parse_device_action, parse_settings
from ambient_bridge.hub.syntax.names import facts_in, listed, named_by_key, names_in, switched, values_in
from ambient_bridge.hub.syntax.triggers import parse_triggers, template_trigger

MOST_NESTING = 24
_SECONDS = {"days": 86400, "hours": 3600, "minutes": 60, "seconds": 1, "milliseconds": 0.001}
_A_YEAR = 365 * 86400

# In the hub's order, which settles what a step with several of these keys is.
_STEP_KEYS = (
    *("delay", "wait_template", "condition", "and", "or", "not", "event", "device_id", "scene", "repeat", "choose"),
    *("wait_for_trigger", "variables", "if", "action", "service", "service_template", "stop", "parallel", "sequence"),
    "set_conversation_response",
)
_PLAIN_FORMS = {
    **dict.fromkeys(("condition", "and", "or", "not"), Form.CONDITION),
    "delay": Form.DELAY,
    "variables": Form.VARIABLES,
    "stop": Form.STOP,
    "set_conversation_response": Form.RESPONSE,
}
_CALLS: Mapping[str, Callable[[Mapping[str, Any]], Call]] = {
    **dict.fromkeys(("action", "service", "service_template"), parse_call),
    "device_id": parse_device_action,
    "scene": lambda raw: Call("scene.turn_on", Target(tuple(named_by_key("entity_id", raw["scene"])))),
}


def parse_automation(config: Mapping[str, Any]) -> Routine:
    """One that still has `use_blueprint`, as an unsaved one may, is a single `UNKNOWN` step."""
    variables = {key: config.get(key) for key in ("variables", "trigger_variables")}
    usable = frozenset().union(*map(values_in, variables.values()))
    return Routine(
        fingerprint=_fingerprint(config),
        source=config,
        triggers=parse_triggers(_either(config, "trigger"), "trigger", usable),
        checks=names_in(_either(config, "condition")),
        variables=names_in(variables),
        instructions=_Reader(usable).body(config, _either(config, "action"), "action"),
    )


def parse_script(config: Mapping[str, Any]) -> Routine:
    variables = config.get("variables")
    instructions = _Reader(values_in(variables)).body(config, config.get("sequence"), "sequence")
    return Routine(_fingerprint(config), config, variables=names_in(variables), instructions=instructions)


def parse_scene(config: Mapping[str, Any]) -> Routine:
    return Routine(_fingerprint(config), config, settings=parse_settings(config.get("entities")))


def _either(config: Mapping[str, Any], key: str) -> list[Any]:
    return [*listed(config.get(f"{key}s")), *listed(config.get(key))]


def _seconds(delay: Any) -> float:
    """From seconds, `HH:MM`, `HH:MM:SS` or a mapping of units. A part that a template decides counts as none."""
    if not isinstance(delay, dict):
        parts = str(delay).split(":")
        delay = dict(zip(("hours", "minutes", "seconds"), parts, strict=False)) if parts[1:] else {"seconds": delay}
    total = sum((as_number(delay.get(unit)) or 0) * seconds for unit, seconds in _SECONDS.items())
    return min(total, _A_YEAR) if total > 0 else 0


def _fingerprint(config: Mapping[str, Any]) -> str:
    """The same for as long as the definition is. The hub gives an `id` to an automation when it saves another."""
    without_id = {key: value for key, value in config.items() if key != "id"}
    return hashlib.sha256(ascii(without_id).encode()).hexdigest()[:16]


@dataclass(frozen=True, slots=True)
class _Reader:
    variables: frozenset[Name]
    depth: int = 0

    def body(self, config: Mapping[str, Any], raw: Any, path: str) -> tuple[Instruction, ...]:
        return (Instruction("use_blueprint", Form.UNKNOWN),) if "use_blueprint" in config else self.steps(raw, path)

    def steps(self, raw: Any, path: str) -> tuple[Instruction, ...]:
        inner = replace(self, depth=self.depth + 1)
        return tuple(inner.step(item, f"{path}/{number}") for number, item in enumerate(listed(raw)))

    def step(self, raw: Any, path: str) -> Instruction:
        key = next((key for key in _STEP_KEYS if key in raw), None) if isinstance(raw, dict) else None
        if key is None or self.depth > MOST_NESTING:
            return Instruction(path, Form.UNKNOWN)
        return replace(self._of_type(key, raw, path), enabled=switched(raw))

    def _of_type(self, key: str, raw: Mapping[str, Any], path: str) -> Instruction:
        if key in _PLAIN_FORMS:
            return Instruction(path, _PLAIN_FORMS[key], reads=names_in(raw), seconds=_seconds(raw.get("delay")))
        if key in _CALLS:
            call = _CALLS[key](raw)
            templates = {name for name in names_in(raw) if name.by in (By.TEMPLATE, By.TEXT)}
            acted_on = {Name(By.TEXT, name.value) for name in call.target.names}
            acted_on |= {Name(By.TEXT, setting.entity_id) for setting in call.settings}
            return Instruction(path, Form.CALL, call=call, reads=(names_in(call.data) | templates) - acted_on)
        if key == "event":
            data = [raw.get("event_data"), raw.get("event_data_template")]
            facts = {} if data[1] else facts_in(data[0])
            return Instruction(path, Form.EVENT, event=BusEvent(str(raw[key]), facts), reads=names_in(data))
        if key == "wait_template":
            awaits = (template_trigger(raw[key], path, self.variables),)
            return Instruction(path, Form.WAIT, awaits=awaits, reads=names_in(raw))
        if key == "wait_for_trigger":
            return Instruction(
                path, Form.WAIT, awaits=parse_triggers(raw[key], path, self.variables), reads=names_in(raw)
            )
        return self._nesting(key, raw, path)

    def _nesting(self, key: str, raw: Mapping[str, Any], path: str) -> Instruction:
        value = raw[key]
        if key == "sequence":
            return Instruction(path, Form.BLOCK, branches=(self.steps(value, f"{path}/sequence"),))
        if key == "parallel":
            branches = tuple(self._beside(item, f"{path}/parallel/{n}") for n, item in enumerate(listed(value)))
            return Instruction(path, Form.BLOCK, branches=branches)
        if key == "if":
            branches = tuple(self.steps(raw.get(side), f"{path}/{side}") for side in ("then", "else"))
            return Instruction(path, Form.BRANCH, reads=names_in(value), branches=branches)
        options = listed(value)
        if not all(isinstance(option, dict) for option in options):
            return Instruction(path, Form.UNKNOWN)
        places = [f"{path}/choose/{n}" if key == "choose" else f"{path}/repeat" for n in range(len(options))]
        chosen = [self.steps(o.get("sequence"), f"{place}/sequence") for o, place in zip(options, places, strict=True)]
        checks = [{name: item for name, item in option.items() if name != "sequence"} for option in options]
        branches = (*chosen, self.steps(raw.get("default"), f"{path}/default"))
        return Instruction(path, Form.BRANCH, reads=names_in(checks), branches=branches)

    def _beside(self, raw: Any, path: str) -> tuple[Instruction, ...]:
        """A branch of `parallel` is a `sequence` step, or is made into one."""
        is_sequence = isinstance(raw, dict) and next((key for key in _STEP_KEYS if key in raw), None) == "sequence"
        return (self.step(raw, path),) if is_sequence else self.steps(raw, f"{path}/sequence")
