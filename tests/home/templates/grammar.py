"""Random templates. Each `<kind>` in a form is filled in with one of that kind's forms, and now and then another's."""

import re

from tests.home.templates.small_home import ENTITIES


def _forms(text):
    return [form.strip() for line in text.strip().splitlines() for form in line.split(" ; ")]


_LEAVES = {
    "id": [repr(entity.id) for entity, _ in ENTITIES]
    + _forms("lamp ; lamp ; maybe ; trigger.entity_id ; 'light.gone' ; 'Light.Den' ; x"),
    "text": _forms(r"""
        'on' ; 'off' ; 'Day' ; '' ; ' ' ; ',' ; ', ' ; 'light.' ; 'light' ; 'den' ; '12' ; '1.50' ; 'True' ; 'tr' ; '<'
        'a b' ; trigger.id ; trigger.to_state.state ; lamp ; pair[0] ; ns.text ; states('sensor.free') ; '[' ; 'items'
    """),
    "number": _forms("""
        0 ; 1 ; 2 ; 3 ; -1 ; 0.5 ; 2.5 ; 100 ; 0.1 ; 20 ; level ; level ; step ; pair[1] ; ns.count ; trigger.data.a
    """),
    "bool": _forms("true ; false ; level > 50 ; trigger.id == 'lamp' ; is_state('light.den', 'on') ; ns.found"),
    "list": _forms("lamps ; lamps ; pair ; [] ; [1, 2, 3] ; ['on', 'off'] ; ('light.den', 'Day') ; ns.all ; range(3)"),
    "states": _forms("states.light ; states.lock ; expand('group.outside') ; states.sensor ; expand(lamps)"),
    "state": _forms("trigger.to_state ; states.light.den ; states.light.gone ; states.input_number.goal"),
    "mapping": _forms("table ; table ; trigger.data ; {} ; {'a': 1, 1: 'b'} ; {'on': 'light.den', 'off': 'lock.door'}"),
    "any": _forms("wild ; wild ; none ; nope ; maybe ; x ; x ; y ; trigger.more ; trigger.data.b"),
    "body": _forms("{{ x }} ; {{ <id> }}, ; light.den ; true ; {{ <any> }} ; {{ <number> }} ; {{ '' }}"),
    "round": _forms("{{ x }} ; {{ x }}, ; {% set ns.all = ns.all + [x] %} ; {% set ns.count = ns.count + 1 %}"),
}
_BRANCHES = {
    "id": _forms("""
        <id> if <bool> else <id> ; 'light.' ~ <text> ; <state>.entity_id ; <list> | first ; <mapping>[<text>]
        'light.%s' % <text> ; 'light.{}'.format(<text>) ; <id> | replace('light.', 'lock.') ; <any> | default(<id>)
        wild if wild in <list> else <id> ; wild if wild.startswith('light.') else <id> ; 'sensor.' + <text>
        wild if wild[:6] == 'light.' else <id> ; <id> if wild != <text> else wild ; <mapping>.get(<text>, <id>)
    """),
    "text": _forms(r"""
        <id> ; <id> ; states(<id>) ; states(<id>) ; <id> | states ; <state>.state ; <state>.domain ; <state>.object_id
        <text> ~ <any> ; <any> ~ <text> ; <text> + <text> ; <text> ~ <number> ; <text> * <number> ; <any> | string
        <text> | lower ; <text> | upper ; <any> | trim ; <text> | title ; <text> | capitalize ; <text> | slugify
        <text>.lower() ; <text>.strip() ; <text>.strip(<text>) ; <text>.replace(<text>, <text>) ; <text>[<number>]
        <text>[:<number>] ; <text>[<number>:] ; <text>[::-1] ; <list> | join(<text>) ; <list> | join(', ') ; <list>|join
        <text>.join(<list>) ; <text> | replace(<any>, <any>) ; <text> | regex_replace('[a-e]+', <text>) ; <text> | e
        '%s-%d' % (<any>, <number>) ; '%.1f%%' | format(<number>) ; '{}_{a}'.format(<any>, a=<any>) ; '%s' % <any>
        '{:02d}'.format(<number>) ; <text> if <bool> else <text> ; <text> if <bool> ; iif(<any>, <text>, <text>, <text>)
        <text> or <text> ; <text> | default(<text>, true) ; <text>.split('.')[<number>] ; show(<any>) ; <text>.zfill(3)
        show(<any>, b=<text>) ; <text> | regex_findall_index('[a-z]+') ; <any> | to_json ; states(<id>, with_unit=true)
    """),
    "number": _forms("""
        <number> + <number> ; <number> - <number> ; <number> * <number> ; <number> / <number> ; <number> // <number>
        <number> % <number> ; <number> ** 2 ; -<number> ; +<number> ; <text> | int(<number>) ; <text> | float(<number>)
        <any> | int ; <any> | float ; float(<any>, default=<any>) ; int(<number>) ; <number> | abs ; <number> | round
        <number> | round(1) ; <number> | round(1, 'floor') ; <any> | round(0, 'ceil', 7) ; <number> | round(1, 'half')
        states('input_number.goal') | float(0) ; states('number.shift') | float ; states('counter.cups') | int
        state_attr(<id>, 'brightness') | int(0) ; state_attr('media_player.bar', 'volume_level') ; <list> | count
        [<number>, <number>] | min ; max(<number>, <any>) ; <list> | max ; clamp(<number>, <number>, <number>)
        <any> | length ; <number> if <bool> else <number> ; <text> | multiply(<number>) ; <any> | add(1, 0) ; <list>|sum
        <text>.find(<text>) ; min(<number>, <number>, <number>) ; state_attr('input_number.goal', 'max') ; <bool> + 1
        (now().hour + <number>) * 0 ; now().weekday() // 7 ; <number> or <number>
    """),
    "bool": _forms("""
        <bool> and <bool> ; <bool> or <bool> ; not <any> ; <any> == <any> ; <text> == <text> ; <text> != <text>
        <number> < <number> ; <number> >= <number> ; <number> == <number> ; <number> < <number> <= <number>
        <text> in <list> ; <any> not in <list> ; <text> in <text> ; <any> in <mapping> ; <any> in <any> ; <any> > <any>
        is_state(<id>, <text>) ; is_state(<id>, <list>) ; is_state_attr(<id>, 'brightness', <number>) ; has_value(<id>)
        <any> is defined ; <any> is none ; <any> is string ; <any> is number ; <any> is mapping ; <any> is iterable
        <any> is list ; <any> is sequence ; <any> is float ; <any> is boolean ; is_number(<any>) ; <number> is even
        <text>.startswith(<text>) ; <text>.endswith(<text>) ; <text>.startswith(('li', 'o')) ; <text> is match('l.*n')
        <any> is search('[no]') ; <any> | bool(<any>) ; <text> | bool ; <list> == <list> ; <list> is contains(<any>)
        x == <text> ; x in <list> ; maybe is defined and maybe ; lamp == 'light.den' ; <text>.isdigit()
        <text> < <text>
    """),
    "list": _forms("""
        [<id>, <id>] ; [<any>] ; [<number>, <number>] ; (<any>, <text>) ; <list> + <list> ; <any> | list ; <list>[1:]
        <list> | select('is_state', <text>) | list ; <list> | reject('eq', <any>) | list ; <list> | select | list
        <list> | select('search', 'den') ; <list> | map('states') | list ; <list> | map('lower') ; <list> | sort
        <list> | map('int', 0) | list ; <list> | unique | list ; <list> | reverse | list ; <list> | reverse
        <states> | map(attribute='entity_id') | list ; <states> | map(attribute='attributes.brightness', default=<any>)
        <states> | map(attribute='state') | list ; <text>.split(<text>) ; <mapping>.keys() | list ; <mapping>.values()
        <mapping>.items() | list ; <mapping> | dictsort ; <mapping> | items | map('first') | list ; <list> * 2
        range(<number>) | list ; range(<number>, <number>) ; range(9, <number>, -2) | list ; [<list>, <any>] | flatten
        <list> | union(<list>) ; <list> | difference(<list>) ; <list> | intersect(<list>) ; <list> if <bool> else <list>
        state_attr(<id>, 'entity_id') ; state_attr('group.outside', 'entity_id') ; <list> | reject('in', <list>) | list
        state_attr('input_select.mode', 'options') ; <list> | map('state_attr', 'extra') | list
    """),
    "states": _forms("""
        expand(<id>) ; <list> | expand ; expand(<any>, <state>) ; states ; states[<text>] ; [<state>, <state>]
        <states> | selectattr('state', 'eq', <text>) ; <states> | rejectattr('entity_id', 'in', <list>) | list
        <states> | selectattr('attributes.device_class', 'defined') ; <states> | selectattr('domain', '==', 'light')
        <states> | selectattr('attributes.brightness') ; <states> | sort(attribute='entity_id')
    """),
    "state": _forms(
        "states[<id>] ; states.light[<text>] ; <states> | first ; states[<text>][<text>] ; <states> | last"
    ),
    "mapping": _forms("""
        {<text>: <any>} ; {'a': <any>, <text>: <number>} ; dict(a=<any>) ; dict(<mapping>, on=<id>) ; dict(**<mapping>)
        <mapping> | combine(<mapping>) ; <mapping> if <bool> else <mapping> ; <state>.attributes ; {<number>: <id>}
    """),
    "any": _forms("""
        <text> ; <text> ; <number> ; <number> ; <bool> ; <list> ; <mapping> ; <id> ; <state> ; <list>[<number>]
        <mapping>[<any>] ; <mapping>.get(<any>) ; <mapping>.a ; <any>.a ; <any>[<any>] ; <any> or <any> ; <list> | last
        <any> and <any> ; <any> | default(<any>) ; <any> | default(<any>, <bool>) ; <any> | iif ; <any> + <any>
        state_attr(<id>, <text>) ; state_attr(<id>, 'extra') ; <state>.attributes.brightness ; [<any>] | random
    """),
    "body": _forms("""
        {{ <any> }} ; {{ <bool> }} ; {{ <id> }} ; {{ <number> }} ; {{ <list> }} ; {{ <mapping> }} ; {{ <text> }}
        <body><body> ; <body> <body> ; light.turn_{{ <text> }} ; ({{ <bool> }}) ; {{ <number> }}, {{ <number> }}
        {% if <bool> %} <body> {% elif <any> %}<body>{% else %} <body> {% endif %} ; {% if <bool> %}<body>{% endif %}
        {% set x = <any> %}<body> ; {% set x = <list> %}{{ x | list }}{{ x | list }} ; {% set x, y = <list> %}<body>
        {% if <bool> %}{% set x = <any> %}{% endif %} {{ x }} ; {% set y %} <body> {% endset %}{{ y | trim }}
        <loop> ; <loop> ; <loop> {{ ns.all }} ; <loop>{{ ns.count }} ; <loop> {{ ns.text }} ; <loop> {{ ns.found }}
        <body>{% set lamp = <id> %}<body> ; {% do <any> %}<body> ; {{ bump() if <bool> }}{{ <bool> or bump() }}<body>
    """),
    "loop": _forms("""
        {% for x in <list> %}<round>{% endfor %} ; {% for x in <list> if <bool> %} <round> {% endfor %}
        {% for s in <states> %}{% set x = s.entity_id %}<round>{% endfor %} ; {% for x in <any> %}<round>{% endfor %}
        {% for y, x in <mapping>.items() %}<round>{% endfor %}
        {% for x in <list> %}<round>{% else %}<body>{% endfor %}
    """),
    "round": _forms("""
        <round><round> ; {% if <bool> %}<round>{% endif %} ; {% if <bool> %}<round>{% break %}{% endif %} ; <body>
        {% if <bool> %}{% continue %}{% endif %}<round> ; {{ x }}{% if not loop.last %}, {% endif %} ; {{ loop.index }}
        {% set ns.all = ns.all + [<any>] %} ; {% set ns.count = <number> %} ; {% set ns.found = <bool> %} ; <loop>
        {% set ns.text = ns.text ~ x ~ ',' %} ; {% set ns.text = <text> %} ; {% set y = x %}
        {% set ns.all = [ns.all] %}
    """),
}
_EXPRESSIONS = ["id", "text", "number", "bool", "list", "mapping", "any"]
_PREAMBLES = {
    "show(": "{% macro show(a, b='!') %}{% if a %}{{ a }}{% else %}{{ b }}{{ x }}{% endif %}{% endmacro %}",
    "bump(": "{% macro bump() %}{% set ns.count = ns.count + 1 %}{% endmacro %}",
    "ns.": "{% set ns = namespace(all=[], count=0, text='', found=false) %}",
}


def some_template(random):
    """Return a template that is valid Jinja."""
    text = _fill(random.choice(_BRANCHES["body"]), random, random.choice([1, 2, 2, 3, 3, 4]))
    for sign, preamble in _PREAMBLES.items():
        if sign in text:
            text = f"{preamble}\n{text}"
    return text if "{" in text else f"{text}{{# plain #}}"


def _fill(form, random, depth):
    def part(found):
        kind = found[1]
        is_statement = kind in ("body", "loop", "round")
        if not is_statement and random.random() < 0.04:
            kind = random.choice(_EXPRESSIONS)
        is_leaf = kind in _LEAVES and (depth <= 0 or random.random() < 0.25)
        text = _fill(random.choice((_LEAVES if is_leaf else _BRANCHES)[kind]), random, depth - 1)
        return text if is_statement or re.fullmatch(r"[a-z][\w.]*", text) else f"({text})"

    return re.sub(r"<([a-z]+)>", part, form)
