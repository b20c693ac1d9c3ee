"""The policy in force. It follows its file, and a bad edit leaves the last good policy standing."""

import os
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import structlog

from ambient_bridge.errors import ConfigurationError
from ambient_bridge.home.caller import Caller
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.policy.binding import bind
from ambient_bridge.policy.dashboards import hides_dashboard
from ambient_bridge.policy.document import as_section
from ambient_bridge.policy.examples import failures
from ambient_bridge.policy.loader import load_policy, parse_policy, read_policy, require_passing
from ambient_bridge.policy.renames import Renames, hiding_new_ids
from ambient_bridge.policy.rules import Policy
from ambient_bridge.policy.trust import Pins, with_pins

log = structlog.get_logger()
# Two saves within one tick of the file system's clock can look alike, so a file this young is always read.
_SETTLES_IN_SECONDS = 2
_HIDE_EVERYTHING = as_section("hide", {"name": "Everything is hidden until the file is mended", "kinds": list(Kind)})


class _FileStamp(NamedTuple):
    """What shows, without reading a file, that it has not changed."""

    inode: int
    size: int
    modified_ns: int
    changed_ns: int


class PolicyReloader:
    """Holds the policy in force, and reads its file again when that has changed."""

    def __init__(
        self, path: Path | None, default: Path | None = None, *, is_draft: bool = False, may_start_bad: bool = False
    ) -> None:
        """Load the file at `path`. Raises `ConfigurationError` if it is bad.

        With no path, the packaged everyday policy is in force until a file appears at `default`. With
        `may_start_bad`, a bad file hides everything and allows nothing until it is mended.
        """
        self._path = path
        self._default = default
        self.is_draft = is_draft
        """The file is only being tried, so nothing is stored on its account."""
        self._pins: Pins = {}
        self._renames = Renames()
        try:
            self._policy = load_policy(path)
        except ConfigurationError:
            if not may_start_bad:
                raise
            self._policy = parse_policy(_HIDE_EVERYTHING, "the policy for a file that cannot be used")
        self._problem: str | None = None
        self._stamp: _FileStamp | None = None
        self._text: str | None = None
        self._home = Home()
        self._bound: Policy | None = None
        self._bound_layout = 0
        """The `layout` that the home had when `_bound` was made."""

    @property
    def problem(self) -> str | None:
        """Return why the file as it now stands is not the policy in force, or None if it is."""
        self._reload_if_changed()
        return self._problem

    def follows_a_file(self) -> bool:
        """Tell whether the policy in force came from the owner's file, even if that has gone since."""
        return self._path is not None

    def current(self) -> Policy:
        """Return the policy in force as it is written. To decide, use `bound`."""
        self._reload_if_changed()
        return self._policy

    def bound(self, home: Home) -> Policy:
        """Return the policy in force, bound to this home. It is bound again only after either has changed.

        A `[[test]]` that now gets a looser answer than it expects is listed in `missing`, so writes are refused.
        """
        if home is not self._home:
            self._home = home
            self._bound = None
        if self._problem and (self._bound is None or self._bound_layout != home.layout):
            # An edit that failed a test may pass it now that the home has changed.
            self._stamp = self._text = None
        self._reload_if_changed()
        if self._bound is None or self._bound_layout != home.layout:
            self._bound = self._bind(home)
            self._bound_layout = home.layout
        return self._bound

    def _bind(self, home: Home) -> Policy:
        pinned = with_pins(self._policy, self._pins)
        policy = bind(hiding_new_ids(pinned, self.new_ids(home)), home)
        missing = list(policy.missing)
        for failure in failures(policy, home):
            if failure.looser:
                missing.append(f'[[test]] "{failure.example.name}" no longer passes')
        return replace(policy, missing=tuple(missing))

    def new_ids(self, home: Home) -> dict[str, str]:
        """Return the present ID of each entity that has had another since the bridge saw the policy name it."""
        return self._renames.of(self._policy, home)

    def pin(self, pins: Pins) -> None:
        """Take the definitions for the trust rules that give none of their own."""
        if pins != self._pins:
            self._pins = pins
            self._bound = None

    def view(self, home: Home, caller: Caller) -> VisibleHome:
        """Return the home as the policy in force lets this caller see it."""
        policy = self.bound(home)
        return replace(policy.view(home, caller), hides_dashboard=partial(hides_dashboard, policy, client=caller.name))

    def _reload_if_changed(self) -> None:
        if self._path is None and self._default and os.path.lexists(self._default):
            self._path = self._default
        if self._path is None:
            return
        stamp = _settled_stamp(self._path)
        if stamp and stamp == self._stamp:
            return
        self._stamp = stamp
        try:
            self._load(self._path)
        except ConfigurationError as error:
            problem = f"{error.message} {error.hint}"
            if problem != self._problem:
                log.warning("The policy file was not reloaded, and the last good policy stays", problem=problem)
            self._problem = problem

    def _load(self, path: Path) -> None:
        """Put the file's policy in force if it is new. Raises `ConfigurationError` if it is bad."""
        earlier = self._text
        self._text = None  # so that, after a failure to read, the same text is parsed again
        self._text = read_policy(path)
        if self._text == earlier:
            return
        policy = parse_policy(self._text, str(path))
        if (policy.digest, policy.source) != (self._policy.digest, self._policy.source):
            require_passing(policy, self._home)
            self._policy = policy
            self._bound = None
            log.info("Policy reloaded", file=str(path), digest=policy.digest[:12])
        self._problem = None


def _settled_stamp(path: Path) -> _FileStamp | None:
    """Return the file's stamp, or None if it is gone or too young for its stamp to be relied on."""
    try:
        status = path.stat()
    except OSError:
        return None
    if abs(time.time() - max(status.st_mtime, status.st_ctime)) < _SETTLES_IN_SECONDS:
        return None
    return _FileStamp(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
