# What Home Assistant takes only from YAML, or does not give out when it comes from there. Merged over the rig's home.
entities:
  - {id: light.nook, name: Nook, state: "off"}
  - {id: light.loft_dimmer, name: Attic Dimmer, state: "off"}
  - {id: light.bench, name: Bench, state: "off", device: Bench Dimmer}
  - {id: sensor.bench_power, name: Power, state: 0, class: power, unit: W, device: Bench Dimmer}
  - {id: sensor.cellar_humidity, name: Cellar Humidity, state: 30, class: humidity, unit: "%"}
  - {id: switch.boiler, name: Boiler, state: "off", labels: [protected]}
  - {id: switch.garage_light, name: Garage Light, state: "off"}
  - {id: switch.garage_door_lights, name: Garage Door Lights, state: "off"}
  - {id: switch.garage_camera_poe, name: Garage Camera PoE, state: "on"}
  - {id: switch.port_4_front_door_poe, name: Port 4 Front Door PoE, state: "on"}
  - {id: switch.yard_gate_opener, name: Yard Gate Opener, state: "off"}
  - {id: binary_sensor.open_house, area: Garden}
config:
  input_boolean: {visitors: {}, bins_out: {}}
  input_number: {level: {min: 0, max: 100, initial: 0}, other_level: {min: 0, max: 100, initial: 0}}
  input_text: {watched: {initial: light.nook}}
  group:
    signs: {entities: [binary_sensor.open_house]}
    all_signs: {entities: [group.signs]}
  template:
    - binary_sensor:
        - name: Open House
          unique_id: open_house
          device_class: occupancy
          state: "{{ is_state('input_boolean.visitors', 'on') }}"
        - {name: Anybody In, unique_id: anybody_in, state: "{{ states('zone.home') | int(0) > 0 }}"}
        - {name: Damp, unique_id: damp, state: "{{ states('sensor.cellar_humidity') | int(0) > 70 }}"}
    - fan:
        - name: Loft
          unique_id: loft
          state: "{{ states('light.loft_dimmer') }}"
          turn_on: [{action: light.turn_on, target: {entity_id: light.loft_dimmer}}]
          turn_off: [{action: light.turn_off, target: {entity_id: light.loft_dimmer}}]
  binary_sensor:
    - {platform: group, name: Any Sign, unique_id: any_sign, entities: [binary_sensor.open_house]}
    - {platform: threshold, name: Level High, entity_id: sensor.highest_level, upper: 50}
  sensor:
    - {platform: min_max, name: Highest Level, type: max, entity_ids: [input_number.level, input_number.other_level]}
    - {platform: group, name: Summed Level, type: sum, entities: [input_number.level, input_number.other_level]}
    - {platform: history_stats, name: Nook Uses, entity_id: light.nook, state: "on", type: count, start: "{{ 0 }}",
       end: "{{ now() + timedelta(days=1) }}"}
  media_player:
    - {platform: universal, name: Den, children: [media_player.living_room]}
    - {platform: universal, name: Downstairs, children: [media_player.den]}
  climate:
    - {platform: generic_thermostat, name: Shed Heater, heater: switch.garage_relay, target_temp: 25,
       target_sensor: sensor.bedroom_temperature, initial_hvac_mode: "off"}
  generic_hygrostat:
    - {name: Cellar Mister, humidifier: switch.boiler, target_sensor: sensor.cellar_humidity, target_humidity: 60,
       initial_state: false}
  switch:
    - {platform: wake_on_lan, name: Desktop, mac: "02:00:00:00:00:01",
       turn_off: [{action: lock.unlock, target: {entity_id: lock.main_entrance}}]}
  panasonic_viera:
    - {host: 127.0.0.1, name: Telly, turn_on_action: [{action: lock.unlock, target: {entity_id: lock.main_entrance}}]}
