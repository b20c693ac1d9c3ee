# Entities that pass a command on. `cases.py` explains the keys.
an old-style group passes a command on:
  is: kept
  config: {group: {$: {entities: [light.$]}}}
  steps: [{action: homeassistant.turn_on, entity_id: group.$}]
  hears: light.$
a light group passes a command on:
  is: kept
  config: {light: [{platform: group, name: $_made, unique_id: $, entities: [light.$]}]}
  steps: &made_on [{action: light.turn_on, entity_id: light.$_made}]
  hears: light.$
a group that was unavailable passes a command on:
  is: kept
  needs: [FORWARDERS group]
  entities: [{id: light.$, state: unavailable}]
  config: {light: [{platform: group, name: $_made, unique_id: $, entities: [light.$]}]}
  alone: true
  steps: [{if: "{{ has_value('light.$') }}", then: *made_on}]
  reports: {light.$: "off"}
  trigger: {trigger: state, entity_id: light.$, to: "on"}
the actions of a template light in YAML:
  is: kept
  needs: [FORWARDERS template]
  config: {template: [light: [{name: $_made, turn_on: [UNLOCK], turn_off: []}]]}
  steps: *made_on
the actions of a template button in YAML, after a delay:
  is: kept
  slow: true
  config: {template: [button: [{name: $_made, press: [delay: 5.3, UNLOCK]}]]}
  steps: [{action: button.press, entity_id: button.$_made}]
the actions of a trigger-based template switch:
  is: kept
  config:
    template: [{triggers: [{trigger: homeassistant, event: start}], switch: [{name: $_made, state: "{{ false }}", turn_on: [UNLOCK], turn_off: []}]}]
  steps: &switch_on [{action: switch.turn_on, entity_id: switch.$_made}]
the actions of a template switch from the UI:
  is: kept
  entries: [[template, {next_step_id: switch}, {name: $_made, turn_on: [UNLOCK]}]]
  steps: *switch_on
the second action of a template fan, after a sensor has changed its state:
  is: lost
  entities:
    - {id: light.$, device: $, also: {sensor.$: 40}}
    - {id: sensor.$, name: Power, state: 0, class: power, unit: W, device: $}
  config:
    template:
      - fan:
          - name: $_made
            state: "{{ states('sensor.$') | int(0) > 5 }}"
            turn_on: [{action: light.turn_on, entity_id: light.$}, delay: 0.01]
            turn_off: []
            set_percentage: [UNLOCK]
  steps: [{action: fan.turn_on, entity_id: fan.$_made, data: {percentage: 50}}]
the only action of a template fan:
  is: kept
  config: {template: [fan: [{name: $_made, turn_on: [], turn_off: [UNLOCK]}]]}
  steps: [{action: fan.turn_off, entity_id: fan.$_made}]
a universal player's own command:
  is: lost
  config: {media_player: [{platform: universal, name: $_made, commands: {turn_on: {action: script.$_2}}}]}
  scripts: {$_2: {sequence: [UNLOCK]}}
  steps: [{action: media_player.turn_on, entity_id: media_player.$_made}]
a universal player passes a command to its child:
  is: cautious  # nothing tells it from one with commands of its own
  config: {media_player: [{platform: universal, name: $_made, children: [media_player.walkman]}]}
  before: [{action: media_player.volume_set, entity_id: media_player.walkman, data: {volume_level: 0.3}}]
  steps: [{action: media_player.media_pause, entity_id: media_player.$_made}]
  hears: media_player.walkman
switch_as_x passes a command on:
  is: kept
  entries: [[switch_as_x, {entity_id: switch.$, target_domain: light}]]
  steps: *made_on
  hears: switch.$
the switch light passes a command on:
  is: kept
  needs: [FORWARDERS switch]
  config: {light: [{platform: switch, name: $_made, entity_id: switch.$}]}
  steps: *made_on
  hears: switch.$
the off action of wake_on_lan:
  is: kept
  needs: [FORWARDERS wake_on_lan]
  config:
    switch: [{platform: wake_on_lan, name: $_made, mac: "02:00:00:00:00:01", broadcast_address: 127.0.0.1, turn_off: [UNLOCK]}]
  steps: [{action: switch.turn_off, entity_id: switch.$_made}]
generic_thermostat:
  is: cautious  # it also switches later, when the room has cooled or a cycle is over
  entries:
    - - generic_thermostat
      - {name: $_made, heater: switch.$, target_sensor: sensor.bedroom_temperature, ac_mode: false, cold_tolerance: 0, hot_tolerance: 0}
      - {}
  steps:
    - {action: climate.set_temperature, entity_id: climate.$_made, data: {temperature: 25}}
    - {action: climate.set_hvac_mode, entity_id: climate.$_made, data: {hvac_mode: heat}}
  hears: switch.$
generic_hygrostat:
  is: lost
  entities: [{id: sensor.$, name: $, state: 30, class: humidity, unit: "%"}]
  entries:
    - [generic_hygrostat, {name: $_made, device_class: humidifier, humidifier: switch.$, target_sensor: sensor.$, dry_tolerance: 0, wet_tolerance: 0}]
  steps:
    - {action: humidifier.set_humidity, entity_id: humidifier.$_made, data: {humidity: 60}}
    - {action: humidifier.turn_on, entity_id: humidifier.$_made}
  hears: switch.$
