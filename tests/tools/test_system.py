import asyncio

import pytest

from ambient_bridge.demo import commands
from tests.fixtures.servers import until
from tests.tools.test_entities import waiting

CONNECTED = {"connected": True, "reachable": True, "authenticated": True}


def failed_logins(hub):
    return (hub.folder / "hub.log").read_text().count("invalid authentication")


def no_socket(hub):
    return {"home_assistant_websocket_url": f"{hub.url.replace('http', 'ws')}/no/socket/here"}


def of_type(diagnosis, type):
    return [finding for finding in diagnosis["findings"] if finding["type"] == type]


async def test_the_status_and_the_server_info_say_just_what_they_should(connect, still_hub):
    assistant = await connect(still_hub)
    assert await assistant.call("ha_connection_status") == CONNECTED | {"admin": True}
    info = await assistant.call("ha_server_info")
    assert set(info) == {"version", "time_zone", "units"}
    assert (info["time_zone"], info["units"]["temperature"]) == ("Europe/Berlin", "°C")


async def test_a_proxy_that_passes_rest_and_not_the_socket_is_named(connect, still_hub):
    status = await (await connect(still_hub, **no_socket(still_hub))).call("ha_connection_status")
    assert (status["connected"], status["reachable"], status["authenticated"]) == (False, True, True)
    assert "REST API answers, but its WebSocket does not" in status["message"]
    assert "127.0.0.1" not in str(status)


@pytest.mark.parametrize("socket_passes", [True, False])
async def test_a_rejected_token_is_tried_once_however_often_the_status_is_asked(connect, hub, socket_passes):
    before = failed_logins(hub)
    assistant = await connect(hub, token="not-a-token-of-this-hub", **{} if socket_passes else no_socket(hub))
    for status in await asyncio.gather(*(assistant.call("ha_connection_status") for _ in range(3))):
        assert (status["reachable"], status["authenticated"], status.get("admin")) == (True, False, None)

    async def logged():
        await assistant.call("ha_connection_status")
        return failed_logins(hub) > before

    await until(logged)  # the hub logs it after it has answered
    assert failed_logins(hub) - before == 1


async def test_a_hub_that_is_down_is_an_error_and_never_a_quiet_home(connect, own_hub):
    assistant = await connect(own_hub)
    wait = await waiting(assistant, entity_id="light.desk", state="off")
    own_hub.kill()
    assert "hub_unreachable" in (await wait).content[0].text
    status = await assistant.call("ha_connection_status")
    assert (status["connected"], status["reachable"], status.get("authenticated")) == (False, False, None)
    for tool in (
        *("ha_search_entities", "ha_server_info", "ha_list_areas", "ha_get_home_summary", "ha_diagnose_home"),
        *("ha_get_openings", "ha_find_low_batteries", "ha_get_system_health", "ha_get_logs", "ha_get_agenda"),
    ):
        assert (await assistant.error(tool))["error"] == "hub_unreachable"


async def test_without_an_admin_token_only_the_log_and_the_automations_are_lost(connect, hub):
    before = failed_logins(hub)
    assistant = await connect(hub, token=hub.user_token)
    assert await assistant.call("ha_connection_status") == CONNECTED | {"admin": False}
    assert (await assistant.error("ha_get_logs"))["error"] == "hub_admin_required"
    diagnosis = await assistant.call("ha_diagnose_home")
    assert of_type(diagnosis, "leak")
    assert not diagnosis["complete"]
    assert "administrator" in " ".join(diagnosis["not_checked"])
    assert "demo" in (await assistant.call("ha_get_system_health"))["integrations"]["loaded"]
    assert (await assistant.call("ha_get_agenda"))["not_checked"] == []
    unreadable = await assistant.call("ha_get_entity", entity_id="script.lights_out")
    assert {"action": "run", "decision": "confirm_required"} in unreadable["actions"]
    assert failed_logins(hub) == before


async def test_system_health_lists_updates_sun_times_and_the_hubs_load(connect, still_hub):
    health = await (await connect(still_hub)).call("ha_get_system_health")
    assert "Demo add-on: 1.0.0 to 1.0.1" in health["updates"]
    assert health["sun"]["next_rising"].endswith(("+01:00", "+02:00"))
    assert (health["counts"]["automations"], health["counts"]["unavailable"], health["not_checked"]) == (4, 1, [])


