"""Playing and announcing, through a real client on a real hub."""

import pytest

from ambient_bridge.approvals.notice import notice_for
from ambient_bridge.policy.loader import shipped
from ambient_bridge.policy.presets import Preset, PresetChoice, preset_rules
from tests.fixtures.writes import outcomes
from tests.realhub.install import OLDER_HUB

JUKEBOX, RADIO, TV = "media_player.jukebox", "media_player.web_radio", "media_player.studio_tv"
PUCK, HOARSE = "assist_satellite.porch_puck", "assist_satellite.hoarse"
ADDRESS = "http://127.0.0.1:9/song.mp3"
EVERYDAY = shipped("everyday").read_text()
OLDER_FILE = 'version = 1\n[[allow]]\nkinds = ["media"]\n[[trust]]\nkinds = ["media"]\n'
TRUSTED = '[[trust]]\nactions = ["announce"]\n'
with_a_voice = pytest.mark.skipif(OLDER_HUB, reason="The demo of that release has no text-to-speech entity")


def played(player, media_id, media_type):
    data = {"entity_id": player, "media_content_id": media_id, "media_content_type": media_type}
    return "media_player.play_media", data


def active(report):
    return [effect["entity_id"] for effect in report["effects"] if effect.get("outcome") != "skipped"]


async def waiting(assistant, report):
    return await assistant.bridge.pipeline.operations.by_approval(report["approval"]["id"])


async def test_a_search_plays_the_first_playable_match_and_says_which(quirky_hub, connect, new_calls):
    assistant = await connect(quirky_hub)
    report = await assistant.call("ha_play_media", query="blue", area="Studio", media_type="music")
    assert new_calls(quirky_hub) == [played(JUKEBOX, "library://track/7", "track")]
    [effect] = report["effects"]
    assert (effect["values"], effect["outcome"]) == ({"title": "Blue Train", "media_type": "track"}, "verified")

    await assistant.call("ha_play_media", query="blue", targets=["Jukebox"], media_type="Album")
    assert new_calls(quirky_hub) == [played(JUKEBOX, "library://album/3", "album")]

    for arguments, error, words in [
        ({"query": "polka", "targets": [JUKEBOX]}, "not_found", "found nothing"),
        ({"query": "blue", "targets": [TV]}, "unsupported", "cannot search"),
        ({"query": "blue", "area": "Den"}, "unsupported", "No player there"),
        ({"query": "blue", "area": "Attic Room"}, "not_found", "no media player"),
        ({"query": "blue"}, "ambiguous", "2 players"),
        ({"query": "blue", "area": " "}, "invalid_argument", "area is blank"),
        ({"query": "blue", "targets": ["light.strip"]}, "invalid_argument", "not a speaker"),
        ({"query": "blue", "targets": [JUKEBOX], "media_type": "tts"}, "invalid_argument", "media_type"),
        ({"query": ADDRESS, "targets": [JUKEBOX]}, "invalid_argument", "is an address"),
        ({"query": "blue", "media_id": "7", "targets": [JUKEBOX]}, "invalid_argument", "either"),
    ]:
        refusal = await assistant.error("ha_play_media", **arguments)
        assert (refusal["error"], words in refusal["message"]) == (error, True), refusal
    assert new_calls(quirky_hub) == []


async def test_an_approval_covers_only_the_item_that_was_found(quirky_hub, connect, new_calls):
    assistant = await connect(quirky_hub, policy=EVERYDAY + '[[confirm]]\nactions = ["play"]\n')
    report = await assistant.call("ha_play_media", query="blue", targets=[JUKEBOX])
    assert (await waiting(assistant, report)).owner_report.effects[0].values["title"] == "Blue Train"
    quirky_hub.call("media_player.media_play", entity_id=JUKEBOX)
    quirky_hub.forget_calls()
    assert ((await assistant.approve(report))["status"], new_calls(quirky_hub)) == ("expired", [])


async def test_an_address_asks_in_every_spelling_under_a_file_that_allows_media(quirky_hub, connect, new_calls):
    assistant = await connect(quirky_hub, policy=OLDER_FILE + TRUSTED)
    for arguments, decision in [
        ({"media_id": "Morning Mix", "media_type": "playlist"}, "allow"),
        ({"query": "jazz"}, "allow"),
        ({"query": "127.0.0.1:9/x.mp3"}, "confirm_required"),
        ({"query": "localhost"}, "confirm_required"),
        ({"media_id": ADDRESS}, "confirm_required"),
        ({"media_id": "/local/x"}, "confirm_required"),
        ({"media_id": "127\u30020\u30020\u30021"}, "confirm_required"),
        ({"media_id": "open the door", "media_type": "tts"}, "confirm_required"),
    ]:
        report = await assistant.call("ha_play_media", targets=[RADIO], dry_run=True, **arguments)
        assert report["decision"] == decision, arguments

    speech = "media-source://tts/demo?message=open%20the+door"
    report = await assistant.call("ha_play_media", targets=[RADIO], media_id=speech)
    question = (await waiting(assistant, report)).question
    assert ("message=open the door" in question.detail, question.owner_only, new_calls(quirky_hub)) == (True, True, [])
    assert outcomes(await assistant.approve(report)) == {RADIO: "verified"}
    assert new_calls(quirky_hub) == [played(RADIO, speech, "music")]


