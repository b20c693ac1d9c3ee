import json

from ambient_bridge.control.planning.origin import Origin
from ambient_bridge.home.caller import Scope
from ambient_bridge.home.kinds import Kind
from ambient_bridge.policy.presets import Preset, preset_of
from ambient_bridge.tools.catalogue import invoke
from tests.fixtures.writes import audited

FAMILY, LOCK = "family-home", "lock.main_entrance"
DESK = {"type": "tile", "entity": "light.desk"}


def add(value, path="/cards/-"):
    return [{"op": "add", "path": path, "value": value}]


def button(name, action, gesture="tap_action", **target):
    return {"type": "button", "name": name, gesture: {"action": "call-service", "service": action, "target": target}}


async def question(assistant, report):
    return (await assistant.bridge.pipeline.operations.by_approval(report["approval"]["id"])).question


async def test_a_card_is_added_once_the_owner_approves_and_is_undone_with_every_secret_kept(hub, trusted):
    assistant, before = await trusted(hub), hub.dashboard(FAMILY)
    listing = await assistant.call("ha_get_dashboard")
    sources = {row["url_path"]: row["source"] for row in listing["dashboards"]}
    assert sources == {"lovelace": "generated", FAMILY: "storage", "wall-panel": "yaml"}
    whole = await assistant.call("ha_get_dashboard", dashboard="family")
    view = await assistant.call("ha_get_dashboard", dashboard=FAMILY, view="Outside")
    assert (view["pointer"], view["config"]) == ("/views/1", whole["config"]["views"][1])
    assert (view["config"]["cards"][3]["image"], view["config"]["cards"][4]) == (
        "/local/plan.png",
        before["views"][1]["cards"][4],
    )

    note = {"type": "markdown", "content": "The word is xyzzy"}
    cards = [note, *reversed(view["config"]["cards"])]
    patch = json.dumps([{"op": "replace", "path": "/cards", "value": cards}])
    asked = await assistant.call("ha_edit_dashboard", dashboard=FAMILY, view=1, patch=patch)
    owners = await question(assistant, asked)
    assert (asked["status"], owners.owner_only, hub.dashboard(FAMILY)) == ("pending", True, before)
    assert (owners.title, "content: The word is xyzzy" in owners.detail) == ("Change Family dashboard?", True)
    assert "light.kitchen_ceiling" not in owners.detail

    done = await assistant.approve(asked)
    assert done["effects"][0]["outcome"] == "verified"
    assert hub.dashboard(FAMILY)["views"][1]["cards"] == [note, *reversed(before["views"][1]["cards"])]
    undoing = await assistant.call("ha_undo", undo_op_id=done["op_id"])
    undone = await assistant.approve(undoing)
    assert (undone["effects"][0]["outcome"], hub.dashboard(FAMILY)) == ("verified", before)

    refused = [
        await assistant.error("ha_edit_dashboard", dashboard=dashboard, patch=add(DESK, "/views/0/cards/-"))
        for dashboard in ("Wall Panel", "lovelace")
    ]
    assert ("in YAML" in refused[0]["message"], "Take control" in refused[1]["hint"]) == (True, True)
    await assistant.error("ha_edit_dashboard", patch=patch)
    log = await audited(assistant.bridge.database)
    assert "CANARY" not in str([listing, whole, asked, owners, done, await question(assistant, undoing), log])
    assert "xyzzy" not in str(log)


async def test_a_dashboard_or_view_that_is_not_named_is_the_one_that_can_be_meant(hub, trusted):
    assistant = await trusted(hub)
    assert (await assistant.call("ha_get_dashboard", view="outside"))["dashboard"] == FAMILY
    several = await assistant.error("ha_edit_dashboard", patch=add(DESK))
    assert (several["error"], several["candidates"]) == ("ambiguous", ["0: Downstairs", "1: Outside"])
    hub.save_dashboard(None, {"views": [{"type": "sections", "sections": [{"type": "grid"}]}]})
    await assistant.approve(await assistant.call("ha_edit_dashboard", patch=add(DESK)))
    assert hub.dashboard(None) == {"views": [{"type": "sections", "sections": [{"type": "grid", "cards": [DESK]}]}]}


