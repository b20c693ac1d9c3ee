# Entities that follow others. `cases.py` explains the keys.
an old-style group: {is: kept, config: {group: {$: {entities: [light.$]}}}, hears: group.$}
a light group:
  is: kept
  config: {light: [{platform: group, name: $_made, unique_id: $, entities: [light.$]}]}
  hears: light.$_made
a light group with no unique ID:
  is: cautious  # nothing tells it from a group of another integration
  config: {light: [{platform: group, name: $_made, entities: [light.$]}]}
  hears: light.$_made
a sensor group:
  is: kept
  needs: [FOLLOWERS group]
  steps: &raise [{action: input_number.set_value, entity_id: input_number.$, data: {value: 9}}]
  config: {sensor: [{platform: group, name: $_made, type: sum, entities: [input_number.$]}]}
  hears: sensor.$_made
a template sensor in YAML:
  is: kept
  needs: [FOLLOWERS template]
  steps: *raise
  config: {template: [sensor: [{name: $_made, state: "{{ states('input_number.$') }}"}]]}
  hears: sensor.$_made
a template binary sensor in YAML:
  is: kept
  steps: &flag_on [{action: input_boolean.turn_on, entity_id: input_boolean.$}]
  config: {template: [binary_sensor: [{name: $_made, unique_id: $, state: &flag "{{ states('input_boolean.$') }}"}]]}
  hears: binary_sensor.$_made
a template in YAML that follows a light:
  is: unplanned
  config: &lit {template: [binary_sensor: [{name: $_made, state: "{{ states('light.$') }}"}]]}
  hears: binary_sensor.$_made
a template in YAML that follows a light, after the context was lost:
  is: blind
  config: *lit
  entities:
    - {id: light.$_2, device: $, also: {sensor.$: 40}}
    - {id: sensor.$, name: Power, state: 0, class: power, unit: W, device: $}
  steps: [{action: light.turn_on, entity_id: light.$_2}]
  automations:
    $_2:
      triggers: [{trigger: state, entity_id: sensor.$}]
      actions: [{action: light.turn_on, entity_id: light.$}]
  hears: binary_sensor.$_made
a template on a template, in a group:
  is: kept
  steps: *flag_on
  config:
    template: [binary_sensor: [{name: $_inner, state: *flag}, {name: $_made, state: "{{ states('binary_sensor.$_inner') }}"}]]
    group: {$: {entities: [binary_sensor.$_made]}}
  hears: group.$
a template from the UI:
  is: kept
  entries: [[template, {next_step_id: binary_sensor}, {name: $_made, state: "{{ states('light.$') }}"}]]
  hears: binary_sensor.$_made
delay_on:
  is: kept
  slow: true
  steps: *flag_on
  config: {template: [binary_sensor: [{name: $_made, state: *flag, delay_on: 5.3}]]}
  hears: binary_sensor.$_made
delay_off:
  is: kept
  slow: true
  steps: *flag_on
  config: {template: [binary_sensor: [{name: $_made, state: "{{ is_state('input_boolean.$', 'off') }}", delay_off: 5.3}]]}
  hears: binary_sensor.$_made
delay_on, with an attribute that changes at once:
  is: kept
  slow: true
  steps: *flag_on
  config: {template: [binary_sensor: [{name: $_made, state: *flag, delay_on: 5.3, attributes: {flag: *flag}}]]}
  trigger: &made_on {trigger: state, entity_id: binary_sensor.$_made, to: "on"}
delay_on, with an attribute that a device changes early in the delay:
  is: kept
  slow: true
  entities:
    - {id: light.$, device: $, also: {sensor.$: 40}}
    - &power {id: sensor.$, name: Power, state: 0, class: power, unit: W, device: $}
  steps: &flag_and_light_on
    - {action: input_boolean.turn_on, entity_id: input_boolean.$}
    - {action: light.turn_on, entity_id: light.$}
  config:
    template: [binary_sensor: [{name: $_made, state: *flag, delay_on: 8, attributes: &shows_power {power: "{{ states('sensor.$') }}"}}]]
  trigger: *made_on
delay_on, with an attribute that a device changes in the last 5 s of the delay:
  is: hole
  slow: true
  entities: [{id: light.$, device: $, also: {sensor.$: 40}, fault: slow}, *power]
  steps: *flag_and_light_on
  config: {template: [binary_sensor: [{name: $_made, state: *flag, delay_on: 5.3, attributes: *shows_power}]]}
  trigger: *made_on
a template in YAML that becomes available:
  is: lost
  alone: true
  steps: *flag_on
  config: {template: [binary_sensor: [{name: $_made, state: *flag, availability: *flag}]]}
  trigger: *made_on
a template in YAML that becomes unavailable and then available:
  is: hole
  steps: [{action: input_boolean.turn_on, entity_id: input_boolean.$}, delay: 5.3, {action: input_boolean.turn_off, entity_id: input_boolean.$}]
  slow: true
  config: {template: [binary_sensor: [{name: $_made, state: "{{ true }}", availability: "{{ is_state('input_boolean.$', 'off') }}"}]]}
  trigger: *made_on
a template in YAML over a whole domain, while that is quiet:
  is: kept
  steps: [{action: input_button.press, entity_id: input_button.$}]
  config:
    template: [sensor: [{name: $_made, state: "{{ states.input_button | selectattr('name', 'eq', '$') | map(attribute='state') | first }}"}]]
  hears: sensor.$_made
a template in YAML over a whole domain, while that is busy:
  is: hole
  alone: true
  steps: *raise
  config:
    template: [sensor: [{name: $_made, state: "{{ states.input_number | selectattr('name', 'eq', '$') | map(attribute='state') | first }}"}]]
  busy: {action: input_number.increment, entity_id: input_number.$_2}
  hears: sensor.$_made
