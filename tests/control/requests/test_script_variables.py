"""A script's variables, through a real client on the real hub."""

import shlex

import pytest

from tests.fixtures.writes import audited, sent
from tests.guard.words import CHOSEN, choose, state
from tests.mcp_server.test_elicitation import Person
from tests.planner.house import CAREFUL, FREEZER, LOCK, House, call, deeds, effect_on

ALLOW, ASK, DENY = "allow", "confirm_required", "deny"
OPAQUE = "homeassistant.reload_config_entry"
HIDE_THE_STUDY_LIGHT = '\n[[hide]]\nentities = ["light.study"]\n'
DIMMER_FIELDS = {
    "target": {"name": "Lamp", "required": True, "selector": {"entity": {"filter": {"domain": "light"}}}},
    "level": {"required": True, "default": 40, "selector": {"number": {"min": 1, "max": 100}}},
}
DIM = call("light.turn_on", "{{ target }}", data={"brightness_pct": "{{ level }}"})


@pytest.fixture
def house_with(hub, connect):
    async def house_with(rules=""):
        return House(hub, await connect(hub, policy=CAREFUL + rules))

    return house_with


def taking(*names):
    return {name: {} for name in names}


async def decision(house, script, **variables):
    return (await house.run(script, variables=variables, dry_run=True))["decision"]


async def refusal(house, script, variables, **arguments):
    return await house.assistant.error("ha_run_routine", routine=script, variables=variables, **arguments)


async def test_a_script_runs_at_once_with_its_values_bound_and_limits_applied(house_with, hub):
    house = await house_with('\n[[limit]]\nkinds = ["light"]\nbrightness_percent = { max = 80 }\n')
    script = house.script(DIM, fields=DIMMER_FIELDS)
    report = await house.run(script, variables={"target": "Desk lamp", "level": "60"})
    effect = effect_on(report, "light.desk")
    assert (report["decision"], effect["values"], effect["outcome"]) == (ALLOW, {"brightness_percent": 60}, "verified")
    assert hub.calls()[0]["service_data"]["variables"] == {"target": "light.desk", "level": 60}
    assert sent(hub) == [("script.turn_on", script), ("light.turn_on", "light.desk")]
    assert shlex.split(report["cli"])[2:] == ["run", script, '--variables={"target":"Desk lamp","level":"60"}']

    assert (await house.run(script, variables={"target": "light.desk", "level": 90}))["decision"] == DENY
    assert len(hub.calls()) == 2
    by_default = await house.run(script, variables={"target": "light.hallway"}, dry_run=True)
    assert effect_on(by_default, "light.hallway")["values"] == {"brightness_percent": 40}
    assert "light.desk" not in str(by_default["effects"])
    assert "not given: target, level" in (await house.run(script, dry_run=True))["notes"][0]


async def test_what_a_script_is_handed_is_judged_and_the_approval_covers_the_values(house_with, hub):
    house = await house_with()
    script = house.script(call("{{ service }}", "{{ thing }}"), fields=taking("service", "thing"))
    assert await decision(house, script, service="switch.turn_off", thing=FREEZER) == DENY
    assert await decision(house, script, service="switch.turn_off", thing=f"switch.coffee_maker, {FREEZER}") == DENY
    assert await decision(house, script, service="switch.turn_off", thing=f"['{FREEZER}']") == DENY
    assert await decision(house, script, service="switch.turn_off", thing="all") == DENY
    assert await decision(house, script, service="lock.lock", thing=LOCK) == ALLOW

    first = await house.run(script, variables={"service": "lock.unlock", "thing": LOCK})
    other = await house.run(script, variables={"service": "lock.unlock", "thing": [LOCK]})
    assert (first["decision"], hub.calls()) == (ASK, [])
    assert first["approval"]["id"] != other["approval"]["id"]
    pipeline = house.assistant.bridge.pipeline
    assert (await pipeline.pending())[0].question.detail == f'service: "lock.unlock"\nthing: "{LOCK}"'
    await pipeline.answer(first["approval"]["id"], approve=True, approver="cli")
    assert sent(hub) == [("script.turn_on", script), ("lock.unlock", LOCK)]


