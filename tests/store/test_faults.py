"""The data folder fails under a running bridge. A limit on the size of files stands for a full disk."""

import asyncio
import json
import resource
import shutil
import signal
import sqlite3
from contextlib import closing

import pytest

from ambient_bridge.access.tokens import Tokens
from ambient_bridge.audit.chain import verify
from ambient_bridge.errors import StorageError
from ambient_bridge.store.database import Database
from ambient_bridge.store.database_file import DatabaseFile
from tests.fixtures.bridges import settings_for
from tests.fixtures.servers import COMMAND, client_over_http, environment_for, until
from tests.fixtures.writes import HALLWAY_ON, audited, outcomes
from tests.realhub.install import free_port

NO_LIMIT = (resource.RLIM_INFINITY, resource.RLIM_INFINITY)


def move(name):
    def fail(data):
        (data / name).rename(data.parent / "away")
        return lambda: (data.parent / "away").rename(data.resolve() / name)

    return fail


def replace(data):
    put_back = move("bridge.db")(data)
    with Database(data.parent / "other") as other:
        pass
    other.path.rename(data / "bridge.db")
    return put_back


def move_folder(data):
    data.rename(data.parent / "away")
    return lambda: (data.parent / "away").rename(data)


def protect(name):
    def fail(data):
        mode = (data / name).stat().st_mode
        (data / name).chmod(mode & ~0o222)
        return lambda: (data / name).chmod(mode)

    return fail


FAULTS = {
    "folder moved": (move_folder, "gone", "removed or moved"),
    "file moved": (move("bridge.db"), "gone", "removed or moved"),
    "file replaced": (replace, "replaced", "replaced by another file"),
    "folder read-only": (protect("."), "read_only", "is read-only"),
    "file read-only": (protect("bridge.db"), "read_only", "is read-only"),
}


async def health(served):
    return (await served.http.get("/health")).json()


async def is_well(served):
    return await health(served) == {"status": "ok"}


async def status_with(served, token):
    return (await served.http.post("/mcp", json={}, headers={"Authorization": f"Bearer {token}"})).status_code


def problems(ran):
    # The log of a bridge in this process may land in the same output.
    (report,) = [json.loads(line) for line in ran.out.splitlines() if line.startswith("{")]
    return " ".join(check["message"] for check in report["checks"] if check["status"] == "problem")


@pytest.mark.parametrize("case", FAULTS)
async def test_a_fault_stops_writes_is_shown_everywhere_and_ends_by_itself(hub, serve, connect, sign_in, cli, case):
    fail, fault, words = FAULTS[case]
    served = await serve(hub, mcp_port=free_port())
    cli.use(hub, mcp_port=served.settings.mcp_port)
    local, owner, token = await connect(served.bridge), await sign_in(served), await served.token()

    mend = fail(served.settings.data_dir)
    error = await local.error("ha_control", **HALLWAY_ON)

    assert (error["error"], words in error["message"], hub.calls()) == ("storage_error", True, [])
    assert await health(served) == {"status": "degraded", "storage": fault}
    assert words in (await owner.http.get("/status")).text
    assert words in problems(await cli.beside("doctor", "-o", "json"))
    # A token goes on working only while it can be revoked.
    assert (await status_with(served, token) == 503) is (case != "file read-only")

    mend()
    await until(lambda: is_well(served))
    assistant = await served.assistant(token=token)
    assert outcomes(await assistant.call("ha_control", **HALLWAY_ON)) == {"light.hallway": "verified"}
    with DatabaseFile(served.database.path) as file:
        assert [entry.event for entry in await audited(file)] == ["sending", "done"]
        assert file.read(verify).faults == ()


async def test_commands_do_not_make_a_new_folder_in_the_place_of_one_that_is_gone(hub, serve, cli):
    served = await serve(hub, mcp_port=free_port())
    cli.use(hub, mcp_port=served.settings.mcp_port)
    await served.token()
    shutil.rmtree(served.settings.data_dir)

    for words in (["token", "revoke", "tester"], ["backup", "copy"]):
        assert "There is no database" in (await cli.beside(*words)).err
    making = (["token", "list"], ["token", "create", "new"], ["do", "turn_on", "light.hallway"], ["approvals", "list"])
    reading = (["audit", "list"], ["audit", "verify"], ["policy", "routes"])
    for words in (*making, *reading, ["serve", "--stdio"], ["owner", "link"]):
        assert "was removed or moved while the bridge was running" in (await cli.beside(*words)).err
    assert hub.calls() == []
    assert (await cli.beside("doctor")).code == 1
    assert not served.settings.data_dir.exists()


