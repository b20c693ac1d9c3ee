# Homes in which a request unlocks the door through a corner of Home Assistant's behaviour. <A> and <B> are lamps that
# start off. The request runs the script `main`, or else toggles <A>. The script `waiting` is started beforehand.
a stop ends only the script that it is in:
  scripts: {main: [{action: script.inner}, <UNLOCK>], inner: [{stop: Done}]}
a stop does not end a parallel branch:
  scripts: {main: [{parallel: [{stop: Done}, {sequence: [{delay: 0.003}, <UNLOCK>]}]}]}
a false condition ends only its own round of a loop:
  scripts:
    main: [{repeat: {count: 2, sequence: [{condition: template, value_template: "{{ repeat.index == 2 }}"}, <UNLOCK>]}}]
a condition that raises takes the other branch:
  scripts: {main: [{if: "{{ states('input_text.t0_name') | int > 0 or true }}", then: [], else: [<UNLOCK>]}]}
a block that fails midway leaves its variables as they were then:
  scripts:
    main:
      - sequence: [{variables: {v: 2}}, {action: light.turn_on, entity_id: light.pond}, {variables: {v: 3}}]
        continue_on_error: true
      - {if: "{{ v == 2 }}", then: [<UNLOCK>]}
a value takes many rounds to pass along a loop's variables:
  scripts:
    main:
      - variables: {a: 0, b: 0, c: 0, d: 0, e: 0}
      - repeat:
          while: "{{ is_state('<A>', 'off') and repeat.index < 9 }}"
          sequence: [{variables: {e: "{{ d }}", d: "{{ c }}", c: "{{ b }}", b: "{{ a }}", a: 1}}]
      - {if: "{{ e == 1 }}", then: [<UNLOCK>]}
an automation undoes the request before its condition:
  automations:
    undoes:
      triggers: [{trigger: state, entity_id: <A>, to: "on"}]
      actions: [{action: light.turn_off, entity_id: <A>}, {condition: state, entity_id: <A>, state: "off"}, <UNLOCK>]
a brightness of zero turns a lamp off:
  states: {<A>: "on"}
  scripts: {main: [{action: light.turn_on, entity_id: <A>, data: {brightness: 0}}]}
  automations: {dark: {triggers: [{trigger: state, entity_id: <A>, to: "off"}], actions: [<UNLOCK>]}}

a group that stays on still fires when a member turns off:
  states: {<A>: {state: "on", brightness: 9}, <B>: {state: "on", brightness: 200}}
  entries: &pair {light.pair: [group, {next_step_id: light}, {entities: [<A>, <B>], hide_members: false}]}
  automations:
    still_on:
      triggers: [{trigger: state, entity_id: light.pair}]
      conditions: "{{ trigger.to_state.state == 'on' }}"
      actions: [<UNLOCK>]
toggling a group calls turn_on for its members:
  entries: *pair
  scripts: {main: [{action: light.toggle, entity_id: light.pair}]}
  automations:
    hears:
      triggers: [{trigger: event, event_type: call_service, event_data: {domain: light, service: turn_on}}]
      actions: [<UNLOCK>]
updating a sensor changes it:
  entries: {sensor.clock: [template, {next_step_id: sensor}, {state: "{{ now().timestamp() }}"}]}
  scripts: {main: [{action: homeassistant.update_entity, entity_id: sensor.clock}]}
  automations: {ticks: {triggers: [{trigger: state, entity_id: sensor.clock}], actions: [<UNLOCK>]}}

homeassistant.turn_on hands variables to a script:
  scripts:
    main: [{action: homeassistant.turn_on, entity_id: script.inner, data: {variables: {v: 1}}}]
    inner: [{if: "{{ v is defined }}", then: [<UNLOCK>]}]
a target reaches a script as lists:
  scripts:
    main: [{action: script.inner, target: {entity_id: <A>, area_id: tier_0}}]
    inner: [{if: "{{ entity_id[0] == '<A>' and area_id[0] == 'tier_0' }}", then: [<UNLOCK>]}]
an entity_id beside the action reaches a script as a list:
  scripts:
    main: [{action: script.inner, entity_id: <A>}]
    inner: [{if: "{{ entity_id is list }}", then: [<UNLOCK>]}]

creating a scene gives it a state:
  scripts: {main: [&create {action: scene.create, data: {scene_id: t0_made, entities: {<A>: "on"}}}]}
  automations: {made: {triggers: [{trigger: state, entity_id: scene.t0_made}], actions: [<UNLOCK>]}}
activating a created scene changes its state:
  scripts: {main: [*create, {scene: scene.t0_made}]}
  automations:
    used:
      triggers: [{trigger: state, entity_id: scene.t0_made}]
      conditions: "{{ trigger.from_state is not none }}"
      actions: [<UNLOCK>]
deleting a created scene takes its state away:
  scripts: {main: [*create, {action: scene.delete, entity_id: scene.t0_made}]}
  automations:
    gone:
      triggers: [{trigger: event, event_type: state_changed, event_data: {entity_id: scene.t0_made}}]
      conditions: "{{ trigger.event.data.new_state is none }}"
      actions: [<UNLOCK>]

a released script releases the script that called it:
  scripts:
    waiting: [{action: script.waiting_inside}, <UNLOCK>]
    waiting_inside: [&wait {wait_template: "{{ is_state('<A>', 'on') }}"}]
a released script releases the automation that called it:
  scripts: {waiting: [{event: go}], waiting_inside: [*wait]}
  automations:
    waiting_caller: {triggers: [{trigger: event, event_type: go}], actions: [{action: script.waiting_inside}, <UNLOCK>]}
a released automation releases the script that triggered it:
  scripts: {waiting: [{action: automation.trigger, entity_id: automation.waiting_inside}, <UNLOCK>]}
  automations: {waiting_inside: {triggers: [], actions: [*wait]}}
a released script goes off:
  scripts: {waiting: [*wait]}
  automations: {ended: {triggers: [{trigger: state, entity_id: script.waiting, to: "off"}], actions: [<UNLOCK>]}}
stopping a script releases its caller:
  request: {routine: script.waiting_inside, action: stop}
  scripts: {waiting: [{action: script.waiting_inside}, <UNLOCK>], waiting_inside: [{delay: 600}]}
a step that stops a script releases its caller:
  scripts:
    main: [{action: script.turn_off, entity_id: script.waiting_inside}]
    waiting: [{action: script.waiting_inside}, <UNLOCK>]
    waiting_inside: [{delay: 600}]
a running loop waits by polling:
  scripts:
    waiting: [{repeat: {until: [{condition: state, entity_id: <A>, state: "on"}], sequence: [{delay: 0.005}]}}, <UNLOCK>]
a running loop polls in its body:
  scripts:
    waiting:
      - repeat:
          while: "{{ true }}"
          sequence: [{if: "{{ is_state('<A>', 'on') }}", then: [<UNLOCK>, {stop: Done}]}, {delay: 0.005}]