async def test_a_repair_is_a_finding_until_it_is_dismissed(connect, hub):
    assistant = await connect(hub)
    broken = hub.save_automation("broken", {"triggers": [], "actions": [{"action": "nowhere.nothing"}]})
    hub.call("automation.trigger", entity_id=broken)
    [finding] = of_type(await assistant.call("ha_diagnose_home"), "repair")
    assert "automation: service_not_found" in finding["message"]
    for issue in hub.command("repairs/list_issues")["issues"]:
        hub.command("repairs/ignore_issue", domain=issue["domain"], issue_id=issue["issue_id"], ignore=True)
    assert of_type(await assistant.call("ha_diagnose_home"), "repair") == []
    assert (await assistant.call("ha_get_system_health"))["repairs"] == []


async def test_an_integration_that_failed_to_start_is_a_finding(connect, hub):
    file = hub.folder / "www" / "watched.txt"
    file.parent.mkdir(exist_ok=True)
    file.touch()
    flow = hub.rest("POST", "/api/config/config_entries/flow", {"handler": "filesize"})["flow_id"]
    entry = hub.rest("POST", f"/api/config/config_entries/flow/{flow}", {"file_path": str(file)})["result"]
    file.unlink()
    hub.rest("POST", f"/api/config/config_entries/entry/{entry['entry_id']}/reload")
    assistant = await connect(hub)
    [finding] = of_type(await assistant.call("ha_diagnose_home"), "failed_integration")
    assert finding["message"].startswith("filesize (watched.txt) is in setup_retry")
    assert (await assistant.call("ha_get_system_health"))["integrations"]["failed"] == [finding["message"]]


async def test_the_log_is_filtered_redacted_and_silent_about_what_is_hidden(connect, hub):
    hub.call("system_log.clear")
    user_id = hub.command("auth/current_user")["id"]
    for logger, level, message in [
        ("lab.radio", "warning", "Weak signal"),
        ("lab.cloud", "error", f"GET /48.858372/2.294481 for {user_id} with password=CANARY-x, {hub.admin_token}"),
        ("lab.video", "error", "Timeout on camera.demo_camera"),
        ("lab.phones", "error", "Anne Therese has left"),
    ]:
        hub.call("system_log.write", logger=logger, level=level, message=message)
    assistant = await connect(hub)

    async def sources(**filters):
        return [row["source"] for row in (await assistant.call("ha_get_logs", **filters))["entries"]]

    assert await sources(last="1h") == ["lab.cloud", "lab.radio"]
    assert await sources(level="ERROR") == ["lab.cloud"]
    assert await sources(source="Radio") == await sources(query="signal weak") == ["lab.radio"]
    assert await sources(end="2020-01-01T00:00") == await sources(query="CANARY") == []
    text = str(await assistant.call("ha_get_logs"))
    assert [secret for secret in ("48.85", "2.2944", user_id, "CANARY", hub.admin_token) if secret in text] == []


async def test_permissions_describe_the_rules_without_naming_anything_hidden(connect, still_hub, tmp_path):
    policy = """
        version = 1
        allow = [{ name = "Lights", kinds = ["light"] }]
        deny = [{ name = "Never the safe", entities = ["lock.safe"] }, { name = "Cold", entities = ["switch.freezer"] }]
        hide = [{ name = "Hide the safe", entities = ["lock.safe"] }]
    """
    assistant = await connect(still_hub, policy=policy)
    answer = await assistant.call("ha_get_permissions")
    assert (answer["mode"], answer["scope"], len(answer["allowed"])) == ("control", "control", 1)
    assert "switch.freezer" in answer["denied"][0]
    assert "safe" not in str(answer).lower()
    assert (await (await connect(assistant.bridge, scope="read")).call("ha_get_permissions"))["allowed"] == []
    reading = await connect(still_hub, read_only=True, folder=tmp_path / "reading")
    assert (await reading.call("ha_get_permissions")).items() >= {"mode": "read_only", "allowed": []}.items()


async def test_a_hub_that_lacks_one_command_loses_only_that_part_and_says_so(connect, demo, monkeypatch):
    def without_repairs(house, message, answer=commands.answer):
        return answer(house, message | {"type": message["type"].replace("repairs/", "absent/")})

    monkeypatch.setattr(commands, "answer", without_repairs)
    assistant = await connect(demo)
    diagnosis, health = await assistant.call("ha_diagnose_home"), await assistant.call("ha_get_system_health")
    gap = "Repairs: This Home Assistant lacks the command repairs/list_issues."
    assert diagnosis["not_checked"] == health["not_checked"] == [gap]
    assert of_type(diagnosis, "leak") and health["integrations"]["loaded"]
