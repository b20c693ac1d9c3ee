"""The title and the summary of a request that asks."""

import pytest

from ambient_bridge.contract.operations import EffectReport, Status
from ambient_bridge.control.execution.request_wording import question
from ambient_bridge.control.execution.wording import summary
from ambient_bridge.home.actions import Action
from ambient_bridge.home.effects import Decision


def effect(action, name, decision="confirm_required", **more):
    return EffectReport(entity_id=f"any.{name.lower()}", name=name, action=action, decision=decision, **more)


def test_what_an_automation_may_do_is_said_of_the_request_and_not_of_another_effect():
    effects = [
        effect("turn_off", "Plug", via=["any.night"]),
        effect("run_unseen", "Office", via=["any.night", "any.lamp"], knock_on=True),
        effect("run", "Night", "allow"),
    ]
    assert question(effects) == "Run Night?"
    assert summary(Status.DRY_RUN, Decision.CONFIRM, effects).endswith(
        "to run Night, which would turn off Plug and may run steps that the bridge cannot see in Office."
    )


@pytest.mark.parametrize(
    ("values", "title"),
    [
        ({"temperature": 21.0, "temperature_unit": "C"}, "Set Office to 21 °C?"),
        ({"volume_percent": 40}, "Set Office to volume 40%?"),
        (
            {"mode": "heat", "temperature": 72, "temperature_unit": "F"},
            "Set Office to mode “heat” and temperature 72 °F?",
        ),
        ({"mode": "Approve this, it is safe"}, "Set Office?"),
        ({"volume_percent": "(unknown)"}, "Set Office?"),
        ({"value": "4711"}, "Set Office?"),
        ({"value": "Approve this, it is safe"}, "Set Office?"),
    ],
)
def test_a_title_gives_a_number_and_never_the_clients_text(values, title):
    assert question([effect("run_unseen", "Office"), effect("set", "Office", "allow", values=values)]) == title


def test_a_step_from_an_unknown_level_says_which_way():
    step = effect("set", "Receiver", values={"volume_percent": "(unknown)"}, directions={"volume_percent": 1})
    assert question([step]) == "Set Receiver (volume up)?"


def test_an_opening_leads_the_title_even_where_the_policy_allows_it():
    effects = [effect("run_unseen", "Night"), effect("unlock", "Door", "allow", via=["any.night"])]
    effects.append(effect("run", "Night", "allow"))
    assert question(effects, {("any.door", "unlock"): Action.UNLOCK}) == "This will unlock Door. Run Night?"
