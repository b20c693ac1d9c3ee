"""What earlier releases stored opens whole. The credentials beside each database open nothing but that file."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import time_machine

from ambient_bridge.access.owner import Owner
from ambient_bridge.audit.chain import verify
from ambient_bridge.control.policy_edits import history
from ambient_bridge.policy.loader import load_policy
from ambient_bridge.store.migrate import migrations
from ambient_bridge.store.setup_record import SetupRecord
from tests.fixtures.writes import HALLWAY_ON, audited, outcomes, sent
from tests.oauth.flow import Flow

HERE = Path(__file__).parent
CHIME = {"sequence": [{"action": "switch.turn_on", "target": {"entity_id": "switch.coffee_maker"}}]}


def test_the_present_format_has_its_file():
    assert (HERE / f"database-{max(migrations())}.sqlite").exists()


@pytest.mark.parametrize("file", sorted(HERE.glob("database-*.sqlite")), ids=lambda file: file.stem)
async def test_a_released_database_opens_whole(hub, serve, tmp_path, file):
    held = json.loads(file.with_suffix(".json").read_text())
    (tmp_path / "data").mkdir()
    with closing(sqlite3.connect(shutil.copy(file, tmp_path / "data" / "bridge.db"))) as copy:
        (written,) = copy.execute("SELECT max(at) FROM audit").fetchone()

    # An hour later, so that retention has nothing to prune however old the file has become.
    with time_machine.travel(written + 3600):
        served = await serve(hub, policy=HERE / "policy-1.toml", public_url="https://bridge.example")
        assistant = await served.assistant(token=held["token"])

        ops = {
            id: await assistant.call("ha_get_operations", op_id=id) for id in ("denied", "approved", "waiting", "batch")
        }
        assert [op["status"] for op in ops.values()] == ["denied", "done", "expired", "done"]
        assert outcomes(await assistant.call("ha_control", **HALLWAY_ON, op_id="light")) == {
            "light.hallway": "verified"
        }
        assert hub.calls() == []
        hub.call("light.turn_on", entity_id="light.hallway")
        await assistant.call("ha_undo", undo_op_id="light")
        assert sent(hub) == [("light.turn_off", "light.hallway")]

        routes = [record.route.entity_id for record in await served.bridge.pipeline.route_memory.records()]
        version = int(file.stem.removeprefix("database-"))
        assert routes == (["lock.main_entrance"] if version >= 10 else [])
        waiting = [(each.stage, each.schedule.secures) for each in await served.bridge.pipeline.operations.waiting()]
        assert waiting == ([("scheduled", False), ("scheduled", True), ("watching", False)] if version >= 12 else [])
        edits = [edit.summary for edit in await served.database.read(history.latest)]
        assert edits == (["A rule was added."] if version >= 11 else [])
        assert await SetupRecord(served.database).is_closed() is (version < 11)

        assert await served.tokens.verify(held["revoked_token"]) is None
        assert (await Flow(served, held["client_id"]).refresh(held)).status_code == 200
        assert await Owner(served.database).sign_in(held["password"])
        assert (await served.database.read(verify)).faults == ()
        assert [entry.event for entry in await audited(served.database)][:4] == ["dry_run", "sending", "done", "denied"]
        assert await served.database.read(lambda db: db.execute("PRAGMA journal_mode").fetchone()[0]) == "wal"


async def test_the_undo_records_of_the_first_release_put_things_back(hub, trusted):
    assistant = await trusted(hub)
    was = hub.rest("GET", "/api/config/automation/config/hallway_motion")
    hub.save_automation("hallway_motion", was | {"mode": "restart"})
    hub.update_entity("light.desk", name="Mine", hidden_by="user")
    records = [
        {"automation": "hallway_motion", "before": was, "after": was | {"mode": "restart"}},
        {"entity": "light.desk", "before": {"name": None, "hidden": False}, "after": {"name": "Mine", "hidden": True}},
    ]
    for number, record in enumerate(records):
        note = await assistant.call("ha_add_note", entity_id="light.desk", message="Any operation will do")
        memento = {"entity_id": record.get("entity", "automation.hallway_motion_light"), "action": "change"}
        memento |= {"values": {}, "state_before": "on", "attributes_before": {}, "state_after": "on"}
        stored = json.dumps([memento | {"attributes_after": {}, "kept": record}]), note["op_id"]
        await assistant.bridge.database.write(
            lambda db, stored=stored: db.execute("UPDATE operations SET mementos = ? WHERE op_id = ?", stored)
        )
        undoing = await assistant.call("ha_undo", undo_op_id=note["op_id"])
        undone = await assistant.approve(undoing) if undoing["status"] == "pending" else undoing
        assert undone["effects"][0]["outcome"] == "verified", number

    entry = hub.command("config/entity_registry/get", entity_id="light.desk")
    assert (entry["name"], entry["hidden_by"]) == (None, None)
    assert hub.rest("GET", "/api/config/automation/config/hallway_motion") == was


@pytest.mark.parametrize("edited", [False, True])
async def test_released_pins_hold_for_the_script_as_it_was(hub, start_bridge, tmp_path, edited):
    (tmp_path / "data").mkdir()
    shutil.copy(HERE / "database-6.sqlite", tmp_path / "data" / "bridge.db")
    hub.save_script("chime", CHIME | {"mode": "queued"} if edited else CHIME)
    bridge = await start_bridge(hub, policy=HERE / "policy-1-trust.toml")

    lapsed = [warning.partition(" has lapsed")[0] for warning in await bridge.pipeline.trust_pins.lapses()]
    assert ('[[trust]] "Pinned by the bridge"' in lapsed) is edited


@pytest.mark.parametrize("file", sorted(HERE.glob("policy-*.toml")), ids=lambda file: file.stem)
async def test_a_released_policy_loads_and_passes_its_own_tests(hub, cli, file):
    cli.use(hub, policy=file.read_text())

    assert (await cli.beside("policy", "check")).code == 0
    assert len(load_policy(file).rules) == file.read_text().count("\nname = ")
