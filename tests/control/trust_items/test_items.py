"""From effects that ask to items: their rules end just that asking, and their IDs mean one thing."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest

from ambient_bridge.control.trust_items.grants import grant_for
from ambient_bridge.control.trust_items.items import items_of
from ambient_bridge.control.trust_items.questions import question_for
from ambient_bridge.home.actions import UNKNOWN_VALUE, Action
from ambient_bridge.home.caller import Caller, Scope
from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import Decision, Effect, RoutineVersion, UnseenCause
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import Kind
from ambient_bridge.policy.binding import bind
from ambient_bridge.policy.decide import decide
from ambient_bridge.policy.editing import as_sections
from ambient_bridge.policy.loader import parse_policy

POLICY = """
allow = [{ kinds = ["script", "scene", "automation", "switch", "climate", "fan"] }]
confirm = [{ name = "Appliances", kinds = "switch" }]
limit = [{ name = "Mild", temperature = { max = 25 } }]
hide = [{ entities = "fan.secret" }]
"""
CALLER = Caller("id", "tester", Scope.CONTROL)
FILM, BED = RoutineVersion("script.film", "f1"), RoutineVersion("script.bed", "b1")
HOME = Home()
for name in (
    *("script.film", "script.bed", "scene.glow", "scene.dusk", "switch.amp", "switch.kettle"),
    *("climate.den", "fan.loft", "fan.attic", "fan.secret", "sensor.anybody"),
):
    kind, _, word = name.partition(".")
    HOME.put(Entity(name, name=word.title(), kind=Kind(kind), platform="hue" if kind == "scene" else None))


def step(entity_id, action=Action.TURN_ON, routine=FILM, values=None, **fields):
    return Effect(
        HOME.entities[entity_id], Change(action, values or {}), inside=(routine,) if routine else (), **fields
    )


def unseen(entity_id, cause, routine=None, **fields):
    return step(entity_id, Action.RUN_UNSEEN, routine, unseen=cause, **fields)


def opaque(service, routine=FILM):
    return unseen(routine.entity_id, UnseenCause.SERVICE, routine, step_service=service)


def warming(routine):
    return step("climate.den", Action.SET, routine, {"temperature": UNKNOWN_VALUE})


def policy_with(items=()):
    rules = [rule for item in items for rule in item.rules()]
    return bind(parse_policy(POLICY + as_sections("trust", rules), "the test"), HOME)


def verdict(effect, items=()):
    return decide(policy_with(items), effect, CALLER, datetime(2026, 1, 1, tzinfo=UTC), read_only=False)


def items_for(*effects, narrow=False):
    grants = [grant_for(e, verdict(e), policy_with(), hidden=e.entity.id == "fan.secret") for e in effects]
    return items_of(grants, narrow=narrow)


EDITED = FILM._replace(fingerprint="f2")
CASES = {
    "a service": ([opaque("mqtt.publish"), opaque("mqtt.publish", BED)], [opaque("mqtt.dump")], "“Bed”"),
    "commands": (
        [opaque("rest_command.a"), opaque("rest_command.b")],
        [opaque("rest_command.c")],
        "rest_command.a, rest_command.b",
    ),
    "templated steps": (
        [unseen("script.film", UnseenCause.STEP, FILM)],
        [unseen("script.film", UnseenCause.STEP, EDITED), unseen("fan.loft", UnseenCause.ACTIONS, FILM)],
        "“Film”",
    ),
    "a vendor's scenes": (
        [unseen("scene.glow", UnseenCause.DEFINITION)],
        [unseen("scene.dusk", UnseenCause.DEFINITION)],
        "scenes from hue",
    ),
    "template entities": (
        [unseen("fan.loft", UnseenCause.ACTIONS), unseen("fan.attic", UnseenCause.ACTIONS, FILM)],
        [unseen("switch.amp", UnseenCause.ACTIONS)],
        "“Attic”, “Loft”",
    ),
    "a template sensor": ([unseen("sensor.anybody", UnseenCause.SOURCES, knock_on=True)], [], "“Anybody”"),
    "appliances in routines": (
        [step("switch.amp"), step("switch.kettle", Action.TURN_OFF), step("switch.amp", routine=BED, knock_on=True)],
        [step("switch.kettle"), step("switch.amp", routine=BED), step("switch.amp", routine=EDITED)],
        "an exception to “Appliances”",
    ),
    "the actions of a template entity": (
        [step("switch.amp", routine=RoutineVersion("fan.loft", "x"), step_service="switch.turn_on")],
        [step("switch.amp", routine=None)],
        "any routine",
    ),
    "a limit": ([warming(FILM)], [warming(BED)], "may break “Mild”"),
    "something hidden": ([step("fan.secret")], [step("fan.secret", routine=BED)], "hidden"),
    "a request's own step": ([step("switch.amp", routine=None)], [step("switch.kettle")], "an assistant turn on “Amp”"),
    "the planner's reason": ([step("fan.loft", asks="it is odd")], [step("fan.attic", asks="it is odd")], "it is odd"),
}


@pytest.mark.parametrize(("effects", "neighbours", "words"), CASES.values(), ids=CASES)
def test_one_item_ends_the_asking_of_its_effects_and_of_no_others(effects, neighbours, words):
    [item] = items_for(*effects)
    assert {verdict(effect).decision for effect in effects} == {Decision.CONFIRM}
    assert {verdict(effect, [item]).decision for effect in effects} == {Decision.ALLOW}
    assert [effect for effect in neighbours if verdict(effect, [item]).decision is not Decision.CONFIRM] == []
    assert words in question_for(item, HOME)


def test_each_topic_has_an_id_of_its_own_that_more_effects_do_not_change():
    every = [effect for effects, _, _ in CASES.values() for effect in effects]
    alone = {items_for(effect)[0].id for effect in every}
    assert {item.id for item in items_for(*every)} == alone
    assert len(alone) == len(CASES) - 1  # both kinds of step meet the one rule on appliances


def test_an_edit_changes_the_id_of_a_routines_unreadable_steps():
    before, after = (unseen("script.film", UnseenCause.STEP, version) for version in (FILM, EDITED))
    assert items_for(before)[0].id != items_for(after)[0].id


def test_the_id_for_one_request_stands_for_its_very_rules():
    [of_review] = items_for(step("switch.amp"))
    ids = {items_for(step(entity_id), narrow=True)[0].id for entity_id in ("switch.amp", "switch.kettle")}
    assert len(ids) == 2
    assert all(item_id.startswith(f"{of_review.id}-") for item_id in ids)


def test_a_narrow_item_trusts_a_service_only_in_the_routine_that_calls_it():
    [item] = items_for(opaque("mqtt.publish"), narrow=True)
    effects = [opaque("mqtt.publish"), opaque("mqtt.dump"), opaque("mqtt.publish", BED), opaque("mqtt.publish", EDITED)]
    assert [verdict(effect, [item]).decision for effect in effects] == [Decision.ALLOW, *[Decision.CONFIRM] * 3]
    assert question_for(item, HOME).startswith("May “Film” call mqtt.publish without asking?")


def test_a_rules_name_tells_a_client_nothing_and_a_question_hides_no_character():
    [item] = items_for(step("fan.secret"))
    assert "secret" not in item.rules()[0]["name"].lower()
    home = Home()
    home.put(replace(HOME.entities["fan.secret"], name="Fan\x1b[2J\u202e\u200b"))
    assert r"Fan\x1b[2J\u202e\u200b" in question_for(item, home)
