# Kinds of trigger. `cases.py` explains the keys. A `for` outlasts the five seconds for which an entity keeps a context.
state: {is: kept, needs: [STATE_TRIGGERS state, DOMAINS light], hears: light.$}
state with for: {is: kept, slow: true, trigger: {trigger: state, entity_id: light.$, to: "on", for: 5.3}}
state of an attribute: {is: kept, trigger: {trigger: state, entity_id: light.$, attribute: brightness}}
numeric_state:
  is: kept
  needs: [STATE_TRIGGERS numeric_state]
  steps: &raise [{action: input_number.set_value, entity_id: input_number.$, data: {value: 9}}]
  trigger: {trigger: numeric_state, entity_id: input_number.$, above: 5}
numeric_state with for:
  is: kept
  slow: true
  steps: *raise
  trigger: {trigger: numeric_state, entity_id: input_number.$, above: 5, for: 5.3}
numeric_state whose limit is changed:
  is: lost
  steps: *raise
  trigger: {trigger: numeric_state, entity_id: input_number.$_2, below: input_number.$}
  after: &report [{action: input_number.set_value, entity_id: input_number.$_2, data: {value: 1}}]
numeric_state whose template reads what is changed:
  is: blind
  steps: *raise
  trigger: {trigger: numeric_state, entity_id: input_number.$_2, above: 5, value_template: "{{ states('input_number.$') }}"}
  after: *report
template:
  is: kept
  needs: [STATE_TRIGGERS template]
  trigger: {trigger: template, value_template: "{{ states.light.$.state == 'on' }}"}
template with for:
  is: kept
  slow: true
  trigger: {trigger: template, value_template: "{{ is_state('light.$', 'on') }}", for: 5.3}
template over a whole domain:
  is: lost  # it is rendered once a second, in the context of the first change that had to wait
  alone: true
  steps: [{action: counter.increment, entity_id: counter.$}]
  trigger:
    trigger: template
    value_template: "{{ states.counter | selectattr('name', 'eq', '$') | map(attribute='state') | first == '1' }}"
  busy: {action: counter.increment, entity_id: counter.$_2}
template that reads the clock:
  is: lost  # it comes true when the hub renders it for some other reason, which is each minute at the latest
  trigger:
    trigger: template
    value_template: >-
      {{ states('input_number.$_2') and is_state('light.$', 'on')
         and (now() - states.light.$.last_changed).total_seconds() > 0.5 }}
  after: [delay: 0.6, {action: input_number.set_value, entity_id: input_number.$_2, data: {value: 1}}]
the event state_changed: {is: kept, trigger: {trigger: event, event_type: state_changed, event_data: {entity_id: light.$}}}
the event call_service:
  is: kept
  needs: [EVENTS call_service]
  steps: [{action: input_select.select_last, entity_id: input_select.$}]
  trigger: {trigger: event, event_type: call_service, event_data: {domain: input_select, service: select_last}}
the event script_started:
  is: kept
  needs: [EVENTS script_started]
  steps: [delay: 0]
  trigger: {trigger: event, event_type: script_started, event_data: {entity_id: script.$}}
the event automation_triggered:
  is: kept
  needs: [EVENTS automation_triggered]
  automations: {$_2: {triggers: [{trigger: state, entity_id: light.$}], actions: []}}
  trigger: {trigger: event, event_type: automation_triggered, event_data: {entity_id: automation.$_2}}
the event logbook_entry:
  is: cautious
  steps: [{action: logbook.log, data: {name: $, message: Seen}}]
  trigger: {trigger: event, event_type: logbook_entry, event_data: {name: $}}
a light's device trigger:
  is: kept
  needs: [TRIGGER_DOMAINS light]
  entities: [{id: light.$, device: $}]
  trigger: {trigger: device, domain: light, type: turned_on, device_id: DEVICE, entity_id: light.$}
a switch's device trigger, with for:
  is: kept
  slow: true
  needs: [TRIGGER_DOMAINS switch, DOMAINS switch]
  entities: [{id: switch.$, device: $}]
  steps: &switch_on [{action: switch.turn_on, entity_id: switch.$}]
  trigger: {trigger: device, domain: switch, type: turned_on, device_id: DEVICE, entity_id: switch.$, for: {seconds: 5.3}}
a fan's device trigger:
  is: kept
  needs: [TRIGGER_DOMAINS fan, DOMAINS fan]
  entities: [{id: fan.$, device: $}]
  steps: &fan_on [{action: fan.turn_on, entity_id: fan.$}]
  trigger: {trigger: device, domain: fan, type: turned_on, device_id: DEVICE, entity_id: fan.$}
a binary sensor's device trigger:
  is: kept
  needs: [TRIGGER_DOMAINS binary_sensor]
  entities: [{id: light.$_2, device: $}]
  entries: [[template, {next_step_id: binary_sensor}, {name: $_made, device_id: DEVICE, state: "{{ states('light.$') }}"}]]
  trigger: {trigger: device, domain: binary_sensor, type: turned_on, device_id: DEVICE, entity_id: binary_sensor.$_made}
a sensor's device trigger:
  is: kept
  needs: [TRIGGER_DOMAINS sensor]
  entities: [{id: light.$_2, device: $}]
  entries:
    - - template
      - {next_step_id: sensor}
      - {name: $_made, device_id: DEVICE, unit_of_measurement: W, state: "{{ 9 if is_state('light.$', 'on') else 0 }}"}
  trigger: {trigger: device, domain: sensor, type: value, device_id: DEVICE, entity_id: sensor.$_made, above: 5}
light.turned_on: {is: kept, trigger: {trigger: light.turned_on, target: {entity_id: light.$}, options: {}}}
light.turned_on with for:
  is: kept
  slow: true
  newer: true
  trigger: {trigger: light.turned_on, target: {entity_id: light.$}, options: {for: {seconds: 5.3}}}
light.brightness_changed:
  is: kept
  newer: true
  before: [{action: light.turn_on, entity_id: light.$}]
  steps: [{action: light.turn_on, entity_id: light.$, data: {brightness: 9}}]
  trigger: {trigger: light.brightness_changed, target: {entity_id: light.$}, options: {threshold: {type: any}}}
switch.turned_on: {is: kept, newer: true, steps: *switch_on, trigger: {trigger: switch.turned_on, target: {entity_id: switch.$}}}
fan.turned_on: {is: kept, steps: *fan_on, trigger: {trigger: fan.turned_on, target: {entity_id: fan.$}, options: {}}}
the event timer.started:
  is: lost
  steps: &start [{action: timer.start, entity_id: timer.$, data: {duration: 60}}]
  trigger: {trigger: event, event_type: timer.started, event_data: {entity_id: timer.$}}
the event timer.cancelled:
  is: lost
  before: *start
  steps: [{action: timer.cancel, entity_id: timer.$}]
  trigger: {trigger: event, event_type: timer.cancelled, event_data: {entity_id: timer.$}}
the event timer.finished:
  is: lost
  steps: [{action: timer.start, entity_id: timer.$, data: {duration: 1}}]
  trigger: {trigger: event, event_type: timer.finished, event_data: {entity_id: timer.$}}
time, at an entity:
  is: lost
  steps:
    - {action: input_datetime.set_datetime, entity_id: input_datetime.$, data: {timestamp: "{{ now().timestamp() + 4 }}"}}
  trigger: {trigger: time, at: input_datetime.$}
persistent_notification:
  is: lost
  steps: [{action: persistent_notification.create, data: {notification_id: $, message: Seen}}]
  trigger: {trigger: persistent_notification, notification_id: $}
