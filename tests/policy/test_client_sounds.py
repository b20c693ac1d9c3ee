"""What a file that was written without a thought of announcing means for it."""

from datetime import UTC, datetime

import pytest

from ambient_bridge.home.actions import Action
from ambient_bridge.home.caller import Caller, Scope
from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import Kind
from ambient_bridge.policy.binding import bind
from ambient_bridge.policy.decide import decide
from ambient_bridge.policy.loader import parse_policy

ASK = "confirm_required"
PLAYER, SATELLITE = Entity("media_player.den", kind=Kind.MEDIA), Entity("assist_satellite.puck")
ECHO = Entity("notify.echo", kind=Kind.NOTIFICATION)
MEDIA = '[[allow]]\nkinds = ["media"]\n'


def decision(rules, entity, action, **fields):
    policy = bind(parse_policy(f"version = 1\n{rules}", "the test"), Home([PLAYER, SATELLITE, ECHO]))
    effect, caller = Effect(entity, Change(action), **fields), Caller("a", "a", Scope.CONTROL)
    return decide(policy, effect, caller, datetime(2027, 1, 4, tzinfo=UTC), read_only=False).decision


@pytest.mark.parametrize(
    ("rules", "announcing", "an_address"),
    [
        (MEDIA, ASK, ASK),
        (MEDIA + 'actions = ["play"]', "deny", ASK),
        (MEDIA + 'entities = ["media_player.den", "assist_satellite.puck"]', ASK, ASK),
        (MEDIA + '[[trust]]\nentities = ["media_player.den", "assist_satellite.puck"]', ASK, ASK),
        (MEDIA + '[[trust]]\nactions = ["play"]', ASK, ASK),
        (MEDIA + '[[deny]]\nkinds = ["media"]\nactions = ["play"]', "deny", "deny"),
        (MEDIA + '[[deny]]\nactions = ["announce"]', "deny", "deny"),
        (MEDIA + '[[trust]]\nkinds = ["media"]\nactions = ["announce"]', "allow", ASK),
        (MEDIA + '[[trust]]\nactions = ["play_address"]', ASK, "allow"),
        (MEDIA + 'actions = ["announce"]', "allow", "deny"),
        (MEDIA + 'actions = ["announce"]\n[[confirm]]\nactions = ["play"]', ASK, "deny"),
    ],
)
def test_only_a_rule_that_spells_it_out_lets_a_client_be_heard_at_once(rules, announcing, an_address):
    for speaker in (PLAYER, SATELLITE):
        found = [decision(rules, speaker, action) for action in (Action.ANNOUNCE, Action.PLAY_ADDRESS)]
        assert found == [announcing, an_address]


def test_a_speaker_of_another_kind_keeps_the_rules_on_that_kind():
    assert decision(MEDIA + '[[deny]]\nkinds = ["other"]', SATELLITE, Action.ANNOUNCE) == "deny"
    assert decision(MEDIA, ECHO, Action.ANNOUNCE) == "deny"


def test_it_is_never_left_to_the_guard():
    assert decision(MEDIA, PLAYER, Action.ANNOUNCE, intercepted=True, deferrable=True) == ASK
