"""Approvals on a phone that is registered with the real hub's mobile_app."""

import time

import pytest
from structlog.testing import capture_logs

from ambient_bridge.approvals import notifications
from ambient_bridge.approvals.phone_check import PhoneStatus, check_phone
from tests.fixtures.servers import until

DOOR = "lock.main_entrance"


async def ask(assistant, target=DOOR, **more):
    report = await assistant.call("ha_control_access", action="unlock", targets=[target], **more)
    assert report["status"] == "pending"
    return report


def lock_calls(hub):
    return [call["service_data"]["entity_id"] for call in hub.calls() if call["domain"] == "lock"]


def buttons(push):
    return [action["title"] for action in push["data"].get("actions", ())]


async def cleared(phone, push):
    clearing = await phone.push()
    assert (clearing["message"], clearing["data"]) == ("clear_notification", {"tag": push["data"]["tag"]})


async def taps_taken(assistant, phone):
    """Taps are taken in order, so once a later one has had its effect, the earlier ones have had theirs."""
    report = await ask(assistant, "lock.workshop")
    push = await phone.push()
    phone.tap(push, "Decline")
    await cleared(phone, push)
    assert (await assistant.call("ha_get_operations", op_id=report["op_id"]))["status"] == "declined"


@pytest.fixture
def phone(hub, register_phone):
    return register_phone(hub.owner_token)


@pytest.fixture
async def served(hub, phone, serve):
    return await serve(hub, approval_notify_service=phone.service)


@pytest.fixture
async def assistant(served, connect):
    return await connect(served.bridge, client="my-chatgpt")


async def test_the_phone_approves_an_unlock_once(hub, phone, served, assistant):
    report = await ask(assistant)
    push = await phone.push()

    assert (push["title"], push["message"]) == ("Unlock Main Entrance?", "my-chatgpt asks to:\n• Unlock Main Entrance")
    assert push["data"]["url"] == push["data"]["clickAction"] == report["approval"]["url"]
    assert buttons(push) == ["Approve", "Decline"]
    assert all(action["authenticationRequired"] for action in push["data"]["actions"])
    stored = b"".join(file.read_bytes() for file in served.settings.data_dir.glob("bridge.db*"))
    assert not any(action["action"].encode() in stored for action in push["data"]["actions"])
    assert lock_calls(hub) == []

    phone.tap(push, "Approve")
    done = await assistant.call("ha_get_operations", op_id=report["op_id"], wait_seconds=30)
    await cleared(phone, push)

    assert done["effects"][0]["outcome"] == "verified"
    assert hub.state(DOOR)["state"] == "unlocked"
    assert (await served.bridge.pipeline.operations.by_approval(report["approval"]["id"])).approver == "phone"

    hub.call("lock.lock", entity_id=DOOR)
    await ask(assistant)
    await phone.push()
    phone.tap(push, "Approve")
    await taps_taken(assistant, phone)
    assert len(lock_calls(hub)) == 1


async def test_another_users_tap_does_nothing_and_does_not_spend_the_button(hub, phone, register_phone, assistant):
    member = register_phone(hub.user_token, "Tablet")
    bridges_own = register_phone(hub.admin_token, "Server")
    report = await ask(assistant)
    push = await phone.push()

    member.tap(push, "Approve")
    bridges_own.tap(push, "Approve")
    await taps_taken(assistant, phone)
    assert lock_calls(hub) == []

    phone.tap(push, "Approve")
    assert (await assistant.call("ha_get_operations", op_id=report["op_id"], wait_seconds=30))["status"] == "done"


async def test_an_answer_given_elsewhere_clears_the_phone_and_wins(hub, phone, served, assistant):
    report = await ask(assistant)
    push = await phone.push()

    await served.bridge.pipeline.answer(report["approval"]["id"], approve=False, approver="console")
    await cleared(phone, push)
    phone.tap(push, "Approve")
    await taps_taken(assistant, phone)

    assert lock_calls(hub) == []


async def test_an_expired_request_leaves_the_phone_and_cannot_be_approved(hub, phone, served, assistant):
    await ask(assistant)
    push = await phone.push()

    await served.database.write(lambda db: db.execute("UPDATE operations SET expires_at = ?", (time.time(),)).close())
    await cleared(phone, push)
    phone.tap(push, "Approve")
    await taps_taken(assistant, phone)

    assert lock_calls(hub) == []


async def test_repeats_and_two_servers_make_one_notification_and_one_unlock(hub, phone, served, serve, connect):
    await serve(hub, approval_notify_service=phone.service)
    elsewhere = await connect(hub)  # a third bridge on the same data, with no notifier of its own
    report = await ask(elsewhere)
    await ask(elsewhere)
    await ask(elsewhere, op_id="again")
    push = await phone.push()

    phone.tap(push, "Approve")
    await elsewhere.call("ha_get_operations", op_id=report["op_id"], wait_seconds=30)
    await cleared(phone, push)
    await taps_taken(elsewhere, phone)

    assert len(lock_calls(hub)) == 1
    assert phone.pushes.empty()


async def test_a_request_that_needs_a_code_gets_the_link_and_no_approve_button(phone, assistant):
    report = await ask(assistant, "lock.safe")
    push = await phone.push()

    assert buttons(push) == ["Decline"]
    assert push["message"].endswith("Tap to type the code.")
    assert push["data"]["url"] == report["approval"]["url"]


