"""A real Home Assistant as a child process, and its own record of the calls that reached it."""

import json
import signal
import subprocess
from contextlib import contextmanager

import yaml

from tests.realhub.client import HubClient
from tests.realhub.install import COMMAND, ENVIRONMENT, free_port


class RealHub(HubClient):
    """Test-side requests go out as the second admin (`owner_token`), so a bridge should take `admin_token`."""

    def __init__(self, folder, *, pad=0, churn=0, home=None, without=(), builtin_mcp=False, fast_disk=True):
        self.folder, self.port = folder, free_port()
        super().__init__(f"http://127.0.0.1:{self.port}", token=None)
        folder.mkdir(parents=True, exist_ok=True)
        self._arguments = [f"--port={self.port}", f"--pad={pad}", f"--churn={churn}", "--tethered"]
        self._arguments += [f"--without={name}" for name in without] + ["--builtin-mcp"] * builtin_mcp
        self._arguments += ["--fast-disk"] * fast_disk
        if home:
            extra = folder / "extra.yaml"
            extra.write_text(home if isinstance(home, str) else yaml.safe_dump(home), encoding="utf-8")
            self._arguments.append(f"--extra={extra}")
        self._process, self._frozen = None, False
        self._journal_start, self._own_contexts = 0, set()

    @property
    def pid(self):
        return self._process.pid

    @property
    def running(self):
        return self._process is not None and self._process.poll() is None and not self._frozen

    def start(self):
        """Start, or start again on the same folder and port, and return once the hub is ready."""
        log = self.folder / "hub.log"
        with log.open("ab") as errors:
            # The hub ends when its input closes. In a group of its own, a frozen one is hung up on when orphaned.
            self._process = subprocess.Popen(
                [*COMMAND, self.folder, *self._arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                env=ENVIRONMENT,
                process_group=0,
            )
        if not any(line.startswith(b"ready") for line in self._process.stdout):
            self.kill()
            raise RuntimeError(f"Home Assistant did not start:\n{log.read_text()[-3000:]}")
        details = json.loads((self.folder / "hub.json").read_text())
        self.admin_token, self.user_token = details["admin_token"], details["user_token"]
        self.owner_token = self._token = details["owner_token"]
        self._owner_id = self.command("auth/current_user")["id"]
        return self

    def stop(self):
        """Shut down in good order."""
        self.thaw()
        self._end(signal.SIGTERM)

    def kill(self):
        self._end(signal.SIGKILL)

    def freeze(self):
        """Keep every socket open and answer nothing."""
        self._process.send_signal(signal.SIGSTOP)
        self._frozen = True

    def thaw(self):
        self._process.send_signal(signal.SIGCONT)
        self._frozen = False

    def _end(self, number):
        if self._process:
            self._process.send_signal(number)
            self._process.wait(120)
            self._process.stdin.close()
            self._process.stdout.close()
        self._frozen = False

    def calls(self):
        """The calls since `forget_calls()` as `{domain, service, service_data, context, user_id}`, oldest first.

        Those that the test made itself are left out, with the steps of a script or scene that it ran.
        """
        if self.running:
            self.command("ping")  # whatever was already on its way has then arrived
        return [row for row in self._journal(self._journal_start) if row["context"] not in self._own_contexts]

    def forget_calls(self):
        self._journal_start = self._journal_end()

    def _journal_end(self):
        return (self.folder / "calls.jsonl").stat().st_size

    def _journal(self, start):
        with (self.folder / "calls.jsonl").open("rb") as journal:
            journal.seek(start)
            return [json.loads(line) for line in journal if line.endswith(b"\n")]

    @contextmanager
    def _own(self, service, user_id):
        start = self._journal_end()
        try:
            yield
        finally:
            for row in self._journal(start):
                if (f"{row['domain']}.{row['service']}", row["user_id"]) == (service, user_id):
                    self._own_contexts.add(row["context"])

    def call(self, service, /, **data):
        with self._own(service, self._owner_id):
            return super().call(service, **data)

    def set_state(self, entity_id, state, attributes=None):
        """Report a state as a device would, with no user behind it. Without `attributes` the present ones stay."""
        self.command("rig/report", entity_id=entity_id, state=str(state), attributes=attributes)

    def update_entity(self, entity_id, **changes):
        return self.command("config/entity_registry/update", entity_id=entity_id, **changes)

    def save_script(self, key, config):
        return self._save("script", key, config)

    def save_scene(self, id, config):
        return self._save("scene", id, config)

    def save_automation(self, id, config):
        return self._save("automation", id, config)

    def _save(self, domain, key, config):
        """Save as the hub's editor does, and return the entity ID once it is loaded."""
        with self._own(f"{domain}.reload", None):
            self.rest("POST", f"/api/config/{domain}/config/{key}", config)
            self.command("rig/reloaded")
        entries = self.command("config/entity_registry/list")
        return next(
            e["entity_id"] for e in entries if e["unique_id"] == key and e["entity_id"].startswith(f"{domain}.")
        )

    def dashboard(self, url_path):
        """The configuration of a dashboard, secrets included."""
        return self.command("lovelace/config", url_path=url_path)

    def save_dashboard(self, url_path, config, title=None):
        """Save a dashboard, after making it if it is new. The path needs a hyphen, or is None for the default one."""
        known = {None, *(row["url_path"] for row in self.command("lovelace/dashboards/list"))}
        if url_path not in known:
            self.command("lovelace/dashboards/create", url_path=url_path, title=title or url_path)
        self.command("lovelace/config/save", url_path=url_path, config=config)

    def mark(self):
        """Remember the home as it is now."""
        self.command("rig/mark")

    def rewind(self):
        """Put the home back as it was at `mark()`. History and logbook keep what happened."""
        for command, fields in self.command("rig/rewind"):
            self.command(command, **fields)
        self._own_contexts.clear()
        self.forget_calls()
