"""Cedar as an oracle. The translation is written from docs/policy.md and shares no code with the engine.

Cedar has two answers, so it is asked twice: whether it may be done at all, and whether it may be done unasked.
A trust is an exception to each `confirm`.
"""

import json
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime
from random import Random

import cedarpy
import tomli_w
from hypothesis import given, settings
from hypothesis import strategies as st

from ambient_bridge.home.actions import Action
from ambient_bridge.home.caller import Caller, Scope
from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import Decision, Effect
from ambient_bridge.policy.decide import decide
from tests.policy.house import bound
from tests.policy.strategies import ACTIONS, CLIENTS, DEVICES, HOME, SERVICES, VERSIONS, policies

GUARDED = 'resource.kind == "lock" || resource.kind == "gate"'
STAND_IN = '(resource.kind == "gate" && resource.domain != "cover" && context.action != "delete")'
OPENS = (
    f'{STAND_IN} || (({GUARDED}) && context.does.contains("open")) '
    '|| (resource.kind == "lock" && context.does.contains("unlock"))'
)


def uid(type, id):
    return {"type": type, "id": id}


def entities():
    """Groups and labels are Cedar's own hierarchy, so that it works out for itself who is in what."""
    for entity in HOME.entities.values():
        twins = [other.id for other in HOME.entities.values() if entity.id == other.wraps or other.id == entity.wraps]
        names = [uid("Name", id) for id in (entity.id, *twins)]
        groups = [
            uid("Name", id) for id in HOME.ids("member", entity.id) if id.startswith("group.") and id != entity.id
        ]
        labels = [uid("Label", label) for label in entity.labels if entity.is_group]
        attributes = {"kind": entity.kind.value, "domain": entity.domain, "labels": sorted(entity.labels)}
        attributes |= {"id": entity.id, "area": entity.area_id or "", "floor": entity.floor_id or ""}
        yield {"uid": uid("Name", entity.id), "attrs": {}, "parents": groups + labels}
        yield {"uid": uid("Thing", entity.id), "attrs": attributes, "parents": names}


def among(type, ids):
    return "resource in [" + ", ".join(f'{type}::"{id}"' for id in ids) + "]"


def conditions(rule, grants):
    listed = {key: json.dumps(values) for key, values in rule.items()}
    for key, attribute in (("kinds", "resource.kind"), ("areas", "resource.area"), ("floors", "resource.floor")):
        if key in rule:
            yield f"{listed[key]}.contains({attribute})"
    if "clients" in rule:
        yield f"{listed['clients']}.contains(context.client)"
    if "except" in rule:
        yield f"!({among('Name', rule['except'])})"
    if "between" in rule:
        start, end = (int(clock.partition(":")[0]) for clock in rule["between"].split("-"))
        yield f"context.hour >= {start} {'&&' if start < end else '||'} context.hour < {end}"
    if "services" in rule:
        yield f"{listed['services']}.contains(context.service)"
    yield from (granting if grants else restricting)(rule, listed)


def granting(rule, listed):
    if "entities" in rule:
        yield f"if {GUARDED} then {listed['entities']}.contains(resource.id) else {among('Name', rule['entities'])}"
    if "labels" in rule:
        yield f"resource.labels.containsAny({listed['labels']})"
    if "services" not in rule:
        yield 'context.service == ""'
    if "actions" not in rule:
        yield 'context.action != "delete"'
    else:
        words = f'if context.action == "delete" then ["delete"] else if {STAND_IN} then ["open"] else context.words'
        yield f"({words}).containsAny({listed['actions']})"


def restricting(rule, listed):
    if "entities" in rule:
        yield among("Name", rule["entities"])
    if "labels" in rule:
        yield f"resource.labels.containsAny({listed['labels']}) || {among('Label', rule['labels'])}"
    if "actions" in rule:
        caught = (f"{words}.containsAny({listed['actions']})" for words in ("context.words", "context.implies"))
        yield " || ".join([*caught, f'({STAND_IN} && {listed["actions"]}.contains("open"))'])
    if limit := rule.get("value"):
        yield f"context has value && (context.value < {limit['min']} || context.value > {limit['max']})"


