"""The hub that the cases of `contexts/` and the generated homes share."""

from functools import reduce

import pytest

from tests.guard import chains
from tests.guard.contexts.cases import CASES, CHOOSERS
from tests.guard.stage import merged, start_with_guard


@pytest.fixture(scope="session")
def stage_hub(_home_assistant, tmp_path_factory):
    """It has the guard, and is never put back: each test has entities of its own, and replaces every routine."""
    home = reduce(merged, [case.rig_home() for case in CASES], merged(CHOOSERS, chains.rig_home()))
    hub = start_with_guard(tmp_path_factory.mktemp("guard-stage"), home)
    yield hub
    hub.kill()
