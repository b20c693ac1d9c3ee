"""What homes commonly write comes out precisely. That nothing is missed is shown by the generated templates."""

import pytest

from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.templates import inspection
from ambient_bridge.home.templates.evaluate import NOTHING_READ, Environment, Reads, evaluate, state_of
from ambient_bridge.home.templates.values import UNDEFINED, UNKNOWN, between, constant, one_of, record
from ambient_bridge.redaction import REDACTED, SHORTENED
from tests.home.templates.small_home import ENVIRONMENT, VARIABLES
from tests.home.templates.within import is_within

LIGHTS = {"light.hall", "light.den", "light.both"}
EVERYTHING = Reads(everything=True)


def value(config, **variables):
    return evaluate(config, VARIABLES | variables, ENVIRONMENT).value


@pytest.mark.parametrize(
    ("template", "names"),
    [
        ("{{ trigger.entity_id }}", {"light.hall"}),
        ("{{ 'lock.door' if trigger.entity_id.endswith('den') else 'light.den' }}", {"light.den"}),
        ("{% if now().hour < 12 %}\n notify.one\n{% else %}\n notify.two\n{% endif %}", {"notify.one", "notify.two"}),
        ("light.turn_{{ states('switch.pump') }}", {"light.turn_on"}),
        ("light.lamp_{{ states('counter.cups') | int(0) + 1 }}", {f"light.lamp_{n}" for n in (1, 2, 3, 4)}),
        ("{{ {'a': 'light.den', 'b': 'light.hall'}.get(wild, 'light.both') }}", LIGHTS),
        ("{{ {'a': 'light.den', 'b': 'light.hall'}[states('sensor.free')] }}", {"light.den", "light.hall", ""}),
        ("{{ states.light | selectattr('state', 'eq', 'on') | map(attribute='entity_id') | list }}", LIGHTS),
        ("{{ states | selectattr('domain', 'eq', 'light') | map(attribute='entity_id') | join(', ') }}", LIGHTS),
        (
            "{% for s in states.light if s.state == 'on' %}{{ s.entity_id }}{{ ',' if not loop.last }}{% endfor %}",
            LIGHTS,
        ),
        ("{{ expand('light.both') | map(attribute='entity_id') | list }}", {"light.hall", "light.den"}),
        ("{{ state_attr('light.both', 'entity_id') or [] }}", {"light.hall", "light.den"}),
        ("{{ lamps | select('match', 'light') | reject('search', 'den$') | list }}", {"light.hall"}),
        ("{{ lamps | difference(['lock.door']) | random }}", {"light.hall", "light.den"}),
        ("{{ lamp | replace('light.', 'switch.') }}", {"switch.hall", "switch.den"}),
        ("{{ 'scene.%s_%02d' % (lamp.split('.')[1], 3) }}", {"scene.hall_03", "scene.den_03"}),
        ("{{ 'scene.{}'.format('Den Glow' | slugify) }}", {"scene.den_glow"}),
        ("{{ maybe | default('light.den', true) }}", {"lock.door", "light.den"}),
        ("{{ wild if wild in ['light.den', 'light.hall'] else 'light.both' }}", LIGHTS),
        ("{% macro room(name) %}light.{{ name }}{% endmacro %}{{ room('den') }}", {"light.den"}),
        ("{% set a, b = 'light', 'den' %}{% set id %}{{ a }}.{{ b }}{% endset %}{{ id }}", {"light.den"}),
        ("{% for id in lamps %}{% if 'den' in id %}{{ id }}{% break %}{% endif %}{% endfor %}", {"light.den"}),
        (
            """{% set ns = namespace(on=[]) %}
            {% for s in states if s.entity_id.startswith('light.') %}
              {% if s.state == 'on' %} {% set ns.on = ns.on + [s.entity_id] %} {% endif %}
            {% endfor %}
            {{ ns.on }}""",
            LIGHTS,
        ),
    ],
)
def test_a_target_comes_out_as_the_names_that_it_can_be(template, names):
    assert inspection.texts(value(template)) == inspection.Texts(frozenset(names))