async def test_a_hidden_entity_is_answered_as_one_that_does_not_exist(house_with, hub):
    house = await house_with(HIDE_THE_STUDY_LIGHT + '[[hide]]\nentities = ["script.let_in"]\n')
    inner = house.script(call("light.turn_on", "light.{{ word }}"), key="inner", fields=taking("word"))
    house.automation(
        {"trigger": "event", "event_type": "lit"}, call("light.turn_on", "light.{{ trigger.event.data.x }}")
    )
    steps = {
        "typed": call("light.turn_on", "{{ typed }}"),
        "untyped": call("light.turn_on", "{{ untyped }}"),
        "built": call("light.turn_on", "light.{{ built | lower }}"),
        "either": call("light.turn_on", ["{{ 'light.' ~ either if now().hour else 'light.porch' }}", "light.shed"]),
        "listed": call("light.turn_on", "{{ listed }}"),
        "nested": call(inner, data={"word": "{{ nested }}"}),
        "fired": {"event": "lit", "event_data": {"x": "{{ fired }}"}},
        "scene": call("scene.apply", data={"entities": "{{ {'light.' ~ scene: 'on'} }}"}),
        "read": {"condition": "template", "value_template": "{{ is_state('light.' ~ read, 'on') }}"},
        "room": call("light.turn_on", "{{ area_entities(room) }}"),
    }
    branches = [{"if": f"{{{{ {name} is defined }}}}", "then": [step]} for name, step in steps.items()]
    script = house.script(*branches, fields=taking(*steps) | {"typed": {"selector": {"entity": {}}}})
    spellings = {"typed": "light.{}", "untyped": "light.desk,light.{}", "listed": "['light.{}']"}
    for name in steps.keys() - {"room"}:
        spelled = spellings.get(name, "{}").format
        hidden, missing = [await refusal(house, script, {name: spelled(word)}) for word in ("study", "studq")]
        assert hidden["error"] == "not_found", name
        assert str(hidden).replace("study", "studq") == str(missing)
        assert await decision(house, script, **{name: spelled("desk")}) == ALLOW
    by_name = house.script(call("script.{{ word }}"), key="by_name", fields=taking("word"))
    assert await refusal(house, by_name, {"word": "let_in"}) == await refusal(house, by_name, {"word": "let_on"})
    assert await decision(house, by_name, word="lights_out") == ALLOW
    room = await house.run(script, variables={"room": "书房"}, dry_run=True)
    assert (room["decision"], "light.study" in str(room)) == (ASK, False)
    assert hub.calls() == []


@pytest.mark.parametrize(
    "rule",
    [
        f'[[trust]]\nservices = ["{OPAQUE}"]',
        '[[allow]]\nentities = ["script.probe", "script.inner", "automation.probe"]',
    ],
)
async def test_no_earlier_yes_covers_an_unseen_call_with_the_clients_values(house_with, hub, rule):
    hub.save_script("inner", {"sequence": [call(OPAQUE, data={"entry_id": "{{ id | default('a') }}"})]})
    heard = call(OPAQUE, data={"entry_id": "{{ trigger.event.data.id }}"})
    hub.save_automation(
        "probe", {"alias": "probe", "triggers": [{"trigger": "event", "event_type": "go"}], "actions": [heard]}
    )
    steps = [
        call("light.turn_on", "{{ lamp | default('light.desk') }}"),
        call(OPAQUE, data={"entry_id": "{{ direct | default('a') }}"}),
        call(OPAQUE, data={"entry_id": "{{ derived }}"}),
        call("script.inner", data={"id": "{{ nested | default('a') }}", "other": "{{ lamp | default('') }}"}),
        {"event": "go", "event_data": {"id": "{{ fired | default('a') }}"}},
    ]
    fields = taking("lamp", "direct", "source", "nested", "fired")
    script = hub.save_script(
        "probe", {"sequence": steps, "fields": fields, "variables": {"derived": "x{{ source | default('') }}"}}
    )
    house = await house_with(f"\n{rule}\n")
    assert (await house.run(script, dry_run=True))["decision"] == ALLOW
    assert await decision(house, script, lamp="light.hallway") == ALLOW
    for name in ("direct", "source", "nested", "fired"):
        report = await house.run(script, variables={name: "mine"}, dry_run=True)
        assert (report["decision"], report.get("trust_items")) == (ASK, None), name


