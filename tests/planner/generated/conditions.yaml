condition:
  - {condition: state, entity_id: <WATCHED>, state: <WORD>}
  - {condition: template, value_template: <test_text>}
  - {condition: template, value_template: <test_text>}
  - {condition: <junction>, conditions: [<condition>, <condition>]}
  - <rare_condition>
junction: [and, or, or, not]
bound: [above, below]
rare_condition:
  - {condition: state, entity_id: [<WATCHED>, <WATCHED>], state: <WORD>, match: any}
  - {condition: state, entity_id: <SELECTED>, state: [<OPTION>, <OPTION>]}
  - {condition: state, entity_id: <SELECTED>, state: <SELECTED>}
  - {condition: state, entity_id: <WATCHED>, attribute: brightness, state: 180}
  - {condition: state, entity_id: <WATCHED>, state: <WORD>, for: {milliseconds: 2}}
  - {condition: state, entity_id: <WATCHED>, state: <WORD>, enabled: false}
  - {condition: template, value_template: "{{ false }}", enabled: "{{ <DIGIT> > 2 }}"}
  - {condition: numeric_state, entity_id: <MEASURED>, <bound>: <DIGIT>}
  - {condition: numeric_state, entity_id: <MEASURED>, <bound>: <NUMBER>}
  - {condition: numeric_state, entity_id: <MEASURED>, <bound>: 2, value_template: "{{ 4 - state.state | float(0) }}"}
  - {condition: time, weekday: [mon, tue, wed, thu, fri, sat, sun]}
  - {condition: device, domain: light, type: is_<WORD>, device_id: <DEVICE>, entity_id: light.t<T>_lamp_0}
  - {condition: [<condition>]}
  - {<junction>: [<condition>, <test_text>]}
conditions: [[<condition>], [<condition>], <test_text>, [<test_text>, <condition>]]
