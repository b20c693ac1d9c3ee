# Scripts, automations and derived entities.
declared: [{lamp: <LAMP>, other: "{{ '<LAMP>' }}"}, {other: <LAMP>, lamp: "{{ spare | default(other) }}"}]
body:
  - with:
      lamp: [lamp, other]
      assignment:
        - {variables: {lamp: <lamp_text>}}
        - {variables: {lamp: "{{ other }}", other: <lamp_text>}}
    make: <steps>
calling_body: [{with: {call: [<script_call>]}, make: <body>}, <body>]

# Home Assistant shows a field's default in its forms, and does not apply it.
leaf_script:
  - &script
    mode: parallel
    max: 100
    fields: {spare: {default: <LAMP>}, mood: {default: <WORD>}}
    variables: <declared>
    sequence: <body>
middle_script:
  - {<<: *script, sequence: {let: {LEAF: script.t<T>_leaf_<BIT>}, make: <calling_body>}}
main_script:
  - {<<: *script, sequence: <calling_body>}
asked_script:
  - mode: parallel
    max: 100
    sequence:
      - {variables: {reply: {lamp: <lamp_text>}}}
      - {stop: Answered, response_variable: reply}
waiting_script:
  - variables: <declared>
    sequence:
      - <wait>
      - {sequence: <body>}
wait:
  - &wait
    alias: bound
    wait_for_trigger: [<trigger>, {let: {T: <U>}, make: {trigger: state, entity_id: [<LAMP>, <LAMP>, <PLAIN>, <PLAIN>, <LAMPS>]}}]
  - {alias: bound, action: script.waiting_inside}
waiting_inside_script: [{sequence: [*wait]}]

trigger:
  - let: {T: <U>}
    make: <own_trigger>
own_trigger:
  - {trigger: state, entity_id: <FOCUS>, id: <ID>}
  - {trigger: state, entity_id: <FOCUS>, to: <WORD>, id: <ID>}
  - {trigger: state, entity_id: [<FOCUS>, <BINARY>], <end_of_change>: <WORD>, id: <ID>}
  - {platform: state, entity_id: <BINARY>, to: null}
  - {trigger: numeric_state, entity_id: <NUMERIC>, <bound>: 2, id: <ID>}
  - {trigger: template, value_template: <test_text>, id: <ID>}
  - {trigger: event, event_type: <EVENT>, id: <ID>}
  - <rare_trigger>
  - <rare_trigger>
end_of_change: [from, to, not_from, not_to]
ID: [first, second, "1"]
rare_trigger:
  - {trigger: state, entity_id: <FOCUS>, to: <WORD>, for: {milliseconds: 5}}
  - {trigger: state, entity_id: <LAMP>, attribute: brightness}
  - {trigger: state, entity_id: <MODE>, <end_of_change>: [<OPTION>]}
  - {trigger: state, entity_id: [<LOCK>, <GATE>], to: [unlocked, closed]}
  - {trigger: state, entity_id: <NUMERIC>, variables: {count: "{{ trigger.to_state.state | int(0) }}"}}
  - {trigger: state, entity_id: <NUMBER>, to: "<DIGIT>.0"}
  - {trigger: state, entity_id: <FOCUS>, variables: {mood: "{{ trigger.from_state.state }}"}}
  - {trigger: state, entity_id: <FOCUS>, enabled: <boolean>}
  - {trigger: state, entity_id: [<LEAF>, <SCENE>, <LISTENER>, scene.t<T>_made], to: null}
  - {trigger: numeric_state, entity_id: <NUMERIC>, <bound>: <NUMBER>}
  - {trigger: numeric_state, entity_id: <LAMP>, attribute: brightness, <bound>: 100}
  - {trigger: template, value_template: "{{ is_state(heard, '<WORD>') }}"}
  - {trigger: event, event_type: <EVENT>, event_data: {word: <WORD>}}
  - {trigger: event, event_type: [unheard, <EVENT>], event_data: {count: <DIGIT>}}
  - {trigger: event, event_type: state_changed, event_data: {entity_id: <BINARY>}}
  - {trigger: event, event_type: script_started, event_data: {entity_id: <LEAF>}}
  - {trigger: event, event_type: call_service, event_data: {domain: script, service: t<T>_leaf_<BIT>}}
  - {trigger: device, domain: light, type: turned_<WORD>, device_id: <DEVICE>, entity_id: light.t<T>_lamp_0}
  - {triggers: [<own_trigger>, <own_trigger>]}

triggers: [[<trigger>], [<trigger>, <trigger>]]
guard: [[], [], <conditions>]
run_mode: [single, restart, queued, parallel]
automation:
  - let: {FOCUS: {let: {T: <U>}, make: <BINARY>}}
    make: <listener>
listener:
  - <any_listener>
  - <any_listener>
  - <state_listener>
  - <state_listener>
  - <event_listener>
  - <change_listener>
any_listener:
  - triggers: <triggers>
    trigger_variables: {heard: <FOCUS>}
    mode: <run_mode>
    variables: <declared>
    conditions: &by_trigger
      with:
        condition: [{condition: trigger, id: <ID>}, {condition: trigger, id: [<ID>, 0]}]
        test: ["(trigger.id == '<ID>')", "(trigger.idx == '0')", "(trigger.platform == 'state')", (trigger.event is defined)]
      make: <guard>
    actions: {<<: *by_trigger, make: <calling_body>}
