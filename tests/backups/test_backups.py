import shutil
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

from ambient_bridge.access.owner import Owner
from ambient_bridge.access.tokens import Tokens
from ambient_bridge.approvals import phone_choice
from ambient_bridge.approvals.phone_choice import PhoneChoice
from ambient_bridge.audit.chain import verify
from ambient_bridge.errors import StorageError
from ambient_bridge.store.database import Database
from ambient_bridge.store.migrate import migrations
from tests.fixtures.writes import COMFORT, HALLWAY_ON, UNLOCK
from tests.oauth.flow import Flow, registered

DATA = Path("data")
RELEASED = Path(__file__).parents[1] / "released"
# It dies as a bridge does at kill -9, with its newest rows in the write-ahead log alone.
CRASH = """
import os, sqlite3
connection = sqlite3.connect("data/bridge.db", isolation_level=None)
connection.execute("UPDATE callers SET name = 'renamed'")
os._exit(0)
"""


@pytest.fixture
def home(cli, monkeypatch):
    """A data folder with one token, and `copy.db`, its backup."""
    monkeypatch.setenv("DATA_DIR", "data")
    cli("token", "create", "phone")
    assert cli("backup", "copy.db").code == 0


def crash():
    subprocess.run([sys.executable, "-c", CRASH], check=True)


def contents(folder=DATA, names=("bridge.db", "bridge.db-wal")):
    return {name: (folder / name).read_bytes() for name in names if (folder / name).exists()}


def damage(path, table):
    with closing(sqlite3.connect(f"file:{path}?immutable=1", uri=True)) as connection:
        (page,) = connection.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", (table,)).fetchone()
    with path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)


def statuses(cli):
    return {token["name"]: token["status"] for token in cli("token", "list", "-o", "json").json["tokens"]}


async def test_a_backup_of_a_running_bridge_holds_every_row_and_brings_it_back(hub, serve, cli):
    served = await serve(hub)
    cli.use(hub)
    assistant, token = await served.assistant(), await served.token()
    for number in range(20):
        await assistant.call("ha_control", **HALLWAY_ON, dry_run=True, op_id=f"n{number}")

    made = (await cli.beside("backup", "copy.db", "-o", "json")).json
    assert (made["rows"], stat.S_IMODE(Path("copy.db").stat().st_mode)) == (20, 0o600)
    verified = await cli.beside("audit", "verify", "--backup", "copy.db", "--expect", made["head"]["hash"])
    assert "whole: 20 rows" in verified.out
    assert len((await cli.beside("audit", "list", "--backup", "copy.db", "-o", "json")).json["entries"]) == 20
    assert {file.name for file in Path().iterdir()} == {".env", "copy.db", "data"}

    refused = await cli.beside("restore", "copy.db")
    assert (refused.code, "A bridge is running" in refused.err, served.database.problem) == (2, True, None)

    await served.stop()
    shutil.rmtree(DATA)
    restored = (await cli.beside("restore", "copy.db", "-o", "json")).json
    assert (restored["rows"], restored["set_aside"], restored["unconfirmed"]) == (20, None, ["tester"])
    assert stat.S_IMODE((DATA / "bridge.db").stat().st_mode) == 0o600
    again = await (await serve(hub)).assistant(token=token)
    assert (await again.call("ha_control", **HALLWAY_ON))["status"] == "done"


async def test_a_bridge_with_no_port_stops_a_restore_too(hub, start_bridge, cli):
    await start_bridge(hub)
    cli.use(hub)
    await cli.beside("backup", "copy.db")
    assert "A bridge is running" in (await cli.beside("restore", "copy.db")).err


async def test_a_restore_undoes_nothing_that_the_owner_has_decided_since(hub, serve, cli, sign_in):
    served = await serve(hub, policy=COMFORT)
    cli.use(hub)
    assistant, token, leaked = await served.assistant(), await served.token(), await served.token("leaked")
    flow = await registered(served)
    first_tokens = await flow.sign_in()
    await Owner(served.database).set_password("the old password")
    session = await Owner(served.database).sign_in("the old password")
    pending = await assistant.call("ha_control_access", **UNLOCK)
    await cli.beside("backup", "copy.db")

    await assistant.approve(pending)
    await served.tokens.revoke("leaked")
    await served.token("newer")
    await flow.refresh(first_tokens)
    await Owner(served.database).set_password("the new password")
    await served.stop()
    told = (await cli.beside("restore", "copy.db", "-o", "json")).json

    assert (told["still_revoked"], told["lost"], told["unconfirmed"]) == (["leaked"], ["newer"], [])
    assert (told["expired_approvals"], told["kept_password"]) == (1, True)
    served = await serve(hub, policy=COMFORT, mcp_port=int(served.url.rpartition(":")[2]))
    owner = Owner(served.database)
    assert (await served.tokens.verify(leaked), await served.bridge.pipeline.pending()) == (None, [])
    assert (await Flow(served, flow.client_id).refresh(first_tokens)).status_code == 400
    assert (await owner.is_session(session), await owner.sign_in("the old password")) == (False, None)
    assert await owner.sign_in("the new password")
    operation = await (await served.assistant(token=token)).call("ha_get_operations", op_id=pending["op_id"])
    assert (operation["status"], "restored from a backup" in operation["summary"]) == ("expired", True)
    assert "nothing was sent" not in operation["summary"]


