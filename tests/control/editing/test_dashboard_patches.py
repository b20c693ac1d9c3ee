import orjson
import pytest

from ambient_bridge.control.editing.dashboards.checks import new_references, require_harmless, require_sound
from ambient_bridge.control.editing.dashboards.diffs import dashboard_diff, for_the_owner
from ambient_bridge.control.editing.dashboards.patches import patched
from ambient_bridge.control.editing.dashboards.withheld import is_as_shown, restore
from ambient_bridge.errors import BridgeError
from ambient_bridge.home.dashboards.hidden import Hidden
from ambient_bridge.home.dashboards.secret_text import without_secrets
from ambient_bridge.home.dashboards.showing import real, shown
from ambient_bridge.home.visible import VisibleHome
from tests.policy.house import house

HIDDEN = Hidden.in_home(VisibleHome(house(), {"lock.front", "light.night_light"}, only_areas={"kitchen", "hall"}))
DISARM = {"action": "perform-action", "perform_action": "alarm_control_panel.alarm_disarm", "data": {"code": "CANARY"}}
CARDS = [
    {"type": "picture", "image": "https://cam.invalid/a.jpg?token=CANARY-1"},
    {"type": "button", "name": "Disarm", "tap_action": DISARM},
    {"type": "tile", "entity": "lock.front", "name": "CANARY door"},
    {"type": "iframe", "url": "https://charts.invalid/?key=CANARY-2"},
    {"type": "custom:feed-card", "host": "feed.invalid", "api_key": "CANARY-3"},
    {"type": "markdown", "content": "${alert(1)}"},
    {"type": "custom:button-card", "name": "[[[ return 1 ]]]"},
    {"type": "entities", "entities": ["light.kitchen", {"entity": "lock.front", "name": "CANARY row"}]},
    {"type": "picture", "image": "https://cam.invalid/a.jpg?token=CANARY-4"},
]


def dashboard(*cards):
    return {"views": [{"title": "Home", "cards": list(cards)}]}


def edited(*operations):
    before = shown(dashboard(*CARDS), HIDDEN)
    after = patched(before, operations, 0)
    restore(before, after)
    require_harmless(before, after)
    require_sound(before, after)
    return after


def cards_after(*operations):
    return real(edited(*operations))["views"][0]["cards"]


def refusal(*operations):
    with pytest.raises(BridgeError) as raised:
        edited(*operations)
    assert "CANARY" not in str(raised.value.as_json())
    return raised.value.message


def put(path, value):
    return {"op": "add", "path": path, "value": value}


def swap(path, value):
    return {"op": "replace", "path": path, "value": value}


def take(op, source, path):
    return {"op": op, "from": source, "path": path}


def markdown(content):
    return {"type": "markdown", "content": content}


def test_secrets_in_text_are_withheld_and_ordinary_text_is_not():
    secret = [
        "rtsp://cam.invalid:554/CANARY",
        "https://me:CANARY/x@cam.invalid/a.jpg",
        "me:CANARY@cam.invalid/live",
        "See [this](https://a.invalid/b?x=CANARY).",
        "https://a.invalid/calendar/private-CANARY0a1b/basic.ics",
        "https://a.invalid/b#CANARY",
        "//a.invalid/b?x=CANARY",
        "/api/camera_proxy/camera.a?authSig=CANARY",
        "/api/hassio_ingress/CANARY/",
        "/local/a.png?x=CANARY",
        "**Password:** CANARY",
        "The gate code is CANARY",
        "WLAN-Passwort: CANARY",
        "Mot de passe : CANARY",
        "Het wifiwachtwoord is CANARY",
        "## Wachtwoord\n\nCANARY",
        "| SSID | Password |\n|---|---|\n| Home | CANARY |",
        "密码：CANARY",
        "cam.local/view?k=CANARY",
        "https://CANARY13abcdef0123456789abcdef012.remote.invalid/",
        "[[[ return user.id == 'CANARY0123456789abcdef0123456789' ]]]",
        "WIFI:T:WPA;S:Home;P:CANARY;;",
        "{{ states('input_text.pin') == 'CANARY' }}",
    ]
    assert [text for text in secret if "CANARY" in without_secrets(text)] == []
    assert without_secrets("Toegangscode garage: 918273") == "Toegangscode garage: [redacted]"
    assert without_secrets("My password is x\n\nWelcome") == "My password [redacted]\n\nWelcome"
    ordinary = [
        "/local/Plan_2024-v2.png?v=3",
        "/lovelace/kitchen#lights",
        "mdi:door-open",
        "mdi:form-textbox-password",
        "input_text.wifi_password",
        "Passwords are kept elsewhere",
        "Is it on? a=1. The user has a code for 2024",
        "## Today\n[Docs](https://www.home-assistant.io/dashboards/cards/), at 10:30, {{ 7 // 2 }} km/h",
        "Write to mailto:me@example.invalid",
    ]
    assert list(map(without_secrets, ordinary)) == ordinary