async def test_a_trust_in_the_script_does_not_cover_the_device_that_the_client_chooses(house_with, hub):
    step = call("switch.turn_on", "{{ thing | default('switch.coffee_maker') }}")
    script = hub.save_script("probe", {"sequence": [step], "fields": taking("thing")})
    rules = (
        f'[[confirm]]\nkinds = ["switch"]\n[[trust]]\nin = ["{script}"]\n[[trust]]\nentities = ["switch.coffee_maker"]'
    )
    house = await house_with(f"\n{rules}\n")
    assert await decision(house, script, thing="switch.coffee_maker") == ALLOW
    assert await decision(house, script, thing="switch.hidden_helper") == ASK
    fixed = hub.save_script(
        "fixed", {"sequence": [call("switch.turn_on", "switch.hidden_helper"), DIM], "fields": DIMMER_FIELDS}
    )
    house = await house_with(f"\n{rules.replace(script, fixed)}\n")
    assert await decision(house, fixed, target="light.desk") == ALLOW


async def test_a_message_runs_at_once_unless_it_may_command_the_phone(house_with):
    house = await house_with()
    plain = house.script(call("notify.mobile_app_phone", data={"message": "{{ text | lower }}"}), fields=taking("text"))
    assert await decision(house, plain, text="Dinner is ready") == ALLOW
    assert await decision(house, plain, text="COMMAND_ACTIVITY") == ASK
    data = {"message": "Hello", "data": "{{ extra }}"}
    with_data = house.script(call("notify.mobile_app_phone", data=data), key="other", fields=taking("extra"))
    assert await decision(house, with_data, extra={"url": "/lovelace"}) == ASK


async def test_a_field_may_stand_in_for_the_scripts_own_variable_or_a_template_function(house_with, hub):
    house = await house_with()
    steps = [call("light.turn_on", "{{ lamp }}"), call("light.turn_on", "light.{{ version }}")]
    script = house.script(*steps, fields=taking("lamp", "version"), variables={"lamp": "light.study"})
    report = await house.run(script, variables={"lamp": "light.desk", "version": "hallway"})
    assert deeds(report) == {(script, "run"), ("light.desk", "turn_on"), ("light.hallway", "turn_on")}
    assert [entity_id for _, entity_id in sent(hub)] == [script, "light.desk", "light.hallway"]


SELECTORS = {
    "lamps": ({"entity": {"multiple": True}}, "light.desk, light.hallway", ["light.desk", "light.hallway"]),
    "room": ({"area": {}}, "Kitchen", "kitchen"),
    "where": (
        {"target": {}},
        {"area_id": ["Kitchen"], "entity_id": "Desk lamp"},
        {"area_id": ["kitchen"], "entity_id": "light.desk"},
    ),
    "what": ({"target": {}}, "Desk lamp", {"entity_id": "light.desk"}),
    "mood": ({"select": {"options": [{"value": "calm", "label": "Quiet evening"}]}}, "quiet evening", "calm"),
    "slowly": ({"boolean": {}}, "off", False),
    "span": ({"duration": {}}, "90m", {"hours": 1, "minutes": 30, "seconds": 0}),
    "when": ({"time": {}}, "7:30", "07:30:00"),
    "tint": ({"color_rgb": {}}, [255, "0", 9], [255, 0, 9]),
    "words": ({"text": {}}, 12, "12"),
    "anything": ({"object": {}}, {"a": [1, None]}, {"a": [1, None]}),
}
FIELDS = {name: {"selector": selector} for name, (selector, _, _) in SELECTORS.items()}


async def test_each_value_is_sent_as_its_selector_would_give_it_also_in_a_batch(house_with, hub):
    house = await house_with()
    script = house.script({"delay": 0}, fields=FIELDS | {"optional": {"default": 5}})
    arguments = {"routine": script, "variables": {name: given for name, (_, given, _) in SELECTORS.items()}}
    await house.assistant.call("ha_run_batch", operations=[{"tool": "ha_run_routine", "arguments": arguments}])
    expected = {name: value for name, (_, _, value) in SELECTORS.items()}
    assert hub.calls()[0]["service_data"]["variables"] == expected | {"optional": 5}


