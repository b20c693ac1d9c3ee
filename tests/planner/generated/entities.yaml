# The entities of layout.py. T is the tier that is written to, and U the one below it, which automations listen to.
DIGIT: [0, 1, 2, 3, 4]
BIT: [0, 1]
WORD: ["on", "off"]
OPTION: [day, night, away]

LAMP: [light.t<T>_lamp_<DIGIT>]
PLUG: [switch.t<T>_plug_<BIT>]
FLAG: [input_boolean.t<T>_flag_<BIT>]
NUMBER: [input_number.t<T>_number_<BIT>]
MODE: [input_select.t<T>_mode]
NAME: [input_text.t<T>_name]
GATE: [cover.t<T>_gate]
LOCK: [lock.t<T>_lock]
DEVICE: [dimmer_<T>]
AREA: [tier_<T>]
LABEL: [marked_<T>]
EVENT: [ping_<T>]
SCENE: [scene.t<T>_scene_<BIT>]
LEAF: [script.t<T>_leaf_<BIT>, script.t<T>_middle]

# Each home defines these in its own way.
LAMPS: [light.t<T>_lamps]
GROUP: [group.t<T>_group]
VIRTUAL: [switch.t<T>_virtual]
SHOWN: [<SHOWN_DOMAIN>.t<T>_shown]
SIGN: [binary_sensor.t<T>_sign, binary_sensor.t<T>_high]
READING: [sensor.t<T>_reading, sensor.t<T>_extreme]

PLAIN: [<LAMP>, <LAMP>, <FLAG>, <PLUG>]
COMPOSITE: [<LAMPS>, <GROUP>, <VIRTUAL>, <SHOWN>]
SWITCHABLE: [<LAMP>, <PLAIN>, <PLAIN>, <PLAIN>, <COMPOSITE>]
BINARY: [<PLAIN>, <PLAIN>, <COMPOSITE>, <SIGN>]
NUMERIC: [<NUMBER>, <NUMBER>, <READING>]

# What a condition reads. FOCUS is an entity that the routine is likely to change or to hear.
WATCHED: [<FOCUS>, <FOCUS>, <BINARY>]
MEASURED: [<NUMERIC>, {let: {T: <U>}, make: <NUMERIC>}]
SELECTED: [<MODE>, input_select.t<U>_mode]
