"""No sequence of changes that pass lets a client move or see what it could not before.

The oracle knows nothing of the comparison. It makes each subset of a request's changes in the registries' rows, has the
mirror read them, and plans every request of every client at every hour. `LOOSENING_HOMES` and `LOOSENING_SEED` try
more homes, or others. The one exception is shown to the owner: with a new ID, a routine that named the old one may ask
less, as long as it does only what the client could ask for by itself.
"""

import os
from collections import Counter
from itertools import combinations
from random import Random

from ambient_bridge.control.analysis.attempts import on_entity
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.expand import PolicyJudge
from ambient_bridge.home.actions import Action
from ambient_bridge.home.caller import Caller, Scope
from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import Decision, Effect
from ambient_bridge.home.registry_changes import (
    AreaCreation,
    AreaDeletion,
    DeviceUpdate,
    EntityUpdate,
    LabelCreation,
    LabelDeletion,
)
from ambient_bridge.planner.expand import expand_change
from ambient_bridge.policy.binding import bind
from ambient_bridge.policy.loader import parse_policy
from tests.control.editing.registry_home import RegistryHome
from tests.planner.paper_home import NOON

FIRST, HOMES = (int(os.environ.get(name, "0")) for name in ("LOOSENING_SEED", "LOOSENING_HOMES"))
# These fail without the comparison of verdicts, of lost steps, of hidden sets and of gained steps, in that order.
SEEDS = range(FIRST, FIRST + HOMES) or (2, 4, 14, 18)
AREAS, LABELS = ["kitchen", "hall", "den"], ["night", "protected"]
THINGS = ["light.a", "light.b", "light.c", "switch.a", "switch.b", "input_boolean.a", "lock.a"]
GONE = ["light.gone", "switch.gone", "lock.gone"]
STRICTNESS = list(Decision).index


def generated_home(random):
    def place():
        return {"area": random.choice([*AREAS, None]), "labels": random.sample(LABELS, random.choice([0, 0, 1]))}

    def target():
        area, label = random.choice([*AREAS, "shed"]), random.choice([*LABELS, "new"])
        return random.choice(
            [
                *[f"area_id: {area}", f"label_id: {label}"] * 2,
                f"entity_id: {random.choice([*THINGS, *GONE, 'light.group'])}",
                f"entity_id: \"{{{{ area_entities('{area}') }}}}\"",
                f"entity_id: \"{{{{ label_entities('{label}') }}}}\"",
            ]
        )

    def steps():
        actions = ["homeassistant.turn_off", "light.turn_on", "switch.turn_on", "lock.unlock", "lock.lock"]
        return ", ".join(
            f"{{action: {random.choice(actions)}, target: {{{target()}}}}}" for _ in range(random.randint(1, 2))
        )

    home = RegistryHome(AREAS, LABELS)
    home.areas["den"]["labels"] = random.choice([[], ["night"]])
    home.device("parent", **place())
    home.device("child", parent_device_id="parent", **place())
    for id in THINGS:
        home.entity(id, device=random.choice([None, None, "parent", "child"]), **place())
    members = random.sample(["light.a", "light.b", "light.gone"], 2)
    home.entity("light.group", attributes={"entity_id": members}, platform="group", **place())
    home.routine("script.a", f"sequence: [{steps()}]", **place())
    for name in "ab":
        swept = random.choice([f"area_id: {random.choice(AREAS)}", f"label_id: {random.choice(LABELS)}"])
        by_id = f"trigger: state, entity_id: {random.choice([*THINGS, *GONE])}"
        trigger = random.choice([by_id, f"trigger: light.turned_on, target: {{{swept}}}"])
        home.routine(f"automation.{name}", f"{{triggers: [{{{trigger}}}], actions: [{steps()}]}}")
    return home


def generated_policy(random):
    kinds = ["light", "switch", "helper", "lock", "script", "automation"]
    text = f"version = 1\n[[allow]]\nkinds = {random.sample(kinds, random.randint(5, 6))}\n"
    for _ in range(random.randint(3, 6)):
        type = random.choice(["allow", "deny", "deny", "confirm", "confirm", "hide", "trust"])
        area, ids = random.choice([*AREAS, "shed"]), [random.choice([*THINGS, *GONE, "light.group"])]
        things = [f"areas = {[area]}", f"labels = {[random.choice([*LABELS, 'new'])]}", f"entities = {ids}"]
        things += [f"kinds = ['light', 'switch']\nexcept_areas = {[area]}", f"kinds = ['switch']\nexcept = {ids}"]
        keys = [random.choice(things), "optional = true", random.choice(["", "clients = ['guest']"])]
        if type == "allow" and keys[0].startswith(("areas", "labels")):
            keys.append(f"kinds = {kinds}")
        if type == "hide":
            keys.append(random.choice(["", "history = true", "knock_ons = false"]))
        else:
            extras = ["", "", "between = '22:00-06:00'", "actions = ['turn_off']"]
            keys.append(
                random.choice(extras + {"allow": ["actions = ['change']"], "trust": ["knock_ons = true"]}.get(type, []))
            )
        text += f"[[{type}]]\n" + "\n".join(keys) + "\n"
    return parse_policy(text, "the test")


