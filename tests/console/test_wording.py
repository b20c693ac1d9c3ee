"""The console speaks an owner's words, on every page that a link leads to."""

import html
import re
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

import pytest

from ambient_bridge.console import rendering
from ambient_bridge.console.advice import advice, statement

# Text to read or copy exactly: a file, an entry as recorded, or what a client's own set-up takes.
VERBATIM = re.compile(
    r'<(head|textarea|pre)\b.*?</\1>|<(div|code)[^>]* class="[^"]*\b(listing|secret)\b.*?</\2>', re.DOTALL
)
MACHINE_WORDS = re.compile(
    r"\b[A-Za-z]+_\w+|\b(?:light|lock|switch|cover|climate|script|automation|sensor)\.[a-z]\w*"
    r"|ambient-bridge \w+|\[\[\w+]]|Input should be|(?:Answered by|By) (?:console|phone|cli)\b"
)
TRIED = (
    "target=alarm_control_panel.security",
    "target=climate.ecobee&amount=heat+or+cool",
    "target=climate.hvac&value=mode&amount=warm",
    "target=light.hallway&action=turn_off&amount=50",
    "target=area:hallway",
    "target=halway+light",
    "target=kitchen",
)


def machine_words(page):
    text = " ".join(html.unescape(re.sub(r"<[^>]+>", " ", VERBATIM.sub(" ", page))).split())
    return sorted(set(MACHINE_WORDS.findall(text)))


async def test_no_page_of_the_app_shows_an_id_an_action_name_a_setting_or_a_command(hub, start_app):
    hub.call("alarm_control_panel.alarm_arm_away", entity_id="alarm_control_panel.security", code="1234")
    app = await start_app(hub, read_only=False)
    assistant, owner = await app.assistant(await app.token()), await app.sign_in()
    await assistant.call("ha_control", action="set", targets=["climate.ecobee"], mode="heat_cool")
    await assistant.error("ha_control", action="turn_on", targets=["lock.main_entrance"])
    await assistant.error("ha_control", action="turn_up", targets=["light.hallway"])
    await assistant.call("ha_control_access", action="disarm", targets=["alarm_control_panel.security"])
    await assistant.call("ha_control", action="turn_on", targets=["switch.coffee_maker"])
    asked = await assistant.call("ha_run_routine", routine="Good Morning")
    await owner.post(f"/approvals/{asked['approval']['id']}", answer="approve")

    pages = dict.fromkeys(["/approvals", "/activity/999", *(f"/policy/try?{query}" for query in TRIED)])
    while unread := [path for path, page in pages.items() if page is None]:
        for path in unread:
            pages[path] = (await owner.http.get(path)).text
            root = re.search(r'data-root="([^"]*)"|$', pages[path])[1] or ""
            for link in re.findall(f'<a [^>]*href="{root}(/[^"]*)"', pages[path]):
                pages.setdefault(urlsplit(link).path)

    assert {"/status", "/policy/routes", "/clients/new", "/activity/3"} <= pages.keys()
    found = {path: machine_words(page) for path, page in pages.items() if machine_words(page)}
    assert not found, str(found)
    assert [path for path, page in pages.items() if re.search('value="(stdio|cli)"', page)] == []


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("{{ 'switch.arca' | capital }}, {{ 'the end. more' | capital }}", "switch.arca, The end. more"),
        ("{{ 0 | moment(zone('Atlantic/Azores'), '%H:%M %Z') }}", "23:00 UTC-01:00"),
        ("{{ 0 | moment(zone('Europe/Berlin'), '%H:%M %Z') }}", "01:00 CET"),
        (
            "{{ 'run_unseen' | verb_alone }}; {{ 'turn_on' | verb_alone }}",
            "run steps that the bridge cannot see; turn on",
        ),
    ],
)
def test_ids_zones_and_verbs_read_whole(source, expected):
    assert rendering._environment().from_string(source).render(zone=ZoneInfo) == expected


@pytest.mark.parametrize(
    ("hint", "by_itself", "in_the_app"),
    [
        ("Wait. `ambient-bridge audit list` shows how.", *['Wait. See <a href="/x/activity">Activity</a>.'] * 2),
        (
            "Run `ambient-bridge backup F`. <Then> wait.",
            "Run <code>ambient-bridge backup F</code>. &lt;Then&gt; wait.",
            "&lt;Then&gt; wait.",
        ),
        ("Check DATA_DIR.", "Check DATA_DIR.", ""),
        (
            "Set READ_ONLY=false.",
            "Set READ_ONLY=false.",
            "Read-only mode is set on the app’s Configuration tab in Home Assistant.",
        ),
        ("Look for it with ha_search_entities.", "", ""),
    ],
)
def test_a_hint_names_a_page_where_there_is_one_and_no_shell_in_the_app(hint, by_itself, in_the_app):
    assert [advice(hint, root="/x", in_app=in_app) for in_app in (False, True)] == [by_itself, in_the_app]


def test_in_the_app_a_message_calls_a_setting_by_what_it_is():
    assert statement("DATA_DIR is full.", in_app=True) == "The bridge’s data folder is full."
