"""What holds of the planner for any policy and any request, on the real hub's home."""

from dataclasses import replace

import pytest
import tomli_w
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ambient_bridge.audit.journal import AuditEvent
from ambient_bridge.control.planning.making import make_plan
from ambient_bridge.control.requests.table import request_types
from ambient_bridge.errors import BridgeError
from ambient_bridge.home.effects import Decision
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.policy.binding import bind
from ambient_bridge.policy.loader import parse_policy
from tests.fixtures.writes import audited

KINDS = ["light", "switch", "blind", "gate", "lock", "climate", "helper", "scene", "script", "automation"]
PLAIN = ["light.hallway", "light.desk", "light.kitchen_ceiling", "light.bedroom_ceiling", "switch.coffee_maker"]
GROUPS = ["light.ceilings", "switch.kitchen_plugs", "group.appliances", "group.everything"]
PROMPT = [*PLAIN, *GROUPS, "switch.freezer", "light.attic"]
TARGETS = [*PROMPT, "input_boolean.open_sesame", "light.welcome_light"]
ROUTINES = ["scene.evening", "scene.welcome", "script.lights_out", "script.good_morning", "script.anything"]
AREAS = ["Kitchen", "Hallway", "Bedroom", "Büro"]


def some(values, most=3):
    return st.lists(st.sampled_from(values), min_size=1, max_size=most, unique=True)


def rule(**more):
    things = {
        "kinds": some(KINDS),
        "entities": some([*TARGETS, *ROUTINES, "lock.main_entrance"], 4),
        "areas": some(AREAS, 2),
        "labels": st.just(["Critical"]),
    }
    subject = st.one_of(st.fixed_dictionaries({key: values}) for key, values in things.items())
    rest = st.fixed_dictionaries({}, optional={"except": some(TARGETS), **more})
    return st.builds(dict.__or__, subject, rest)


DEEDS = rule(actions=some(["turn_on", "turn_off", "set", "unlock", "run"]))
RANGES = st.builds(
    lambda percent, degrees: {"brightness_percent": {"max": percent}, "temperature": {"max": degrees, "unit": "C"}},
    st.integers(1, 100),
    st.integers(15, 25),
)
RESTRICTIONS = {
    "deny": DEEDS,
    "confirm": DEEDS,
    "limit": st.builds(dict.__or__, rule() | st.just({"kinds": ["light", "climate"]}), RANGES),
    "hide": rule(),
}
ALLOWS = st.builds(
    lambda lacking: [{"kinds": [kind for kind in KINDS if kind not in lacking]}],
    st.lists(st.sampled_from(KINDS), max_size=2),
)
POLICIES = st.fixed_dictionaries(
    {"allow": ALLOWS, "deny": st.lists(DEEDS, min_size=1, max_size=2)},
    optional={type: st.lists(rules, max_size=2) for type, rules in RESTRICTIONS.items() if type != "deny"},
)
SWITCHING = st.sampled_from(
    [{"action": "turn_on"}, {"action": "turn_off"}, {"action": "turn_on", "brightness_percent": 60}]
)


def controls(targets):
    reach = st.fixed_dictionaries({"targets": some(targets)}) | st.fixed_dictionaries({"area": st.sampled_from(AREAS)})
    return st.builds(dict.__or__, SWITCHING | st.just({"action": "toggle"}), reach)


REQUESTS = st.tuples(st.just("ha_control"), controls(TARGETS)) | st.tuples(
    st.just("ha_run_routine"), st.fixed_dictionaries({"routine": st.sampled_from(ROUTINES)})
)


def examples(count):
    """They share one hub and one bridge: none of them depends on how the one before left the home."""
    return settings(
        max_examples=count, suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow]
    )


def as_toml(policy):
    named = {type: [{"name": f"{type} {n}", **one} for n, one in enumerate(rules)] for type, rules in policy.items()}
    return tomli_w.dumps({"version": 1, "max_writes_per_minute": 10000, **{k: v for k, v in named.items() if v}})


@pytest.fixture
async def plan(hub, connect):
    """`await plan(policy, tool, **arguments)`, or None for a request that is refused with an error."""
    assistant = await connect(hub)
    context = await assistant.bridge.pipeline.plan_context(assistant.caller, to_write=True)

    async def plan(policy, tool="ha_control", **arguments):
        home = context.home.whole
        bound = bind(parse_policy(as_toml(policy), "a test"), home)
        view = VisibleHome(home, bound.hidden_from(context.caller), bound.treat_as)
        try:
            return await make_plan(replace(context, policy=bound, home=view), request_types()[tool].parse(arguments))
        except BridgeError:
            return None

    return plan


def unasked(plan):
    calls = plan.calls if plan and plan.decision is Decision.ALLOW else []
    return {(call.service, call.entity_id, str(call.data)) for call in calls}


