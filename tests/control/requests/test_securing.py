from ambient_bridge.control.scheduling.timekeeper import Timekeeper
from tests.fixtures.writes import outcomes, sent

OPEN_HOUSE = """
version = 1
allow = [{kinds = ["lock", "gate", "valve"]}]
[treat_as]
"""


async def test_locking_a_floor_says_what_became_of_each_lock_and_works_no_relay(hub, connect):
    for entity_id in ("lock.workshop", "lock.safe", "lock.side_gate", "switch.garage_relay"):
        hub.update_entity(entity_id, area_id="garage")
    hub.call("lock.unlock", entity_id="lock.main_entrance")
    hub.call("lock.unlock", entity_id="lock.safe", code="4711")
    hub.set_state("lock.side_gate", "unavailable")
    assistant = await connect(hub, policy=OPEN_HOUSE + '"switch.garage_relay" = "lock"')
    report = await assistant.call("ha_control_access", action="lock", floor="downstairs")
    assert outcomes(report) == {
        "lock.main_entrance": "verified",
        "lock.workshop": "failed",
        **dict.fromkeys(("lock.safe", "lock.side_gate", "switch.garage_relay"), "skipped"),
    }
    assert report["summary"].startswith("Failed: lock Workshop; done: lock Main Entrance; skipped: lock Safe, ")
    assert sorted(sent(hub)) == [("lock.lock", "lock.main_entrance"), ("lock.lock", "lock.workshop")]


async def test_every_lock_means_each_that_the_client_can_see(hub, connect):
    assistant = await connect(hub, policy=OPEN_HOUSE + '[[hide]]\nentities = ["lock.workshop"]')
    report = await assistant.call("ha_control_access", action="lock", kind="lock", dry_run=True)
    locks = {state["entity_id"] for state in hub.rest("GET", "/api/states") if state["entity_id"].startswith("lock.")}
    assert outcomes(report).keys() == locks - {"lock.workshop"}
    assert outcomes(report)["lock.safe"] == "unchanged"
    assert report["cli"] == "ambient-bridge do lock --kind=lock"
    hub.update_entity("lock.safe", area_id="bedroom")
    assert (await assistant.call("ha_control_access", action="lock", area="Bedroom"))["summary"] == (
        "Already so: lock Safe."
    )


async def test_closing_a_place_reaches_its_gates_and_neither_their_relays_nor_its_blinds(hub, connect):
    hub.update_entity("cover.bedroom_blind", area_id="garage")
    hub.call("cover.open_cover", entity_id="cover.main_garage")
    assistant = await connect(hub)
    for outcome in ("verified", "unchanged"):
        report = await assistant.call("ha_control_access", action="close", area="Garage")
        assert outcomes(report) == {"cover.main_garage": outcome}
    report = await assistant.call("ha_control_access", action="close", targets=["all garage doors"])
    assert outcomes(report) == {"cover.main_garage": "unchanged"}
    hub.set_state("cover.main_garage", "closing")
    report = await assistant.call("ha_control_access", action="close", area="Garage")
    assert report["effects"][0]["reason"] == "It is closing already."
    assert sent(hub) == [("cover.close_cover", "cover.main_garage")]


async def test_a_cover_that_works_a_relay_is_not_swept_even_where_opening_is_allowed(hub, connect):
    flows = "/api/config/config_entries/flow"
    flow = hub.rest("POST", flows, {"handler": "switch_as_x"})
    hub.rest("POST", f"{flows}/{flow['flow_id']}", {"entity_id": "switch.garage_relay", "target_domain": "valve"})
    hub.call("switch.turn_on", entity_id="switch.garage_relay")
    assistant = await connect(hub, policy=OPEN_HOUSE)
    error = await assistant.error("ha_control_access", action="close", kind="valve", area="Garage")
    assert "works a relay" in error["message"]
    error = await assistant.error("ha_control_access", action="close", targets=["garage valves"])
    assert "works a relay" in error["message"]
    report = await assistant.call("ha_control_access", action="close", area="Garage")
    assert outcomes(report).keys() == {"cover.main_garage"}
    assert sent(hub) == []


async def test_nothing_but_locking_and_closing_goes_by_place_and_no_blank_widens_them(hub, connect, monkeypatch):
    monkeypatch.setattr(Timekeeper, "is_running", lambda _: True)
    assistant = await connect(hub, policy=OPEN_HOUSE)
    for asked, cause in (
        ({"action": "unlock", "kind": "lock"}, "needs targets"),
        ({"action": "open", "area": "Garage"}, "needs targets"),
        ({"action": "arm_away"}, "needs targets"),
        ({"action": "lock"}, "nothing to act on"),
        ({"action": "lock", "kind": "lock", "area": " "}, "area is blank"),
        ({"action": "lock", "kind": "lock", "targets": []}, "targets is blank"),
        ({"action": "close", "area": "Garage", "targets": [""]}, "blank name"),
        ({"action": "close", "kind": "gate", "position": 50}, "need targets"),
        ({"action": "lock", "kind": "lock", "duration": "10m"}, "duration needs targets"),
        ({"action": "lock", "targets": ["Hallway"], "duration": "10m"}, "duration needs targets"),
        ({"action": "lock", "targets": ["hallway locks"], "duration": "10m"}, "duration needs targets"),
        ({"action": "unlock", "targets": ["locks"], "area": "Hallway"}, "not the whole name"),
        ({"action": "lock", "kind": "gate"}, "does not take lock"),
        ({"action": "lock", "area": "Bedroom"}, "no lock there"),
    ):
        assert cause in (await assistant.error("ha_control_access", **asked))["message"]
    assert sent(hub) == []


async def test_a_lock_that_is_left_out_is_named_first(hub, connect):
    hub.update_entity("lock.safe", area_id="hallway")
    hub.call("lock.unlock", entity_id="lock.main_entrance")
    hub.call("lock.unlock", entity_id="lock.safe", code="4711")
    report = await (await connect(hub)).call("ha_control_access", action="lock", area="Hallway")
    assert report["summary"] == "Skipped: lock Safe; done: lock Main Entrance."
