"""Run the demo home's scripts and automations, leaving a trace and logbook rows. Only their few step types exist."""

import re
import secrets
import time
from collections.abc import Callable, Iterator

from ambient_bridge.demo.house import House, LogbookCause, Refusal, State
from ambient_bridge.demo.recording import Json, iso

Call = Callable[[str, Json, LogbookCause], object]

_IS_STATE = re.compile(r"is_state\('(.+?)', '(.+?)'\)")
_RUNS_KEPT = 5


def set_off_by(house: House, old: State, new: State) -> Iterator[tuple[str, Json]]:
    """The enabled automations that a change triggers, each with its trigger variable."""
    for entity_id, config in house.recording["routines"].items():
        wanted = [(trigger["entity_id"], trigger["to"]) for trigger in config.get("triggers", ())]
        if old.state != new.state and (new.entity_id, new.state) in wanted and house.states[entity_id].state == "on":
            states = {"from_state": old.whole(), "to_state": new.whole()}
            described = {"platform": "state", "entity_id": new.entity_id, "description": f"state of {new.entity_id}"}
            yield entity_id, described | states


def run(house: House, call: Call, entity_id: str, cause: LogbookCause, trigger: Json | None = None) -> None:
    domain, _, key = entity_id.partition(".")
    config, began = house.recording["routines"][entity_id], iso(time.time())
    names = {"domain": domain, "item_id": config.get("id", key), "run_id": secrets.token_hex(16)}
    steps: Json = {}
    trace = names | {"state": "stopped", "script_execution": "finished", "config": config, "trace": steps}
    row = names | {"name": config["alias"], "entity_id": entity_id, "when": time.time()} | cause.logbook
    if domain == "script":
        row["message"] = "started"
    else:
        source = trace["trigger"] = trigger["description"] if trigger else None
        row |= {"source": source, "message": f"triggered by {source}"} if source else {"message": "triggered"}
        cause = _automation_cause(row, cause)
        steps["trigger/0"] = [{"path": "trigger/0", "timestamp": began, "changed_variables": {"trigger": trigger}}]
    house.logbook.append(row | {"context_id": cause.id})
    house.set(entity_id, cause, "on" if domain == "script" else None, last_triggered=began)
    try:
        path, sequence = ("sequence", config["sequence"]) if domain == "script" else ("action", config["actions"])
        _run_steps(house, call, cause, sequence, path, steps)
    except Refusal as error:
        trace |= {"script_execution": "error", "error": str(error)}
        raise
    finally:
        house.set(entity_id, cause, "off" if domain == "script" else None)
        times = {"start": began, "finish": iso(time.time())}
        if domain == "script" or "id" in config:
            _keep(house, trace | {"timestamp": times, "context": cause.context, "last_step": list(steps)[-1]})


def _automation_cause(row: Json, parent: LogbookCause) -> LogbookCause:
    told = {f"context_{key}": row[key] for key in ("domain", "name", "message", "source", "entity_id") if key in row}
    user = {key: value for key, value in parent.logbook.items() if key == "context_user_id"}
    return LogbookCause({"context_event_type": "automation_triggered"} | told | user, parent_id=parent.id)


def _run_steps(house: House, call: Call, cause: LogbookCause, sequence: list[Json], prefix: str, steps: Json) -> None:
    for number, step in enumerate(sequence):
        path = f"{prefix}/{number}"
        record: Json = {"path": path, "timestamp": iso(time.time())}
        steps[path] = [record]
        if "choose" in step:
            choice = next((n for n, option in enumerate(step["choose"]) if _holds(house, option["conditions"])), None)
            record["result"] = {"choice": "default" if choice is None else choice}
            if choice is None:
                _run_steps(house, call, cause, step["default"], f"{path}/default", steps)
            else:
                chosen = step["choose"][choice]["sequence"]
                _run_steps(house, call, cause, chosen, f"{path}/choose/{choice}/sequence", steps)
        else:
            domain, service = step["action"].split(".")
            data, target = step.get("data", {}), step.get("target", {})
            params = {"domain": domain, "service": service, "service_data": data, "target": target}
            record["result"] = {"params": params, "running_script": domain == "script"}
            call(step["action"], data | target, cause)


def _holds(house: House, template: str) -> bool:
    return all(house.states[entity_id].state == state for entity_id, state in _IS_STATE.findall(template))


def _keep(house: House, trace: Json) -> None:
    house.traces.append(trace | {"blueprint_inputs": None})
    runs = [kept for kept in house.traces if kept["item_id"] == trace["item_id"]]
    if len(runs) > _RUNS_KEPT:
        house.traces.remove(runs[0])