def verdict_on(plan, entity_id):
    own = [step.effects[0] for step in plan.steps] if plan else []
    return next((judged.verdict for judged in own if judged.effect.subject.id == entity_id), None)


@examples(120)
@given(POLICIES, SWITCHING, some(TARGETS), st.sampled_from(TARGETS))
async def test_naming_one_more_target_never_loosens(plan, policy, action, targets, one_more):
    fewer, more = [await plan(policy, targets=named, **action) for named in (targets, [*targets, one_more])]
    if fewer is None and more:
        # Alone, groups whose members cannot do it are an error. Beside another target they are skipped.
        assert all(more.context.home.entity(target).is_group for target in targets)
        assert more.calls == (await plan(policy, targets=[one_more], **action)).calls
    elif more and fewer.active:
        order = list(Decision)
        assert order.index(more.decision) >= order.index(fewer.decision)


@examples(60)
@given(POLICIES)
async def test_a_direct_effect_has_one_verdict_however_it_is_spelled(plan, policy):
    off, blind = {"action": "turn_off"}, "cover.bedroom_blind"
    spellings = {
        "light.desk": [
            *({**off, "targets": [name]} for name in ("light.desk", "SCHREIBTISCHLAMPE", "desk lamp")),
            {"action": "toggle", "targets": ["light.desk"]},
            {"action": "set", "targets": ["light.desk"], "brightness_percent": 0},
            {"action": "set", "targets": ["light.desk"], "brightness_percent": -100, "relative": True},
        ],
        "light.kitchen_ceiling": [
            *({**off, "targets": [name]} for name in ("light.kitchen_ceiling", "Ceiling [Küche]", "light.ceilings")),
            {"action": "toggle", "targets": ["light.ceilings"]},
        ],
        "switch.freezer": [{**off, "targets": [name]} for name in ("Freezer", *GROUPS[1:])],
        blind: [
            *({"action": action, "targets": [blind]} for action in ("close", "toggle")),
            {"action": "close", "targets": ["cover.all_covers"]},
        ],
        "climate.hvac": [
            {"action": "set", "targets": ["climate.hvac"], **values}
            for values in (
                {"temperature": 20},
                {"temperature": 68, "temperature_unit": "F"},
                # A step towards a limit is never refused, so under one it is a request of its own.
                *([] if policy.get("limit") else [{"temperature": -1, "relative": True}]),
            )
        ],
    }
    for entity_id, ways in spellings.items():
        assert len({verdict_on(await plan(policy, **way), entity_id) for way in ways}) == 1, entity_id


@examples(200)
@given(POLICIES, st.one_of(st.tuples(st.just(type), rules) for type, rules in RESTRICTIONS.items()), REQUESTS)
async def test_adding_a_restriction_never_lets_more_be_sent_unasked(plan, policy, restriction, request_):
    type, added = restriction
    stricter = policy | {type: [*policy.get(type, ()), added]}
    tool, arguments = request_
    before, after = [await plan(rules, tool, **arguments) for rules in (policy, stricter)]
    if type == "hide" and before and after:
        # A group no longer holds a member that is hidden, so what that member held up may go ahead without it.
        gone = {step.step.effect.subject.id for step in before.steps} & after.context.home.hidden
        assert gone.isdisjoint(entity_id for _, entity_id, _ in unasked(after))
        allowed = {step.step.effect.subject.id for step in before.active if step.decision is Decision.ALLOW}
        assert {entity_id for _, entity_id, _ in unasked(after)} <= allowed
    else:
        assert unasked(after) <= unasked(before)


@pytest.fixture
async def careful(hub, connect):
    rules = {"allow": [{"kinds": KINDS}], "deny": [{"labels": ["Critical"]}], "confirm": [{"entities": ["light.desk"]}]}
    return await connect(hub, policy=as_toml(rules))


@examples(30)
@given(controls(PROMPT))
async def test_a_dry_run_sends_nothing_and_a_real_run_sends_exactly_its_calls(hub, careful, arguments):
    hub.forget_calls()
    foreseen = await careful.raw("ha_control", dry_run=True, **arguments)
    assert hub.calls() == []
    real = await careful.raw("ha_control", **arguments)
    assert real.is_error == foreseen.is_error
    planned = foreseen.structured_content or {}
    calls = planned["calls"] if planned.get("decision") == "allow" else []
    sent = [(f"{call['domain']}.{call['service']}", call["service_data"]) for call in hub.calls()]
    expected = [(call["service"], {**call.get("data", {}), "entity_id": [call["entity_id"]]}) for call in calls]
    assert sorted(sent, key=str) == sorted(expected, key=str)
    if calls:
        *_, sending, done = await audited(careful.bridge.pipeline.database)
        recorded = [(call["service"], call["entity_id"]) for call in sending.calls]
        assert recorded == [(call["service"], call["entity_id"]) for call in calls]
        assert (sending.event, done.event) == (AuditEvent.SENDING, AuditEvent.DONE)