@pytest.mark.parametrize(
    ("template", "stem"),
    [
        ("notify.mobile_app_{{ wild }}", "notify.mobile_app_"),
        ("{{ 'light.' + states('sensor.free') | lower }}", "light."),
        ("{{ 'light.%s' % wild }}", "light."),
        ("{% if wild[:10] == 'scene.day_' %}{{ wild }}{% else %}scene.day_{{ wild }}{% endif %}", "scene.day_"),
        ("{{ wild }}", ""),
    ],
)
def test_text_that_is_partly_known_keeps_its_stem(template, stem):
    assert inspection.texts(value(template)) == inspection.Texts(stems=frozenset({stem}))


@pytest.mark.parametrize(
    ("template", "bounds"),
    [
        ("{{ states('input_number.goal') }}", (16, 24)),
        ("{{ states('input_number.goal') | float(20) + 1.5 }}", (17.5, 25.5)),
        ("{{ state_attr('media_player.bar', 'volume_level') }}", (0, 1)),
        ("{{ (trigger.to_state.attributes.brightness | int(0) / 255 * 100) | round }}", (0, 100)),
        ("{{ [[wild | float(0), 10] | max, 28] | min }}", (10, 28)),
        ("{{ states('sensor.free') | float(0) | clamp(0.1, 0.5) }}", (0.1, 0.5)),
        ("{{ 0.2 if now().hour > 21 else 0.6 }}", (0.2, 0.6)),
        ("{{ states('sensor.free') | float(0) }}", None),
        ("{{ lamp }}", None),
    ],
)
def test_a_number_comes_out_with_its_bounds(template, bounds):
    assert inspection.bounds(value(template)) == bounds


@pytest.mark.parametrize(
    ("template", "holds", "is_true"),
    [
        ("{{ trigger.entity_id.startswith('sensor.pump_') }}", False, False),
        ("{{ trigger.entity_id.startswith('light.') and is_state('switch.pump', 'on') }}", True, True),
        ("{{ wild | float > 3 and trigger.id == 'night' }}", False, False),
        ("{{ is_state('light.den', 'on') }}", None, None),
        ("{{ is_state('lock.door', 'on') }}", False, False),
        ("{{ 'TRUE' }}", True, True),
        ("{{ 'on' }}", False, True),
        ("{{ 2 }}", False, True),
        ("({{ true }})", None, None),
        ("{{ states('sensor.free') | float > 3 or true }}", None, None),
        ("{{ nope == ('on' if false) }}", None, None),
        ("{{ nope.state }}", False, False),
    ],
)
def test_a_condition_and_a_trigger_are_each_decided_as_home_assistant_does(template, holds, is_true):
    assert (inspection.holds(value(template)), inspection.is_true(value(template))) == (holds, is_true)


def test_a_condition_that_is_false_differs_from_one_that_may_fail():
    assert not inspection.may_fail(value("{{ trigger.id == 'night' }}"))
    assert inspection.may_fail(value("{{ wild | float > 3 and false }}"))


@pytest.mark.parametrize(
    ("template", "reads"),
    [
        ("{{ trigger.to_state.state ~ now() }}", NOTHING_READ),
        ("{{ states.light.den.state ~ states[lamp].state }}", Reads(frozenset({"light.den", "light.hall"}))),
        ("{{ states(['light', 'den'] | join('.')) }}", Reads(frozenset({"light.den"}))),
        ("{{ expand('light.both') | count }}", Reads(frozenset(LIGHTS))),
        ("{{ states('sensor.' ~ wild) ~ states.lock | count }}", Reads(domains=frozenset({"sensor", "lock"}))),
        ("{{ false and states(wild) }}", NOTHING_READ),
        ("{{ states(states('sensor.free')) }}", Reads(frozenset({"sensor.free"}), everything=True)),
        ("{% from 'house.jinja' import lamp_on %}{{ lamp_on() }}", EVERYTHING),
        ("{{ lamp_on() }}", EVERYTHING),
        ("{{ 1 | of_an_integration }}", EVERYTHING),
        ("{{ {'f': is_state}.f('light.den', 'on') }}", EVERYTHING),
        ("{{ not valid", EVERYTHING),
    ],
)
def test_reads_are_the_states_that_may_be_looked_at(template, reads):
    assert evaluate(template, VARIABLES, ENVIRONMENT).reads == reads


