"""The everyday requests of a home, each sent as a dry run and timed."""

import ctypes
import json
import time
from dataclasses import dataclass
from pathlib import Path

_BLINDS = ("blind", "shade", "curtain", "shutter", "awning")


@dataclass(frozen=True)
class Measurement:
    kind: str
    entity: str
    tool: str
    arguments: dict
    outcome: str
    """The plan's decision, or `error`, or `skipped` where it would do nothing."""
    wall_ms: float
    cpu_ms: float
    size: int
    """The bytes of the answer's text."""
    answer: dict


def measure_requests(bridge, states, fahrenheit):
    """Send every everyday request for these states, and return a measurement of each."""
    wire, measurements = bridge.wire(), []
    for state in states:
        for kind, tool, arguments in _requests(state, fahrenheit):
            cpu_before, started = _cpu_ms(bridge.pid), time.perf_counter()
            result = wire.request("tools/call", {"name": tool, "arguments": arguments | {"dry_run": True}})
            wall_ms = (time.perf_counter() - started) * 1000
            cpu_ms = _cpu_ms(bridge.pid) - cpu_before
            text = result["content"][0]["text"].encode()
            answer = json.loads(text)
            measurements.append(
                Measurement(
                    kind, state["entity_id"], tool, arguments, _outcome(answer), wall_ms, cpu_ms, len(text), answer
                )
            )
    return measurements


def _requests(state, fahrenheit):
    entity_id = state["entity_id"]
    domain = entity_id.split(".")[0]
    if domain in ("scene", "script"):
        return [(domain, "ha_run_routine", {"routine": entity_id})]
    kind = "blind" if domain == "cover" else domain
    return [(kind, "ha_control", {"targets": [entity_id], **change}) for change in _changes(domain, state, fahrenheit)]


def _changes(domain, state, fahrenheit):
    attributes = state["attributes"]
    match domain:
        case "light" | "fan" | "media_player" | "input_boolean":
            return [{"action": "turn_on"}, {"action": "turn_off"}]
        case "climate":
            return [{"action": "set", "temperature": 70 if fahrenheit else 21}]
        case "cover" if attributes.get("device_class") in _BLINDS:
            return [{"action": "open"}, {"action": "close"}]
        case "input_select":
            others = [option for option in attributes["options"] if option != state["state"]]
            return [{"action": "set", "value": option} for option in others[:1]]
        case "input_number":
            end = "max" if state["state"] == str(attributes["min"]) else "min"
            return [{"action": "set", "value": str(attributes[end])}]
    return []


def _outcome(answer):
    if "error" in answer:
        return "error"
    outcomes = {effect.get("outcome") for effect in answer.get("effects", [])}
    if answer["decision"] == "allow" and outcomes == {"skipped"}:
        return "skipped"
    return answer["decision"]


def _cpu_ms(pid):
    """Return the processor time of all of a process's threads, from the kernel's nanosecond clock."""
    # The clock of a process that is running lags by up to a tick.
    while Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "R":
        time.sleep(0.0005)
    clock = ctypes.c_int()
    if ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)):
        raise RuntimeError("The bridge has ended.")
    return time.clock_gettime_ns(clock.value) / 1e6