def trusting(rule):
    """A trust names things as an allow does, but has a meaning of its own for services and needs no actions."""
    as_allow = {key: value for key, value in rule.items() if key != "services"}
    yield from (test for test in conditions(as_allow, grants=True) if test != 'context.service == ""')
    yield f'context.trustable && context.action != "delete" && !({OPENS})'
    if "services" in rule:
        yield f"{json.dumps(rule['services'])}.contains(context.step_service)"
    if "in" in rule:
        yield f"context.unedited.containsAny({json.dumps(rule['in'])})"
    if "knock_ons" in rule:
        yield "context.knock_on"
    if "until" in rule:
        yield f"context.hour < {rule['until'].split()[1].partition(':')[0]}"


def all_of(tests):
    return " && ".join([f"({test})" for test in tests] or ["true"])


def translate(policy):
    trusted = " || ".join([f"({all_of(trusting(rule))})" for rule in policy["trust"]] or ["false"])
    too_low = 'context.scope == "read" || (context.action == "delete" && context.scope != "manage")'
    statements = [
        ("forbid", ["!context.knock_on", too_low]),
        ("permit", ["context.knock_on"]),
        ("forbid", ["context.knock_on && context.unasked", OPENS]),
    ]
    statements += [("permit", conditions(rule, True)) for rule in policy["allow"]]
    for rule in policy["deny"] + policy["limit"]:
        statements.append(("forbid", [*conditions(rule, False), "context.unasked || !context.knock_on"]))
    for rule in policy["confirm"]:
        statements.append(("forbid", [*conditions(rule, False), "context.unasked", f"!({trusted})"]))
    return "\n".join(
        f"{effect} (principal, action, resource) when {{ {all_of(tests)} }};" for effect, tests in statements
    )


def requests(effect, caller, now):
    change = effect.change
    context = {"action": change.action, "client": caller.name, "hour": now.hour, "scope": caller.scope}
    context |= {"words": [change.action, *change.same_as], "implies": list(change.implies)}
    context |= {"service": effect.service or "", **change.values}
    inside = effect.inside
    unedited = [one.entity_id for at, one in enumerate(inside) if all(pin == "pinned" for _, pin in inside[at:])]
    context |= {"does": context["words"] + context["implies"], "unedited": unedited}
    context |= {"knock_on": effect.knock_on, "trustable": effect.trustable, "step_service": effect.step_service or ""}
    request = {"principal": 'Client::"any"', "action": 'Action::"any"', "resource": f'Thing::"{effect.subject.id}"'}
    return [request | {"context": context | {"unasked": unasked}} for unasked in (False, True)]


def cedar(policy, questions):
    asked = [request for question in questions for request in requests(*question)]
    answers = cedarpy.is_authorized_batch(asked, translate(policy), list(entities()))
    assert not [error for answer in answers for error in answer.diagnostics.errors]
    return [
        Decision.ALLOW if unasked.allowed else Decision.CONFIRM if at_all.allowed else Decision.DENY
        for at_all, unasked in zip(answers[::2], answers[1::2], strict=True)
    ]


def question(entity_id, random):
    def perhaps_a_word():
        return frozenset(map(Action, random.sample(ACTIONS[:-1], random.randint(0, 1))))

    values = random.choice([{}, {"value": random.randint(-1, 11)}])
    change = Change(Action(random.choice(ACTIONS)), values, perhaps_a_word(), perhaps_a_word())
    effect = Effect(HOME.entities[entity_id], change, service=random.choice([None] * 6 + SERVICES))
    effect = replace(
        effect,
        knock_on=random.random() < 0.25,
        trustable=random.random() < 0.9,
        step_service=random.choice([None, *SERVICES]),
        inside=tuple(random.sample(VERSIONS, random.randint(0, 2))),
    )
    caller = Caller("id", random.choice(CLIENTS), random.choices(list(Scope), [1, 4, 8])[0])
    return effect, caller, datetime(2026, 6, 1, random.randrange(24), tzinfo=UTC)


def test_the_engine_agrees_with_cedar_on_random_policies():
    seen = Counter()

    @settings(max_examples=200)
    @given(policies(["allow", "deny", "confirm", "limit", "trust"]), st.integers())
    def agree(policy, seed):
        random, rules = Random(seed), bound(tomli_w.dumps(policy), HOME)
        questions = [question(id, random) for id in DEVICES * 2]
        verdicts = [decide(rules, *asked, read_only=False) for asked in questions]
        answers = [verdict.decision for verdict in verdicts]
        assert answers == cedar(policy, questions)
        seen.update(answers)
        seen["trusted"] += sum(any(name.startswith("trust") for name in verdict.rules) for verdict in verdicts)

    agree()
    assert min(seen[decision] for decision in Decision) >= 200, seen
    assert seen["trusted"] >= 30, seen