def test_secrets_under_a_custom_cards_own_keys_are_withheld():
    device = {"device_id": "0123456789abcdef" * 2}
    cards = [
        {"type": "custom:state-switch", "entity": "user", "states": {"4711" + "abcdef0" * 4: markdown("a")}},
        {"type": "custom:map-card", "x": 52.374711, "center": [52.374711, 4.894711], "zoom": 1.5},
        {"type": "custom:x", "pass": "4711", "licence": "a4711" * 6, "target": device},
        {"type": "conditional", "conditions": [{"entity": "input_number.pin", "state": "4711"}]},
        markdown("Door code 4711"),
    ]
    text = str(shown(dashboard(*cards)))
    assert ("4711" in text, str(device) in text, "1.5" in text) == (False, True, True)


def test_a_card_goes_into_the_last_section_and_nothing_goes_where_it_would_not_show():
    card, before = (
        markdown("a"),
        {"views": [{"path": "a", "sections": [{}, {}]}, {"type": "sections"}, {"cards": [{}]}]},
    )
    assert patched(before, [put("/cards/-", card)], 0)["views"][0]["sections"] == [{}, {"cards": [card]}]
    assert patched(before, [put("/cards/-", card)], 1)["views"][1]["sections"] == [{"type": "grid", "cards": [card]}]
    require_sound(before, patched(before, [put("/views/-", {"path": "b", "type": "custom:grid-layout"})], 0))
    for operation in (
        put("/cards/-", card),
        put("/views/-", card),
        put("/views/-", {"path": "a"}),
        put("/views/0/sections/-", card),
        put("/views/0/cards/0", card),
        put("/views/2/sections/-", {"type": "grid"}),
    ):
        after = patched(before, [put("/views/2/cards/0/type", "map"), operation], None)
        with pytest.raises(BridgeError, match="would not show"):
            require_sound(before, after)


def test_nothing_hidden_shows_wherever_it_is_named():
    cards = [
        markdown("CANARY {{ states.lock.front.state }}"),
        {"type": "custom:x", "name": "CANARY", "colors": {"lock.front": "red"}},
        {"type": "area", "area": "nursery", "name": "CANARY"},
        {"type": "glance", "title": "CANARY", "entities": ["lock.front"]},
        {"type": "conditional", "conditions": [{"entity": "LOCK.FRONT"}], "card": markdown("CANARY")},
        {"type": "heading", "heading": "CANARY Night Light"},
        {"type": "heading", "heading": "CANARY Baby's Room"},
        {"type": "tile", "entity": "light.kitchen", "visibility": [{"condition": "user", "users": ["CANARY"]}]},
    ]
    text = str(shown(dashboard(*CARDS, *cards), HIDDEN)).lower()
    assert [word for word in ("canary", "lock.front", "nursery") if word in text] == []
    assert text.count("light.kitchen") == 2


def test_withheld_values_survive_moving_relabelling_and_coming_back_as_shown():
    as_shown = as_json(shown(dashboard(*CARDS), HIDDEN))["views"][0]
    assert cards_after(swap("", as_shown)) == CARDS
    assert cards_after(take("move", "/cards/3", "/cards/0"), take("move", "/cards/3", "/cards/0"))[:2] == CARDS[2:4]
    assert cards_after(swap("/cards/1", as_shown["cards"][1] | {"name": "Off"}))[1] == CARDS[1] | {"name": "Off"}
    assert cards_after(put("/cards/0/tap_action", {"action": "none"}))[0]["image"] == CARDS[0]["image"]
    assert cards_after(put("/cards/3/aspect_ratio", "50%"))[3]["url"] == CARDS[3]["url"]
    assert cards_after(take("copy", "/cards/8", "/cards/-"))[-1] == CARDS[8]
    stack = put("/cards/0", {"type": "grid", "cards": []}), take("move", "/cards/7", "/cards/0/cards/-")
    assert cards_after(*stack)[0]["cards"] == [CARDS[6]]
    assert "several" in refusal(swap("/cards", as_shown["cards"][:1]))