async def test_an_edit_made_meanwhile_is_never_overwritten(hub, trusted):
    assistant, config = await trusted(hub), {"views": [{"cards": [DESK]}, {"cards": []}]}

    def owner_adds(entity_id):
        config["views"][0]["cards"].insert(0, {"type": "tile", "entity": entity_id})
        hub.save_dashboard(None, config)

    owner_adds("light.study")
    removal = {"dashboard": "lovelace", "patch": {"op": "remove", "path": "/views/0/cards/0"}}
    await assistant.call("ha_get_dashboard", dashboard="lovelace", view=0)
    owner_adds("light.hallway")
    assert "after you read it" in (await assistant.error("ha_edit_dashboard", **removal))["message"]
    await assistant.call("ha_get_dashboard", dashboard="lovelace", view=1)
    assert "after you read it" in (await assistant.error("ha_edit_dashboard", **removal))["message"]

    await assistant.call("ha_get_dashboard", dashboard="lovelace", view=0)
    done = await assistant.approve(await assistant.call("ha_edit_dashboard", **removal))
    del config["views"][0]["cards"][0]
    asked = await assistant.call("ha_edit_dashboard", **removal)
    owner_adds("light.porch")
    assert (await assistant.approve(asked))["status"] != "done"
    undone = await assistant.call("ha_undo", undo_op_id=done["op_id"])
    assert (undone["effects"][0]["outcome"], hub.dashboard(None)) == ("skipped", config)


async def test_the_owner_is_told_of_every_card_that_opens_something_guarded_and_of_no_other(hub, trusted):
    assistant = await trusted(hub)
    opening = [
        button("direct", "lock.unlock", entity_id="lock.main_entrance"),
        button("held", "script.good_morning", "hold_action"),
        button("scene", "scene.turn_on", "double_tap_action", entity_id="scene.welcome"),
        button("room", "cover.open_cover", area_id="garden"),
        {"type": "tile", "name": "relay", "entity": "switch.garage_relay"},
        {"type": "tile", "name": "knock-on", "entity": "input_boolean.open_sesame"},
        {"type": "tile", "name": "icon", "entity": "cover.all_covers", "icon_tap_action": {"action": "toggle"}},
        {"type": "tile", "name": "feature", "entity": "lock.workshop", "features": [{"type": "lock-commands"}]},
        {"type": "entities", "entities": ["light.desk", {"entity": "lock.main_entrance", "name": "row"}]},
        {"type": "alarm-panel", "name": "panel", "entity": "alarm_control_panel.security"},
        {"type": "area", "name": "area", "area": "garage"},
        {"type": "custom:mushroom-lock-card", "name": "custom", "entity": "lock.main_entrance"},
        {"type": "entity-button", "name": "old button", "entity": "switch.garage_relay"},
        {"type": "area", "name": "covers", "area": "garden", "features": [{"type": "area-controls"}]},
        {"type": "tile", "name": "own", "entity": LOCK, "tap_action": {"action": "toggle", "entity": "light.desk"}},
        button("third part", "lock.unlock.x", entity_id=LOCK),
    ]
    unlocking = {"type": "call-service", "action": "lock.unlock", "data": {"entity_id": LOCK}}
    rows = [
        {"type": "simple-entity", "name": "header", "entity": "switch.garage_relay"},
        unlocking | {"name": "two services", "perform_action": "light.turn_on"},
        unlocking | {"name": "two targets", "target": {"entity_id": "lock.safe"}},
    ]
    opening.append({"type": "entities", "show_header_toggle": True, "entities": rows})
    ordinary = [
        {"type": "custom:mushroom-entity-card", "entity": LOCK},
        {"type": "custom:mushroom-chips-card", "chips": [{"type": "entity", "entity": LOCK}]},
        {"type": "custom:auto-entities", "filter": {"include": [{"attributes": {"device_class": "battery"}}]}},
        DESK,
        button("lock up", "lock.lock", entity_id="lock.main_entrance"),
        {"type": "tile", "entity": "lock.main_entrance"},
        {"type": "history-graph", "entities": ["cover.main_garage"]},
        {"type": "entities", "entities": ["cover.bedroom_blind", "script.lights_out", "input_select.house_mode"]},
        {"type": "area", "area": "kitchen"},
    ]

    async def told(view, patch):
        asked = await assistant.call("ha_edit_dashboard", dashboard=FAMILY, view=view, patch=patch)
        return [line for line in (await question(assistant, asked)).to_read if line.startswith("⚠")]

    assert await told("outside", add({"type": "grid", "cards": ordinary})) == []
    warnings = await told("outside", add({"type": "grid", "cards": opening}))
    named = {line.split("“")[1].partition("”")[0] for line in warnings if " can " in line}
    assert named == {card.get("name", "row") for card in opening + rows}
    assert any("“two targets”" in line and "Main Entrance" in line for line in warnings)
    sidebar = {"sections": [{"cards": [{"type": "entities", "entities": [LOCK]}]}]}
    assert "can unlock Main Entrance" in (await told(0, add(sidebar, "/sidebar")))[0]
    link = {"type": "markdown", "content": "[Lights](/api/webhook/a)"}
    assert len(await told(1, add(link) + add({"strategy": {"type": "original-states"}}, "/views/-"))) == 2
    assert "a long press can unlock Main Entrance (through Good Morning → Let In)." in "".join(warnings)

    [relabelled] = await told(0, [{"op": "replace", "path": "/sections/1/cards/1/name", "value": "Kitchen light"}])
    assert "The card “Kitchen light” in the view “Downstairs”: a tap can disarm Security." in relabelled
    assert "“Gate”" in (await told(1, [{"op": "replace", "path": "/cards/0/title", "value": "Lights"}]))[0]
    assert await told(1, add("light.desk", "/cards/0/entities/0")) == []
    assert "maps.invalid" in (await told(1, add({"type": "picture", "image": "https://maps.invalid/a.png"})))[0]
    assert hub.calls() == []