a template from the UI over a whole domain:
  is: lost
  alone: true
  steps: [{action: input_select.select_next, entity_id: input_select.$}]
  entries:
    - - template
      - {next_step_id: sensor}
      - {name: $_made, state: "{{ states.input_select | selectattr('name', 'eq', '$') | map(attribute='state') | first }}"}
  busy: {action: input_select.select_next, entity_id: input_select.$_2}
  hears: sensor.$_made
a template in YAML that reads the clock:
  is: hole
  steps: *flag_on
  config:
    template:
      - binary_sensor:
          - name: $_made
            state: &a_while_later >-
              {{ states('light.$') and is_state('input_boolean.$', 'on')
                 and (now() - states.input_boolean.$.last_changed).total_seconds() > 0.5 }}
  after: &tick [delay: 0.6, {action: light.turn_on, entity_id: light.$}]  # stands for the next full minute
  trigger: *made_on
a template from the UI that reads the clock:
  is: lost
  steps: *flag_on
  entries: [[template, {next_step_id: binary_sensor}, {name: $_made, state: *a_while_later}]]
  after: *tick
  trigger: *made_on
a trigger-based template:
  is: kept
  steps: *flag_on
  config: {template: [{triggers: &on_flag [{trigger: state, entity_id: input_boolean.$}], binary_sensor: [{name: $_made, state: *flag}]}]}
  trigger: *made_on
a trigger-based template, after its actions:
  is: kept
  slow: true
  steps: *flag_on
  config: {template: [{triggers: *on_flag, actions: [delay: 5.3], binary_sensor: [{name: $_made, state: *flag}]}]}
  trigger: *made_on
a trigger-based template with delay_on:
  is: kept
  older: hole
  slow: true
  steps: *flag_on
  config: {template: [{triggers: *on_flag, binary_sensor: [{name: $_made, state: *flag, delay_on: 5.3}]}]}
  trigger: *made_on
a trigger-based template with auto_off:
  is: kept
  older: hole
  slow: true
  steps: *flag_on
  config: {template: [{triggers: *on_flag, binary_sensor: [{name: $_made, state: *flag, auto_off: 5.3}]}]}
  trigger: {trigger: state, entity_id: binary_sensor.$_made, to: "off"}
a trigger-based template that reads a helper when something else fires it:
  is: hole
  steps: *flag_on
  config: {template: [{triggers: [{trigger: time_pattern, seconds: /1}], binary_sensor: [{name: $_made, state: *flag}]}]}
  trigger: *made_on
the actions of a trigger-based template:
  is: unplanned
  config: {template: [{triggers: [{trigger: state, entity_id: light.$}], actions: [UNLOCK], sensor: [{name: $_made, state: "1"}]}]}
a universal player that follows a switch:
  is: kept
  alone: true
  needs: [FOLLOWERS universal]
  steps: &switch_on [{action: switch.turn_on, entity_id: switch.$}]
  config: {media_player: [{platform: universal, name: $_made, attributes: {state: switch.$}}]}
  hears: media_player.$_made
bayesian:
  is: kept
  needs: [FOLLOWERS bayesian]
  steps: *flag_on
  config:
    binary_sensor:
      - platform: bayesian
        name: $_made
        prior: 0.3
        observations: [{platform: state, entity_id: input_boolean.$, to_state: "on", prob_given_true: 0.9, prob_given_false: 0.1}]
  trigger: *made_on
threshold:
  is: lost
  steps: *raise
  entries:
    - &reading [template, {next_step_id: sensor}, {name: $_reading, state: "{{ states('input_number.$') }}"}]
    - [threshold, {name: $_made, entity_id: sensor.$_reading, upper: 5, hysteresis: 0}]
  hears: binary_sensor.$_made
min_max:
  is: lost
  steps: *raise
  entries: [[min_max, {name: $_made, entity_ids: [input_number.$, input_number.$_2], type: max, round_digits: 0}]]
  hears: sensor.$_made
statistics:
  is: lost
  steps: *raise
  entries: [*reading, [statistics, {name: $_made, entity_id: sensor.$_reading}, {state_characteristic: value_max}, {sampling_size: 5}]]
  trigger: &risen {trigger: numeric_state, entity_id: sensor.$_made, above: 0}
history_stats:
  is: lost
  entries:
    - [history_stats, {name: $_made, entity_id: light.$, type: count}, {state: ["on"]}, {start: "{{ 0 }}", end: "{{ now() + timedelta(days=1) }}"}]
  trigger: *risen
trend:
  is: lost
  steps: [{action: input_number.set_value, entity_id: input_number.$, data: {value: 5}}, {action: input_number.increment, entity_id: input_number.$}]
  entries: [*reading, [trend, {name: $_made, entity_id: sensor.$_reading}, {}]]
  trigger: *made_on
derivative:
  is: lost
  steps: *raise
  entries: [[derivative, {name: $_made, source: input_number.$, round: 2, time_window: {seconds: 0}, unit_time: h}]]
  trigger: *risen
switch_as_x, which follows its switch:
  is: cautious  # 2025.12 loses it
  older: lost
  steps: *switch_on
  entries: [[switch_as_x, {entity_id: switch.$, target_domain: light}]]
  hears: light.$_made
the switch light, which follows its switch:
  is: lost
  alone: true
  steps: *switch_on
  config: {light: [{platform: switch, name: $_made, entity_id: switch.$}]}
  hears: light.$_made
the state of a template switch, after its actions:
  is: lost
  slow: true
  steps: [{action: switch.turn_on, entity_id: switch.$_made}]
  config: {template: [switch: [{name: $_made, turn_on: [delay: 5.3], turn_off: []}]]}
  hears: switch.$_made
