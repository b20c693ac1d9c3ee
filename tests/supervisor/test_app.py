"""The Home Assistant app, from its entry point, behind a stand-in for the Supervisor."""

import asyncio
import html
import os
import re
import subprocess
from pathlib import Path

import pytest

from ambient_bridge.errors import ConfigurationError
from ambient_bridge.home_assistant_app.options import read_options
from ambient_bridge.home_assistant_app.privileges import USER_ID
from tests.console.test_clients import guest, secret_in
from tests.console.test_policy_editor import hidden_fields
from tests.fixtures.servers import http_client, until
from tests.fixtures.writes import HALLWAY_ON
from tests.supervisor.stand_in import PREFIX


async def test_the_app_writes_through_the_proxy_and_follows_its_options_after_a_restart(hub, start_app):
    app = await start_app(hub, read_only=False)
    token, owner = await app.token(), await app.sign_in()
    assistant = await app.assistant(token)

    report = await assistant.call("ha_control", targets=["light.hallway"], action="turn_on")
    assert [effect["outcome"] for effect in report["effects"]] == ["verified"]
    assert [(call["domain"], call["service"]) for call in hub.calls()] == [("light", "turn_on")]
    cause = await assistant.call("ha_find_activity_cause", entity_id="light.hallway")
    assert cause["evidence"][0]["kind"] == "bridge"

    with hub.socket(hub.admin_token) as another_app:
        another_app.command("call_service", domain="light", service="turn_off", target={"entity_id": "light.hallway"})

    async def why_it_is_off():
        return (await assistant.call("ha_find_activity_cause", entity_id="light.hallway", state="off")).get("evidence")

    evidence = (await until(why_it_is_off))[0]
    assert (evidence["kind"], evidence["note"].startswith("An app in Home Assistant")) == ("service", True)

    first_token = app.supervisor.token
    await app.restart(read_only=True, public_url="bridge.example.com")
    refusal = await (await app.assistant(token)).error("ha_control", targets=["light.hallway"], action="turn_on")
    assert "read-only" in refusal["message"]
    assert "https://bridge.example.com/mcp" in app.log()
    # A form that was opened before the restart still counts.
    assert (await owner.post("/clients/new", name="kitchen tablet")).status_code in (200, 303)
    assert "kitchen tablet" in await owner.text("/clients")
    assert not re.search(rf"{first_token}|{app.supervisor.token}|READ_ONLY|Traceback", app.log())


async def test_a_change_by_a_user_that_home_assistant_keeps_for_programs_is_not_a_persons(hub, connect, monkeypatch):
    assistant = await connect(hub)
    hub.call("light.turn_on", entity_id="light.hallway")
    query = assistant.bridge.hub.query

    async def with_system_users(command, **fields):
        """The rig has no Supervisor, and no command makes such a user."""
        result = await query(command, **fields)
        return [user | {"system_generated": True} for user in result] if command == "config/auth/list" else result

    async def evidence():
        return (await assistant.call("ha_find_activity_cause", entity_id="light.hallway", state="on")).get("evidence")

    assert (await until(evidence))[0]["kind"] == "person"
    monkeypatch.setattr(assistant.bridge.hub, "query", with_system_users)
    assert (await evidence())[0]["kind"] == "service"


@pytest.mark.skipif(os.geteuid() != 0, reason="root: only root can give up root")
async def test_the_app_hands_over_its_data_gives_up_root_and_waits_for_a_starting_core(
    shared_hub, install_app, tmp_path
):
    app = await install_app(shared_hub)
    outside, restored = tmp_path / "outside", app.data_dir / "restored" / "file"
    outside.mkdir()
    (outside / "file").touch()
    restored.parent.mkdir(0o700)
    restored.touch(0o600)
    (app.data_dir / "link").symlink_to(outside)
    app.supervisor.core_is_running = False
    await app.start("degraded")

    for thread in Path(f"/proc/{app.process.pid}/task").iterdir():
        status = dict(line.partition(":")[::2] for line in (thread / "status").read_text().splitlines())
        assert [status[name].split() for name in ("Uid", "Gid", "Groups")] == [[str(USER_ID)] * 4] * 2 + [[]]
    for path in (app.data_dir, restored, app.data_dir / "bridge.db", app.data_dir / "ingress.key"):
        assert (path.stat().st_uid, path.stat().st_gid) == (USER_ID, USER_ID), path
    assert (outside.stat().st_uid, (outside / "file").stat().st_uid) == (0, 0)

    browser = await app.browse_as("Owner")
    page = await browser.get("/clients")
    assert (page.status_code, "still starting" in page.text, "HOME_ASSISTANT" in page.text) == (503, True, False)
    app.supervisor.core_is_running = True
    await app.wait_for("ok")
    assert (await browser.get("/clients")).status_code == 200