def as_json(value):
    return orjson.loads(orjson.dumps(value))


def test_a_withheld_value_cannot_be_put_to_another_use():
    for operations in (
        [take("copy", "/cards/0/image", "/cards/5/content")],
        [take("move", "/cards/1/tap_action/data/code", "/cards/1/name")],
        [swap("/cards/1/tap_action/perform_action", "notify.notify")],
        [put("/cards/1/tap_action/target", {"entity_id": "light.kitchen"})],
        [swap("/cards/4/host", "elsewhere.invalid")],
        [swap("/cards/0/type", "custom:x")],
        [take("move", "/cards/2", "/cards/0/title")],
        [put("/cards/-", {"type": "button", "tap_action": {}}), take("move", "/cards/0", "/cards/8/tap_action/card")],
        [swap("/cards/5", markdown("{{ config }}") | {"cards": []}), take("move", "/cards/0", "/cards/4/cards/-")],
    ):
        assert "new use" in refusal(*operations)
    assert "placeholder" in refusal(swap("/cards/0/image", "https://elsewhere.invalid/a.jpg?[redacted]"))
    assert "placeholder" in refusal(put("/cards/0/[redacted]", 1))
    assert "cannot see" in refusal(take("copy", "/cards/2", "/cards/-"))


def test_a_right_guess_is_answered_as_a_wrong_one():
    for path, right, wrong in (
        ("/cards/1/tap_action/data/code", "CANARY", "1234"),
        ("/cards/2/entity", "lock.front", "lock.back"),
        ("/cards/3/url", CARDS[3]["url"], "https://charts.invalid/?key=1"),
    ):
        assert len({refusal({"op": "test", "path": path, "value": guess}) for guess in (right, wrong)}) == 1
    assert "embedded page" in refusal(swap("/cards/3", CARDS[3]))
    before = shown(dashboard(*CARDS))
    assert not is_as_shown(before, patched(before, [swap("/cards/1", CARDS[1])], 0))
    assert not is_as_shown(before, patched(before, [take("move", "/cards/0/image", "/cards/8/image")], 0))
    assert is_as_shown(before, patched(before, [swap("/title", "Home")], 0))


def test_no_new_script_or_page_gets_in():
    cards = [
        {"type": "iframe", "url": "/local/a.html"},
        {"type": "grid", "cards": [{"type": "conditional", "card": {"type": "Webpage"}}]},
        {"type": "button", "tap_action": {"action": "url", "url_path": " Java\tScript:alert(1)"}},
        {"type": "picture", "image": "data:image/svg+xml;base64,AAAA"},
        markdown("[a](&#106;avascript:alert(1))"),
        markdown("<SCRIPT src=/a.js>"),
        markdown("<iframe src=/a>"),
        markdown("<img src=x title='>' onerror=alert(1)>"),
        {"type": "custom:button-card", "label": "[[[ return 2 ]]]"},
        {"type": "custom:config-template-card", "variables": ["alert(1)"], "card": markdown("a")},
        {"type": "custom:bubble-card", "styles": "${alert(1)}"},
        {"type": "custom:apexcharts-card", "series": [{"data_generator": "alert(1)"}]},
        {"type": "custom:auto-entities", "filter": {"template": "{{ [] }}"}},
        {"type": "button", "tap_action": {"browser_mod": {"service": "browser_mod.javascript"}}},
    ]
    for operation in (
        *(put("/cards/-", card) for card in cards),
        put("/strategy", {"type": "iframe"}),
        put("/resources", [{"url": "/local/a.js", "type": "module"}]),
        swap("/cards/5/type", "iframe"),
        swap("/cards/5/type", "custom:bubble-card"),
        swap("/cards/3/url", "https://elsewhere.invalid"),
        put("/cards/3/disable_sandbox", True),
        take("copy", "/cards/3", "/cards/-"),
        take("copy", "/cards/5", "/cards/4/card"),
        take("move", "/cards/6/name", "/cards/4/name"),
    ):
        assert "as whoever opens" in refusal(operation)


