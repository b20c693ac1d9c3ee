"""A hub with the guard, on which a test puts whole sets of routines at once."""

from pathlib import Path

import pytest
import yaml

from tests.realhub.install import ENVIRONMENT
from tests.realhub.process import RealHub

_LIBRARIES = Path(__file__).parents[1] / "planner" / "cases" / "libraries"


def merged(base, extra):
    """Merge two homes as the rig does: mappings key by key, and lists joined."""
    if isinstance(base, dict) and isinstance(extra, dict):
        return base | {key: merged(base.get(key), value) for key, value in extra.items()}
    return base + extra if isinstance(base, list) and isinstance(extra, list) else extra


def start_with_guard(folder, home):
    """Return a running hub. It has a recorder, which `history_stats` needs."""
    hub = RealHub(folder, home=home)
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(ENVIRONMENT, "PYTHONPATH", str(_LIBRARIES))
        hub.start()
    hub.add_guard()
    return hub


def install(hub, scripts, automations, scenes):
    """Replace every routine on the hub. Each argument gives definitions by key."""
    files = {
        "scene": [{"id": key, "name": key, "entities": states} for key, states in scenes.items()],
        "script": scripts,
        "automation": [{"id": key, "alias": key, **config} for key, config in automations.items()],
    }
    for domain, content in files.items():
        (hub.folder / f"{domain}s.yaml").write_text(yaml.dump(content, Dumper=yaml.CSafeDumper), encoding="utf-8")
        hub.call(f"{domain}.reload")
    states = states_of(hub)
    wanted = [f"script.{key}" for key in scripts] + [f"automation.{key}" for key in automations]
    refused = [entity_id for entity_id in wanted if states.get(entity_id, "unavailable") == "unavailable"]
    assert not refused, (hub.folder / "hub.log").read_text()[-3000:]


def states_of(hub):
    return {state["entity_id"]: state["state"] for state in hub.command("get_states")}
