"""What the search finds, what it must not take for a reference, and when it says that it may have missed one."""

import pytest
import yaml

from ambient_bridge.home.routines.index import Index
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.home.wiring import Wiring
from ambient_bridge.hub.dashboards import Dashboard, DashboardConfig, Source
from ambient_bridge.hub.syntax.routines import parse_automation, parse_script
from ambient_bridge.references import search
from ambient_bridge.references.index import ReferenceIndex
from ambient_bridge.references.library import Library
from ambient_bridge.views.reference_list import ReferenceSearch, reference_list
from tests.views.homes import home_of, said, thing

ACTIONS = frozenset({"light.turn_on", "light.toggle", "scene.create", "scene.turn_on", "notify.phone", "group.set"})
DESK_UUID = "d" * 32


def configured(automation=None, script=None, card=None, wiring=None, extra=(), hidden=(), only_areas=None, view="main"):
    """Return a library and a home with one automation, one script and one card, each given as YAML."""
    automations = {"automation.a": parse_automation(yaml.safe_load(automation))} if automation else {}
    scripts = {"script.s": parse_script(yaml.safe_load(script))} if script else {}
    config = {"views": [{"path": view, "cards": [yaml.safe_load(card)]}]} if card else {}
    dashboards = [(Dashboard("my-home", "Mine", "storage"), DashboardConfig(Source.STORAGE, config))]
    entities = [
        thing("light.desk", area_id="study", registry_id=DESK_UUID),
        thing("sensor.pump_1"),
        thing("sensor.warmth"),
        *map(thing, (*automations, *scripts, *(wiring or ()))),
        *extra,
    ]
    library = Library(Index(automations), Index(scripts), wiring or {}, ACTIONS, dashboards=dashboards)
    return library, VisibleHome(home_of(*entities).whole, frozenset(hidden), only_areas=only_areas)


def find(entity_id=None, **configuration):
    index = ReferenceIndex(*configured(**configuration))
    return said(reference_list(index, ReferenceSearch(entity_id=entity_id)))


def values(answer, field):
    return [row.get(field) for row in answer["references"]]


IN_A_SCRIPT = [
    "sequence: [{action: light.turn_on, entity_id: 'light.other, light.X'}]",
    "sequence: [{action: light.turn_on, target: {area_id: kitchen, exclude: {entity_id: light.X}}}]",
    "sequence: [{action: notify.phone, data: {group_members: [light.X]}}]",
    "sequence: [{parallel: [{delay: 1}, {action: notify.phone, data: {lamp: light.X}}]}]",
    """sequence: [{condition: "{{ expand(['light.X', 'light.other']) | count }}"}]""",
    """sequence: [{action: notify.phone, data: {message: "{{ states.light.X.state }}"}}]""",
    """sequence: [{action: light.turn_on, entity_id: "{% if a %}light.X{% else %}light.other{% endif %}"}]""",
    """{variables: {room: X}, sequence: [{action: light.turn_on, entity_id: "light.{{ room }}"}]}""",
    """{variables: {room: X}, sequence: [{condition: "{{ is_state('light.' ~ room, 'on') }}"}]}""",
    "{variables: {levels: {light.X: 3}}, sequence: []}",
    "{variables: {lamps: 'light.other, light.X'}, sequence: []}",
    "{fields: {lamp: {default: light.X}}, sequence: []}",
]
IN_A_CARD = [
    "{type: entities, entities: [light.X]}",
    "{type: picture-elements, elements: [{type: conditional, elements: [{type: state-icon, entity: light.X}]}]}",
    "{type: tile, visibility: [{condition: state, entity: light.X, state: 'on'}]}",
    "{tap_action: {action: perform-action, perform_action: light.toggle, target: {entity_id: [light.X]}}}",
    "{type: button, hold_action: {action: call-service, service: light.toggle, service_data: {entity_id: light.X}}}",
    "{type: 'custom:power-flow', lamp: light.X}",
    """{type: markdown, content: "It is {{ states('light.X') }}"}""",
    """{type: 'custom:mushroom-template-card', entity: light.other, primary: "{{ states(entity) }}", x: light.X}""",
    """{type: 'custom:button-card', name: "[[[ return states['light.X'].state ]]]"}""",
    "{type: 'custom:decluttering-card', template: t, variables: [{lamp: light.X}], card: {entity: '[[lamp]]'}}",
]


