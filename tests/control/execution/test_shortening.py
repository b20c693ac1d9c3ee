"""A long plan's answer fits a few kilobytes, and still tells the caller all that matters."""

import pytest

from ambient_bridge.contract.operations import EffectReport, OperationReport
from ambient_bridge.control.execution.shortening import shortened
from ambient_bridge.control.execution.wording import trust_note
from ambient_bridge.home.home import Home
from ambient_bridge.home.visible import VisibleHome
from tests.fixtures.writes import audited

LOCK = "lock.main_entrance"
POLICY = """
    allow = [{ kinds = ["light", "script", "lock"] }]
    confirm = [{ kinds = "lock", actions = "unlock" }]
"""
HALLWAY_ON = {"action": "turn_on", "targets": ["light.hallway"]}


def dim(entity_id, percent):
    return {"action": "light.turn_on", "target": {"entity_id": entity_id}, "data": {"brightness_pct": percent}}


def follow_the_hallway(hub, *last_steps):
    steps = [dim("light.desk", percent) for percent in range(1, 61)]
    trigger = {"trigger": "state", "entity_id": "light.hallway"}
    hub.save_automation("many", {"alias": "many", "triggers": [trigger], "actions": [*steps, *last_steps]})


def report_of(effects, decision="allow", notes=()):
    own = EffectReport(entity_id="script.long", action="run", decision="allow")
    return OperationReport(decision=decision, status="done", summary="Done.", effects=[own, *effects], notes=notes)


def steps(prefix, count, **fields):
    common = {"action": "turn_on", "via": ["script.long"], "decision": "allow"} | fields
    return [EffectReport(entity_id=f"light.{prefix}_{number}", **common) for number in range(count)]


def short(report):
    return shortened(report, VisibleHome(Home()))


@pytest.mark.parametrize(("service", "dry_run"), [("lock", True), ("unlock", True), ("unlock", False)])
async def test_a_long_answer_keeps_the_request_and_the_door_and_counts_the_rest(hub, connect, service, dry_run):
    follow_the_hallway(hub, {"action": f"lock.{service}", "target": {"entity_id": LOCK}})
    assistant = await connect(hub, policy=POLICY)

    result = await assistant.raw("ha_control", **HALLWAY_ON, dry_run=dry_run)

    answer = result.structured_content
    assert 3500 < len(result.content[0].text.encode()) <= 4000
    assert {"light.hallway", LOCK} <= {effect["entity_id"] for effect in answer["effects"]}
    [entry] = await audited(assistant.bridge.database)
    assert len(answer["effects"]) + answer["omitted_effects"] == len(entry.effects) >= 62
    assert f"leaves out {answer['omitted_effects']} effects" in answer["notes"][-1]
    assert answer["summary"] == entry.summary
    if not dry_run:
        [operation] = await assistant.bridge.pipeline.pending()
        assert len(operation.owner_report.effects) == len(entry.effects)
        assert await assistant.call("ha_get_operations", op_id=answer["op_id"]) == answer


def test_an_answer_that_fits_is_left_as_it_is_with_its_repeats():
    report = report_of([*steps("a", 3), *steps("a", 3, via=["script.other"])])
    assert short(report) is report


def test_knock_ons_go_before_the_steps_of_the_routine():
    effects = short(report_of([*steps("knock", 40, knock_on=True), *steps("step", 30)])).effects
    assert len([effect for effect in effects if "step" in effect.entity_id]) == 30
    assert 0 < len([effect for effect in effects if effect.knock_on]) < 40


@pytest.mark.parametrize("outcome", ["failed", "unknown", "unverified", "in_progress", "skipped"])
def test_no_outcome_that_is_not_good_is_left_out(outcome):
    told = short(report_of([*steps("good", 60, outcome="verified"), *steps("bad", 60, outcome=outcome)]))
    assert ([effect.outcome for effect in told.effects[1:]], told.omitted_effects) == ([outcome] * 60, 60)


def test_all_that_asks_stays_once_by_its_surest_path():
    asking = {"decision": "confirm_required"}
    repeated = [*steps("a", 60, knock_on=True, via=["automation.x"], **asking), *steps("a", 60, **asking)]
    told = short(report_of(repeated, "confirm_required"))
    assert (told.effects[1:], told.omitted_effects) == (steps("a", 60, **asking), 60)


def test_many_notes_are_cut_and_counted():
    notes = [f"Note {number} is about an automation that has a step which cannot be read." for number in range(100)]
    *kept, last = short(report_of([], notes=notes)).notes
    assert (kept, last) == (notes[: len(kept)], f"This answer leaves out {100 - len(kept)} more notes.")
    assert 5 < len(kept) < 20


def test_the_note_on_how_to_end_the_asking_is_never_cut():
    advice = trust_note(["3fa9c1"])
    report = report_of([], "confirm_required", [*(f"Note {number}." * 20 for number in range(50)), advice])
    assert short(report.model_copy(update={"trust_items": ["3fa9c1"]})).notes[-1] == advice
