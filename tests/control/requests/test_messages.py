import asyncio

import pytest

from tests.realhub.install import OLDER_HUB

LIST = "todo.shopping_list"


async def test_a_notification_reaches_the_phone_as_plain_text_under_the_clients_name(hub, connect, register_phone):
    phone = register_phone(hub.owner_token)
    assistant = await connect(hub, client="chatgpt")
    for target in [phone.service] if OLDER_HUB else [phone.service, "Pixel"]:
        report = await assistant.call("ha_send_notification", message="It is done", title="Laundry", targets=[target])
        push = await phone.push()
        assert (report["status"], push["title"], push["message"]) == ("done", "chatgpt: Laundry", "It is done")
        assert "data" not in push


async def test_with_no_target_it_shows_in_home_assistant(hub, connect):
    await (await connect(hub)).call("ha_send_notification", message="Bins go out\ntonight, 2 < 3")
    shown = [(row["title"], row["message"]) for row in hub.command("persistent_notification/get")]
    assert ("Message from tester", "Bins go out\ntonight, 2 < 3") in shown


@pytest.mark.parametrize("rule", ["deny", "hide"])
@pytest.mark.parametrize(
    "about",
    [
        'entities = ["notify.pixel"]',
        'entities = ["notify.mobile_app_pixel"]',
        'labels = ["Critical"]',
        'floors = ["Basement"]',
    ],
)
async def test_a_rule_about_a_phone_holds_by_whichever_name(hub, trusted, register_phone, new_calls, rule, about):
    phone, other = register_phone(hub.owner_token), register_phone(hub.user_token, "Tablet")
    device_id = hub.command("config/entity_registry/get", entity_id="device_tracker.pixel")["device_id"]
    hub.command("config/device_registry/update", device_id=device_id, area_id="utility_room", labels=["critical"])
    assistant = await trusted(hub, f'[[{rule}]]\nname = "Quiet"\n{about}')
    hub.forget_calls()
    await assistant.raw("ha_send_notification", message="Hello", targets=["notify.pixel"])
    assert (await assistant.error("ha_send_notification", message="Hello", targets=["notify.notify"]))[
        "error"
    ] == "not_found"
    refusal = await assistant.raw("ha_send_notification", message="Hello", targets=[phone.service])
    assert ({"deny": "denied", "hide": "not_found"}[rule] in refusal.content[0].text, new_calls(hub)) == (True, [])
    assert (await assistant.call("ha_send_notification", message="Hello", targets=[other.service]))["status"] == "done"
    hub.command("config/device_registry/update", device_id=device_id, area_id=None, labels=[])


async def test_a_hidden_phone_is_not_named_and_only_usable_recipients_are_offered(hub, connect, register_phone):
    phone = register_phone(hub.owner_token)
    policy = f"""
    allow = [{{ kinds = ["notification"], clients = ["lodger"] }}]
    hide = [{{ entities = ["{phone.service}"] }}]
    """
    errors = {}
    for client in ("lodger", "visitor"):
        assistant = await connect(hub, client=client, policy=policy, approval_notify_service=phone.service)
        errors[client] = await assistant.error("ha_send_notification", message="Hello")

    assert "pixel" not in str(errors).lower()
    assert errors["lodger"]["hint"] == "Name one of the candidates in targets."
    assert errors["lodger"]["candidates"][0] == "notify.persistent_notification"
    assert ("Only the owner" in errors["visitor"]["hint"], errors["visitor"].get("candidates")) == (True, None)


async def test_commands_markup_and_look_alike_approvals_are_refused(hub, connect, new_calls):
    assistant = await connect(hub)
    for arguments in [
        *({"message": word} for word in ("command_activity", " request_location_update ", "clear_notification", "TTS")),
        {"message": "{{ states('device_tracker.phone') }}"},
        {"message": "<a href='x'>Open</a>"},
        {"message": "![](http://localhost/x.png)"},
        {"message": "Tap to Approve"},
        {"message": "tester asks to:\n• Turn on Desk"},
        {"message": "Hello", "title": "Ambient Bridge"},
        {"message": "Hello \u202e there"},
        {"message": "Hello", "data": {"actions": [{"action": "x", "title": "Yes"}]}},
        {"message": "Hello", "targets": ["light.desk"]},
        {"message": "Hello", "targets": [" "]},
    ]:
        assert (await assistant.error("ha_send_notification", **arguments))["error"] == "invalid_argument", arguments
    assert new_calls(hub) == []


async def test_a_client_sends_five_notifications_a_minute_however_it_races(hub, connect, new_calls):
    assistant = await connect(hub)
    calls = [assistant.raw("ha_send_notification", message=f"No. {n}", targets=["notify.notifier"]) for n in range(8)]
    refused = [result.content[0].text for result in await asyncio.gather(*calls) if result.is_error]
    assert len(new_calls(hub)) == 5
    assert ["rate_limited" in text for text in refused] == [True] * 3


async def test_a_note_is_in_the_logbook_under_its_authors_name(hub, connect):
    assistant = await connect(hub)
    subjects = [{"area": "Küche"}, {"entity_id": "light.desk"}, {"entity_id": "sensor.bedroom_temperature"}]
    for number, subject in enumerate(subjects):
        assert (await assistant.call("ha_add_note", message=f"too cold {number}", **subject))["status"] == "done"
    async with asyncio.timeout(30):
        while "too cold 2" not in (logbook := str(await assistant.call("ha_get_logbook", last="5m", limit=100))):
            await asyncio.sleep(0.1)
    assert all(f"note from tester: too cold {number}" in logbook for number in range(3))


async def test_a_note_needs_a_visible_subject_that_no_rule_denies(hub, trusted, new_calls):
    rules = '[[hide]]\nname = "Desk"\nentities = ["light.desk"]\n[[deny]]\nname = "Private"\nareas = ["Bedroom"]'
    assistant = await trusted(hub, rules)
    assert (await assistant.error("ha_add_note", message="x"))["error"] == "invalid_argument"
    assert (await assistant.error("ha_add_note", message="x", entity_id="light.desk"))["error"] == "not_found"
    assert (await assistant.call("ha_add_note", message="x", area="Bedroom"))["status"] == "denied"
    assert new_calls(hub) == []


async def test_an_item_is_added_completed_and_removed(hub, connect):
    assistant = await connect(hub)

    async def edit(action, item):
        report = await assistant.call("ha_edit_todo", entity_id="Shopping list", action=action, item=item)
        items = hub.command("todo/item/list", entity_id=LIST)["items"]
        return report["effects"][0]["outcome"], [(item["summary"], item["status"]) for item in items]

    done, to_do = ("Müsli", "completed"), ("Müsli", "needs_action")
    assert await edit("add", "Müsli") == ("verified", [to_do])
    assert await edit("add", "müsli ") == ("unchanged", [to_do])
    assert await edit("complete", "musli") == ("verified", [done])
    assert await edit("complete", "Müsli") == ("unchanged", [done])
    assert await edit("add", "Müsli") == ("verified", [done, to_do])
    assert await edit("remove", "Müsli") == ("verified", [done])
    assert await edit("remove", "Müsli") == ("verified", [])
    assert (await assistant.error("ha_edit_todo", entity_id=LIST, action="remove", item="Tea"))["error"] == "not_found"
