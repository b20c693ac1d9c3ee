"""What the owner reads and chooses about speakers, calendars and a vacuum's rooms."""

import pytest

from ambient_bridge.approvals.effect_grouping import with_rooms_joined
from ambient_bridge.approvals.effect_words import effect_lines
from ambient_bridge.approvals.time_words import span_words
from ambient_bridge.policy.loader import shipped
from tests.approvals.test_notice import HOME, effect, notice
from tests.console.test_pages import words
from tests.console.test_policy_editor import Editor

JUKEBOX, PUCK = "media_player.jukebox", "assist_satellite.porch_puck"
ADDRESS = {"media_id": "http://127.0.0.1:9/song.mp3", "targets": [JUKEBOX]}


def test_a_vacuum_is_one_line_that_asks_if_any_of_its_rooms_does():
    def start(decision, **given):
        return effect(entity_id="vacuum.robot", name="Robot", action="start", decision=decision, **given)

    effects = [
        start("allow", values={"rooms": "Hall, Bedroom"}, rules=["Comfort"]),
        start("allow", values={"room": "Hall"}),
        start("confirm_required", values={"room": "Bedroom"}, rules=["Quiet"]),
    ]
    assert notice(*effects).message.splitlines() == ["mine asks to:", "• Start Robot, rooms “Hall, Bedroom”"]
    [one] = with_rooms_joined(effects)
    assert (one.decision, one.rules, one.reason) == ("confirm_required", ["Quiet"], "this is because of Bedroom")


def test_speakers_share_a_line_only_if_they_say_the_same():
    said = [
        effect(entity_id=f"media_player.{name}", name=name, action="announce", values={"message": message})
        for name, message in (("A", "Tea"), ("B", "Bed"), ("C", "Tea"))
    ]
    assert effect_lines(said, HOME) == ["Announce on A and C, message “Tea”", "Announce on B, message “Bed”"]


@pytest.mark.parametrize(
    ("start", "end", "written"),
    [
        ("2027-01-12", "2027-01-12", "Tue 12 Jan 2027, all day"),
        ("2027-01-12", "2027-01-14", "Tue 12 Jan 2027 to Thu 14 Jan 2027"),
        ("2027-01-12T22:00+01:00", "2027-01-13T01:00+01:00", "Tue 12 Jan 2027 at 22:00 to Wed 13 Jan 2027 at 01:00"),
    ],
)
def test_an_events_times_are_as_people_write_them(start, end, written):
    assert span_words(start, end) == written


async def test_approvals_and_activity_say_what_is_added_played_or_spoken(quirky_hub, serve, sign_in):
    served = await serve(quirky_hub, policy=shipped("everyday").read_text() + '[[confirm]]\nkinds = ["calendar"]\n')
    assistant, owner = await served.assistant(), await sign_in(served)

    async def page(tool, **arguments):
        report = await assistant.call(tool, **arguments)
        return words(await owner.text(f"/approvals/{report['approval']['id']}"))

    event = {"entity_id": "Family", "summary": "Dentist"}
    shown = await page("ha_edit_calendar", **event, action="add", start="2031-03-01T15:00")
    assert "Add an event to Family?" in shown
    assert "“Dentist” Sat 1 Mar 2031, 15:00 to 16:00" in shown
    assert "Edit Family by adding or removing any event" in shown
    shown = await page("ha_announce", message="Tea is ready", targets=[PUCK, "Hoarse"])
    assert "was taken to mean “Hoarse Puck”, " in shown
    assert (shown.count("Tea is ready"), "Announce on 2 speakers" in shown) == (1, True)

    await assistant.call("ha_play_media", query="blue", targets=[JUKEBOX])
    await assistant.error("ha_play_media", query="blue", area="Den")
    await assistant.error("ha_announce", message="Hello", area="Den")
    await assistant.error("ha_edit_calendar", **event, action="remove")
    await assistant.error("ha_control", action="start", targets=["timer.tea"], value="10:00")
    shown = words(await owner.text("/activity"))
    for row in (
        "or seconds, not the one given",
        "Play a track on Jukebox Done title “Blue Train”",
        "Play media on a player in Den Refused query “blue”",
        "Announce on the speakers in Den Refused message “Hello”",
        "Remove an event from Family Refused summary “Dentist”",
    ):
        assert row in shown


async def test_a_speakers_sounds_ask_everywhere_until_the_owner_ticks_them(quirky_hub, serve, sign_in):
    served = await serve(quirky_hub, policy='version = 1\n[[allow]]\nkinds = ["media"]\n')
    client = await served.assistant(client="chat")
    editor = Editor(served, await sign_in(served), {"chat": client})

    async def answers():
        found = []
        for id, action, tool, request in (
            (PUCK, "announce", "ha_announce", {"message": "Tea", "targets": [PUCK]}),
            (JUKEBOX, "play_address", "ha_play_media", ADDRESS),
        ):
            found.append(await editor.decision(tool=tool, **request))
            rows = (await client.call("ha_get_entity", entity_id=id))["actions"]
            assert [row["decision"] for row in rows if row["action"] == action] == found[-1:]
        return found

    player = await client.call("ha_get_entity", entity_id=JUKEBOX)
    assert (player["tool"], {"name": "query"} in player["values"]) == ("ha_control", True)
    assert "announce or play_address" in (await client.call("ha_get_permissions"))["asks"][0]
    assert "Asks To play an assistant's address" in words(await editor.owner.text(f"/policy/edit/how?device={JUKEBOX}"))
    assert "Not as you chose" in await editor.shown(device=JUKEBOX, treatment="at_once")
    assert "Not as you chose" not in await editor.shown(kind="media", treatment="at_once")
    await editor.choose(kind="media", treatment="at_once")
    assert await answers() == ["confirm_required", "confirm_required"]

    assert "Porch Puck" in await editor.shown(kind="media", treatment="at_once", announce=1)
    await editor.choose(kind="media", treatment="at_once", announce=1)
    assert await answers() == ["allow", "confirm_required"]
    await editor.choose(device=JUKEBOX, treatment="at_once", play_address=1)
    await editor.choose(device=PUCK, treatment="asks", announce=1)
    assert await answers() == ["confirm_required", "allow"]