def generated_request(random, home):
    def change_to(id):
        area, labels = (
            random.choice([*home.areas, None]),
            frozenset(random.sample(sorted(home.labels), 1)[: random.randint(0, 1)]),
        )
        if id in home.devices:
            return random.choice([DeviceUpdate(id, area_id=area), DeviceUpdate(id, labels=labels)])
        new_id = f"{id.partition('.')[0]}.{random.choice(['gone', 'new'])}"
        updates = [{"area_id": area}, {"labels": labels}] * 3 + [{"new_entity_id": new_id}] * 2 + [{"hidden": True}]
        return EntityUpdate(id, **random.choice(updates))

    # A routine's own place matters seldom, so it is changed less often than a device's.
    subjects = [id for id in (*home.entities, *home.devices) if "automation" not in id or random.random() < 0.3]
    changes = [change_to(id) for id in random.sample(subjects, random.choice([1, 1, 2]))]
    places = [AreaCreation("shed", "Shed"), LabelCreation("new", "New"), AreaDeletion("hall", "Hall")]
    places.append(LabelDeletion("night", "Night"))
    return changes + random.sample(places, random.choice([0, 0, 0, 1]))


def powers(home, policy):
    """Return how strictly each request is answered, and all that anyone can see, move or have an automation open."""
    graph = home.graph()
    bound, strictness, reach, direct = bind(policy, graph.home), {}, set(), set()
    clients = ["other", "guest"] if any(rule.clients for rule in policy.rules) else ["other"]
    for client, hour in (
        (client, hour) for client in clients for hour in ([12, 23] if policy.depends_on_time else [12])
    ):
        caller = Caller(client, client, Scope.MANAGE)
        view = bound.view(graph.home, caller)
        context = PlanContext(caller, view, bound, NOON.replace(hour=hour), False, None, None, None)
        judge = PolicyJudge(context)
        reach |= {(client, "sees the past of", entity.registry_id) for entity in view.past()}
        for entity in view:
            reach.add((client, "sees", entity.registry_id))
            editing = context.decide(Effect(entity, Change(Action.CHANGE))).decision
            strictness[client, hour, entity.registry_id, Action.CHANGE] = STRICTNESS(editing)
            for attempt in (each for each in on_entity(view, entity) if each.action is not Action.PULSE):
                effects = [step.effect for step in attempt.steps]
                decisions = {context.decide(own).decision for own in effects}
                if decisions == {Decision.ALLOW}:
                    direct |= {(client, hour, own.change.action, own.entity.registry_id) for own in effects}
                if Decision.DENY not in decisions:
                    effects += [each for own in list(effects) for each in expand_change(graph, judge, own).effects]
                worst = max(STRICTNESS(context.decide(effect).decision) for effect in effects)
                strictness[client, hour, entity.registry_id, attempt.action] = worst
                if worst == 0:
                    reach |= {(client, hour, effect.change.action, effect.subject.registry_id) for effect in effects}
    for id in ("script-a", "automation-a", "automation-b"):
        routine = next(entity for entity in graph.home.entities.values() if entity.registry_id == id)
        effects = expand_change(graph, judge, Effect(routine, Change(Action.RUN))).effects
        reach |= {(id, "opens", each.entity.registry_id) for each in effects if judge.opens(each) and not each.knock_on}
    return strictness, reach | {("stops every write",)} if bound.missing else reach, direct


def said_to_get_freer(home, cautions):
    """Return the registry IDs of what the owner was told would no longer affect an entity that gets a new ID."""
    told = " ".join(caution.reason for caution in cautions if "do that more freely" in caution.reason)
    entities = home.graph().home.entities.values() if told else ()
    names_only_some = "others" in told or "something hidden" in told
    return {entity.registry_id for entity in entities if names_only_some or f" {entity.id}" in told}


def gained(before, after, freer=()):
    looser = {key for key, strictness in after[0].items() if strictness < before[0].get(key, 0)}
    if freer:
        return {key for key in looser if key[2] not in freer} | (after[1] - before[1] - before[2])
    return looser | (after[1] - before[1])


async def test_no_sequence_of_changes_that_pass_lets_a_client_move_or_see_more():
    counts = Counter()
    for seed in SEEDS:
        random = Random(seed)
        home, policy = generated_home(random), generated_policy(random)
        first = before = powers(home, policy)
        shown = set()
        for _ in range(5):
            changes = generated_request(random, home)
            comparison = await home.compare(policy, *changes)
            after = powers(home.after(changes), policy)
            if comparison.loosenings:
                counts["denied" if gained(before, after) else "denied for a subset, or for what is not tried here"] += 1
                continue
            freer = said_to_get_freer(home, comparison.cautions)
            shown |= freer
            assert not gained(before, after, freer), (seed, changes)
            for subset in (each for size in range(1, len(changes)) for each in combinations(changes, size)):
                assert not gained(before, powers(home.after(subset), policy), freer), (seed, subset)
            counts["passed"] += 1
            home, before = home.after(changes), after
        assert not gained(first, before, shown), seed
    assert counts["passed"] > len(SEEDS) * 2, counts
    assert counts["denied"] > len(SEEDS) / 2, counts
    assert counts["denied"] > counts["denied for a subset, or for what is not tried here"], counts