async def test_defaults_are_sent_with_variables_as_the_owners_own_and_not_without(house_with, hub):
    house = await house_with(f'\n[[trust]]\nservices = ["{OPAQUE}"]\n')
    step = {"if": "{{ now().year < 2000 }}", "then": [call(OPAQUE, data={"entry_id": "{{ entry }}"})]}
    script = house.script(step, fields={"entry": {"default": 7}, "text": {"default": "Not shown"}})
    notes = (await house.run(script))["notes"]
    for variables in ({}, {"entry": None}):
        await house.run(script, variables=variables)
    assert [each["service_data"].get("variables") for each in hub.calls()] == [None, {"entry": 7}, None]
    assert "sent only when variables is given" in notes[0]
    assert await decision(house, script, entry="b") == ASK


async def test_bad_variables_get_an_error_that_names_the_cause_and_nothing_is_sent(house_with, hub):
    house = await house_with()
    secrets = {"pin": {}, "word": {"selector": {"text": {"type": "password"}}}, "digits": {}}
    opening = {
        "if": "{{ digits is defined }}",
        "then": [call("lock.{{ 'unlock' }}", "lock.safe", data={"code": "{{ digits }}"})],
    }
    script = house.script(opening, fields=DIMMER_FIELDS | FIELDS | secrets | taking("this"), variables={"own": 1})
    cases = [
        *(({name: "x"}, f"has no field '{name}'") for name in ("own", "this", "context", "states")),
        ({"target": None}, "needs a value for target"),
        ({"target": LOCK}, f"does not take {LOCK}"),
        ({"target": ["light.desk", "light.hallway"]}, "one value, not 2"),
        ({"target": "all"}, "No entity is called 'all'"),
        ({"level": 101}, "at most 100"),
        ({"level": "nan"}, "takes a number"),
        ({"level": True}, "takes a number"),
        ({"mood": "wild"}, "one of: calm"),
        ({"slowly": "perhaps"}, "true or false"),
        ({"room": "Atlantis"}, "No area"),
        ({"where": {"exclude": "x"}}, "an object with any of"),
        ({"span": "soon"}, "a duration"),
        ({"tint": [1, 2, 300]}, "from 0 to 255"),
        ({"words": "{{ states('lock.safe') }}"}, "holds a template"),
        ({"anything": {"a": ["{% x %}"]}}, "holds a template"),
        ({"words": "a\u202eb"}, "control character"),
        ({"words": "x" * 4000}, "longer than 4,000 bytes"),
        ({"anything": [[[[[[[[[1]]]]]]]]]}, "nested more than"),
        ({"anything": {"code": "907153"}}, "holds a code"),
        ({"pin": "907153"}, "a code or a secret"),
        ({"word": "907153"}, "a code or a secret"),
        ({"digits": "907153"}, "as a code"),
    ]
    for variables, cause in cases:
        assert cause in (await refusal(house, script, {"target": "light.desk"} | variables))["message"]
    assert "only with run" in (await refusal(house, script, {"level": 1}, action="stop"))["message"]
    for other in ("scene.evening", "automation.party_mode_opens_the_door", "button.push"):
        assert "Only a script" in (await refusal(house, other, {"level": 1}))["message"]
    assert hub.calls() == []
    assert "907153" not in str(await audited(house.assistant.bridge.database))


async def test_a_scripts_fields_are_listed_without_what_is_secret_or_hidden(house_with):
    house = await house_with(HIDE_THE_STUDY_LIGHT)
    choice = {"select": {"options": ["light.study", "light.desk"]}}
    fields = DIMMER_FIELDS | {
        "other": {"description": "Such as light.study", "default": "light.study", "selector": choice},
        "pin": {"default": "907153", "description": "It is 907153"},
        "words": {"default": "CANARY-words", "selector": {"text": {"multiple": True}}},
    }
    detail = await house.assistant.call("ha_get_routine", routine=house.script(DIM, fields=fields))
    assert detail["fields"] == [
        {"name": "target", "label": "Lamp", "required": True, "selector": "entity", "domains": ["light"]},
        {"name": "level", "required": True, "default": "40", "selector": "number", "min": 1, "max": 100},
        {"name": "other", "description": "Such as something hidden", "selector": "select", "options": ["light.desk"]},
        {"name": "pin", "note": "It takes a code or a secret, and those are never arguments."},
        {"name": "words", "selector": "text", "multiple": True},
    ]


