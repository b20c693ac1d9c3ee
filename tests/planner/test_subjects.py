"""A subject that is no entity goes through the planner as itself."""

from ambient_bridge.control.planning.expand import PolicyJudge
from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.subjects import NewEntity, NotifyService
from ambient_bridge.planner.expand import expand_change, expand_definition
from ambient_bridge.policy.loader import shipped
from tests.planner.paper_home import UNLOCK, PaperHome


def graph_and_judge(home):
    return home.graphs.get(home.configuration), PolicyJudge(home.context(shipped("everyday").read_text()))


def test_a_message_to_a_notify_service_sets_off_what_listens_for_its_call():
    trigger = "{trigger: event, event_type: call_service, event_data: {domain: notify}}"
    home = PaperHome(f"[{{triggers: [{trigger}], actions: [{UNLOCK}]}}]")
    message = Effect(NotifyService.of("notify.family"), Change(Action.NOTIFY))
    effects = expand_change(*graph_and_judge(home), message).effects
    assert [(effect.subject.id, effect.knock_on) for effect in effects] == [("lock.door", True)]


def test_an_unseen_step_of_an_unsaved_script_is_listed_under_that_script():
    home = PaperHome(scripts="{draft: {sequence: [{action: shell_command.anything}]}}")
    unsaved = NewEntity.of("script", Kind.SCRIPT)
    effects = expand_definition(*graph_and_judge(home), unsaved, home.configuration.routine("script.draft")).effects
    assert [(effect.subject, effect.change.action) for effect in effects] == [(unsaved, Action.RUN_UNSEEN)]