@pytest.mark.parametrize(("where", "text"), [*(("script", t) for t in IN_A_SCRIPT), *(("card", t) for t in IN_A_CARD)])
def test_a_reference_is_found_whether_or_not_its_entity_is_there(where, text):
    def ask(entity_id, name):
        return find(entity_id, extra=[thing("light.other")], **{where: text.replace("X", name)})

    for answer in (ask("light.desk", "desk"), ask("light.old", "old"), ask(None, "old")):
        assert answer["total"] >= 1
        assert answer["complete"]
    assert set(values(ask(None, "old"), "missing")) == {"light.old"}
    assert ask(None, "desk")["total"] == ask("sensor.warmth", "desk")["total"] == 0


@pytest.mark.parametrize(
    "step",
    [
        """{condition: "{{ trigger.to_state.state == 'light.old' and event_type == 'timer.finished' }}"}""",
        "{action: notify.phone, data: {message: light.old, image: camera.jpg, site: weather.com, icon: lock.old}}",
        "{action: notify.phone, data: {url: 'https://weather.example/image.old', password: light.secret}}",
        """{variables: {which: light.turn_on, other: "{{ 'light.toggle' if a else 'light.turn_on' }}"}}""",
        """{condition: "{{ states('sensor.pump_' ~ n) and states('sensor.pump' ~ n) }}"}""",
        """{sequence: [{variables: {stem: sensor.pump}}, {condition: "{{ states(stem ~ n) }}"}]}""",
        """{condition: "{{ states | selectattr('entity_id', 'search', 'sensor.old') | list }}"}""",
        """{condition: "{{ x.startswith('light.old') or 'light.older' in x }} {# states('light.old') #}"}""",
        "{sequence: [{action: scene.create, data: {scene_id: before}}, {scene: scene.before}]}",
        "{sequence: [{action: group.set, data: {object_id: made}}, {action: light.turn_on, entity_id: group.made}]}",
        "{domain: mobile_app, type: notify, device_id: printer, message: Hello}",
        "{event: light.old, event_data: {device_id: remote_1, area_id: 4}, alias: light.old}",
        "{action: light.turn_on, entity_id: all}",
    ],
)
def test_what_only_looks_like_an_id_is_no_alarm(step):
    assert find(script=f"sequence: [{step}]")["total"] == 0


def test_what_is_switched_off_is_marked():
    condition = "{condition: state, entity_id: light.old, state: 'on', enabled: false}"
    branch = f"{{if: [{condition}], then: [{{action: light.turn_on, entity_id: light.old}}]}}"
    answer = find(automation=f"{{conditions: [{condition}], actions: [{branch}]}}")
    assert dict(zip(values(answer, "path"), values(answer, "step_disabled"), strict=True)) == {
        "action/0/then/0": None,
        "condition": True,
        "action/0": True,
    }


@pytest.mark.parametrize(
    ("configuration", "in_doubt"),
    [
        ({"script": """sequence: [{condition: "{{ states('sensor.pump_' ~ n) }}"}]"""}, "sensor.pump_1"),
        ({"script": """sequence: [{action: light.turn_on, entity_id: "{{ lamp }}"}]"""}, "light.desk"),
        ({"card": """{name: "[[[ return states['sensor.pump_' + n].state ]]]"}"""}, "sensor.pump_1"),
        ({"card": "{entity: 'sensor.pump_[[n]]'}"}, "sensor.pump_1"),
        ({"card": "{type: 'custom:auto-entities', filter: {include: [{domain: light}]}}"}, "light.desk"),
        ({"wiring": {"light.copy": Wiring(unread_sources=frozenset({"light"}), platform="group")}}, "light.desk"),
    ],
)
def test_a_gap_counts_for_the_entities_that_it_may_hide(configuration, in_doubt):
    answer = find(in_doubt, **configuration)
    assert (answer["complete"], len(answer["unchecked"]), answer["total"]) == (False, 1, 0)
    assert find("sensor.warmth", **configuration)["complete"]


def test_what_cannot_be_read_at_all_is_a_gap_unless_it_is_hidden():
    wiring = {"sensor.made": Wiring(unread_sources=frozenset({"timer"}), platform="template")}
    unread = {"wiring": wiring, "extra": [thing("automation.unloaded")]}
    assert len(find("light.desk", **unread)["unchecked"]) == len(find(**unread)["unchecked"]) == 2
    assert find(**unread, hidden=["sensor.made", "automation.unloaded"])["complete"]

    broken = [(Dashboard("my-home", "Mine", "yaml"), DashboardConfig(Source.UNREADABLE, {}))]
    index = ReferenceIndex(Library(Index(), Index(), dashboards=broken), home_of())
    assert reference_list(index, ReferenceSearch()).unchecked == [
        "Home Assistant cannot load these dashboards: my-home."
    ]

    hue = [thing("scene.relax", platform="hue"), thing("light.bulb", platform="hue")]
    assert [find(id, extra=hue)["complete"] for id in ("light.bulb", "light.desk", None)] == [False, True, True]


