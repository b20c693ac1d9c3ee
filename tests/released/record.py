"""Write this release's database here, with a row of every sort: `scripts/test tests/released/record.py`."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from ambient_bridge.access.owner import Owner
from ambient_bridge.policy.editing import NewRule, RuleChange
from ambient_bridge.policy.rules import RuleType
from ambient_bridge.store.migrate import migrations
from ambient_bridge.store.setup_record import SetupRecord, SetupStep
from tests.fixtures.writes import HALLWAY_ON, UNLOCK
from tests.oauth.flow import registered
from tests.planner.cases.owner import add_input
from tests.planner.house import LOCK, call
from tests.released.test_released import CHIME

HERE = Path(__file__).parent
PASSWORD = "only for this fixture"


async def test_record(hub, serve):
    target = HERE / f"database-{max(migrations())}.sqlite"
    assert not target.exists(), "A released file is never written again."
    # The database holds the policy's path, which must not be this checkout's.
    policy = Path(shutil.copy(HERE / "policy-1-trust.toml", "policy.toml"))
    hub.save_script("chime", CHIME)
    served = await serve(hub, policy=policy, public_url="https://bridge.example")
    assistant, flow = await served.assistant(client="my-chat"), await registered(served)
    await Owner(served.database).set_password(PASSWORD)
    connection = await flow.sign_in(name="connector")
    revoked = await served.token("former")
    await served.tokens.revoke("former")

    await assistant.call("ha_control", **HALLWAY_ON, dry_run=True)
    await assistant.call("ha_control", **HALLWAY_ON, op_id="light")
    await assistant.call("ha_control", action="turn_off", targets=["switch.freezer"], op_id="denied")
    await assistant.approve(await assistant.call("ha_control_access", **UNLOCK, op_id="approved"))
    await assistant.call("ha_control_access", action="open", targets=["cover.main_garage"], op_id="waiting")
    study = {"tool": "ha_control", "arguments": {"action": "turn_on", "targets": ["台灯"]}}
    await assistant.call("ha_run_batch", operations=[study], op_id="batch")

    chosen = add_input(hub, "input_text", "Door", initial=LOCK)
    hub.save_script("chosen", {"sequence": [call("lock.unlock", f"{{{{ states('{chosen}') }}}}")]})
    await assistant.approve(await assistant.call("ha_run_routine", routine="script.chosen", op_id="unplanned"))
    assert await served.bridge.pipeline.route_memory.records()

    await assistant.call("ha_control", action="turn_on", targets=["light.bedroom_ceiling"], delay="2h", op_id="later")
    gate = {"action": "open", "targets": ["cover.driveway_gate"], "duration": "2h", "op_id": "for-a-while"}
    await assistant.approve(await assistant.call("ha_control_access", **gate))

    rule = NewRule(RuleType.DENY, {"name": "Later", "entities": ["light.pond"]})
    messages = NewRule(RuleType.ALLOW, {"name": "Messages", "kinds": ["notification"]})
    change = RuleChange([rule, messages])
    await served.bridge.pipeline.policy_editor.apply(change, by="console", summary="A rule was added.")
    await assistant.call("ha_notify_when", entity_id="Entrance Door", state="open", message="It is open.")
    await SetupRecord(served.database).decline(SetupStep.RELAYS, ["switch.coffee_maker"])

    with closing(sqlite3.connect(served.database.path)) as source:
        source.execute("VACUUM INTO ?", (str(target),))
    held = {
        "password": PASSWORD,
        "token": await served.token("my-chat"),
        "revoked_token": revoked,
        "client_id": flow.client_id,
        "refresh_token": connection["refresh_token"],
    }
    target.with_suffix(".json").write_text(json.dumps(held, indent=2) + "\n", encoding="utf-8")
