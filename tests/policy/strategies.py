"""Random policies, as TOML data, and random questions about the in-memory home."""

from dataclasses import dataclass, field

import tomli_w
from hypothesis import strategies as st

from ambient_bridge.home.effects import Decision, RoutineVersion
from tests.policy.house import house, judge

HOME = house()
IDS = sorted(HOME.entities)
DEVICES = [id for id in IDS if not HOME.entities[id].is_group]
KINDS = ["light", "switch", "lock", "gate", "blind", "climate", "script"]
ACTIONS = ["turn_on", "set", "open", "unlock", "delete"]
CLIENTS = ["parents", "kids"]
SERVICES = ["light.flash", "lock.ping"]
ROUTINES = ["script.bedtime", "automation.lock_up"]
VERSIONS = [RoutineVersion(id, fingerprint) for id in ROUTINES for fingerprint in ("pinned", "edited")]


def some(values, most=3):
    return st.lists(st.sampled_from(values), min_size=1, max_size=most, unique=True)


_THINGS = {
    "kinds": some(KINDS, 6),
    "entities": some(IDS, 6) | some(sorted({*IDS} - {*DEVICES})),
    "areas": some(sorted(HOME.areas)),
    "floors": some(sorted(HOME.floors)),
    "labels": some(sorted(HOME.labels)),
    "clients": some(CLIENTS),
    "except": some(IDS),
}
_DEEDS = _THINGS | {
    "actions": some(ACTIONS),
    "services": some(SERVICES),
    "between": st.lists(st.integers(0, 23), min_size=2, max_size=2, unique=True).map("{0[0]}:00-{0[1]}:00".format),
}


def _keys(choices, least=0):
    """Few keys a rule, or hardly any rule would match."""
    likely = [*sorted(choices), *sorted(choices.keys() & {"actions", "entities"}) * 2]
    chosen = st.lists(st.sampled_from(likely), min_size=least, max_size=2)
    return chosen.flatmap(lambda keys: st.fixed_dictionaries({key: choices[key] for key in keys}))


_TRUSTED = _DEEDS | {
    "in": some(ROUTINES),
    "knock_ons": st.just(True),
    "until": st.integers(0, 23).map("2026-06-01 {}:00".format),
}


def _as_trust(rule):
    pins = {"definitions": dict.fromkeys(ROUTINES, "pinned")} if "in" in rule else {}
    return rule | pins if rule.keys() - {"except", "between", "until"} else rule | {"kinds": KINDS}


_RANGE = st.lists(st.integers(0, 10), min_size=2, max_size=2).map(lambda ends: {"min": min(ends), "max": max(ends)})
RULES = {
    "allow": _keys(_DEEDS).map(
        lambda rule: rule if {"entities", "services"} & rule.keys() else {"kinds": KINDS} | rule
    ),
    "deny": _keys(_DEEDS, 1),
    "confirm": _keys(_DEEDS),
    "limit": st.builds(lambda rule, range: rule | {"value": range}, _keys(_DEEDS), _RANGE),
    "hide": _keys(_THINGS, 1),
    "trust": _keys(_TRUSTED).map(_as_trust),
}


def policies(types=tuple(RULES)):
    return st.fixed_dictionaries({type: st.lists(RULES[type], max_size=4 if type == "allow" else 2) for type in types})


@dataclass(frozen=True)
class Question:
    action: str
    entity: str
    client: str
    hour: int
    scope: str
    more: dict = field(default_factory=dict)

    def put_to(self, policy, **changed) -> Decision:
        given = {"client": self.client, "at": f"{self.hour:02}:00", "scope": self.scope} | self.more | changed
        return judge(tomli_w.dumps(policy), self.action, self.entity, home=HOME, **given).decision


def questions(actions=ACTIONS, **extra):
    more = {
        "same_as": some(ACTIONS[:-1], 1),
        "implies": some(ACTIONS[:-1], 1),
        "values": st.fixed_dictionaries({"value": st.integers(-1, 11)}),
        "service": st.sampled_from([None, None, *SERVICES]),
        "step_service": st.sampled_from(SERVICES),
        "inside": some(VERSIONS, 2).map(tuple),
    }
    return st.builds(
        Question,
        st.sampled_from(actions),
        st.sampled_from(DEVICES),
        st.sampled_from(CLIENTS),
        st.integers(0, 23),
        st.sampled_from(["manage", "control", "manage", "control", "read"]),
        st.fixed_dictionaries({}, optional=more | extra),
    )