state_listener:
  - triggers: [{let: {T: <U>}, make: {trigger: state, entity_id: [<FOCUS>, <LAMP>, <NUMBER>]}}]
    mode: <run_mode>
    variables: <declared>
    conditions: &by_state
      with:
        word: [trigger.to_state.state, trigger.from_state.state, states(trigger.entity_id)]
        number: [(trigger.to_state.state | int(<DIGIT>)), (trigger.from_state.state | int(<DIGIT>))]
        lamp: ["(trigger.entity_id | replace('t<U>_', 't<T>_'))"]
        test:
          - "(trigger.entity_id == '<FOCUS>')"
          - "(trigger.to_state.domain == 'light')"
          - (trigger.to_state.state == trigger.from_state.state)
          - (trigger.to_state.attributes.brightness | default(0, true) > 100)
        call: [{action: homeassistant.turn_off, target: {entity_id: "{{ trigger.entity_id if trigger.to_state.domain == 'light' else [] }}"}}]
      make: <guard>
    actions: {<<: *by_state, make: <calling_body>}
event_listener:
  - triggers: [{trigger: event, event_type: ping_<U>}]
    mode: <run_mode>
    variables: <declared>
    conditions: &by_event
      with:
        word: [trigger.event.data.word]
        number: [trigger.event.data.count]
        lamp: ["(trigger.event.data.lamp | replace('t<U>_', 't<T>_'))"]
      make: <guard>
    actions: {<<: *by_event, make: <calling_body>}
change_listener:
  - triggers: [{trigger: event, event_type: state_changed}]
    mode: parallel
    variables: <declared>
    conditions:
      - alias: bound
        condition: template
        value_template: "{{ trigger.event.data.entity_id.startswith('<CHANGED>') }}"
    actions: {with: {word: [trigger.event.data.new_state.state]}, make: <body>}
CHANGED: [light.t<U>_lamp_<DIGIT>, input_boolean.t<U>_, sensor.t<U>_, binary_sensor.t<U>_, switch.t<U>_, group.t<U>_]

# The answers to each helper integration's forms. A template here reads only what is defined before it.
reading_entry:
  - let: {COMPOSITE: <LAMP>, SIGN: <FLAG>, READING: <NUMBER>}
    make: [template, {next_step_id: sensor}, {state: "{{ (states('<NUMBER>') | int(0) + <number>) % 5 }}"}]
extreme_entry:
  - [min_max, {entity_ids: [<NUMBER>, sensor.t<T>_reading], type: <summary>, round_digits: 0}]
  - [group, {next_step_id: sensor}, {entities: [input_number.t<T>_number_0, input_number.t<T>_number_1], type: <summary>, hide_members: false}]
summary: [min, max, mean, range]
high_entry: [[threshold, {entity_id: <READING>, <threshold>: 1.5, hysteresis: 0}]]
threshold: [lower, upper]
lamps_entry:
  - [group, {next_step_id: light}, {entities: [light.t<T>_lamp_<BIT>, light.t<T>_lamp_2], hide_members: false}]
  - [group, {next_step_id: light}, {entities: [light.t<T>_lamp_<BIT>, light.t<T>_lamp_3, light.t<T>_lamp_4], hide_members: false}]
shown_entry: [[switch_as_x, {entity_id: <PLUG>, target_domain: <SHOWN_DOMAIN>, invert: <boolean>}]]
SHOWN_DOMAIN: [light, light, fan, cover, lock]
virtual_entry:
  - let: {FLAG: <FLAG>}
    make:
      - template
      - {next_step_id: switch}
      - value_template: "{{ is_state('<FLAG>', 'on') }}"
        turn_on: [{action: input_boolean.turn_on, target: {entity_id: <FLAG>}}, <passed_on>]
        turn_off: [<passed_on>]
passed_on: [{let: {T: <NEXT>}, make: <step>}]
sign_entry:
  - let: {SIGN: binary_sensor.t<T>_high}
    make: [template, {next_step_id: binary_sensor}, {state: "{{ <test> }}"}]
members: [[<PLAIN>, <PLAIN>], [<LAMPS>, <FLAG>], [<VIRTUAL>, <LAMP>], [<SHOWN>, <LOCK>, <GATE>]]

request:
  - {routine: script.t0_main_<DIGIT><BIT>}
  - {routine: script.t0_main_<DIGIT><BIT>}
  - {routine: script.t0_main_<DIGIT><BIT>}
  - {routine: script.t0_main_<DIGIT><BIT>}
  - {routine: <LEAF>}
  - {action: toggle, targets: [<LAMP>]}
  - {action: toggle, targets: [<FLAG>]}
  - {action: turn_<WORD>, targets: [<LAMP>, <FLAG>]}
  - {action: set, targets: [<NUMBER>], value: "<DIGIT>.0"}
  - <rare_request>
  - <rare_request>
passed_variables:
  - {spare: <LAMP>}
  - {mood: <WORD>}
  - {spare: <LAMP>, mood: <WORD>}
  - {spare: <LAMPS>, mood: <WORD>}
  - {spare: "<LAMP>, <LAMP>"}
  - {spare: "['<LAMP>', '<LAMP>']", mood: <WORD>}
  - {spare: [<LAMP>, <LAMP>]}
rare_request:
  - {action: turn_on, targets: [<LAMP>], brightness_percent: 20}
  - {action: set, targets: [<MODE>], value: <OPTION>}
  - {action: toggle, targets: [<PLUG>]}
  - {action: turn_<WORD>, targets: [<LAMPS>]}
  - {action: turn_<WORD>, targets: [<VIRTUAL>]}
  - {routine: <LISTENER>}
  - {routine: <SCENE>}