def test_a_revocation_outlasts_a_database_that_is_destroyed(home, cli):
    cli("token", "revoke", "phone")
    (DATA / "bridge.db").write_bytes(b"ruined" * 1000)

    assert "still revoked: phone" in cli("restore", "copy.db").out
    assert statuses(cli) == {"phone": "revoked"}


def test_a_token_can_be_revoked_in_a_damaged_database(home, cli):
    damage(DATA / "bridge.db", "audit")
    before = contents()
    ran = cli("token", "revoke", "phone")

    assert (ran.code, "damaged" in ran.err, contents()) == (0, True, before)
    assert cli("restore", "copy.db", "-o", "json").json["still_revoked"] == ["phone"]


def test_after_a_crash_the_old_files_are_set_aside_as_they_were(home, cli):
    crash()
    before = contents()
    aside = Path(cli("restore", "copy.db", "-o", "json").json["set_aside"])

    assert (contents(aside), (aside / "bridge.db-shm").exists(), len(before)) == (before, True, 2)
    assert statuses(cli) == {"phone": "active"}


@pytest.mark.parametrize("words", [["token", "list"], ["backup", "other.db"], ["audit", "verify"]])
def test_a_damaged_database_and_its_log_are_left_byte_for_byte(home, cli, words):
    crash()
    damage(DATA / "bridge.db", "audit")
    before = contents()
    ran = cli(*words)

    assert (ran.code, "damaged" in ran.err, "ambient-bridge restore" in ran.err) == (2, True, True)
    assert (contents(), Path("other.db").exists()) == (before, False)


def test_a_backup_that_is_copied_in_beside_an_old_log_is_not_merged_with_it(home, cli):
    crash()
    shutil.copy("copy.db", DATA / "bridge.db")
    before = contents()

    assert "ambient-bridge restore" in cli("token", "list").err
    assert contents() == before
    assert (cli("restore", "copy.db").code, statuses(cli)) == (0, {"phone": "active"})


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("copy.db", "already exists"),
        ("dangling", "already exists"),
        ("data", "already exists"),
        ("data/bridge.db", "own files"),
        ("data/../data/bridge.db-wal", "own files"),
        ("data/policy.toml", "own files"),
        ("no/such/folder", "No such file"),
    ],
)
def test_a_backup_overwrites_nothing(home, cli, name, words):
    Path("dangling").symlink_to("nowhere")
    before = {file: file.is_file() and file.read_bytes() for file in Path().rglob("*")}
    ran = cli("backup", name)

    assert (ran.code, words in ran.err) == (2, True)
    assert {file: file.is_file() and file.read_bytes() for file in Path().rglob("*")} == before


def edit(statement):
    def change(path):
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(statement)

    return change


FORGE = edit("INSERT INTO audit VALUES (9, 1.0, '{}', '', '')")


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (Path.unlink, "There is no database"),
        (lambda path: path.write_bytes(b""), "not a database"),
        (lambda path: path.write_text("notes" * 100), "not a database"),
        (lambda path: path.write_bytes(path.read_bytes()[:20_000]), "damaged"),
        (lambda path: damage(path, "bearers"), "damaged"),
        (edit("DROP TABLE audit"), "not a database of Ambient Bridge"),
        (edit("PRAGMA user_version = 999"), "format 999"),
        (FORGE, "not whole"),
    ],
)
def test_a_bad_backup_is_refused_and_nothing_is_changed(home, cli, spoil, words):
    spoil(Path("copy.db"))
    before = {file: file.read_bytes() for file in DATA.iterdir()}
    ran = cli("restore", "copy.db")

    assert (ran.code, words in ran.err, "copy.db" in ran.err or "999" in words) == (2, True, True)
    assert {file: file.read_bytes() for file in DATA.iterdir()} == before


