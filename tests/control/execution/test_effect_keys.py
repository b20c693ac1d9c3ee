from unittest.mock import AsyncMock

from ambient_bridge.audit.journal import AuditEvent
from ambient_bridge.contract.operations import Outcome, Status
from ambient_bridge.control.execution import audit_entries, reports
from ambient_bridge.control.execution.effect_keys import EffectKey
from ambient_bridge.control.execution.executor import Executor
from ambient_bridge.control.execution.records import memento_of
from ambient_bridge.control.planning.origin import Origin
from ambient_bridge.control.requests.control import ControlRequest
from ambient_bridge.home.actions import Action
from ambient_bridge.home.caller import Caller, Scope
from ambient_bridge.home.changes import Change
from ambient_bridge.home.subjects import RegistryItem


async def test_results_are_found_by_their_keys_and_by_id_as_in_the_first_release(hub, start_bridge):
    hub.call("light.turn_off", entity_id="light.hallway")
    bridge, caller = await start_bridge(hub), Caller("id", "tester", Scope.CONTROL)
    plan = await bridge.pipeline.plan(caller, ControlRequest.parse({"action": "turn_on", "targets": ["light.hallway"]}))
    execution = await Executor(plan, {}, AsyncMock()).run()
    assert execution.results_by_key[EffectKey(0, 0)].outcome is Outcome.VERIFIED
    assert execution.results[id(plan.effects[0])].outcome is Outcome.VERIFIED
    for results in (execution.results_by_key, execution.results):
        report = reports.owner_report(plan, Status.DONE, "a", results)
        entry = audit_entries.of_plan(AuditEvent.DONE, Origin(caller), plan, report, results)
        assert report.effects[0].outcome == entry.effects[0]["outcome"] == Outcome.VERIFIED


def test_the_undo_record_of_something_that_is_no_entity_has_an_unknown_state_and_no_attributes():
    area = RegistryItem.of("area", "pantry", "Pantry")
    memento = memento_of(Change(Action.CREATE), area, area, {"name": "Pantry"})
    assert (memento.entity_id, memento.kept) == ("area.pantry", {"name": "Pantry"})
    assert (memento.state_before, memento.attributes_before) == ("unknown", {})
    assert (memento.state_after, memento.attributes_after) == ("unknown", {})
