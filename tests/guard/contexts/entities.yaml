# Helpers and devices that report a command. `cases.py` explains the keys.
input_boolean:
  is: kept
  needs: [DOMAINS input_boolean]
  steps: [{action: input_boolean.turn_on, entity_id: input_boolean.$}]
  hears: input_boolean.$
input_button:
  is: kept
  needs: [DOMAINS input_button]
  steps: [{action: input_button.press, entity_id: input_button.$}]
  hears: input_button.$
input_datetime:
  is: kept
  needs: [DOMAINS input_datetime]
  steps: [{action: input_datetime.set_datetime, entity_id: input_datetime.$, data: {datetime: "2020-01-02 03:04:05"}}]
  hears: input_datetime.$
input_number:
  is: kept
  needs: [DOMAINS input_number]
  steps: [{action: input_number.increment, entity_id: input_number.$}]
  hears: input_number.$
input_select:
  is: kept
  needs: [DOMAINS input_select]
  steps: [{action: input_select.select_next, entity_id: input_select.$}]
  hears: input_select.$
input_text:
  is: kept
  needs: [DOMAINS input_text]
  steps: [{action: input_text.set_value, entity_id: input_text.$, data: {value: other}}]
  hears: input_text.$
counter:
  is: kept
  needs: [DOMAINS counter]
  steps: [{action: counter.increment, entity_id: counter.$}]
  hears: counter.$
button: {is: kept, needs: [DOMAINS button], steps: [{action: button.press, entity_id: button.push}], hears: button.push}
number:
  is: kept
  needs: [DOMAINS number]
  steps: [{action: number.set_value, entity_id: number.volume, data: {value: 7}}]
  hears: number.volume
select:
  is: kept
  needs: [DOMAINS select]
  steps: [{action: select.select_next, entity_id: select.speed}]
  hears: select.speed
text:
  is: kept
  needs: [DOMAINS text]
  steps: [{action: text.set_value, entity_id: text.text, data: {value: other}}]
  hears: text.text
the state of a scene:
  is: kept
  needs: [DOMAINS scene]
  steps: [{action: scene.turn_on, entity_id: scene.$}]
  scene: {light.$: "on"}
  hears: scene.$
an automation that is switched off:
  is: kept
  needs: [DOMAINS automation]
  steps: [{action: automation.turn_off, entity_id: automation.$_2}]
  automations: {$_2: {triggers: [{trigger: event, event_type: never}], actions: []}}
  trigger: {trigger: state, entity_id: automation.$_2, to: "off"}
the end of an automation's run:
  is: lost
  slow: true
  automations: {$_2: {triggers: [{trigger: state, entity_id: light.$}], actions: [delay: 5.3]}}
  trigger: {trigger: state, entity_id: automation.$_2, attribute: current, to: 0}
the start of a script:
  is: cautious
  steps: [delay: 0]
  trigger: {trigger: state, entity_id: script.$, to: "on"}
the end of a script:
  is: lost
  slow: true
  steps: [delay: 5.3]
  trigger: {trigger: state, entity_id: script.$, to: "off"}
a timer that starts:
  is: cautious
  steps: [{action: timer.start, entity_id: timer.$, data: {duration: 60}}]
  trigger: {trigger: state, entity_id: timer.$, to: active}
a timer that runs out:
  is: lost
  slow: true
  steps: [{action: timer.start, entity_id: timer.$, data: {duration: 6}}]
  trigger: {trigger: state, entity_id: timer.$, to: idle}
a blind that travels:
  is: lost
  slow: true
  entities: [{id: cover.$, name: $, state: closed, class: blind, fault: slow, seconds: 5.3}]
  steps: [{action: cover.open_cover, entity_id: cover.$}]
  hears: cover.$
a player:
  is: cautious
  steps: [{action: media_player.media_pause, entity_id: media_player.bedroom}]
  hears: media_player.bedroom
another sensor of the same device:
  is: lost
  entities:
    - {id: light.$, device: $, also: {sensor.$: 40}}
    - {id: sensor.$, name: Power, state: 0, class: power, unit: W, device: $}
  hears: sensor.$
a light that reports after 1.5 s: {is: kept, slow: true, entities: [{id: light.$, fault: slow}], hears: light.$}
a light that reports after more than 5 s:
  is: hole
  slow: true
  entities: [{id: light.$, fault: slow, seconds: 5.3}]
  hears: light.$
an integration's own group, which follows a member:
  is: lost
  entities: [{id: light.$, also: {light.$_2: "on"}}, {id: light.$_2, attributes: {entity_id: [light.$]}}]
  hears: light.$_2
an integration's own group, which switches a member:
  is: lost
  entities: [{id: light.$, also: {light.$_2: "on"}, attributes: {entity_id: [light.$_2]}}]
  steps: [{action: light.turn_on, entity_id: light.$}]
  hears: light.$_2
an integration's own group, which is asked for itself:
  is: kept  # the bridge calls each member
  entities: [{id: light.$, also: {light.$_2: "on"}, attributes: {entity_id: [light.$_2]}}]
  hears: light.$_2
