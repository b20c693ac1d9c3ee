"""Whole definitions and their steps. Any JSON gives a `Routine`: a step that is not understood is `UNKNOWN`."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ambient_bridge.home.routines.model import (
    BusEvent,
    By,
    Call,
    Form,
    Instruction,
    Loop,
    Name,
    Routine,
    Trigger,
)
from ambient_bridge.home.routines.walk import walk_steps
from ambient_bridge.hub.syntax.calls import parse_call, parse_device_action, parse_settings
from ambient_bridge.hub.syntax.conditions import parse_condition, parse_conditions
from ambient_bridge.hub.syntax.names import listed, names_in, switched, values_in
from ambient_bridge.hub.syntax.triggers import parse_triggers, template_trigger

MOST_NESTING = 24

# In the hub's order, which settles what a step with several of these keys is.
_STEP_KEYS = (
    *("delay", "wait_template", "condition", "and", "or", "not", "event", "device_id", "scene", "repeat", "choose"),
    *("wait_for_trigger", "variables", "if", "action", "service", "service_template", "stop", "parallel", "sequence"),
    "set_conversation_response",
)
_CONDITION_KEYS = ("condition", "and", "or", "not")
_PLAIN_FORMS = {"stop": Form.STOP, "set_conversation_response": Form.RESPONSE}
_CALLS: Mapping[str, Callable[[Mapping[str, Any]], Call]] = {
    **dict.fromkeys(("action", "service", "service_template"), parse_call),
    "device_id": parse_device_action,
    "scene": lambda raw: parse_call({"action": "scene.turn_on", "entity_id": raw["scene"]}),
}


def parse_automation(config: Mapping[str, Any]) -> Routine:
    """Return the routine that an automation's definition describes.

    One that still has `use_blueprint`, as an unsaved one may, is a single `UNKNOWN` step.
    """
    variables = {key: config.get(key) for key in ("variables", "trigger_variables")}
    usable = frozenset().union(*map(values_in, variables.values()))
    return Routine(
        fingerprint=fingerprint_of(config),
        source=config,
        triggers=parse_triggers(_either(config, "trigger"), "trigger", usable),
        checks=names_in(_either(config, "condition")),
        variables=names_in(variables),
        instructions=_Reader(usable).body(config, _either(config, "action"), "action"),
        conditions=parse_conditions(_either(config, "condition")),
        defaults=_mapping(config.get("trigger_variables")) | _mapping(config.get("variables")),
    )


def parse_script(config: Mapping[str, Any]) -> Routine:
    """Return the routine that a script's definition describes."""
    variables = config.get("variables")
    instructions = _Reader(values_in(variables)).body(config, config.get("sequence"), "sequence")
    return Routine(
        fingerprint=fingerprint_of(config),
        source=config,
        variables=names_in(variables),
        instructions=instructions,
        defaults=_mapping(variables),
        fields=frozenset(_mapping(config.get("fields"))),
    )


def parse_scene(config: Mapping[str, Any]) -> Routine:
    """Return the routine that a scene's definition describes, which has settings and no steps."""
    return Routine(fingerprint_of(config), config, settings=parse_settings(config.get("entities")))


def _either(config: Mapping[str, Any], key: str) -> list[Any]:
    return [*listed(config.get(f"{key}s")), *listed(config.get(key))]


def _mapping(value: Any) -> dict[str, Any]:
    return {str(key): item for key, item in value.items()} if isinstance(value, dict) else {}


def fingerprint_of(config: Mapping[str, Any]) -> str:
    """Return a digest that stays the same for as long as the definition does.

    It leaves out `id`, which the hub gives to an automation when it saves another.
    """
    without_id = {key: value for key, value in config.items() if key != "id"}
    return hashlib.sha256(ascii(without_id).encode()).hexdigest()[:16]


def _call_step(call: Call, raw: Mapping[str, Any], path: str) -> Instruction:
    templates = {name for name in names_in(raw) if name.by in (By.TEMPLATE, By.TEXT)}
    acted_on = {Name(By.TEXT, name.value) for name in call.target.names}
    acted_on |= {Name(By.TEXT, setting.entity_id) for setting in call.settings}
    reads = (names_in(call.data) | templates) - acted_on
    responses = frozenset(map(str, listed(raw.get("response_variable"))))
    return Instruction(path, Form.CALL, call=call, reads=reads, responses=responses)


