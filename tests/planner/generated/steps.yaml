steps: [[<step>], [<step>, <step>], [<step>, <step>], [<step>, <step>, <step>], [<assignment>, <step>, <use>]]
step: [<call>, <call>, <call>, <call>, <assignment>, <branch>, <branch>, <loop>, <pause>, <other_step>]

switching: [turn_on, turn_off, toggle]
call:
  - {action: light.<switching>, target: {entity_id: <lamps_text>}}
  - {action: light.<switching>, target: {entity_id: <lamps_text>}}
  - {action: homeassistant.<switching>, target: {entity_id: <SWITCHABLE>}}
  - {action: homeassistant.<switching>, target: {entity_id: <OWN>}}
  - {action: "homeassistant.turn_{{ <word> }}", target: {entity_id: <SWITCHABLE>}}
  - {action: input_number.set_value, target: {entity_id: <NUMBER>}, data: {value: <number_text>}}
  - {event: <EVENT>, event_data: {lamp: <lamp_text>, word: <word_text>, count: <number_text>}}
  - <rare_call>
  - <rare_call>
OWN: [<SWITCHABLE>]
rare_call:
  - {action: light.turn_on, target: {entity_id: <lamp_text>}, data: {brightness: "{{ <number> * 60 }}"}}
  - {action: light.turn_on, entity_id: <LAMP>, data: {brightness_pct: <number_text>}}
  - {service: light.<switching>, data_template: {entity_id: <lamps_text>}}
  - {action: light.<switching>, data: "{{ {'entity_id': <lamp>} }}"}
  - {action: light.<switching>, target: "{{ {'entity_id': <lamps>} }}"}
  - {action: light.<switching>, target: {entity_id: <lamp_text>}, data: {entity_id: <LAMP>, area_id: <AREA>}}
  - {action: light.<switching>, target: <selector>}
  - {action: homeassistant.<switching>, target: <selector>}
  - {action: "{{ 'light.turn_on' if <test> else 'switch.toggle' }}", target: {entity_id: [<LAMP>, <PLUG>]}}
  - {service_template: "lock.{% if <test> %}un{% endif %}lock", entity_id: <LOCK>}
  - {action: lock.<locking>, target: {entity_id: <LOCK>}}
  - {action: cover.<covering>, target: {entity_id: <GATE>}}
  - {action: cover.set_cover_position, target: {entity_id: <GATE>}, data: {position: "{{ <number> % 2 * 100 }}"}}
  - {action: input_number.<stepping>, target: {entity_id: <NUMBER>}}
  - {action: input_select.select_option, target: {entity_id: <MODE>}, data: {option: <OPTION>}}
  - {action: input_select.select_next, target: {entity_id: <MODE>}}
  - {action: input_text.set_value, target: {entity_id: <NAME>}, data: {value: <LAMP>}}
  - {domain: light, type: <switching>, device_id: <DEVICE>, entity_id: light.t<T>_lamp_0}
  - {action: light.<switching>, target: {entity_id: <LAMP>}, enabled: <test_text>}
  - {action: light.<switching>, target: {entity_id: "{{ missing.name }}"}, continue_on_error: true}
locking: [lock, unlock, open]
covering: [open_cover, close_cover, toggle]
stepping: [increment, decrement]
selector:
  - {area_id: <AREA>}
  - {label_id: <LABEL>}
  - {device_id: <DEVICE>}
  - {floor_id: storey_<T>}
  - {area_id: "{{ area_id(<lamp>) or 'nowhere' }}"}
  - {device_id: "{{ device_id('light.t<T>_lamp_0') }}", entity_id: <SWITCHABLE>}

# `spare`, `mood` and `count` may be undefined, as fields and as variables. `lamp` and `other` are declared.
assignment:
  - {variables: {spare: <lamp_text>}}
  - {variables: {mood: <word_text>}}
  - {variables: {count: <number_text>}}
  - {variables: {count: "{{ count | default(0) | int + 1 }}", spare: "light.t<T>_lamp_{{ count }}"}}
use:
  - {action: "light.turn_{{ mood | default('<WORD>') }}", target: {entity_id: "{{ spare | default('<LAMP>') }}"}}
  - {action: light.toggle, target: {entity_id: "light.t<T>_lamp_{{ count | default(<DIGIT>) }}"}}
  - {action: light.toggle, target: {entity_id: "{{ <lamp> }}"}}

branch:
  - {if: <conditions>, then: <steps>}
  - {if: <conditions>, then: <steps>, else: <steps>}
  - {choose: [{conditions: <conditions>, sequence: <steps>}, {conditions: <conditions>, sequence: <steps>}]}
  - {choose: [{conditions: <conditions>, sequence: <steps>}], default: <steps>}
  - {parallel: [{sequence: <steps>}, {sequence: <steps>}]}
  - {sequence: [{parallel: [{sequence: [<pause>, <use>]}, <assignment>]}, <use>]}
  - {sequence: [{if: <conditions>, then: [<assignment>]}, <use>]}
  - {sequence: [{sequence: [<condition>, <assignment>]}, <use>]}