def test_plain_text_stays_and_rendered_text_is_parsed():
    config = {"plain": " 12 ", "{{ 'k' ~ 1 }}": [" {{ '12' }} ", "{{ '012' }}", "{{ [1.0, true] }}"]}
    assert value(config) == constant({"plain": " 12 ", "k1": [12, "012", [1.0, True]]})
    assert len({constant(1), constant(1.0), constant(True), constant("1"), one_of([1])}) == 4


def test_a_mapping_tells_which_keys_it_may_have():
    fields, is_complete = inspection.fields(value("{{ {'a': 1, 'b': 2} if wild else {'a': wild} }}"))
    assert (fields["a"], set(inspection.alternatives(fields["b"])), is_complete) == (
        UNKNOWN,
        {constant(2), UNDEFINED},
        True,
    )
    assert inspection.fields(value({"{{ wild }}": 1})) == ({}, False)
    assert inspection.fields(constant("text")) == ({}, True)


def test_keys_that_python_finds_equal_are_not_taken_for_one():
    keys = value("{{ {step: 'a'} | list }}")
    assert is_within([1], keys)
    assert is_within([True], keys)


def test_a_list_tells_its_items_and_its_options():
    pair = value("{{ [lamp, 1] }}")
    assert inspection.items(pair) == (one_of(["light.hall", "light.den"]), constant(1))
    assert inspection.options(pair) == (["light.den", 1], ["light.hall", 1])
    chosen = value("{{ lamps | select('is_state', 'on') | list }}")
    assert (inspection.items(chosen), inspection.any_item(chosen)) == (None, one_of(["light.hall", "light.den"]))
    assert inspection.options(between(0, 1)) is None


def test_a_name_that_is_not_given_is_undefined_or_as_the_caller_says():
    template = "{% set own = 1 %}{{ which | default(own) }}{{ given.a | default('') }}"
    given = {"given": record({}, complete=True), "unused": UNKNOWN}
    assert evaluate(template, given, ENVIRONMENT).value == constant(1)
    assert evaluate(template, given, ENVIRONMENT).variables == {"which", "given"}
    assert evaluate(template, given, ENVIRONMENT, others=UNKNOWN).value is UNKNOWN
    assert inspection.holds(value("{{ pi is defined }}")) is None


@pytest.mark.parametrize("last", [REDACTED, SHORTENED, "long" + SHORTENED, 3])
def test_options_that_the_home_holds_only_in_part_are_unknown(last):
    home = Home([Entity("select.mode", "a", {"options": ["a", last]})])
    assert state_of("select.mode", Environment(home)) is UNKNOWN


def test_a_state_is_any_that_the_entity_can_take_unless_it_is_assumed():
    assert state_of("light.den", ENVIRONMENT) == one_of(["on", "off", "unknown", "unavailable"])
    assert state_of("switch.pump", ENVIRONMENT) == constant("on")
    assert state_of("light.gone", ENVIRONMENT) is UNKNOWN


def test_a_domain_too_large_to_list_still_has_its_stem():
    environment = Environment(Home(Entity(f"sensor.s{number}") for number in range(3000)))
    found = evaluate("{{ states.sensor | selectattr('state') | map(attribute='entity_id') | list }}", {}, environment)
    assert (inspection.texts(found.value).stems, found.reads) == ({"sensor."}, Reads(domains=frozenset({"sensor"})))
