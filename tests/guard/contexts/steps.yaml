# Kinds of step. `cases.py` explains the keys.
a service call: {is: kept, steps: [UNLOCK]}
a target that a state chooses:
  is: kept
  steps: [{action: lock.unlock, target: {entity_id: "{{ states('input_text.domain') }}.$"}, continue_on_error: true}, TRIED]
homeassistant.turn_on: {is: kept, steps: [{action: homeassistant.turn_on, entity_id: light.$}], hears: light.$}
a script that is waited for: {is: kept, steps: [{action: script.$_2}], scripts: {$_2: {sequence: [UNLOCK]}}}
script.turn_on:
  is: kept
  slow: true
  steps: [{action: script.turn_on, entity_id: script.$_2}]
  scripts: {$_2: {sequence: [delay: 5.3, UNLOCK]}}
a scene:
  is: kept
  steps: [{action: scene.turn_on, entity_id: scene.$}]
  scene: {light.$: "on"}
  hears: light.$
scene.apply: {is: kept, steps: [{action: scene.apply, data: {entities: {light.$: "on"}}}], hears: light.$}
scene.apply from a template:
  is: kept
  steps:
    - {action: scene.apply, data: {entities: "{{ {states('input_text.domain') ~ '.$': 'unlocked'} }}"}, continue_on_error: true}
    - TRIED
scene.create:
  is: lost
  steps: [{action: scene.create, data: {scene_id: $_made, entities: {light.$: "on"}}}]
  trigger: {trigger: state, entity_id: scene.$_made}
a device action:
  is: kept
  entities: [{id: light.$, device: $}]
  steps: [{domain: light, type: turn_on, device_id: DEVICE, entity_id: light.$}]
  hears: light.$
an event step: {is: kept, steps: [event: $], trigger: {trigger: event, event_type: $}}
a delay: {is: kept, slow: true, steps: [delay: 5.3, UNLOCK]}
wait_template, ended by a person:
  is: kept
  steps: [{action: script.turn_on, entity_id: script.$_2}]
  scripts: {$_2: {sequence: [wait_template: "{{ is_state('light.$', 'on') }}", UNLOCK]}}
  after: [{action: light.turn_on, entity_id: light.$}]
wait_for_trigger, ended by a person:
  is: kept
  steps: [{action: script.turn_on, entity_id: script.$_2}]
  scripts: {$_2: {sequence: [wait_for_trigger: [{trigger: state, entity_id: light.$}], UNLOCK]}}
  after: [{action: light.turn_on, entity_id: light.$}]
a wait that times out: {is: kept, steps: [{wait_template: "{{ is_state('light.$', 'on') }}", timeout: 0.01}, UNLOCK]}
parallel: {is: kept, steps: [parallel: [delay: 0.01, UNLOCK]]}
repeat: {is: kept, steps: [repeat: {count: 1, sequence: [UNLOCK]}]}
choose: {is: kept, steps: [choose: [{conditions: "{{ is_state('light.$', 'off') }}", sequence: [UNLOCK]}]]}
if: {is: kept, steps: [{if: "{{ is_state('light.$', 'off') }}", then: [UNLOCK]}]}
automation.trigger:
  is: kept
  steps: [{action: automation.trigger, entity_id: automation.$}]
  trigger: {trigger: event, event_type: never}
a script that queues behind a person's run:
  is: kept
  before: [{action: script.turn_on, entity_id: script.$_2, data: {variables: {first: true}}}]
  steps: [{action: script.turn_on, entity_id: script.$_2}]
  scripts:
    $_2:
      mode: queued
      sequence: &first_waits
        - {if: "{{ first is defined }}", then: [wait_for_trigger: [{trigger: event, event_type: $}]], else: [UNLOCK]}
  after: [event: $]
a script that restarts a person's run:
  is: kept
  before: [{action: script.turn_on, entity_id: script.$_2, data: {variables: {first: true}}}]
  steps: [{action: script.turn_on, entity_id: script.$_2}]
  scripts: {$_2: {mode: restart, sequence: *first_waits}}
an automation that queues behind a person's run:
  is: kept
  before: [{action: light.turn_on, entity_id: light.$_2}]
  automations:
    $:
      mode: queued
      triggers: &two_lights [{trigger: state, entity_id: light.$_2, id: first}, {trigger: state, entity_id: light.$}]
      actions: &first_trigger_waits
        - if: [{condition: trigger, id: first}]
          then: [wait_for_trigger: [{trigger: event, event_type: $}]]
          else: [UNLOCK]
  after: [event: $]
an automation that restarts a person's run:
  is: kept
  before: [{action: light.turn_on, entity_id: light.$_2}]
  automations: {$: {mode: restart, triggers: *two_lights, actions: *first_trigger_waits}}
a person's run, released from wait_template:
  is: lost
  alone: true
  before: [{action: script.turn_on, entity_id: script.$_2}]
  scripts: {$_2: {sequence: [wait_template: "{{ is_state('light.$', 'on') }}", UNLOCK]}}
a person's run, released from wait_for_trigger:
  is: lost
  alone: true
  before: [{action: script.turn_on, entity_id: script.$_2}]
  scripts: {$_2: {sequence: [wait_for_trigger: [{trigger: state, entity_id: light.$}], UNLOCK]}}
a person's run, released by the end of the script that it called:
  is: lost
  alone: true
  before: [{action: script.turn_on, entity_id: script.$_2}]
  scripts:
    $_2: {sequence: [action: script.$_3, UNLOCK]}
    $_3: {sequence: [wait_template: "{{ is_state('light.$', 'on') }}"]}
homeassistant.update_entity:
  is: lost
  config: {template: [sensor: [{name: $_made, state: "{{ range(99999) | random }}"}]]}
  steps: [{action: homeassistant.update_entity, entity_id: sensor.$_made}]
  hears: sensor.$_made
