"""An assistant builds and tidies under the shipped policy, the owner approves in a browser, and all is undone."""

from playwright.async_api import expect

from tests.control.requests.test_blueprints import MOTION, MOTION_LIGHT, made_from
from tests.control.requests.test_dashboards import DESK, FAMILY, add
from tests.control.requests.test_organizing import MANAGING, registries

DIMMER = """
alias: Dim the desk
fields:
  level: {name: Level, required: true, selector: {number: {min: 1, max: 100}}}
sequence:
  - action: light.turn_on
    target: {entity_id: light.desk}
    data: {brightness_pct: "{{ level }}"}
"""
SMALL_PHONE = {"viewport": {"width": 360, "height": 640}}


def everything(hub):
    files = [(hub.folder / f"{name}.yaml").read_text(encoding="utf-8") for name in ("automations", "scripts", "scenes")]
    entries, *others = registries(hub)
    # Saving one automation gives an ID, and so an entry, to those that had none.
    entries = {id: entry for id, entry in entries.items() if not entry[0][0].startswith("automation.")}
    return (
        ["Dim the desk" in files[1], "Cosy" in files[2], MOTION_LIGHT in files[0]],
        entries,
        others,
        hub.dashboard(FAMILY),
    )


async def test_each_job_takes_one_approval_and_is_undone(hub, serve, open_page):
    served = await serve(hub, policy=MANAGING)
    assistant, page = await served.assistant(client="tidier", scope="manage"), await open_page(served, **SMALL_PHONE)
    before, done = everything(hub), []

    async def approved(tool, shows="", **arguments):
        asked = await assistant.call(tool, **arguments)
        await page.goto(asked["approval"]["url"])
        await expect(page.get_by_role("main")).to_contain_text(shows)
        assert await page.evaluate("document.documentElement.scrollWidth") <= 360
        await page.get_by_role("button", name="Approve").click()
        await expect(page.get_by_role("heading", level=1)).to_have_text("Approved and done")
        done.append(asked["op_id"])

    await approved("ha_save_script", "What the script does each time it runs", definition=DIMMER)
    await assistant.call("ha_run_routine", routine="Dim the desk", variables={"level": 20})
    assert hub.state("light.desk")["attributes"]["brightness"] == 51

    await approved("ha_save_scene", "brightness: 51", name="Cosy", snapshot=["Büro"])
    hub.call("light.turn_off", entity_id="light.desk")
    await assistant.call("ha_run_routine", routine="Cosy")
    assert hub.state("light.desk")["attributes"]["brightness"] == 51

    await approved("ha_save_automation", MOTION_LIGHT, definition=made_from(MOTION_LIGHT, MOTION))
    definition = (await assistant.call("ha_get_automation", automation="New"))["definition"]
    definition["use_blueprint"]["input"]["no_motion_wait"] = 45
    await approved("ha_save_automation", "no_motion_wait: 45", automation="New", definition=definition)
    saved = hub.rest("GET", "/api/config/automation/config/ambient_bridge_new")
    assert saved["use_blueprint"] == {"path": MOTION_LIGHT, "input": MOTION | {"no_motion_wait": 45}}

    rows = hub.command("config/entity_registry/list")
    roomless = sorted(row["entity_id"] for row in rows if row["original_name"] and not row["area_id"])
    ids = [id for id in roomless if not id.startswith(("device_tracker.", "zone.", "sensor.phone", "automation.new"))][
        :40
    ]
    await approved("ha_organize", "40 entities", changes=[{"entity_id": id, "area": "Pantry"} for id in ids])
    assert len([row for row in hub.command("config/entity_registry/list") if row["area_id"] == "pantry"]) == 40

    await approved("ha_edit_dashboard", "entity: light.desk", dashboard=FAMILY, view="Outside", patch=add(DESK))
    assert hub.dashboard(FAMILY)["views"][1]["cards"][-1] == DESK

    assert everything(hub)[0] == [True, True, True]
    card, rooms, changed_input, automation, scene, script = reversed(done)
    for op_id in (card, rooms, changed_input, scene, script):
        await approved("ha_undo", undo_op_id=op_id)
    # Deleting an automation that only switches a lamp asks nobody.
    assert (await assistant.call("ha_undo", undo_op_id=automation))["effects"][0]["outcome"] == "verified"
    assert everything(hub) == before