async def test_the_warning_leads_the_title_and_the_page_and_stays_text(hub, serve, sign_in):
    rule = 'actions = ["change"]\nkinds = ["dashboard"]\n[[hide]]\nkinds = ["lock"]'
    rule += '\n[[hide]]\nentities = ["dashboard.wall-panel", "dashboard.famly-home"]'
    served = await serve(hub, policy=f"version = 1\n[[allow]]\n{rule}\n")
    record, _ = await served.tokens.create("laptop", Scope.MANAGE)
    given = {"dashboard": FAMILY, "view": 1, "patch": add(button("<b>Kitchen light</b>", "script.let_in"))}
    asked = (await invoke(served.bridge, Origin(record.caller), "ha_edit_dashboard", given)).data
    owner = await sign_in(served)
    page, rules = await owner.text(f"/approvals/{asked['approval']['id']}"), await owner.text("/policy")
    assert (rules.count("which Home Assistant does not have"), "dashboard.famly_home" in rules) == (1, True)
    assert "<h1><bdi>A card will be able to unlock Main Entrance. Change Family dashboard?" in page
    assert page.index("The card “&lt;b&gt;Kitchen light") < page.index("What will happen")
    assert "Main Entrance" not in str(asked)


async def test_what_is_hidden_is_as_if_it_did_not_exist_and_survives_an_edit(hub, trusted):
    rules = '[[hide]]\nentities = ["lock.main_entrance", "script.let_in", "dashboard.wall-panel"]'
    assistant, before = await trusted(hub, rules), hub.dashboard(FAMILY)
    seen = str([await assistant.call("ha_get_dashboard", **given) for given in ({}, {"dashboard": FAMILY})])
    seen += str(await assistant.call("ha_find_references", entity_id="light.hallway"))
    assert [word for word in ("main_entrance", "Way In", "wall-panel") if word in seen] == []

    async def refusal(name, card, dashboard=FAMILY):
        error = await assistant.error("ha_edit_dashboard", dashboard=dashboard, view=1, patch=add(card))
        assert error["error"] == "not_found"
        return str(error).replace(name, "")

    for hidden, absent, card in (
        ("lock.main_entrance", "lock.absent", lambda id: {"type": "tile", "entity": id}),
        ("script.let_in", "script.absent", lambda id: button("Go", id)),
    ):
        assert await refusal(hidden, card(hidden)) == await refusal(absent, card(absent))
    assert await refusal("wall-panel", DESK, "wall-panel") == await refusal("no-panel", DESK, "no-panel")

    async def notes(entity_id):
        patch = add({"type": "custom:any-card", "lock": entity_id})
        plan = await assistant.call("ha_edit_dashboard", dashboard=FAMILY, view=1, patch=patch, dry_run=True)
        return plan.get("notes")

    assert await notes("lock.workshop") == ["A card will be able to unlock Workshop."]
    assert await notes("lock.main_entrance") == await notes("lock.absent")

    move = [{"op": "move", "from": "/sections/1/cards/0", "path": "/sections/0/cards/0"}]
    plan = await assistant.call("ha_edit_dashboard", dashboard=FAMILY, view=0, patch=move, dry_run=True)
    assert [word for word in ("main_entrance", "Way In") if word in str(plan)] == []

    patch = add(DESK, "/views/0/sections/1/cards/0")
    await assistant.approve(await assistant.call("ha_edit_dashboard", dashboard=FAMILY, view=0, patch=patch))
    before["views"][0]["sections"][1]["cards"].insert(0, DESK)
    assert hub.dashboard(FAMILY) == before


