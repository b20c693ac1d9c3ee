"""`token`, `owner`, `approvals` and `audit`."""

import csv
import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from ambient_bridge.access.owner import Owner
from tests.fixtures.commands import Keyboard

PASSWORD = "three little words"


def ask(cli, target="lock.main_entrance"):
    return cli("do", "unlock", target, "-o", "json").json["approval"]["id"]


@pytest.mark.parametrize(("flags", "scope"), [([], "read"), (["--control"], "control"), (["--manage"], "manage")])
def test_a_token_is_read_only_by_default_and_shown_once(cli, flags, scope):
    (token,) = cli("token", "create", "[red]phone", "--expires", "90d", *flags).out.splitlines()
    (listed,) = cli("token", "list", "-o", "json").json["tokens"]
    assert (listed["scope"], listed["trusts_prompts"], bool(listed["expires_at"])) == (scope, False, True)
    assert "[red]phone" in cli("token", "list").out
    assert token not in cli("token", "list").out + json.dumps(listed)


@pytest.mark.parametrize("life", ["", "0d", "-1d", "90", "99999999999999d"])
def test_a_bad_life_makes_no_token(cli, life):
    assert cli("token", "create", "x", f"--expires={life}", "-o", "json").json["error"] == "invalid_argument"


async def test_a_running_server_sees_each_command_at_once(cli, hub, spawn):
    child = await spawn(hub)
    cli.use(hub)
    made = (await cli.beside("token", "create", "phone", "--control", "-o", "json")).json
    assistant = await child.assistant(token=made["token"])
    pending = await assistant.call("ha_control_access", action="unlock", targets=["Main Entrance"])
    assert "Asked by phone" in (await cli.beside("approvals", "list")).out
    assert (await cli.beside("approvals", "approve", pending["approval"]["id"])).code == 0
    assert (await assistant.call("ha_get_operations", op_id=pending["op_id"]))["effects"][0]["outcome"] == "verified"
    link = (await cli.beside("owner", "link")).out.strip()
    assert (await child.http.get(link)).status_code == 200
    assert (await cli.beside("token", "revoke", made["id"])).code == 0
    assert (await child.http.post("/mcp", headers={"Authorization": f"Bearer {made['token']}"})).status_code == 401


async def test_the_password_is_piped_in_or_typed_twice(cli, still_hub, start_bridge, monkeypatch):
    cli.use(still_hub)
    assert (await cli.beside("owner", "password", stdin=f"{PASSWORD}\r\n")).code == 0
    typed = iter(["another long one", "another long two"])
    monkeypatch.setattr("ambient_bridge.cli.prompts.getpass", lambda _: next(typed))
    assert "differ" in (await cli.beside("owner", "password", stdin=Keyboard())).err
    assert (await cli.beside("owner", "password", "-o", "json", stdin=Keyboard())).json["error"] == "invalid_argument"
    assert (await cli.beside("owner", "password", "on the command line")).code == 2
    assert await Owner((await start_bridge(still_hub)).database).sign_in(PASSWORD)


def test_a_link_needs_a_console(cli):
    assert "No console is running" in cli("owner", "link").err


def test_a_declined_request_sends_nothing_and_cannot_then_be_approved(cli, hub):
    cli.use(hub)
    id = ask(cli)
    (waiting,) = cli("approvals", "list", "-o", "json").json["approvals"]
    assert (waiting["id"], waiting["client"], waiting["title"]) == (id, "cli", "Unlock Main Entrance?")
    assert cli("approvals", "decline", id, "-o", "json").json["status"] == "declined"
    assert (cli("approvals", "approve", id).code, cli("approvals", "approve", "invented").code, hub.calls()) == (
        2,
        2,
        [],
    )
    assert cli("approvals", "list").err == "Nothing is waiting.\n"


def test_a_code_comes_from_standard_input_and_is_kept_nowhere(cli, hub):
    cli.use(hub, log_level="DEBUG")
    id = ask(cli, "lock.safe")
    assert "The code for Safe is needed" in cli("approvals", "approve", id).err
    ran = cli("approvals", "approve", id, stdin="4711\n")
    assert (ran.code, hub.state("lock.safe")["state"]) == (0, "unlocked")
    assert not re.search(r"\b4711\b", ran.out + ran.err + cli("audit", "export").out)


def test_a_wrong_code_leaves_the_request_waiting_and_a_keyboard_is_asked_again(cli, hub, monkeypatch):
    cli.use(hub)
    id = ask(cli, "lock.safe")
    piped = cli("approvals", "approve", id, "-o", "json", stdin="1111\n")
    assert (piped.json["ok"], piped.json["status"], piped.json["tries_left"]) == (False, "pending", 2)
    typed = iter(["2222", "4711"])
    monkeypatch.setattr("ambient_bridge.cli.prompts.getpass", lambda _: next(typed))
    ran = cli("approvals", "approve", id, stdin=Keyboard())
    assert (ran.code, "One try is left" in ran.err, hub.state("lock.safe")["state"]) == (0, True, "unlocked")


def test_an_approval_is_remembered_as_the_list_says(cli, hub):
    cli.use(hub)
    id = cli("do", "turn_on", "switch.coffee_maker", "-o", "json").json["approval"]["id"]
    assert "without asking: turn on Coffee Maker." in " ".join(cli("approvals", "list").out.split())
    assert "For an hour, cli may do this" in cli("approvals", "approve", id, "--remember", "hour").out
    assert cli("do", "turn_on", "switch.coffee_maker").code == 0


def test_wait_ends_with_the_owners_answer(cli, hub, launch):
    cli.use(hub)
    waiting = launch("do", "unlock", "Main Entrance", "--wait", "-o", "json")
    assert waiting.stderr.readline().startswith("Waiting")
    cli("approvals", "approve", cli("approvals", "list", "-o", "json").json["approvals"][0]["id"])
    assert (json.loads(waiting.communicate()[0])["status"], waiting.returncode) == ("done", 0)


def test_the_audit_log_is_listed_exported_and_verified(cli, hub):
    cli.use(hub)
    cli("do", "turn_on", "light.hallway")
    ask(cli)

    def events(*words):
        return [row["event"] for row in cli("audit", "list", "-o", "json", *words).json["entries"]]

    assert events("--since", "1h") == events("--since", "yesterday") == ["pending", "done", "sending"]
    assert events("--entity", "Main Entrance") == events("--decision", "confirm_required") == ["pending"]
    assert events("--event", "done", "--event", "sending", "--before", "2") == ["sending"]
    assert events("--until", "1h") == []
    assert "--before 3" in cli("audit", "list", "-n", "1").err

    assert [json.loads(line)["seq"] for line in cli("audit", "export").out.splitlines()] == [1, 2, 3]
    assert cli("audit", "export", "log.CSV", "--client", "cli").code == 0
    assert len(list(csv.DictReader(Path("log.CSV").read_text("utf-8-sig").splitlines()))) == 3
    assert Path("log.CSV").stat().st_mode & 0o077 == 0
    assert "File exists" in cli("audit", "export", "log.CSV").err

    head = cli("audit", "verify", "-o", "json").json["head"]["hash"]
    assert head in cli("audit", "verify", "--expect", head.upper()).out
    assert cli("audit", "verify", "--expect", "f" * 64).code == 1
    with closing(sqlite3.connect("data/bridge.db")) as connection, connection:
        connection.execute("DELETE FROM audit WHERE seq = 2")
    ran = cli("audit", "verify")
    assert (ran.code, ran.out) == (1, "Row 2 is missing, and retention did not do it.\n")