async def test_the_console_works_in_home_assistants_frame_and_a_link_opens_its_page(shared_hub, start_app, open_page):
    app, page = await start_app(shared_hub), await open_page()

    console = await app.open_panel(page, "/clients/new")
    assert console.url == f"{app.supervisor.url}{PREFIX}/clients/new"
    await console.get_by_label("Name", exact=False).first.fill("laptop")
    await console.get_by_label("Name", exact=False).first.press("Enter")
    await console.get_by_text(app.mcp_url).first.wait_for()

    console = await app.open_panel(page, user="Member")
    await console.get_by_text("Only an administrator").wait_for()
    async with http_client(base_url=app.url) as public:
        signing_in = await public.get("/approvals/1", follow_redirects=True)
    assert ("sidebar" in signing_in.text, "ambient-bridge " in signing_in.text) == (True, False)


async def test_a_start_that_fails_says_why_and_how_to_go_on(shared_hub, install_app):
    app = await install_app(shared_hub)

    async def start(token):
        options = {"env": os.environ | {"SUPERVISOR_TOKEN": token}, "capture_output": True, "text": True}
        ran = await asyncio.to_thread(subprocess.run, app.command(), timeout=60, **options)
        assert (ran.returncode, "Traceback" in ran.stderr) == (2, False), ran.stderr
        return " ".join(ran.stderr.split())

    (app.data_dir / "options.json").write_text('{"public_url": "my bridge"}')
    without_token, bad_address = await asyncio.gather(start(""), start(app.supervisor.new_token()))
    assert "SUPERVISOR_TOKEN is not set" in without_token
    assert re.search("must be an address such as .* Configuration tab", bad_address)
    (app.data_dir / "options.json").write_text("{}")
    assert "it answered HTTP 401" in await start("an-earlier-token")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "cannot be read: No such file"),
        (b"", "not a JSON object"),
        (b"[]", "not a JSON object"),
        (b"\xff{", "not a JSON object"),
        (b'{"read_only": "no"}', "read_only must be true or false"),
        (b'{"read_only": 0}', "read_only must be true or false"),
        (b'{"public_url": ["a"]}', "public_url must be text"),
        (b'{"policy_file": "/etc/passwd"}', "no option 'policy_file'"),
    ],
)
def test_options_that_are_missing_or_odd_are_an_error_with_its_fix(content, message):
    if content is not None:
        Path("options.json").write_bytes(content)
    with pytest.raises(ConfigurationError, match=message) as raised:
        read_options(Path("options.json"))
    assert "Configuration tab" in raised.value.hint


async def test_a_lost_policy_file_does_not_free_a_guest_and_its_last_text_is_offered(hub, start_app):
    app = await start_app(hub, read_only=False)
    made = await (await app.sign_in()).post("/clients/new", name="visitor", **guest())
    (app.data_dir / "policy.toml").unlink()
    await app.restart()
    visitor, owner = await app.assistant(secret_in(made)), await app.sign_in()
    assert (await visitor.error("ha_control", **HALLWAY_ON))["error"] == "not_found"

    page = await owner.text("/policy/file")
    text = html.unescape(re.search(r"<textarea.*?>\n(.*?)</textarea>", page, re.DOTALL)[1])
    preview = await owner.post("/policy/file", text=text, **hidden_fields(page))
    saved = await owner.post("/policy/file", text=text, **hidden_fields(preview.text))
    assert "Saved." in await owner.text(saved.headers["location"].removeprefix(PREFIX))
    assert [area["name"] for area in (await visitor.call("ha_list_areas"))["areas"]] == ["Bedroom"]


async def test_a_bad_policy_file_closes_the_home_and_is_mended_in_the_console(hub, install_app):
    app = await install_app(hub, read_only=False)
    (app.data_dir / "policy.toml").write_text("[[allow")
    await app.start()
    assistant, owner = await app.assistant(await app.token()), await app.sign_in()
    assert (await assistant.error("ha_control", **HALLWAY_ON))["error"] == "not_found"
    assert "not valid TOML" in await owner.text("/policy")

    text = "[[allow]]\nkinds = 'light'"
    preview = await owner.post("/policy/file", text=text, **hidden_fields(await owner.text("/policy/file")))
    await owner.post("/policy/file", text=text, **hidden_fields(preview.text))
    assert (await assistant.call("ha_control", **HALLWAY_ON))["status"] == "done"
