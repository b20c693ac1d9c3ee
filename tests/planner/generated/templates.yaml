# Jinja expressions by what they give, and then whole templates.
lamp:
  - "'<LAMP>'"
  - "(<lamp> if <test> else <lamp>)"
  - "('light.t<T>_lamp_' ~ <number>)"
  - "(spare | default(<lamp>))"
  - "(spare if spare is defined else <lamp>)"
  - "<rare_lamp>"
rare_lamp:
  - "['<LAMP>', '<LAMP>'][<number> % 2]"
  - "{'on': '<LAMP>', 'off': '<LAMP>'}[<word>]"
  - "{'day': '<LAMP>', 'night': '<LAMP>'}.get(states('<SELECTED>'), <lamp>)"
  - "{0: '<LAMP>', 1: '<LAMP>', '2': '<LAMP>'}.get(<number>, '<LAMP>')"
  - "iif(<test>, <lamp>, <lamp>)"
  - "((<test> and <lamp>) or <lamp>)"
  - "(<lamps> | <end>)"
  - "(['light', 't<T>_lamp_<DIGIT>'] | join('.'))"
  - "('light.t<T>_lamp_%d' | format(<number>))"
  - "'light.t<T>_lamp_{}'.format(<number>)"
  - "(<lamp> | replace('_<BIT>', '_<DIGIT>'))"
  - "(<lamp>[:-1] + '<DIGIT>')"
  - "(<lamp> | upper | lower | trim)"
  - "('' | default(<lamp>, true))"
  - "states('<NAME>')"
end: [first, last, min, max]
lamps:
  - "[<lamp>, <lamp>]"
  - "([<lamp>] + <lamps>)"
  - "(<lamps> | select('is_state', <word>) | list)"
  - "(<lamps> | reject('eq', <lamp>) | list)"
  - "(area_entities('<AREA>') | select('match', 'light') | list)"
  - "(label_entities('<LABEL>') | select('search', 'lamp') | list)"
  - "(expand('<LAMPS>') | map(attribute='entity_id') | list)"
  - "state_attr('<LAMPS>', 'entity_id')"
  - "<lamps>[1:]"
word:
  - "'<WORD>'"
  - "states('<WATCHED>')"
  - "states.<WATCHED>.state"
  - "(<word> if <test> else <word>)"
  - "(mood | default(<word>))"
number:
  - "<DIGIT>"
  - "(states('<MEASURED>') | int(<DIGIT>))"
  - "(count | default(<number>))"
  - "((<number> + <number>) % 5)"
  - "<rare_number>"
rare_number:
  - "(<number> + 1)"
  - "(4 - <number>)"
  - "(<number> // 2)"
  - "((<number> - <number>) | abs)"
  - "([<number>, <number>] | <end>)"
  - "(<number> if <test> else <number>)"
  - "((states('<MEASURED>') | float(0) * 0.6) | round | int)"
  - "(<lamps> | count)"
  - "(<word> | int(<DIGIT>))"
  - "(<test> | int)"
  - "((state_attr('<WATCHED>', 'brightness') or 0) // 64)"
compared: [==, "!=", " < ", " > ", " <= ", " >= "]
test:
  - "is_state('<WATCHED>', '<WORD>')"
  - "(<word> == <word>)"
  - "(<number><compared><number>)"
  - "(<lamp> != <lamp>)"
  - "(not <test>)"
  - "(<test> and <test>)"
  - "(<test> or <test>)"
  - "<rare_test>"
rare_test:
  - "true"
  - "false"
  - "(now().year > 2000)"
  - "is_state(<lamp>, <word>)"
  - "is_state('<SELECTED>', ['<OPTION>', '<OPTION>'])"
  - "(states('<MEASURED>') == '<DIGIT>.0')"
  - "(states('<MEASURED>') != <DIGIT>)"
  - "(<lamp> in <lamps>)"
  - "<lamp>.endswith('<DIGIT>')"
  - "(<lamp> is search('lamp_[0-<DIGIT>]'))"
  - "(<word> | bool(false))"
  - "(<number> is odd)"
  - "(spare is defined)"
  - "(count is not number)"
  - "(count | default(0) is string)"
  - "(state_attr('<WATCHED>', 'brightness') is none)"
  - "has_value('<WATCHED>')"

lamp_text:
  - <LAMP>
  - "{{ <lamp> }}"
  - "{{ <lamp> }}"
  - "light.t<T>_lamp_{{ <number> }}"
  - "{% if <test> %} <LAMP> {% elif <test> %}\n{{ <lamp> }}\n{% else %} <LAMP> {% endif %}"
  - <rare_lamp_text>
rare_lamp_text:
  - "{% set it = <lamp> %}{% if <test> %}{% set it = <lamp> %}{% endif %}{{ it }}"
  - "{% set it = <lamp> %}{% for each in <lamps> %}{% set it = each %}{% endfor %}{{ it }}"
  - "{% set ns = namespace(it=<lamp>) %}{% for each in <lamps> %}{% set ns.it = each %}{% endfor %}{{ ns.it }}"
  - "{% macro pick(n) %}light.t<T>_lamp_{{ n }}{% endmacro %}{{ pick(<number>) }}"
lamps_text:
  - <lamp_text>
  - <lamp_text>
  - <lamp_text>
  - "{{ <lamps> }}"
  - "{{ <lamps> | join(', ') }}"
  - [<lamp_text>, <LAMP>]
word_text: [<WORD>, "{{ <word> }}"]
number_text: [<DIGIT>, "{{ <number> }}", "{{ <number> }}", "{{ <number> | string }}"]
test_text:
  - "{{ <test> }}"
  - "{{ <test> }}"
  - "{{ <test> }}"
  - "{% if <test> %}true{% else %}false{% endif %}"
  - "{{ 'TRUE' if <test> else <word> }}"
