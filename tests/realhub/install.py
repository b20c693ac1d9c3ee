"""Install Home Assistant into a cache folder, once. Run as a script, it then starts a hub with the given arguments."""

import contextlib
import fcntl
import os
import random
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

VERSION = os.environ.get("HA_VERSION", "2026.12.2")
OLDER_HUB = [int(part) for part in VERSION.split(".")[:2]] < [2026, 12]
"""For the few tests that spell something which an older release lacks."""
PYTHON = os.environ.get("HA_PYTHON", "3.14")
CACHE = Path(os.environ.get("REALHUB_CACHE") or Path.home() / ".cache" / "realhub")
VENV = CACHE / f"ha-{VERSION}"
COMMAND = [str(VENV / "bin" / "python"), str(Path(__file__).resolve().parent / "inside" / "run.py")]
# Without bytecode every start would compile Home Assistant anew.
ENVIRONMENT = os.environ | {"VIRTUAL_ENV": str(VENV), "PYTHONDONTWRITEBYTECODE": ""}


class InstallError(Exception):
    """Home Assistant cannot be had on this machine; the message says why."""


def install():
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if (VENV / ".ready").exists():
            return
        print(f"Installing Home Assistant {VERSION} into {CACHE} (once; about 1.4 GB).", file=sys.stderr)
        uv = shutil.which("uv", path=Path(sys.executable).parent) or shutil.which("uv")
        if not uv:
            raise InstallError("uv is not installed (pip install uv)")
        _run(uv, "venv", "--quiet", "--no-config", "--clear", "--python", _interpreter(uv), VENV)
        _run(uv, "pip", "install", "--quiet", "--python", COMMAND[0], f"homeassistant=={VERSION}")
        with tempfile.TemporaryDirectory() as folder:
            _run(*COMMAND, folder, "--install", "--port", str(free_port()))
        (VENV / ".ready").touch()


def _ports_of_this_worker():
    """Each pytest worker has its own ports, and gives out none twice: a hub takes seconds to bind the one it got."""
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    ports = range(20000 + worker, 32000, int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1")))
    return iter(random.SystemRandom().sample(ports, len(ports)))


_PORTS = _ports_of_this_worker()


def free_port():
    """A free port below the range that the system hands out, so that it is still free when a hub restarts."""
    while True:
        port = next(_PORTS)
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port


def _interpreter(uv):
    prefix = CACHE / "python"
    if (prefix / "bin" / f"python{PYTHON}").exists():
        return prefix / "bin" / f"python{PYTHON}"
    with contextlib.suppress(InstallError):
        return _run(uv, "python", "find", "--no-project", "--system", PYTHON)
    try:
        _run(uv, "python", "install", "--no-bin", PYTHON)
        return _run(uv, "python", "find", "--no-project", "--system", PYTHON)
    except InstallError as error:
        if not shutil.which("micromamba"):
            raise InstallError(f"uv cannot get Python {PYTHON} and micromamba is not installed: {error}") from error
    if prefix.exists():  # it holds another version, which other releases run on
        prefix = CACHE / f"python-{PYTHON}"
    _run("micromamba", "create", "--yes", "--quiet", "--prefix", prefix, "-c", "conda-forge", f"python={PYTHON}")
    return prefix / "bin" / f"python{PYTHON}"


def _run(*command):
    done = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True, check=False)
    if done.returncode:
        raise InstallError(f"{Path(command[0]).name} {command[1]} failed: {done.stderr.strip()[-600:]}")
    return done.stdout.strip()


if __name__ == "__main__":
    try:
        install()
    except InstallError as problem:
        sys.exit(f"Home Assistant could not be installed: {problem}")
    if sys.argv[1:]:
        os.execve(COMMAND[0], [*COMMAND, *sys.argv[1:]], ENVIRONMENT)
