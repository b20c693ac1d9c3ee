from datetime import datetime

import pytest

from tests.fixtures.writes import outcomes, sent
from tests.realhub.install import OLDER_HUB

MOWER = "lawn_mower.my_lawn_mower"
VACUUMS = 'version = 1\nallow = [{kinds = ["vacuum"]}]\n'


@pytest.fixture
def vacuum(hub):
    """The demo's best vacuum, standing in the kitchen."""
    entity_id = min(state["entity_id"] for state in hub.rest("GET", "/api/states") if "vacuum." in state["entity_id"])
    mapping = {"area_mapping": {"kitchen": ["kitchen"], "bedroom": ["bedroom_1"], "hallway": ["bathroom"]}}
    hub.update_entity(entity_id, name="Robot", area_id="kitchen", options_domain="vacuum", options=mapping)
    return entity_id


async def test_a_running_timer_is_made_longer_or_shorter_and_put_back(quirky_hub, connect):
    def end():
        return datetime.fromisoformat(quirky_hub.state("timer.tea")["attributes"]["finishes_at"]).timestamp()

    assistant, step = await connect(quirky_hub), {"action": "set", "targets": ["timer.tea"], "relative": True}
    assert "only a running timer" in (await assistant.error("ha_control", **step, value=60))["message"]
    await assistant.call("ha_control", action="start", targets=["timer.tea"], value="5m")
    first = end()
    for value, offset in (("-0:03:00", -180), ("1 minute", -120), (-30, -150)):
        report = await assistant.call("ha_control", **step, value=value)
        assert (outcomes(report), end() - first) == ({"timer.tea": "verified"}, offset)
    await assistant.call("ha_undo", undo_op_id=report["op_id"])
    assert end() - first == -120
    quirky_hub.call("timer.cancel", entity_id="timer.tea")
    assert "takes a step like" in (await assistant.error("ha_control", **step, value="soon"))["message"]
    error = await assistant.error("ha_control", action="start", targets=["timer.tea"], value="10 Minuten")
    assert "takes a value like H:MM:SS" in error["message"]


async def test_a_vacuum_that_cannot_clean_rooms_is_not_started(hub, connect):
    vacuums = sorted(state["entity_id"] for state in hub.rest("GET", "/api/states") if "vacuum." in state["entity_id"])
    error = await (await connect(hub)).error("ha_control", action="start", targets=[vacuums[1]], rooms=["Kitchen"])
    assert (error["message"], sent(hub)) == (f"{vacuums[1]} cannot clean single rooms.", [])


if not OLDER_HUB:  # its demo has no mower, and no vacuum cleans an area

    async def test_a_vacuum_cleans_the_rooms_that_were_named_or_none(hub, connect, vacuum):
        assistant = await connect(hub)
        for asked, cause in (
            ({"rooms": ["Kitchen", "Garage"]}, "Garage is not on the map"),
            ({"rooms": ["Ballroom"]}, "No area is called"),
            ({"rooms": [" "], "targets": [vacuum]}, "blank name"),
            ({"rooms": ["Kitchen"], "action": "dock"}, "takes no rooms"),
            ({"rooms": ["Kitchen"], "kind": "lawn_mower"}, "only for vacuums"),
            ({"rooms": ["Bedroom"], "exclude": ["upstairs"]}, "leave no room"),
        ):
            assert cause in (await assistant.error("ha_control", **{"action": "start"} | asked))["message"]
        assert "rooms" in (await assistant.error("ha_control", action="start", kind="vacuum", area="Bedroom"))["hint"]
        rooms = {"rooms": ["Bedroom", "Hallway", "Küche"], "exclude": ["the hallway"]}
        report = await assistant.call("ha_control", action="start", **rooms, fan_mode="max")
        own = report["effects"][0]
        assert (own["entity_id"], own["outcome"], own["values"]["rooms"]) == (vacuum, "verified", "Bedroom, Kitchen")
        assert sent(hub) == [("vacuum.clean_area", vacuum), ("vacuum.set_fan_speed", vacuum)]
        assert hub.calls()[0]["service_data"]["cleaning_area_id"] == ["bedroom", "kitchen"]

    async def test_an_unavailable_vacuum_is_skipped_whatever_its_suction(hub, connect, vacuum):
        hub.set_state(vacuum, "unavailable", hub.state(vacuum)["attributes"])
        asked = {"action": "start", "targets": [vacuum], "rooms": ["Kitchen"], "fan_mode": "nope"}
        report = await (await connect(hub)).call("ha_control", **asked)
        assert (outcomes(report), sent(hub)) == ({vacuum: "skipped"}, [])

    @pytest.mark.parametrize(
        ("rule", "answer"),
        [
            ('deny = [{areas = ["Bedroom"]}]', "deny"),
            ('confirm = [{floors = ["upstairs"], kinds = ["vacuum"]}]', "confirm_required"),
            ('hide = [{areas = ["Bedroom"]}]', "confirm_required"),
            ('hide = [{except_areas = ["Kitchen", "Hallway"]}]', "not_found"),
        ],
    )
    async def test_a_rule_on_a_place_holds_for_a_vacuum_that_is_sent_there(hub, connect, vacuum, rule, answer):
        assistant = await connect(hub, policy=VACUUMS + rule)
        ask = assistant.error if answer == "not_found" else assistant.call
        report = await ask("ha_control", action="start", rooms=["Hallway", "Bedroom"])
        assert (report.get("decision") or report["error"], sent(hub)) == (answer, [])
        await assistant.call("ha_control", action="start", rooms=["Hallway"])
        assert sent(hub) == [("vacuum.clean_area", vacuum)]

    async def test_a_mower_starts_only_when_it_is_meant_and_can_be_put_back(hub, connect):
        hub.update_entity(MOWER, name="My Lawn Mower", area_id="garden")
        assistant = await connect(hub)
        assert outcomes(await assistant.call("ha_control", action="start", area="Garden"))[MOWER] == "skipped"
        assert outcomes(await assistant.call("ha_control", action="start", kind="lawn_mower")) == {MOWER: "verified"}
        paused = await assistant.call("ha_control", action="pause", targets=["My Lawn Mower"])
        await assistant.call("ha_undo", undo_op_id=paused["op_id"])
        assert outcomes(await assistant.call("ha_control", action="stop", area="Garden"))[MOWER] == "verified"
        assert sent(hub) == [
            (f"lawn_mower.{name}", MOWER) for name in ("start_mowing", "pause", "start_mowing", "stop")
        ]

    async def test_a_script_starts_a_mower_under_a_policy_that_does_not_know_mowers(hub, connect):
        script = hub.save_script("mow", {"sequence": [{"action": "lawn_mower.start_mowing", "entity_id": MOWER}]})
        assistant = await connect(hub, policy='version = 1\nallow = [{kinds = ["script", "vacuum"]}]')
        assert (await assistant.call("ha_control", action="start", targets=[MOWER]))["status"] == "denied"
        assert outcomes(await assistant.call("ha_run_routine", routine=script))[MOWER] == "verified"