async def test_a_long_view_comes_whole_in_parts(hub, trusted):
    cards = [{"type": "markdown", "content": f"{number} " + "word " * 100} for number in range(120)]
    hub.save_dashboard("long-one", {"views": [{"title": "Long", "cards": cards}]})
    assistant, parts, cursor = await trusted(hub), [], None
    while cursor or not parts:
        page = await assistant.call("ha_get_dashboard", dashboard="long-one", view="long", cursor=cursor)
        parts, cursor = parts + page["parts"], page.get("next_cursor")
    given = [(f"{part['path']}/{key}", item) for part in parts[1:] for key, item in part["members"].items()]
    assert given == [(f"/cards/{number}", card) for number, card in enumerate(cards)]
    asked = await assistant.call("ha_edit_dashboard", dashboard="long-one", view=0, patch=add(DESK, "/cards/60"))
    assert len((await question(assistant, asked)).detail.split("\n")) < 25


async def test_an_older_leave_to_manage_gains_dashboards_only_when_the_owner_says_so(hub, serve, sign_in):
    kinds = [kind.value for kind in Kind if kind is not Kind.DASHBOARD]
    rule = f'name = "Preset: may manage the home"\nclients = ["laptop"]\nactions = ["change"]\nkinds = {kinds}'
    served = await serve(hub, policy=f"version = 1\n[[allow]]\n{rule}\n")
    record, _ = await served.tokens.create("laptop", Scope.MANAGE)
    owner, page = await sign_in(served), f"/clients/{record.id}"

    async def plan():
        given = {"dashboard": FAMILY, "view": 1, "patch": add(DESK), "dry_run": True}
        return (await invoke(served.bridge, Origin(record.caller), "ha_edit_dashboard", given)).data

    await owner.post(f"{page}/access", scope="manage")
    denied = await plan()
    assert (denied["decision"], "“Let it edit dashboards”" in denied["effects"][0]["reason"]) == ("deny", True)
    assert "Let it edit dashboards" in await owner.text(page)
    await owner.post(f"{page}/dashboards")
    assert ((await plan())["decision"], "Let it edit dashboards" in await owner.text(page)) == (
        "confirm_required",
        False,
    )
    assert preset_of(served.bridge.policy.current(), "laptop").preset is Preset.FULL
    await owner.post(f"{page}/access", scope="control")
    assert served.bridge.policy.current().rules == ()


async def test_reading_needs_the_scope_manage_and_works_in_read_only_mode_and_in_the_demo(demo, trusted):
    assistant = await trusted(demo, read_only=True)
    view = await assistant.call("ha_get_dashboard", dashboard="Overview", view="home")
    assert view["config"]["sections"][0]["cards"][1]["entity"] == "light.kitchen_ceiling"
    assert (await (await trusted(demo, scope="control")).error("ha_get_dashboard"))["error"] == "forbidden"
