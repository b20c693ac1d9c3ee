"""Alerts to the owner, on the real hub."""

from ambient_bridge.approvals import alerts

NOT_A_PHONE = "notify.persistent_notification"


async def test_a_notify_service_that_is_no_phone_gets_the_alert_but_no_command_to_clear_it(hub, start_bridge):
    bridge = await start_bridge(hub, approval_notify_service=NOT_A_PHONE)

    assert await alerts.show_alert(bridge.hub, "tag", "Title", "Something is wrong.", "/status")
    assert await alerts.clear_alert(bridge.hub, "tag")

    messages = [call["service_data"]["message"] for call in hub.calls() if call["domain"] == "notify"]
    hub.call("persistent_notification.dismiss_all")
    assert messages == ["Something is wrong."]