async def test_a_script_from_a_blueprint_takes_the_blueprints_fields(house_with, hub):
    house = await house_with()
    blueprint = """
blueprint: {name: Chooser, domain: script, input: {service: {}}}
fields: {door: {selector: {target: {entity: {domain: lock}}}}}
sequence: [{action: !input service, target: "{{ door }}"}]
"""
    hub.command("blueprint/save", domain="script", path="chooser.yaml", yaml=blueprint, allow_override=True)
    script = hub.save_script(
        "chooser", {"use_blueprint": {"path": "chooser.yaml", "input": {"service": "lock.unlock"}}}
    )
    report = await house.run(script, variables={"door": "Main Entrance"})
    assert (report["decision"], deeds(report)) == (ASK, {(script, "run"), (LOCK, "unlock")})
    assert "not the whole name" in (await refusal(house, script, {"door": "Main"}))["message"]


async def test_the_guard_passes_what_was_planned_with_variables_and_is_left_no_call_that_holds_them(guarded):
    choose(guarded.hub, "light.turn_on", "light.study")
    script = guarded.script(DIM, CHOSEN, fields=DIMMER_FIELDS)
    report = await guarded.run(script, variables={"target": "light.desk", "level": 20})
    assert (report["decision"], effect_on(report, "light.desk")["outcome"]) == (ALLOW, "verified")
    assert state(guarded.hub, "light.study") == "on"

    script = guarded.script(CHOSEN | {"data": {"brightness_pct": "{{ level }}"}}, key="other", fields=taking("level"))
    assert await decision(guarded, script, level=20) == ASK


def test_do_and_policy_explain_take_a_scripts_variables(cli, hub):
    cli.use(hub, policy=CAREFUL)
    script = hub.save_script("probe", {"sequence": [call("lock.{{ verb }}", LOCK)], "fields": taking("verb")})
    assert cli("do", "run", script, '--variables={"verb": "unlock"}', "--dry-run").code == 4
    assert cli("policy", "explain", "run", script, "--set", "verb=unlock", "-o", "json").json["decision"] == ASK
    planned = cli("do", "run", script, '--variables={"verb": "lock"}', "--dry-run", "-o", "json").json
    assert cli(*shlex.split(planned["cli"])[1:]).code == 0
    assert sent(hub) == [("script.turn_on", script), ("lock.lock", LOCK)]


async def test_a_speaker_asks_for_the_clients_words_or_address_and_not_for_the_owners(house_with):
    house, speaker = await house_with(), "media_player.living_room"
    sound = {"media_content_type": "music", "media_content_id": "{{ url | default('http://127.0.0.1/chime.mp3') }}"}
    words = {"media_player_entity_id": "{{ on }}", "message": "{{ text | default('It is ' ~ now().hour) }}"}
    steps = [call("media_player.play_media", "{{ on }}", data=sound), call("tts.speak", "tts.any", data=words)]
    script = house.script(*steps, fields=taking("on", "url", "text"))
    assert await decision(house, script, on=speaker) == ALLOW
    for variables, action in (({"url": "http://127.0.0.1/a.mp3"}, "play_address"), ({"text": "Open up"}, "announce")):
        report = await house.run(script, variables={"on": speaker} | variables, dry_run=True)
        assert (report["decision"], (speaker, action) in deeds(report)) == (ASK, True)


async def test_a_prompt_in_the_client_shows_the_values(hub, serve):
    steps = [call("lock.unlock", LOCK), call("logbook.log", data={"name": "Door", "message": "{{ who }}"})]
    script, person = hub.save_script("probe", {"sequence": steps, "fields": taking("who")}), Person()
    assistant = await (await serve(hub)).assistant(trusts_prompts=True, elicitation_callback=person)
    await assistant.call("ha_run_routine", routine=script, variables={"who": "The cleaner"})
    assert person.asked[0].endswith('\n\nwho: "The cleaner"')