def test_a_broken_chain_is_restored_only_on_request_and_the_database_never_over_itself(home, cli):
    FORGE(Path("copy.db"))
    assert "not whole" in cli("restore", "copy.db", "--accept-faults").out
    assert "not whole" in cli("backup", "second.db").err
    assert "the database itself" in cli("restore", "data/bridge.db").err


def test_the_data_folders_policy_is_backed_up_and_never_replaced(home, cli):
    policy = DATA / "policy.toml"
    policy.write_text("version = 1 # then")
    cli("backup", "second.db")
    assert cli("restore", "second.db", "-o", "json").json["policy_file"] is None

    policy.write_text("version = 1 # now")
    beside = Path(cli("restore", "second.db", "-o", "json").json["policy_file"])
    assert (policy.read_text(), beside.read_text()) == ("version = 1 # now", "version = 1 # then")

    shutil.rmtree(DATA)
    assert "was missing" in cli("restore", "second.db").out
    assert policy.read_text() == "version = 1 # then"


def test_a_backup_in_a_released_format_is_read_as_it_is_and_restored_up_to_date(home, cli):
    old = Path(shutil.copy(RELEASED / "database-5.sqlite", "old.db"))
    before = old.read_bytes()

    assert cli("audit", "list", "--backup", old, "--event", "denied", "-o", "json").json["entries"]
    assert (cli("audit", "verify", "--backup", old).code, cli("restore", old).code) == (0, 0)
    assert old.read_bytes() == before
    with closing(sqlite3.connect(DATA / "bridge.db")) as connection:
        assert connection.execute("PRAGMA user_version").fetchone()[0] == max(migrations())


async def test_a_backup_that_is_copied_over_a_database_in_use_stops_writes_and_is_not_spoilt(cli, monkeypatch):
    monkeypatch.setenv("DATA_DIR", "data")
    with Database(DATA) as database:
        await cli.beside("backup", "copy.db")
        _, secret = await Tokens(database).create("phone")
        subprocess.run(["cp", "copy.db", database.path], check=True)

        for attempt in (Tokens(database).create("late"), Tokens(database).verify(secret)):
            with pytest.raises(StorageError, match="replaced"):
                await attempt

    assert database.path.read_bytes() == Path("copy.db").read_bytes()


async def test_damage_that_is_found_while_running_stops_writes_and_nothing_is_merged_into_it(tmp_path):
    with Database(tmp_path):
        pass
    with Database(tmp_path) as database:
        await Tokens(database).create("phone")
        damage(database.path, "audit")
        before = contents(tmp_path)

        for attempt in (database.search(verify), Tokens(database).create("late")):
            with pytest.raises(StorageError, match="damaged"):
                await attempt
        assert database.problem.fault == "damaged"

    assert contents(tmp_path) == before


def test_the_log_is_read_in_a_read_only_folder_and_nothing_is_left_there(home, cli):
    (DATA / "bridge.db").chmod(0o400)
    DATA.chmod(0o500)
    before = {file: file.read_bytes() for file in DATA.iterdir()}
    codes = [cli(*words).code for words in (["audit", "verify"], ["audit", "list"], ["backup", "second.db"])]
    after = {file: file.read_bytes() for file in DATA.iterdir()}
    DATA.chmod(0o700)

    assert (codes, after) == ([0, 0, 0], before)


async def test_a_restore_does_not_bring_back_a_phone_that_was_replaced(cli, monkeypatch):
    monkeypatch.setenv("DATA_DIR", "data")
    lost, new = PhoneChoice("notify.mobile_app_lost", "Lost"), PhoneChoice("notify.mobile_app_new", "New")
    for choice, command in ((lost, "backup"), (new, "restore")):
        with Database(DATA) as database:
            await database.write(partial(phone_choice.store, choice=choice))
        assert (await cli.beside(command, "copy.db")).code == 0

    with Database(DATA) as database:
        assert await database.read(phone_choice.stored) == new


def test_a_restore_gives_back_no_scope_that_was_taken_away(home, cli):
    cli("token", "create", "boss", "--control")
    cli("backup", "copy.db")
    edit("UPDATE callers SET scope = 'read'")(DATA / "bridge.db")

    assert cli("restore", "copy.db").code == 0
    assert {token["scope"] for token in cli("token", "list", "-o", "json").json["tokens"]} == {"read"}