async def test_a_new_database_in_the_old_ones_place_is_not_taken_up_and_neither_loses_a_row(tmp_path):
    with Database(tmp_path / "data") as first:
        await Tokens(first).create("old")
        first.path.rename(tmp_path / "moved.db")
        with Database(tmp_path / "data") as second:
            await Tokens(second).create("new")
            with pytest.raises(StorageError, match="replaced"):
                await Tokens(first).create("late")

    for path, name in ((tmp_path / "moved.db", "old"), (first.path, "new")):
        with closing(sqlite3.connect(path)) as connection:
            assert connection.execute("SELECT name FROM callers").fetchall() == [(name,)]


@pytest.mark.parametrize("names", [["bridge.db-wal"], ["bridge.db-shm"], ["bridge.db-wal", "bridge.db-shm"]])
async def test_a_journal_that_is_deleted_is_made_again_and_no_row_is_lost(tmp_path, cli, names):
    with Database(tmp_path / "data") as database:
        await Tokens(database).create("before")
        for name in names:
            (tmp_path / "data" / name).unlink()
        assert database.problem
        await Tokens(database).create("after")

        listed = cli.child("token", "list", "-o", "json", env={"DATA_DIR": "data"}).json["tokens"]
        assert ([token["name"] for token in listed], database.problem) == (["after", "before"], None)


async def test_on_a_full_disk_the_owner_is_told_and_a_revocation_holds(hub, spawn, sign_in, cli):
    child = await spawn(hub)
    cli.use(hub, mcp_port=child.settings.mcp_port)
    assistant, owner = await child.assistant(), await sign_in(child)
    tokens = {name: await child.token(name) for name in ("by-command", "by-console")}
    in_console = await child.tokens.verify(tokens["by-console"])

    resource.prlimit(child.process.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
    error = await assistant.error("ha_control", **HALLWAY_ON)
    assert (error["error"], "full" in error["hint"], hub.calls()) == ("storage_error", True, [])
    assert (await assistant.call("ha_get_entity", entity_id="light.hallway"))["state"] == "off"
    assert await health(child) == {"status": "degraded", "storage": "failing"}
    assert "cannot be read or written" in (await owner.http.get("/status")).text
    assert "cannot be read or written" in problems(await cli.beside("doctor", "-o", "json"))

    await owner.post(f"/clients/{in_console.id}")
    ran = cli.child("token", "revoke", "by-command", preexec_fn=no_room)
    assert (ran.code, "The revocation holds" in ran.err) == (0, True)
    assert [await status_with(child, token) for token in tokens.values()] == [401, 401]

    resource.prlimit(child.process.pid, resource.RLIMIT_FSIZE, NO_LIMIT)
    await until(lambda: is_well(child))
    recorded = "SELECT count(revoked_at) = 2 FROM callers"
    await until(lambda: child.database.read(lambda connection: connection.execute(recorded).fetchone()[0]))
    assert outcomes(await assistant.call("ha_control", **HALLWAY_ON)) == {"light.hallway": "verified"}


def no_room():
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
async def test_a_bridge_restarts_on_a_full_disk_answers_reads_and_writes_once_there_is_room(hub, tmp_path, cli, stop):
    settings = settings_for(hub, tmp_path, mcp_port=free_port())
    environment = environment_for(settings)

    async def start(**options):
        pipes = {"stdout": asyncio.subprocess.PIPE, "stderr": asyncio.subprocess.DEVNULL}
        process = await asyncio.create_subprocess_exec(
            COMMAND, "serve", "-o", "json", env=environment, **pipes, **options
        )
        return process, json.loads(await process.stdout.readline())["url"]

    first, _ = await start()
    token = cli.child("token", "create", "phone", "--control", env=environment).out.strip()
    first.send_signal(stop)
    await first.communicate()

    second, url = await start(preexec_fn=no_room)
    try:
        async with client_over_http(url, token) as client:
            assert not (await client.call_tool("ha_get_entity", {"entity_id": "light.hallway"})).is_error
            assert "is full" in (await client.call_tool("ha_control", HALLWAY_ON)).content[0].text
            assert hub.calls() == []
            resource.prlimit(second.pid, resource.RLIMIT_FSIZE, NO_LIMIT)
            assert not (await client.call_tool("ha_control", HALLWAY_ON)).is_error
    finally:
        second.kill()
        await second.communicate()


async def test_doctor_finds_a_full_disk_with_no_bridge_running(still_hub, cli):
    cli.use(still_hub)
    await cli.beside("token", "create", "phone")
    ran = cli.child("doctor", "-o", "json", preexec_fn=no_room)
    assert (ran.code, "is full" in problems(ran)) == (1, True)
