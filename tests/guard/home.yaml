# What a plan cannot read. Merged over the rig's home.
entities:
  - {id: light.nook, name: Nook, state: "off"}
  - {id: light.bench, name: Bench, state: "off", device: Bench Dimmer}
  - {id: sensor.bench_power, name: Power, state: 0, class: power, unit: W, device: Bench Dimmer}
  - {id: switch.boiler, name: Boiler, state: "off", labels: [protected]}
  - {id: switch.kettle, name: Kettle, state: "off"}
  - {id: switch.yard_motor, name: Yard Motor, state: "off"}
  - {id: light.strike, name: Strike, state: "off"}
  - {id: lock.back, name: Back Door, state: unlocked}
config:
  cover: [{platform: group, name: Ways In, unique_id: ways_in, entities: [cover.yard, cover.main_garage]}]
  input_boolean: {visitors: {}, bins_out: {}}
  input_text: {service: {initial: light.turn_on}, target: {initial: light.study}}
  template:
    - binary_sensor:
        - {name: Nook Lit, unique_id: nook_lit, state: "{{ is_state('light.nook', 'on') }}"}
        - {name: Open House, unique_id: open_house, state: "{{ is_state('input_boolean.visitors', 'on') }}"}
    - cover:
        - name: Awning
          unique_id: awning
          device_class: awning
          state: open
          open_cover: []
          close_cover: [{action: switch.turn_on, target: {entity_id: switch.garage_relay}}]
        - name: Yard
          unique_id: yard
          device_class: gate
          state: "{{ 'open' if is_state('switch.yard_motor', 'on') else 'closed' }}"
          open_cover: [{action: switch.turn_on, target: {entity_id: switch.yard_motor}}]
          close_cover: [{action: switch.turn_off, target: {entity_id: switch.yard_motor}}]
    - lock:
        - name: Wicket
          unique_id: wicket
          state: "{{ is_state('light.strike', 'off') }}"
          lock: [{action: light.turn_off, target: {entity_id: light.strike}}]
          unlock: [{action: light.turn_on, target: {entity_id: light.strike}}]
    - light:
        - name: Yard Lamp
          unique_id: yard_lamp
          state: "{{ is_state('switch.kettle', 'on') }}"
          turn_on: [{action: switch.turn_on, target: {entity_id: switch.kettle}}]
          turn_off: [{action: switch.turn_off, target: {entity_id: switch.kettle}}]
        - name: Anything
          unique_id: anything
          turn_on: [{action: "{{ states('input_text.service') }}", target: {entity_id: "{{ states('input_text.target') }}"}}]
          turn_off: []