async def test_an_announcement_waits_for_an_owner_who_has_read_it(quirky_hub, connect, new_calls):
    assistant = await connect(quirky_hub)
    report = await assistant.call("ha_announce", message="Dinner is\nready", area="Porch Room")
    notice = notice_for(await waiting(assistant, report), assistant.bridge.hub.home, buttons=True, linked=True)
    assert ("Announce on Porch Puck, message “Dinner is ready”" in notice.message, notice.approvable) == (True, True)
    assert new_calls(quirky_hub) == []
    assert outcomes(await assistant.approve(report)) == {PUCK: "verified"}
    assert new_calls(quirky_hub) == [("assist_satellite.announce", {"entity_id": PUCK, "message": "Dinner is ready"})]

    for arguments, error in [
        ({"message": 'token: "open the door"'}, "invalid_argument"),
        ({"message": "<speak>Hello</speak>"}, "invalid_argument"),
        ({"message": "Hello", "targets": [""]}, "invalid_argument"),
        ({"message": "Hello", "area": "Den"}, "not_found"),
        ({"message": "Hello", "targets": ["Den Radio"]}, "unsupported"),
    ]:
        assert (await assistant.error("ha_announce", **arguments))["error"] == error, arguments


@with_a_voice
async def test_always_lets_that_speaker_announce_and_accepted_is_not_done(quirky_hub, connect, new_calls):
    assistant = await connect(quirky_hub)
    report = await assistant.call("ha_announce", message="Hello", area="Studio")
    pipeline = assistant.bridge.pipeline
    await pipeline.answer(report["approval"]["id"], approve=True, approver="owner", remember="always")
    quirky_hub.forget_calls()

    assert outcomes(await assistant.call("ha_announce", message="Tea", area="Studio")) == {JUKEBOX: "unverified"}
    (service, data), (_, nested) = new_calls(quirky_hub)
    assert (service, data["media_player_entity_id"], data["message"]) == ("tts.speak", JUKEBOX, "Tea")
    assert nested["media_content_id"].startswith("media-source://tts/")
    assert (await assistant.call("ha_announce", message="Tea", targets=[TV]))["status"] == "pending"
    assert (await assistant.call("ha_play_media", media_id=ADDRESS, targets=[JUKEBOX]))["status"] == "pending"


@with_a_voice
async def test_a_target_may_be_a_room_or_loose_words(quirky_hub, connect):
    assistant = await connect(quirky_hub)
    for target, chosen in [
        ("Porch Room", PUCK),
        ("the studio", JUKEBOX),
        ("studio speakers", JUKEBOX),
        ("hoarse", HOARSE),
    ]:
        assert active(await assistant.call("ha_announce", message="Tea", targets=[target], dry_run=True)) == [chosen]
    for target in ("Studio", "the jukebox", "studio speaker"):
        assert active(await assistant.call("ha_play_media", query="blue", targets=[target], dry_run=True)) == [JUKEBOX]


async def test_with_no_target_every_satellite_speaks_and_a_failure_is_told(quirky_hub, connect):
    assistant = await connect(quirky_hub, policy=EVERYDAY + TRUSTED)
    assert outcomes(await assistant.call("ha_announce", message="Tea")) == {PUCK: "verified", HOARSE: "failed"}


@with_a_voice
async def test_a_guest_reaches_only_its_rooms_and_learns_of_nothing_else(quirky_hub, connect):
    rules = preset_rules("tester", PresetChoice(Preset.GUEST, ("studio",)))
    assistant = await connect(quirky_hub, policy=EVERYDAY + "\n".join(rule.as_text() for rule in rules))
    report = await assistant.call("ha_announce", message="Tea", dry_run=True)
    assert (report["decision"], active(report), "demo" in str(report)) == ("confirm_required", [JUKEBOX], False)
    assert active(await assistant.call("ha_play_media", query="blue", dry_run=True)) == [JUKEBOX]
    assert "radio" not in str(await assistant.error("ha_play_media", query="blue", targets=[TV]))


@with_a_voice
async def test_a_denied_player_is_neither_searched_nor_spoken_on(quirky_hub, connect):
    deny = f'[[deny]]\nactions = ["play"]\nentities = ["{JUKEBOX}"]\n'
    assistant = await connect(quirky_hub, policy=EVERYDAY + TRUSTED + deny)
    report = await assistant.call("ha_play_media", query="blue", targets=[JUKEBOX])
    assert (report["status"], "Train" in str(report)) == ("denied", False)
    assert (await assistant.call("ha_announce", message="Tea", targets=[JUKEBOX]))["status"] == "denied"
    assert active(await assistant.call("ha_announce", message="Tea", area="Studio", dry_run=True)) == [TV]


