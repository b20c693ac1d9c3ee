"""The benchmark of real homes, run on a tiny invented one."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
FILES = {
    "configuration.yaml": """
        homeassistant: {packages: !include_dir_named packages}
        mqtt: {password: !secret broker_password}
        script:
          bedtime: {sequence: [{action: light.turn_off, target: {entity_id: light.nook}}]}
    """,
    "packages/porch.yaml": """
        automation:
          - alias: Let visitors in
            triggers:
              - {trigger: state, entity_id: input_boolean.visitors, to: "on"}
              - {trigger: mqtt, topic: porch/bell}
            actions: [{action: lock.unlock, target: {entity_id: lock.porch_bolt}}]
    """,
}


@pytest.mark.usefixtures("_home_assistant")
def test_it_counts_the_requests_that_ask_and_names_their_cause(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    command = [sys.executable, "-m", "benchmarks.real_homes", tmp_path, "--out", tmp_path / "found.json"]

    done = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True, check=False)

    assert done.returncode == 0, done.stderr
    requests = json.loads((tmp_path / "found.json").read_text())["requests"]
    assert [(request["entity"], request["arguments"].get("action"), request["outcome"]) for request in requests] == [
        ("input_boolean.visitors", "turn_on", "confirm_required"),
        ("input_boolean.visitors", "turn_off", "allow"),
        ("light.nook", "turn_on", "allow"),
        ("light.nook", "turn_off", "allow"),
        ("script.bedtime", None, "allow"),
    ]
    assert all(request["cpu_ms"] > 0 for request in requests)
    assert "1 triggers swapped" in done.stdout
    assert "service calls that reached the hub: 0" in done.stdout
    assert re.search(r"^ +1  lock\.porch_bolt unlock: ", done.stdout, re.MULTILINE)
    assert done.stdout.splitlines()[-1].split() == ["TOTAL", "5", "4", "1", "0", "0", "0", "20.0%"]
