"""A client may send any template. One that would cost too much is not worked out, and nothing is ruled out for it."""

import pytest

from ambient_bridge.home.templates import inspection
from ambient_bridge.home.templates.evaluate import evaluate
from ambient_bridge.home.templates.values import UNKNOWN
from tests.home.templates.small_home import ENVIRONMENT, VARIABLES

COSTLY = {
    "long text": "{{ 'a' * 10**9 }}",
    "long list": "{{ [1] * 10**9 }}",
    "power": "{{ 2 ** (10**9) }}",
    "squares": "{% set a = 99 %}" + "{% set a = a * a %}" * 200 + "{{ a }}",
    "doubled text": "{% set a = 'ab' %}" + "{% set a = a ~ a %}" * 200 + "{{ a }}",
    "doubled list": "{% set a = [1] %}" + "{% set a = [a, a] %}" * 200 + "{{ a }}",
    "deep list": "{% set a = [1] %}" + "{% set a = [a] %}" * 1000 + "{{ a }}",
    "range": "{% for i in range(10**12) %}{{ i }}{% endfor %}",
    "loops": "{% for i in range(60) %}" * 8 + "{{ i }}" + "{% endfor %}" * 8,
    "list work": "{% set a = ('a,' * 4000).split(',') %}" + "{% set a = a | reverse | list %}" * 500 + "{{a}}",
    "recursion": "{% macro f(n) %}{{ f(n) }}{{ f(n) }}{% endmacro %}{{ f(1) }}",
    "brackets": "{{ " + "(" * 5000 + "1" + ")" * 5000 + " }}",
    "filters": "{{ 'a'" + " | lower" * 5000 + " }}",
    "branches": "{% if wild %}a{% else %}b{% endif %}" * 500,
    "nested repeats": "{{ ('a' * 60 ~ '!') is match('(a+)+$') }}",
    "many repeats": "{{ ('a' * 900) is search('a*a*a*a*a*a*a*b') }}",
    "many options": "{{ ('a' * 40) is match('a?' * 40 ~ 'a' * 40) }}",
    "many alternatives": "{{ ('a' * 60) is match('(a|a)' * 60 ~ 'b') }}",
    "replacing": "{{ ('a' * 4000) | replace('a', 'a' * 4000) | regex_replace('', 'a' * 4000) }}",
    "widths": "{{ '%999999999d' % 1 ~ '{:999999999}'.format(1) ~ '1'.zfill(10**9) ~ 'a' | center(10**9) }}",
    "digits": "{{ 1.5 | round(10**9) }}",
    "long number": "{{ " + "9" * 9000 + " }}",
    "long template": "{{ 1 }}" * 100_000,
}


@pytest.mark.parametrize("template", COSTLY.values(), ids=COSTLY)
def test_a_costly_template_gives_no_one_value(template):
    found = inspection.options(evaluate(template, VARIABLES, ENVIRONMENT).value)
    assert found is None or set(found) == {True, False}


@pytest.mark.parametrize("name", ["list work", "recursion", "brackets", "long template"])
def test_a_template_that_is_given_up_may_read_everything(name):
    found = evaluate(COSTLY[name], VARIABLES, ENVIRONMENT)
    assert (found.value, found.reads.everything) == (UNKNOWN, True)


def test_configuration_that_is_nested_too_deeply_may_read_everything():
    config = "{{ states('light.den') }}"
    for _ in range(5000):
        config = [config]
    assert evaluate(config, {}, ENVIRONMENT).reads.everything
