"""What a notification says, when it may offer Approve, and how an ending is summed up."""

import pytest

from ambient_bridge.approvals.change_table import Cell, Row
from ambient_bridge.approvals.endings import ending_from
from ambient_bridge.approvals.notice import notice_for
from ambient_bridge.approvals.operation import Operation, Question, Stage
from ambient_bridge.contract.operations import EffectReport, OperationReport
from ambient_bridge.home.caller import Caller
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.hub import phones

HOME = Home([Entity("script.let_in", name="Let In")])


def effect(**given):
    return EffectReport(
        **{"entity_id": "lock.door", "name": "Door", "action": "unlock", "decision": "confirm_required"} | given
    )


def notice(*effects, title="Unlock Door?", detail=None, linked=True, **shown):
    report = OperationReport(decision="confirm_required", status="pending", summary="", effects=list(effects))
    question = Question(title, title, detail=detail, **shown)
    operation = Operation(
        Caller("c", "mine"), "op", "tool", {}, "", Stage.PENDING, "", report, report, 0, "a", question
    )
    return notice_for(operation, HOME, buttons=True, linked=linked)


def test_an_automation_that_is_not_saved_yet_is_not_called_by_its_placeholder():
    assert "• Unlock Door, through the new automation\n" in notice(effect(via=["automation.(new)"]), detail="-").message


def test_it_gives_the_path_and_values_and_puts_what_is_allowed_anyway_last():
    heating = effect(name="Boiler", action="set", values={"temperature": 60.0, "temperature_unit": "C", "mode": "eco"})

    told = notice(
        effect(via=["script.let_in"]), effect(decision="allow", action="lock"), heating, effect(outcome="skipped")
    )

    assert told.approvable
    assert told.message.splitlines() == [
        "mine asks to:",
        "• Unlock Door, through Let In",
        "• Set Boiler, temperature 60 °C, mode “eco”",
        "• Lock Door",
    ]
    assert notice(effect(), *[effect(decision="allow")] * 5).message.endswith("• and 5 more that your policy allows")


def test_what_cannot_be_shown_whole_cannot_be_approved_from_it():
    assert notice(*[effect()] * 5).approvable
    assert not notice(*[effect()] * 6).approvable
    assert not notice(effect(values={"value": "x" * 500})).approvable
    assert not notice(effect(), detail="+ a new line").approvable
    assert "`ambient-bridge approvals`" in notice(effect(), detail="+ a new line", linked=False).message


def test_it_says_that_there_are_cautions_and_then_offers_no_approval():
    row = Row("entity", "light.a", "Lamp", [Cell("ID", ["light.a"], ["light.b"])], cautions=["It breaks a script."])
    told = notice(table=[row])
    assert not told.approvable and "There is 1 caution to read first." in told.message
    assert "There are 2 cautions" in notice(table=[row], warnings=["It opens a door."]).message


def test_a_name_cannot_add_a_line_reverse_the_text_or_carry_markup():
    name = "Door\n• \u202e<b>&#x202e;&rlm;{{ 1 }}"
    told = notice(effect(name=name), title=name)

    sent = phones.show("notify.mobile_app_pixel", "tag", told.title, told.message).data

    assert sent["title"] == r"Door\n• \u202e‹b›& #x202e;& rlm;{ { 1 }}"
    assert sent["message"] == f"mine asks to:\n• Unlock {sent['title']}"


SCRIPT = {"entity_id": "script.let_in", "decision": "allow"}


@pytest.mark.parametrize(
    ("effects", "ending"),
    [
        ([{"outcome": "verified"}], "done"),
        ([{"outcome": "in_progress"}], "underway"),
        ([{"outcome": "unverified"}], "unconfirmed"),
        ([{"outcome": "unknown"}], "unconfirmed"),
        ([{"outcome": "skipped"}], "failed"),
        ([{"outcome": "verified"}, {"outcome": "failed", "decision": "allow"}], "partly"),
        ([{"outcome": "unchanged"}, {"outcome": "failed"}], "failed"),
        ([{"outcome": "unchanged"}], "unchanged"),
        ([{"outcome": "verified"}, {"outcome": "skipped", "reason": "It is unavailable."}], "partly"),
        ([{"outcome": "verified"}, {"outcome": "skipped", "reason": "The policy denies it."}], "done"),
        ([SCRIPT | {"outcome": "verified"}, {"outcome": "failed", "via": ["script.let_in"]}], "failed"),
        ([SCRIPT | {"outcome": "verified"}, {"outcome": "unchanged", "via": ["script.let_in"]}], "unchanged"),
        ([{"outcome": "verified"}, {"outcome": "unverified", "decision": "allow"}], "unconfirmed"),
        ([SCRIPT | {"outcome": "unverified"}], "unconfirmed"),
        ([SCRIPT | {"outcome": "unverified"}, {"outcome": "verified", "via": ["script.let_in"]}], "unconfirmed"),
        ([{"outcome": "verified", "decision": "allow"}, {"knock_on": True}], "done"),
    ],
)
def test_an_ending_says_no_more_than_was_seen(effects, ending):
    assert ending_from([effect(**given) for given in effects]) == ending