async def test_the_phone_is_told_when_what_it_approved_failed(phone, assistant):
    await ask(assistant, "lock.workshop")
    phone.tap(await phone.push(), "Approve")

    assert "Failed: unlock Workshop." in [(await phone.push())["message"] for _ in range(2)]


@pytest.mark.parametrize(
    ("phones", "bridge_token", "cause"),
    [
        ([("admin_token", True)], "admin_token", "the bridge's own user"),
        ([("owner_token", True)], "user_token", "only an administrator's token"),
        ([("owner_token", False)], "admin_token", "does not say whose phone"),
        ([("owner_token", True), ("user_token", False)], "admin_token", "more than one user"),
    ],
)
async def test_a_phone_whose_answer_cannot_be_trusted_gets_only_the_link(
    hub, register_phone, serve, connect, sign_in, phones, bridge_token, cause
):
    *_, phone = [register_phone(getattr(hub, token), person=person) for token, person in phones]
    served = await serve(hub, token=getattr(hub, bridge_token), approval_notify_service=phone.service)
    report = await ask(await connect(served.bridge))
    push, check = await phone.push(), await check_phone(served.bridge.hub)

    assert (buttons(push), push["data"]["url"]) == ([], report["approval"]["url"])
    assert (check.reach, cause in check.message) == (PhoneStatus.LINK_ONLY, True)
    assert cause.replace("'", "&#39;") in await (await sign_in(served)).text("/status")


async def test_the_check_tells_unset_from_misspelt_from_working(hub, register_phone, start_bridge):
    register_phone(hub.owner_token, "Jörg’s iPhone")
    expected = {
        "": PhoneStatus.OFF,
        "notify.mobile_app_jorg": PhoneStatus.BROKEN,
        "notify.mobile_app_jorgs_iphone": PhoneStatus.BUTTONS,
    }

    for service, reach in expected.items():
        assert (await check_phone((await start_bridge(hub, approval_notify_service=service)).hub)).reach is reach


async def test_an_unreachable_phone_is_logged_without_the_hubs_words(hub, register_phone, serve, connect):
    phone = register_phone(hub.owner_token, reachable=False)
    served = await serve(hub, approval_notify_service=phone.service)

    async def warned():
        return [line for line in logged if "may not have reached" in line["event"]]

    with capture_logs() as logged:
        await ask(await connect(served.bridge))
        await until(warned)

    assert phone.webhook_id not in str(logged)
    assert len(await served.database.read(notifications.shown)) == 1


async def test_the_phone_hears_that_a_slow_lock_is_under_way_and_then_how_it_ended(hub, phone, assistant):
    await ask(assistant, "lock.side_gate")
    phone.tap(await phone.push(), "Approve")

    async def news():
        while (push := await phone.push())["message"] == "clear_notification":
            pass
        return push["message"], push["data"]["tag"]

    first, tag = await news()
    hub.set_state("lock.side_gate", "unlocked")

    assert (first, await news()) == ("Still under way: unlock Side Gate.", ("Done: unlock Side Gate.", tag))


async def test_the_phone_hears_when_the_unlock_that_it_approved_was_passed_by(hub, phone, assistant):
    guests = {"condition": "state", "entity_id": "input_boolean.guest_mode", "state": "on"}
    unlock = {"action": "lock.unlock", "entity_id": DOOR}
    script = hub.save_script("perhaps", {"alias": "Perhaps", "sequence": [{"if": guests, "then": [unlock]}]})
    await assistant.call("ha_run_routine", routine=script)

    phone.tap(await phone.push(), "Approve")

    told = {(await phone.push())["message"] for _ in range(2)} - {"clear_notification"}
    assert told == {"Done: run Perhaps. Not seen to happen: unlock Main Entrance."}


@pytest.mark.parametrize(("button", "span"), [("Always", "From now on"), ("For an hour", "For an hour")])
async def test_the_phone_approves_for_longer_and_android_keeps_decline(phone, served, assistant, button, span):
    coffee = {"action": "turn_on", "targets": ["switch.coffee_maker"]}
    await assistant.call("ha_control", **coffee)
    push = await phone.push()
    assert buttons(push) == ["Approve", "Decline", "Always", "For an hour"]
    assert push["message"].endswith("“Always” lets it do this without asking: turn on Coffee Maker.")

    phone.tap(push, button)

    [told] = {(await phone.push())["message"] for _ in range(2)} - {"clear_notification"}
    assert told.endswith(f"{span}, my-chatgpt may do this without asking: turn on Coffee Maker.")
    assert (await assistant.call("ha_control", **coffee))["status"] == "done"
    assert (served.bridge.policy.current().rules[-1].until is None) is (button == "Always")


async def test_the_phone_offers_only_once_where_it_cannot_say_all_that_would_be_trusted(hub, phone, assistant):
    steps = [{"action": f"mqtt.a_service_with_a_long_name_{number}"} for number in range(4)]
    await assistant.call("ha_run_routine", routine=hub.save_script("long", {"alias": "Long", "sequence": steps}))

    assert buttons(await phone.push()) == ["Approve", "Decline"]
