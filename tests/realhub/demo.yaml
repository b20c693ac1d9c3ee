# Merged over home.yaml when record_demo.py records the demo home.
entities:
  - {id: binary_sensor.bedroom_window, past: [[900, "off"], [150, "on"]]}
  - {id: binary_sensor.utility_leak, past: [[2000, "off"], [45, "on"]]}
  - {id: light.kitchen_ceiling, past: [[700, "on"], [640, "off"], [70, "on"]]}
  - {id: light.desk, past: [[1500, "off"], [130, "on"]]}
  - {id: light.attic, past: [[4000, "off"], [2900, unavailable]]}
  - {id: switch.coffee_maker, past: [[1400, "off"], [690, "on"], [680, "off"]]}
  - {id: lock.main_entrance, past: [[1400, locked], [241, unlocked], [234, locked], [91, unlocked], [79, locked]]}
  - {id: cover.main_garage, past: [[1400, closed], [100, open], [95, closed]]}
  - {id: sensor.outside_humidity, device_area: Garden}
config:
  homeassistant: {name: Demo Home, latitude: 52.5, longitude: 13.4}