@dataclass(frozen=True, slots=True)
class _Reader:
    variables: frozenset[Name]
    depth: int = 0

    def body(self, config: Mapping[str, Any], raw: Any, path: str) -> tuple[Instruction, ...]:
        return (Instruction("use_blueprint", Form.UNKNOWN),) if "use_blueprint" in config else self.steps(raw, path)

    def steps(self, raw: Any, path: str) -> tuple[Instruction, ...]:
        inner = _Reader(self.variables, self.depth + 1)
        return tuple(inner.step(item, f"{path}/{number}") for number, item in enumerate(listed(raw)))

    def step(self, raw: Any, path: str) -> Instruction:
        key = next((key for key in _STEP_KEYS if key in raw), None) if isinstance(raw, dict) else None
        if key is None or self.depth > MOST_NESTING:
            return Instruction(path, Form.UNKNOWN)
        enabled = switched(raw)
        enabled_by = raw["enabled"] if enabled is None else None
        continues = raw.get("continue_on_error", False) is not False
        step = self._of_type(key, raw, path)
        if enabled and not continues:
            return step
        return replace(step, enabled=enabled, enabled_by=enabled_by, continues_on_error=continues)

    def _of_type(self, key: str, raw: Mapping[str, Any], path: str) -> Instruction:
        if key in _CALLS:
            return _call_step(_CALLS[key](raw), raw, path)
        if key in _PLAIN_FORMS:
            return Instruction(path, _PLAIN_FORMS[key], reads=names_in(raw))
        if key in _CONDITION_KEYS:
            return Instruction(path, Form.CONDITION, reads=names_in(raw), conditions=((parse_condition(raw),),))
        if key == "delay":
            return Instruction(path, Form.DELAY, reads=names_in(raw), duration=raw[key])
        if key == "variables":
            return Instruction(path, Form.VARIABLES, reads=names_in(raw), variables=_mapping(raw[key]))
        if key == "event":
            data = [raw[name] for name in ("event_data", "event_data_template") if name in raw]
            return Instruction(path, Form.EVENT, event=BusEvent(str(raw[key]), data=tuple(data)), reads=names_in(data))
        if key in ("wait_template", "wait_for_trigger"):
            return self._wait(key, raw, path)
        return self._nesting(key, raw, path)

    def _wait(self, key: str, raw: Mapping[str, Any], path: str) -> Instruction:
        if key == "wait_template":
            awaits: tuple[Trigger, ...] = (template_trigger(raw[key], path, self.variables),)
        else:
            awaits = parse_triggers(raw[key], path, self.variables)
        responses = {"wait"}
        for trigger in awaits:
            responses.update(_mapping(trigger.source.get("variables")))
        timeout = raw.get("timeout")
        return Instruction(
            path, Form.WAIT, awaits=awaits, reads=names_in(raw), duration=timeout, responses=frozenset(responses)
        )

    def _nesting(self, key: str, raw: Mapping[str, Any], path: str) -> Instruction:
        value = raw[key]
        if key == "sequence":
            return Instruction(path, Form.BLOCK, branches=(self.steps(value, f"{path}/sequence"),))
        if key == "parallel":
            branches = tuple(self._beside(item, f"{path}/parallel/{n}") for n, item in enumerate(listed(value)))
            return Instruction(path, Form.BLOCK, branches=branches)
        if key == "if":
            branches = tuple(self.steps(raw.get(side), f"{path}/{side}") for side in ("then", "else"))
            conditions = (parse_conditions(value), ())
            return Instruction(path, Form.BRANCH, reads=names_in(value), branches=branches, conditions=conditions)
        if key == "repeat" and isinstance(value, dict):
            return self._repeat(value, path)
        if key == "choose" and all(isinstance(option, dict) for option in listed(value)):
            return self._choose(listed(value), raw.get("default"), path)
        return Instruction(path, Form.UNKNOWN)

    def _choose(self, options: list[Mapping[str, Any]], default: Any, path: str) -> Instruction:
        branches, conditions = [], []
        for number, option in enumerate(options):
            branches.append(self.steps(option.get("sequence"), f"{path}/choose/{number}/sequence"))
            conditions.append(parse_conditions(option.get("conditions")))
        branches.append(self.steps(default, f"{path}/default"))
        reads = names_in([option.get("conditions") for option in options])
        return Instruction(path, Form.BRANCH, reads=reads, branches=tuple(branches), conditions=(*conditions, ()))

    def _repeat(self, repeat: Mapping[str, Any], path: str) -> Instruction:
        loop = Loop(
            count=repeat.get("count"),
            for_each=repeat.get("for_each"),
            while_=parse_conditions(repeat["while"]) if "while" in repeat else None,
            until=parse_conditions(repeat["until"]) if "until" in repeat else None,
        )
        body = self.steps(repeat.get("sequence"), f"{path}/repeat/sequence")
        reads = names_in({key: value for key, value in repeat.items() if key != "sequence"})
        # A loop that looks at a state each time round is a wait for it.
        polled = reads.union(*(step.reads for step, _ in walk_steps(body) if step.conditions))
        polls = (Trigger(path, "repeat", polled, watches=polled),) if loop.while_ or loop.until else ()
        return Instruction(path, Form.BRANCH, awaits=polls, reads=reads, branches=(body,), loop=loop)

    def _beside(self, raw: Any, path: str) -> tuple[Instruction, ...]:
        """A branch of `parallel` is a `sequence` step, or is made into one."""
        is_sequence = isinstance(raw, dict) and next((key for key in _STEP_KEYS if key in raw), None) == "sequence"
        return (self.step(raw, path),) if is_sequence else self.steps(raw, f"{path}/sequence")
