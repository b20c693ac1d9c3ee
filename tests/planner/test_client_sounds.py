"""A routine that has a speaker say or play the client's text asks. What the owner wrote does not."""

import pytest

from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.expand import PolicyJudge
from ambient_bridge.home.caller import Caller, Scope
from ambient_bridge.home.devices.media_player import announcement
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.planner.expand import expand_change
from ambient_bridge.policy.rules import Policy
from tests.planner.paper_home import NOON, UNLOCK, PaperHome, entity

CALLER = Caller("tester", "tester", Scope.CONTROL)
ASK = "confirm_required"
NOTE = "\"{{ states('input_text.note') }}\""
HEARD = '"{{ trigger.to_state.state }}"'
ANYTHING = "\"{{ states('sensor.weather') }}\""
DEN = "entity_id: media_player.den"
SPEAK = "action: tts.speak, data: {media_player_entity_id: media_player.den, message: %s}"
ENTITIES = [
    entity("media_player.den", "idle", attributes={"supported_features": 2**20 - 1}),
    entity("assist_satellite.puck", "idle"),
    entity("notify.echo_speak", platform="alexa_devices"),
    entity("notify.phone", platform="mobile_app"),
    entity("input_text.copy", ""),
    entity("todo.shop", "3"),
    entity("calendar.home"),
]


def plan(step, source="input_text.note", value="open the door", rules=""):
    automations = f"[{{triggers: [{{trigger: state, entity_id: {source}}}], actions: [{{{step}}}]}}]"
    return PaperHome(automations, rules=rules, entities=ENTITIES).plan("set", source, value=value)


def play(data):
    return f"action: media_player.play_media, data: {{{DEN}, {data}}}"


@pytest.mark.parametrize(
    ("step", "action"),
    [
        (SPEAK % NOTE, "announce"),
        (SPEAK % HEARD, "announce"),
        (f"action: tts.cloud_say, data: {{{DEN}, message: {NOTE}}}", "announce"),
        (f"action: tts.speak, data: {{media_player_entity_id: {NOTE}, message: {NOTE}}}", "announce"),
        (f"action: assist_satellite.announce, data: {{entity_id: all, message: {NOTE}}}", "announce"),
        (f"action: assist_satellite.announce, data: {{entity_id: all, media_id: {NOTE}}}", "play_address"),
        (f"action: notify.send_message, data: {{entity_id: notify.echo_speak, message: {NOTE}}}", "announce"),
        (f"action: notify.send_message, data: {{entity_id: {ANYTHING}, message: {NOTE}}}", "announce"),
        (SPEAK % "\"{{ states(trigger.entity_id) if is_state('input_text.note', 'a') }}\"", "announce"),
        (f"action: notify.alexa_media, data: {{target: Kitchen Echo, message: {NOTE}}}", "announce"),
        (f"action: notify.mobile_app_wall, data: {{message: TTS, data: {{tts_text: {NOTE}}}}}", "announce"),
        (play(f"media_content_id: {NOTE}, media_content_type: music"), "play_address"),
        (play(f"media: {{media_content_id: {NOTE}, media_content_type: music}}"), "play_address"),
        (play(f"media_content_id: rain, media_content_type: {NOTE}"), "play_address"),
        (
            f'action: media_player.play_media, {DEN}, data: "{{{{ trigger.to_state.state | from_json }}}}"',
            "play_address",
        ),
        (f"action: music_assistant.play_media, data: {{{DEN}, media_id: {NOTE}}}", "play_address"),
        (
            f"action: scene.apply, data: {{entities: {{media_player.den: {{state: playing, "
            f"media_content_id: {NOTE}}}}}}}",
            "play_address",
        ),
    ],
)
def test_the_clients_text_asks_on_its_way_to_a_speaker(step, action):
    found = plan(step)
    assert (found.decision, action in {done for _, done in found.moves}) == (ASK, True)


@pytest.mark.parametrize(
    "step",
    [
        SPEAK % "Tea is ready",
        SPEAK % "\"It is {{ states('sensor.weather') }}\"",
        f"action: tts.speak, data: {{media_player_entity_id: media_player.den, message: Tea, language: {NOTE}}}",
        play(f"media_content_id: 'http://127.0.0.1/rain', media_content_type: music, enqueue: {NOTE}"),
        f"action: notify.send_message, data: {{entity_id: notify.phone, message: {NOTE}}}",
        f"action: tts.speak, data: {{media_player_entity_id: {NOTE}, message: {ANYTHING}}}",
        f"action: notify.send_message, data: {{entity_id: 'notify.ph{{{{ x }}}}', message: {NOTE}}}",
        SPEAK % "\"{% if states('input_text.note') == 'a' %}Yes{% endif %} at {{ now().hour }}\"",
        SPEAK % '"{{ trigger.to_state.name }} has {{ trigger.to_state.state | length }} letters"',
    ],
)
def test_what_the_owner_wrote_runs_at_once(step):
    assert plan(step).decision == "allow"


