"""The policy in force. It follows its file, and a bad edit leaves the last good policy standing."""

import time
from dataclasses import replace
from pathlib import Path

import structlog

from ambient_bridge.errors import ConfigurationError
from ambient_bridge.home.caller import Caller
from ambient_bridge.home.home import Home
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.policy.binding import bind
from ambient_bridge.policy.examples import failures
from ambient_bridge.policy.loader import load_policy, parse_policy, read_policy, require_passing
from ambient_bridge.policy.rules import Policy

log = structlog.get_logger()
# Two saves within one tick of the file system's clock can look alike, so a file this young is always read.
_SETTLES_IN_SECONDS = 2


class PolicyReloader:
    def __init__(self, path: Path | None) -> None:
        """With no path, the packaged everyday policy. Raises `ConfigurationError` if the file is bad."""
        self._path = path
        self._policy = load_policy(path)
        self._problem: str | None = None
        self._stamp: tuple[int, ...] | None = None
        self._text: str | None = None
        self._home = Home()
        self._bound: tuple[int, Policy] | None = None

    @property
    def problem(self) -> str | None:
        """Why the file as it now stands is not the policy in force."""
        self._follow()
        return self._problem

    def current(self) -> Policy:
        """As written. Only a bound one can decide."""
        self._follow()
        return self._policy

    def bound(self, home: Home) -> Policy:
        if home is not self._home:
            self._home, self._bound = home, None
        if self._problem and (self._bound is None or self._bound[0] != home.shape):
            # An edit that failed a test may pass it now that the home has changed.
            self._stamp = self._text = None
        self._follow()
        if self._bound is None or self._bound[0] != home.shape:
            policy = bind(self._policy, home)
            failing = [f'[[test]] "{f.example.name}" no longer passes' for f in failures(policy, home) if f.looser]
            self._bound = home.shape, replace(policy, missing=(*policy.missing, *failing))
        return self._bound[1]

    def view(self, home: Home, caller: Caller) -> VisibleHome:
        policy = self.bound(home)
        return VisibleHome(home, policy.hidden_from(caller), policy.treat_as)

    def _follow(self) -> None:
        if self._path is None:
            return
        stamp = _settled_stamp(self._path)
        if stamp and stamp == self._stamp:
            return
        self._stamp = stamp
        try:
            self._take(self._path)
        except ConfigurationError as error:
            problem = f"{error.message} {error.hint}"
            if problem != self._problem:
                log.warning("The policy file was not reloaded, and the last good policy stays", problem=problem)
            self._problem = problem

    def _take(self, path: Path) -> None:
        earlier, self._text = self._text, None
        self._text = read_policy(path)
        if self._text == earlier:
            return
        policy = parse_policy(self._text, str(path))
        if policy.digest != self._policy.digest:
            require_passing(policy, self._home)
            self._policy, self._bound = policy, None
            log.info("Policy reloaded", file=str(path), digest=policy.digest[:12])
        self._problem = None


def _settled_stamp(path: Path) -> tuple[int, ...] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    if abs(time.time() - max(status.st_mtime, status.st_ctime)) < _SETTLES_IN_SECONDS:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
