"""The guard and remembered routes, as the commands show them."""

from pathlib import Path
from types import SimpleNamespace

from tests.cli.test_setup import said
from tests.guard.words import CHOSEN, NOOK_LIT, choose, once_told, state
from tests.planner.cases.owner import ALLOW, ASK, EVERYDAY
from tests.planner.house import GARAGE, LOCK, UNLOCK
from tests.realhub.install import free_port


def use_no_hub(cli):
    cli.use(SimpleNamespace(url=f"http://127.0.0.1:{free_port()}", token="no-hub-listens-there"))


def test_doctor_says_whether_the_guard_can_be_used_and_what_to_do(cli, murky_hub, monkeypatch):
    def finding(status):
        return said(cli("doctor", "-o", "json"), status)["guard"]

    use_no_hub(cli)
    assert "Not checked" in finding("off")
    cli.use(murky_hub)
    assert "It is optional" in finding("off")
    entry = murky_hub.add_guard()
    assert "its version fits" in finding("ok")
    with monkeypatch.context() as patch:
        patch.setattr("ambient_bridge.hub.guard.PROTOCOL", 99)
        assert "to the same release" in finding("warning")
    cli.use(murky_hub, token=murky_hub.user_token)
    assert "Settings → People" in finding("warning")
    murky_hub.command("config_entries/disable", entry_id=entry, disabled_by="user")
    cli.use(murky_hub)
    assert "enable or reload" in finding("warning")
    cli.use(murky_hub, read_only=True)
    assert "not needed while READ_ONLY is on" in finding("off")


async def test_a_route_is_listed_with_its_verdict_and_is_forgotten_with_the_hub_down(cli, unguarded):
    hub = unguarded.hub
    automation = unguarded.automation(NOOK_LIT, UNLOCK)
    await once_told(unguarded.assistant, await unguarded.control("turn_on", "light.nook"), LOCK, "verified")
    cli.use(hub)
    listed = (await cli.beside("policy", "routes", "-o", "json")).json
    (route,) = listed["remembered"]
    way = {"entry": "light.nook", "action": "turn_on", "via": [automation], "device": LOCK, "does": "unlock"}
    assert route.items() >= (way | {"client": "tester", "stopped": False, "holds": True, "why_not": None}).items()
    assert [each["decision"] for each in listed["routes"] if each.items() >= way.items()] == [ASK]

    use_no_hub(cli)
    down = await cli.beside("policy", "routes")
    assert (down.code, "cannot be told without the hub" in down.out) == (2, True)
    assert f"{route['id']}  turn on light.nook → {automation} → unlock {LOCK}" in down.out
    assert "No route was named" in (await cli.beside("policy", "forget")).err
    wrong = await cli.beside("policy", "forget", route["id"], "nope")
    assert (wrong.code, "'nope', so nothing was forgotten" in wrong.err) == (2, True)
    assert await unguarded.decision("turn_on", "light.nook") == ASK
    forgot = (await cli.beside("policy", "forget", route["id"], route["id"].upper(), "-o", "json")).json
    assert [each["id"] for each in forgot["forgotten"]] == [route["id"]]
    assert await unguarded.decision("turn_on", "light.nook") == ALLOW

    rows = (await cli.beside("audit", "list", "--entity", LOCK, "-o", "json")).json["entries"]
    assert {"forgotten", "unplanned"} <= {row["event"] for row in rows}
    cli.use(hub, policy=EVERYDAY)
    assert (await cli.beside("policy", "replay", "policy.toml", "-o", "json")).json["ok"]


async def test_what_is_left_to_the_guard_says_so_and_a_stopped_request_fails(cli, guarded):
    hub = guarded.hub
    cli.use(hub)
    choose(hub, "cover.open_cover", GARAGE)
    script = guarded.script(CHOSEN)
    explained = (await cli.beside("policy", "explain", "run", script)).out
    assert ("run_unseen  left to guard" in explained, "neither allowed nor approved" in explained) == (True, True)

    ran = await cli.beside("do", "run", script)
    assert (ran.code, ran.out.startswith("Stopped by the guard: open"), state(hub, GARAGE)) == (5, True, "closed")
    assert "not seen" not in ran.out
    await cli.beside("audit", "export", "stopped.csv", "--event", "stopped")
    assert "The guard stopped that" in Path("stopped.csv").read_text(encoding="utf-8")

    guarded.script(CHOSEN, {"delay": 1})
    routes = " ".join((await cli.beside("policy", "routes")).out.split())
    assert f"by cli. The guard stopped it. It does not hold now: {script} was edited." in routes
    assert f"left to guard run {script}" in routes