def test_indirect_uses_say_what_they_go_through():
    group = thing("group.lamps", members=("light.desk",))
    card = "{cards: [{type: area, area: study}, {entity: group.lamps}, {tap_action: {service: script.s}}]}"
    script = "sequence: [{action: light.turn_on, target: {area_id: study}}]"
    answer = find("light.desk", script=script, card=card, extra=[group])
    assert [(row["id"], row["by"], row.get("via")) for row in answer["references"]] == [
        ("script.s", "area", None),
        ("group.lamps", "id", None),
        ("my-home", "area", None),
        ("my-home", "group", ["group.lamps"]),
        ("my-home", "script", ["script.s"]),
    ]
    concealed = find("light.desk", script=script, card=card, extra=[group], hidden=["script.s", "group.lamps"])
    assert values(concealed, "by") == ["area"]


def test_a_persons_trackers_are_references():
    person = thing("person.ann", attributes={"device_trackers": ["device_tracker.old", "device_tracker.phone"]})
    answer = find(extra=[person, thing("device_tracker.phone")], hidden=["device_tracker.phone"])
    assert (values(answer, "missing"), values(answer, "id")) == (["device_tracker.old"], ["person.ann"])


def test_nothing_hidden_or_secret_shows_in_a_place():
    card = f"{{light.desk: {{entity: sensor.warmth}}, CANARY-key: {{entity: light.old}}, entity_id: {DESK_UUID}}}"
    home = {"card": card, "hidden": ["light.desk"], "view": "light.desk"}
    assert values(find("sensor.warmth", **home), "path") == values(find(**home), "path") == ["/views/0/cards/0"]
    assert values(find(**home), "view") == ["0"]
    assert find(DESK_UUID, **home) | {"entity_id": ""} == find("e" * 32, **home) | {"entity_id": ""}


def test_a_guest_learns_nothing_of_other_rooms():
    script = "sequence: [{action: light.turn_on, target: {area_id: [old_room, kitchen]}}]"
    guest = {"script": script, "card": "{entities: [light.desk, light.old]}", "only_areas": {"study"}}
    for answer in (find(**guest), find("light.desk", **guest), find("light.old", **guest)):
        assert (answer["total"], answer["complete"]) == (0, False)


async def test_only_what_would_break_with_a_new_id_is_named_by_it(monkeypatch):
    steps = f"[{{action: light.turn_on, target: {{entity_id: {DESK_UUID}, area_id: study}}}}]"
    sources = {"entity_id": ["sensor.warmth"]}
    helpers = {"binary_sensor.warm": "threshold", "sensor.most": "min_max"}
    library, home = configured(
        script=f"sequence: {steps}",
        card="{entity: light.desk}",
        wiring={id: Wiring(references=sources, platform=platform) for id, platform in helpers.items()},
        extra=[thing(id, platform=platform, config_entry_id=id) for id, platform in helpers.items()],
    )

    async def read(*_):
        return library

    monkeypatch.setattr(search, "read_whole_library", read)
    answer = await search.references_to(None, None, home, ["light.desk", "sensor.warmth", "sensor.pump_1"])
    assert {id: [use.referrer.id for use in uses] for id, uses in answer.found.items()} == {
        "light.desk": ["my-home"],
        "sensor.warmth": ["sensor.most"],
        "sensor.pump_1": [],
    }
    assert answer.complete


def test_a_row_that_calls_a_script_is_found_and_a_views_name_keeps_its_secret():
    row = "{type: entities, entities: [{type: call-service, name: Go, action: script.s}]}"
    answer = find("script.s", script="sequence: []", card=row, view="The guest password is CANARY")
    assert values(answer, "view") == ["The guest password [redacted]"]
    assert values(find(card=row), "missing") == ["script.s"]


def test_a_filter_that_is_a_template_leaves_the_search_incomplete():
    card = """{type: 'custom:auto-entities', filter: {template: "{{ integration_entities('hue') }}"}}"""
    assert not find("light.desk", card=card)["complete"]
