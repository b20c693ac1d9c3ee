"""Effects as older releases recorded them."""

import pytest

from ambient_bridge.control.analysis.recorded import RecordedEffect
from ambient_bridge.home.home import Home

OLD = {"entity_id": "automation.party", "action": "enable", "decision": "confirm_required"}


@pytest.mark.parametrize(
    ("more", "trustable"),
    [({}, True), ({"asks": "why"}, False), ({"asks": "why", "trustable": True}, True), ({"trustable": False}, False)],
)
def test_a_reason_to_ask_is_beyond_trust_unless_the_entry_says_otherwise(more, trustable):
    assert RecordedEffect.model_validate(OLD | more).in_home(Home()).trustable is trustable