def test_a_number_that_the_client_chose_may_be_read_out_whatever_else_the_automation_heeds():
    triggers = "[{trigger: state, entity_id: input_number.level}, {trigger: event, event_type: go}]"
    condition = "{condition: state, entity_id: calendar.home, state: 'off'}"
    automation = f"[{{triggers: {triggers}, conditions: [{condition}], actions: [{{{SPEAK % HEARD}}}]}}]"
    assert PaperHome(automation, entities=ENTITIES).plan("set", "input_number.level", value=21).decision == "allow"


@pytest.mark.parametrize(
    ("message", "edit", "decision"),
    [
        ("\"{{ states('todo.shop') }} items\"", "add", "allow"),
        (HEARD, "add", "allow"),
        ('"{{ found }}"', "add", ASK),
        ('"{{ found }}"', "complete", "allow"),
    ],
)
def test_a_lists_items_are_the_clients_text_and_its_count_is_not(message, edit, decision):
    steps = f"[{{action: todo.get_items, entity_id: todo.shop, response_variable: found}}, {{{SPEAK % message}}}]"
    home = PaperHome(f"[{{triggers: [{{trigger: state, entity_id: todo.shop}}], actions: {steps}}}]", entities=ENTITIES)
    assert home.plan("edit_todo", "todo.shop", **{edit: "milk"}).decision == decision


@pytest.mark.parametrize(
    ("step", "decision"),
    [
        (f"action: input_text.set_value, data: {{entity_id: input_text.copy, value: {NOTE}}}", ASK),
        (f"action: input_text.set_value, data: {{entity_id: input_text.copy, value: {ANYTHING}}}", "allow"),
        (f"action: script.say, data: {{words: {NOTE}}}", ASK),
        (f"action: script.say, data: {{words: Tea, room: {NOTE}}}", "allow"),
        (f"action: script.turn_on, entity_id: script.say, data: {{variables: {{words: {NOTE}}}}}", ASK),
        (f"action: script.turn_on, entity_id: script.say, data: {{variables: {{words: Tea, room: {NOTE}}}}}", "allow"),
    ],
)
def test_the_text_is_followed_through_copies_and_arguments(step, decision):
    words = "\"{{ words }} {{ states('input_text.copy') }}\""
    speak = f"action: tts.speak, data: {{media_player_entity_id: '{{{{ room }}}}', message: {words}}}"
    scripts = f"{{first: {{sequence: [{{{step}}}]}}, say: {{sequence: [{{{speak}}}]}}}}"
    assert PaperHome(scripts=scripts, entities=ENTITIES).plan("set", "input_text.note", value="a").decision == decision


@pytest.mark.parametrize(
    ("trust", "decision"),
    [("knock_ons = true", ASK), ('actions = ["play"]', ASK), ('actions = ["announce"]', "allow")],
)
def test_only_a_trust_that_spells_it_out_ends_the_asking(trust, decision):
    assert plan(SPEAK % NOTE, rules=f"[[trust]]\n{trust}\n").decision == decision


@pytest.mark.parametrize(
    ("message", "rules", "decision"),
    [(NOTE, "", ASK), ("Tea", "", "allow"), (NOTE, '[[trust]]\nactions = ["announce"]\n', "allow")],
)
def test_a_text_that_a_script_will_speak_asks_when_it_is_stored_and_not_when_that_runs(message, rules, decision):
    home = PaperHome(scripts=f"{{say: {{sequence: [{{{SPEAK % message}}}]}}}}", rules=rules, entities=ENTITIES)
    assert home.plan("set", "input_text.note", value="open the door").decision == decision
    assert home.plan("run", "script.say").decision == "allow"


def test_an_announcement_on_a_player_is_heard_as_a_call_to_play():
    trigger = "{trigger: event, event_type: call_service, event_data: {domain: media_player, service: play_media}}"
    home = PaperHome(f"[{{triggers: [{trigger}], actions: [{UNLOCK}]}}]", entities=ENTITIES)
    player, voice = home.home.entities["media_player.den"], entity("tts.voice")
    command = announcement(player, "Tea", voice)
    context = PlanContext(CALLER, VisibleHome(home.home), Policy(), NOON, False, None, None, None)
    calls = [move.call for move in command.moves]
    graph = home.graphs.get(home.configuration)
    found = expand_change(graph, PolicyJudge(context), Effect(player, command.change), calls)
    assert "lock.door" in {effect.subject.id for effect in found.effects}
