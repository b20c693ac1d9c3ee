"""The shell commands against a running bridge."""

import asyncio
import json

import pytest

from tests.realhub.install import free_port

HIDING = 'version = 1\n[[hide]]\nname = "Private"\nentities = ["light.bedroom_ceiling"]\n'


async def test_the_commands_answer_as_they_do_in_process(cli, still_hub, serve, monkeypatch):
    served = await serve(still_hub)
    cli.use(still_hub)
    monkeypatch.setenv("AMBIENT_BRIDGE_TOKEN", await served.token())
    for words in (["ls", "--kind", "lock"], ["get", "light.desk"], ["get", "nothing"], ["schema", "-o", "json"]):
        here, there = await cli.beside(*words), await cli.beside("--url", f"{served.url}/", *words)
        assert (there.code, there.err) == (here.code, here.err)
        assert there.json == here.json if "json" in words else there.out == here.out
    assert "17.2 │" in (await cli.beside("history", "sensor.bedroom_temperature", "--url", served.mcp_url)).out


async def test_a_write_is_the_tokens_and_carries_the_trace_id(cli, hub, serve, monkeypatch):
    served = await serve(hub)
    monkeypatch.setenv("AMBIENT_BRIDGE_TOKEN", await served.token("script"))
    assert (await cli.beside("do", "turn_on", "light.hallway", "--url", served.url, "--trace-id", "far")).code == 0
    assert hub.state("light.hallway")["state"] == "on"
    cli.use(hub)
    rows = (await cli.beside("audit", "list", "--trace", "far", "-o", "json")).json["entries"]
    assert [row["client"] for row in rows] == ["script", "script"]


async def test_a_token_that_trusts_prompts_still_waits_for_the_owner(cli, hub, serve, monkeypatch):
    served = await serve(hub)
    monkeypatch.setenv("AMBIENT_BRIDGE_TOKEN", await served.token(trusts_prompts=True))
    ran = await cli.beside("do", "unlock", "Main Entrance", "--url", served.url, stdin="y\n")
    assert (ran.code, hub.calls()) == (4, [])
    assert f"{served.url}/approvals/" in ran.out


@pytest.mark.parametrize(
    ("token", "url", "error", "said"),
    [
        ("", "{url}", "configuration_error", "needs a token"),
        ("wrong", "{url}", "forbidden", "rejected the token"),
        ("any", "http://127.0.0.1:{closed}", "bridge_unreachable", "No bridge answers"),
        ("any", "{hub}", "bridge_unreachable", "answered HTTP 404"),
        ("any", "127.0.0.1:{closed}", "bridge_unreachable", "No bridge answers"),
        ("any", "ftp://127.0.0.1:{closed}", "invalid_argument", "not the address"),
    ],
)
async def test_a_bridge_that_cannot_be_used_is_explained(cli, still_hub, serve, monkeypatch, token, url, error, said):
    url = url.format(url=(await serve(still_hub)).url, closed=free_port(), hub=still_hub.url)
    monkeypatch.setenv("AMBIENT_BRIDGE_TOKEN", token)
    ran = await cli.beside("ls", "--url", url, "-o", "json")
    assert (ran.code, ran.json["error"], said in ran.json["message"], ran.err) == (2, error, True, "")


async def test_watch_obeys_hide_and_ends_with_its_token(hub, serve, launch):
    served = await serve(hub, policy=HIDING)
    watching = launch(
        "watch", "--kind", "light", "--url", served.url, env={"AMBIENT_BRIDGE_TOKEN": await served.token()}
    )
    assert (await asyncio.to_thread(watching.stderr.readline)).startswith("Watching")
    hub.call("light.turn_on", entity_id="light.bedroom_ceiling")
    hub.call("light.turn_on", entity_id="light.hallway")
    assert json.loads(await asyncio.to_thread(watching.stdout.readline))["entity_id"] == "light.hallway"
    await served.tokens.revoke("tester")
    _, err = await asyncio.to_thread(watching.communicate)
    assert (watching.returncode, len(err.splitlines())) == (2, 2)