def test_a_shared_template_brings_in_no_page_and_takes_no_code():
    shared = {"frame": {"card": {"type": "iframe", "url": "[[url]]"}}, "code": {"card": {"name": "[[[ [[x]] ]]]"}}}
    before = dashboard() | {"decluttering_templates": shared, "button_card_templates": {"b": {"name": "[[[ 1 ]]]"}}}
    require_harmless(before, before | dashboard({"type": "custom:button-card", "template": "b"}))
    for name in shared:
        with pytest.raises(BridgeError, match="as whoever opens"):
            require_harmless(before, before | dashboard({"type": "custom:decluttering-card", "template": name}))


def test_a_template_cannot_make_up_an_outside_address():
    for card in (
        markdown("![](https://a.invalid/{{ states('light.kitchen') }})"),
        markdown("https://a.invalid/ {{- states('light.kitchen') }}"),
        markdown("<img src='//a.invalid/? {{ 1 }}'>"),
        markdown("![]({{ 'ht' ~ 'tp' }})"),
        markdown("![](/{{ '/a.invalid' }})"),
        markdown("{{ '![](' ~ x ~ ')' }}"),
        {"type": "custom:mushroom-template-card", "picture": "{{ x }}"},
    ):
        assert "makes up an address" in refusal(put("/cards/-", card))
    for text in (
        "[Forecast](https://a.invalid/today) {{ 7 // 2 }} costs ${{ 3 }}",
        "![](/local/{{ states('light.kitchen') }}.png) ![]({{ state_attr('person.a', 'entity_picture') }})",
        "Data: 3, JavaScript: a guide. <b>Turned on</b>",
    ):
        assert cards_after(put("/cards/-", markdown(text)))[-1] == markdown(text)


def test_a_mistake_in_a_patch_is_named():
    for words, *operations in (
        ("needs an op", {"op": "append", "path": ""}),
        ("needs a value", {"op": "add", "path": "/a"}),
        ("JSON pointer", put("cards/0", 1)),
        ("outside the view", put("/views/1/cards/-", {})),
        ("there is nothing", {"op": "remove", "path": "/cards/99"}),
        ("there is nothing", take("copy", "/cards/0/image/0", "/title")),
        ("cannot be applied", put("/cards/x", {})),
        ("cannot be applied", put("/title/0", "a")),
        ("cannot store", put("/a", 10**30)),
        ("without a `type`", put("/cards/-", {"entity": "light.kitchen"})),
        ("not an object", put("/cards/-", "light.kitchen")),
        ("not a list", swap("/cards", {})),
        ("bytes", *[take("copy", "/cards", "/cards/0/cards")] * 20),
        ("levels deep", put("/a", {}), *[take("copy", "/a", "/a/a")] * 70),
    ):
        assert words in refusal(*operations)


def test_new_names_are_found_and_patterns_are_not():
    before = dashboard({"type": "tile", "entity": "light.gone"})
    after = dashboard(
        {"type": "entities", "entities": ["light.gone", "Desk lamp"]},
        markdown("{{ states('sensor.a') }}"),
        {"type": "custom:auto-entities", "filter": {"include": [{"entity_id": "light.*"}]}},
        {"type": "button", "tap_action": DISARM | {"target": {"area_id": "loft"}}},
    )
    names = [reference.name for reference in new_references(before, after)]
    assert names == ["Desk lamp", "sensor.a", DISARM["perform_action"], "loft"]


def test_the_owner_reads_all_that_the_client_wrote_and_no_secret():
    card = {"type": "picture", "image": "https://a.invalid/?to=me", "pin": "CANARY"}
    after = edited(put("/cards/-", card), swap("/cards/1/name", "Off"), take("move", "/cards/3", "/cards/0"))
    diff = dashboard_diff(shown(dashboard(*CARDS)), for_the_owner(after))
    assert ("https://a.invalid/?to=me" in diff, "CANARY-" in diff, ": CANARY\n" in diff + "\n") == (True, False, False)
    assert [line[0] for line in diff.splitlines() if "Moved to here (iframe)" in line] == ["+"]
    assert [line[0] for line in diff.splitlines() if "Moved from here (iframe)" in line] == ["-"]
