"""Two devices of one name are told apart by their rooms for the owner, and a hidden one is not given away."""

import pytest

from ambient_bridge.policy.loader import shipped
from tests.fixtures.writes import audited

PLUG, NAMESAKE = "switch.coffee_maker", "switch.freezer"
EVERYDAY = shipped("everyday").read_text(encoding="utf-8")


@pytest.mark.parametrize(("is_hidden", "in_the_rule"), [(False, "Coffee Maker (Kitchen)"), (True, "Coffee Maker")])
async def test_the_owner_is_given_the_room_and_whose_phone_answered(
    hub, register_phone, serve, sign_in, connect, is_hidden, in_the_rule
):
    hub.update_entity(NAMESAKE, name="Coffee Maker", area_id="garage")
    phone = register_phone(hub.user_token, "Tablet")
    person = hub.command("person/list")["storage"][-1]["name"]
    policy = EVERYDAY + (f'[[hide]]\nentities = "{NAMESAKE}"' if is_hidden else "")
    served = await serve(hub, policy=policy, approval_notify_service=phone.service)
    owner, assistant = await sign_in(served), await connect(served.bridge, client="guest")

    report = await assistant.call("ha_control", action="turn_on", targets=[PLUG])
    push = await phone.push()
    assert push["title"] == "Turn on Coffee Maker (Kitchen)?"
    assert "• Turn on Coffee Maker (Kitchen)" in push["message"]
    assert "without asking: turn on Coffee Maker (Kitchen)." in push["message"]

    phone.tap(push, "Always")
    done = await assistant.call("ha_get_operations", op_id=report["op_id"], wait_seconds=30)
    [news] = [each for each in (await phone.push(), await phone.push()) if each.get("title") == "About your answer"]
    assert news["message"].startswith("Done: turn on Coffee Maker (Kitchen).")
    assert "Kitchen" not in str([report, done])
    again = await assistant.call("ha_control", action="turn_on", targets=[PLUG], dry_run=True)
    assert f"guest may turn on {in_the_rule} (approved always)" in again["effects"][0]["rules"]

    for path in ("/approvals", "/activity", report["approval"]["url"]):
        assert "Turn on Coffee Maker (Kitchen)" in await owner.text(path)
    for path in (report["approval"]["url"], "/policy/edits", "/activity"):
        assert f"{person}, on Tablet" in await owner.text(path)
    [sent] = [entry for entry in await audited(served.database) if entry.event == "sending"]
    assert (sent.approver, sent.approver_name) == ("phone", f"{person}, on Tablet")