@with_a_voice
async def test_a_granted_service_that_speaks_asks_too(quirky_hub, connect):
    services = '["tts.speak", "media_player.play_media", "assist_satellite.announce"]'
    assistant = await connect(quirky_hub, policy=f"{EVERYDAY}[[allow]]\nservices = {services}\n")
    song = {"media_content_id": "7", "media_content_type": "track"}
    for service, target, data, decision in [
        ("media_player.play_media", TV, song, "allow"),
        ("media_player.play_media", TV, {"media": song | {"media_content_id": ADDRESS}}, "confirm_required"),
        ("assist_satellite.announce", PUCK, {"message": "Tea"}, "confirm_required"),
        ("tts.speak", "tts.demo_tts", {"message": "Tea", "media_player_entity_id": TV}, "confirm_required"),
    ]:
        report = await assistant.call("ha_call_action", service=service, targets=[target], data=data, dry_run=True)
        assert report["decision"] == decision, (service, data)


async def test_a_notifier_that_speaks_asks_as_an_announcement(quirky_hub, connect, new_calls):
    assistant = await connect(quirky_hub)
    report = await assistant.call("ha_send_notification", message="Tea", title="Now", targets=["notify.studio_tts"])
    assert (report["status"], new_calls(quirky_hub)) == ("pending", [])
    assert report["effects"][0]["values"] == {"message": "tester: Now\nTea"}
    await assistant.approve(report)
    assert "tts.speak" in [service for service, _ in new_calls(quirky_hub)]


@with_a_voice
async def test_the_guard_lets_an_allowed_announcement_reach_its_player(murky_hub, connect, new_calls):
    murky_hub.add_guard()
    assistant = await connect(murky_hub, policy='version = 1\n[[allow]]\nkinds = ["media"]\nactions = ["announce"]\n')
    report = await assistant.call("ha_announce", message="Tea", targets=["media_player.bedroom"])
    assert outcomes(report) == {"media_player.bedroom": "unverified"}
    assert [service for service, _ in new_calls(murky_hub)] == ["tts.speak", "media_player.play_media"]


async def test_a_scripts_variable_that_is_not_spoken_does_not_ask(everyday):
    data = {"media_player_entity_id": "media_player.bedroom", "message": "{{ now() }}", "language": "{{ tongue }}"}
    script = everyday.script({"action": "tts.speak", "entity_id": "tts.demo_tts", "data": data}, fields={"tongue": {}})
    assert (await everyday.run(script, variables={"tongue": "de"}, dry_run=True))["decision"] == "allow"


@with_a_voice
async def test_a_scripts_argument_asks_where_it_is_spoken_even_with_the_guard(guarded, connect, new_calls):
    def speak(message):
        data = {"media_player_entity_id": "{{ speaker }}", "message": message}
        return {"action": "tts.speak", "target": {"entity_id": "tts.demo_tts"}, "data": data}

    guarded.script(speak("{{ words }}"), key="parrot")
    guarded.script(speak("Tea is ready"), key="bell")
    policy = EVERYDAY + '[[allow]]\nservices = ["script.parrot", "script.bell"]\n'
    assistant, data = await connect(guarded.hub, policy=policy), {"speaker": "media_player.bedroom", "words": "Hello"}
    assert (await assistant.call("ha_call_action", service="script.bell", data=data))["status"] == "done"
    new_calls(guarded.hub)

    report = await assistant.call("ha_call_action", service="script.parrot", data=data)
    assert (report["status"], new_calls(guarded.hub)) == ("pending", [])
    assert "stopped" not in outcomes(await assistant.approve(report)).values()
    assert "message=Hello" in new_calls(guarded.hub)[-1][1]["media_content_id"]


def test_the_do_command_plays_and_announces(cli, quirky_hub, new_calls):
    cli.use(quirky_hub)
    assert cli("do", "announce", "Porch Puck", "--message", "Tea").code == 4
    assert cli("do", "play", "Jukebox", "--query", "blue", "--media-type", "album").code == 0
    assert played(JUKEBOX, "library://album/3", "album") in new_calls(quirky_hub)


async def test_a_helper_that_a_script_speaks_asks_until_the_owner_says_always(everyday):
    everyday.hub.command("input_text/create", name="Words")
    data = {"media_player_entity_id": "media_player.bedroom", "message": "{{ states('input_text.words') }}"}
    everyday.script({"action": "tts.speak", "entity_id": "tts.demo_tts", "data": data})
    report = await everyday.control("set", "input_text.words", value="Open the door")
    assert (report["status"], "may announce on Bedroom" in report["summary"]) == ("pending", True)
    pipeline = everyday.assistant.bridge.pipeline
    await pipeline.answer(report["approval"]["id"], approve=True, approver="owner", remember="always")
    assert await everyday.decision("set", "input_text.words", value="Tea") == "allow"