# The shrinker keeps whatever has the alias "bound", since a run might not end without it.
loop:
  - with: &in_loop {number: [repeat.index], test: [repeat.first, (repeat.index == 2)]}
    make: {repeat: {count: <count>, sequence: <round>}}
  - with: {lamp: [repeat.item]}
    make: {repeat: {for_each: <items>, sequence: <round>}}
  - with: {lamp: [repeat.item.lamp], word: [repeat.item.word], test: [repeat.last]}
    make: {repeat: {for_each: [{lamp: <LAMP>, word: <WORD>}, {lamp: <LAMP>, word: <WORD>}], sequence: <round>}}
  - with: *in_loop
    make:
      repeat:
        while: [{alias: bound, condition: template, value_template: "{{ repeat.index < 4 }}"}, <condition>]
        sequence: <round>
  - with: *in_loop
    make:
      repeat:
        until: [{alias: bound, condition: or, conditions: ["{{ repeat.index > 2 }}", <condition>]}]
        sequence: <round>
count: [2, 3, 0, "{{ states('<NUMBER>') | int }}"]
items: [[<LAMP>, <LAMP>], [<LAMP>, <LAMP>, <LAMP>], "{{ state_attr('<LAMPS>', 'entity_id') }}"]
round: [<steps>, <steps>, [<use>, <assignment>]]

pause:
  - {delay: {milliseconds: 3}}
  - {delay: {milliseconds: <number_text>}}
  - with: {test: [wait.completed]}
    make: {sequence: [{wait_template: "{{ is_state('<WATCHED>', '<WORD>') }}", timeout: {milliseconds: 5}}, <step>]}
  - with: {test: [(wait.trigger is none)]}
    make: {sequence: [{wait_for_trigger: [{trigger: state, entity_id: <WATCHED>}], timeout: {milliseconds: 5}}, <step>]}
  - {wait_template: <test_text>, timeout: {milliseconds: 5}, continue_on_timeout: false}

settings:
  - {<PLAIN>: <WORD>}
  - {<SWITCHABLE>: <WORD>, <LAMP>: {state: "on", brightness: 90}}
  - {<NUMBER>: "<DIGIT>.0", <MODE>: <OPTION>}
  - {<LOCK>: unlocked, <GATE>: closed}
other_step:
  - <condition>
  - {if: <conditions>, then: [{stop: Enough}]}
  - {stop: Never, enabled: false}
  - {scene: <SCENE>}
  - {action: scene.turn_on, target: {entity_id: "scene.t<T>_scene_{{ <number> % 2 }}"}}
  - {action: scene.apply, data: {entities: <settings>}}
  - {action: scene.apply, data: {entities: "{{ {<lamp>: <word>} }}"}}
  - sequence:
      - {action: scene.create, data: {scene_id: t<T>_made, entities: <settings>}}
      - {scene: scene.t<T>_made}
  - let: {OWN: <PLAIN>}
    make:
      sequence:
        - {action: scene.create, data: {scene_id: t<T>_made, snapshot_entities: [<OWN>]}}
        - {action: homeassistant.toggle, target: {entity_id: <OWN>}}
        - {action: scene.turn_on, target: {entity_id: scene.t<T>_made}}
  - {action: automation.<switching>, target: {entity_id: <LISTENER>}}
  - sequence:
      - {action: automation.turn_on, target: {entity_id: [<LISTENER>, <LISTENER>]}}
      - <call>
  - {action: automation.trigger, target: {entity_id: <LISTENER>}, data: {skip_condition: <boolean>}}
  - {action: automation.trigger, target: {entity_id: <LISTENER>}, data: {variables: {mood: <WORD>}}}
boolean: [true, false]
LISTENER: [automation.t<T>_listener_<DIGIT>]

fields: [{}, {spare: <lamp_text>}, {spare: <lamp_text>, mood: <word_text>}, {count: <number_text>, lamp: <lamp_text>}]
script_call:
  - {action: <LEAF>, data: <fields>}
  - {let: {LEAF: <LEAF>}, make: {sequence: [{action: <LEAF>, data: <fields>}, {action: <LEAF>, data: <fields>}]}}
  - {action: script.turn_on, target: {entity_id: <LEAF>}, data: {variables: <fields>}}
  - {action: homeassistant.turn_on, target: {entity_id: <LEAF>}, data: {variables: <fields>}}
  - {action: "script.t<T>_leaf_{{ <number> % 2 }}", data: <fields>}
  - {action: script.t<T>_leaf_<BIT>, data: "{{ dict(spare=<lamp>) }}"}
  - with: {lamp: [answer.lamp]}
    make: {sequence: [{action: script.t<T>_asked, data: <fields>, response_variable: answer}, <use>]}
