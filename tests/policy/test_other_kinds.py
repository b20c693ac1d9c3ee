"""A file that knows mowers and calendars only as `other` gets no looser."""

from datetime import UTC, datetime

import pytest

from ambient_bridge.home.actions import Action
from ambient_bridge.home.caller import Caller, Scope
from ambient_bridge.home.changes import Change
from ambient_bridge.home.devices.table import device_type
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.registries import HubInfo
from ambient_bridge.policy.binding import bind
from ambient_bridge.policy.decide import decide
from ambient_bridge.policy.hiding import would_hide
from ambient_bridge.policy.loader import parse_untested

BOTH = 'allow = [{kinds = ["lawn_mower", "calendar"]}]\n'
pytestmark = pytest.mark.parametrize(
    ("entity", "service"),
    [
        (Entity("lawn_mower.a", kind=Kind.LAWN_MOWER), "start_mowing"),
        (Entity("calendar.a", kind=Kind.CALENDAR), "create_event"),
    ],
)


def policy(rules):
    return bind(parse_untested(f"version = 1\n{rules}", "the test"), Home())


def decision(rules, effect):
    caller, now = Caller("id", "tester", Scope.CONTROL), datetime.now(UTC)
    return decide(policy(rules), effect, caller, now, read_only=False).decision


def working(entity, service, /, **how):
    [change] = device_type(entity.domain).interpret(entity, service, {}, HubInfo())
    return Effect(entity, change, **how)


def test_what_restricted_other_things_holds_for_them(entity, service):
    effect = working(entity, service)
    assert decision(BOTH, effect) == "allow"
    assert decision(BOTH + 'deny = [{kinds = ["other"]}]', effect) == "deny"
    assert decision(BOTH + 'deny = [{kinds = ["other"], actions = ["run"]}]', effect) == "deny"
    assert decision(BOTH + 'confirm = [{kinds = ["other"], actions = ["set"]}]', effect) == "confirm_required"
    assert would_hide(policy('hide = [{kinds = ["other"]}]'), entity, "tester")


def test_an_allow_of_other_things_or_vacuums_does_not_let_a_client_work_them(entity, service):
    assert decision('allow = [{kinds = ["other", "vacuum", "todo"]}]', working(entity, service)) == "deny"
    assert decision('allow = [{kinds = ["other"], actions = ["start"]}]', working(entity, service)) == "deny"


def test_notes_and_named_services_stay_allowed(entity, service):
    assert decision('allow = [{kinds = ["other"], actions = ["note"]}]', Effect(entity, Change(Action.NOTE))) == "allow"
    name = f"{entity.domain}.{service}"
    rule = f'allow = [{{kinds = ["other"], services = ["{name}"]}}]'
    assert decision(rule, working(entity, service, service=name)) == "allow"


def test_a_step_of_a_routine_needs_no_allow_unless_a_clients_variables_reach_it(entity, service):
    step, routines = working(entity, service, step_service=service), 'allow = [{kinds = ["script"]}]\n'
    assert decision(routines, step) == "allow"
    assert decision(routines + 'deny = [{actions = ["start", "edit_calendar"]}]', step) == "deny"
    asking = f'{routines}confirm = [{{kinds = ["{entity.kind}"]}}]\n'
    assert decision(asking, step) == "confirm_required"
    trust = f'trust = [{{kinds = ["{entity.kind}"], actions = ["{step.change.action}"]}}]'
    assert decision(asking + trust, step) == "allow"
    chosen = working(entity, service, step_service=service, supplied=True)
    assert (decision('allow = [{kinds = ["other"]}]', chosen), decision(BOTH, chosen)) == ("deny", "allow")
