"""A real Home Assistant on loopback that holds the measured home. Its automations are enabled but never run."""

import json
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.realhub.client import HubClient
from tests.realhub.install import COMMAND, ENVIRONMENT, free_port


class MeasuredHub(HubClient):
    def __init__(self, folder, port, details):
        super().__init__(f"http://127.0.0.1:{port}", details["token"])
        self.admin_token, self.failed, self.stand_ins = details["token"], details["failed"], details["stand_ins"]
        self._journal = folder / "calls.jsonl"

    def count_calls(self):
        """Return how many service calls have reached the hub."""
        return len(self._journal.read_bytes().splitlines())


@contextmanager
def running_hub(folder):
    """Serve the home that was written into `folder`."""
    python, rig = COMMAND
    port, log = free_port(), folder / "hub.log"
    command = [python, "-P", Path(__file__).with_name("inside.py"), folder, str(port)]
    environment = ENVIRONMENT | {"PYTHONPATH": str(Path(rig).parent)}
    with (
        log.open("wb") as errors,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors, env=environment) as hub,
    ):
        try:
            ready = next((line for line in hub.stdout if line.startswith(b"ready ")), None)
            if ready is None:
                raise RuntimeError(f"Home Assistant did not start:\n{log.read_text(encoding='utf-8')[-3000:]}")
            yield MeasuredHub(folder, port, json.loads(ready.removeprefix(b"ready ")))
        finally:
            hub.kill()
