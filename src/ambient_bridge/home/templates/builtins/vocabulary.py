"""The names that Home Assistant's templates know, whether they are modelled here or not."""

import jinja2

_JINJA = jinja2.Environment()
_FUNCTIONS_AND_FILTERS = """
    acos apply area_devices area_entities area_id area_name as_datetime as_function as_local as_timedelta as_timestamp
    asin atan atan2 average bitwise_and bitwise_or bitwise_xor bool clamp closest combine config_entry_attr
    config_entry_id cos device_attr device_entities device_id device_name difference entity_name expand flatten float
    floor_areas floor_entities floor_id floor_name has_value iif int integration_entities intersect is_number issue
    label_areas label_description label_devices label_entities label_id label_name labels log max md5 median min pack
    relative_time remap sha1 sha256 sha512 shuffle sin slugify sqrt state_attr state_attr_translated state_translated
    states statistical_mode symmetric_difference tan time_since time_until timedelta_string today_at typeof union unpack
    urlencode version wrap
"""
_ONLY_FUNCTIONS = """
    areas distance e floors is_device_attr is_hidden_entity is_state is_state_attr issues merge_response now pi set
    strptime tau timedelta tuple utcnow zip
"""
_ONLY_FILTERS = """
    add base64_decode base64_encode contains from_hex from_json is_defined multiply ord ordinal regex_findall
    regex_findall_index regex_match regex_replace regex_search timestamp_custom timestamp_local timestamp_utc to_json
"""
_TESTS = """
    apply contains datetime has_value is_device_attr is_hidden_entity is_number is_state is_state_attr list match search
    set string_like timedelta tuple
"""

GLOBALS = frozenset({*_JINJA.globals, *_FUNCTIONS_AND_FILTERS.split(), *_ONLY_FUNCTIONS.split()})
FILTERS = frozenset({*_JINJA.filters, *_FUNCTIONS_AND_FILTERS.split(), *_ONLY_FILTERS.split()})
TESTS = frozenset({*_JINJA.tests, *_TESTS.split()})
STATE_READERS = frozenset(
    {"closest", "distance", "expand", "has_value", "is_state", "is_state_attr", "states"}
    | {"state_attr", "state_attr_translated", "state_translated"}
)
SELECTORS = frozenset({"map", "reject", "rejectattr", "select", "selectattr"})
"""The filters that call another filter or a test by its name."""
